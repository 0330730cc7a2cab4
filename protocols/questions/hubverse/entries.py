"""A hub's own rows as an entry. Each finds its question by the task columns, which are its details.

A hub's file often has more than a release asks, such as other targets. Those rows are left out, with
a warning. It is an error if no row finds a question, or if a place is only spelt otherwise.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from foreseal.protocols.questions.hubverse import task_values
from foreseal.protocols.questions.hubverse.model_output import (
    MODEL,
    OUTPUT_TYPE,
    TYPE_OF,
    ModelOutput,
)
from foreseal.protocols.questions.hubverse.task_values import NA, PLACE, ROUND_ID, Task
from foreseal.protocols.questions.recipe import Settings
from foreseal.protocols.questions.records import Question
from foreseal.schemas.rules import EntryFile, ReadAtOnce
from foreseal.support.errors import InputError, excerpt, line_in_words, line_of, suggest
from foreseal.support.tables import column_key

_OUTPUT_TYPE_OF = {ours: theirs for theirs, ours in TYPE_OF.items()}


def read_hub_entry(
    rules: Settings, questions: Mapping[str, Question], file: EntryFile
) -> ReadAtOnce:
    notes: list[str] = []
    output = ModelOutput.read(
        Path(str(file.name)),
        file.columns,
        data=file.data,
        encoding=file.encoding,
        notes=notes,
        name=file.name,
    )
    if not output.lines:
        raise InputError(f"{file.name}: it has no rows")
    _require_one_model(output, file)
    finder = _Finder(questions.values())
    found = list(finder.questions_of(output, _columns(rules, output, file), file))
    asked = {each.id: each for each in found if each}
    if not asked and finder.misses:
        line, cause = next(iter(finder.misses.values()))
        raise InputError(f"{line_of(file.name, line)}: no row finds its question; here, {cause}")
    notes += [
        f"{file.name}: some rows are left out, since {cause} ({line_in_words(file.name, line)})"
        for line, cause in finder.misses.values()
    ]
    numbers = {id: number for number, id in enumerate(asked)}
    of_groups = [numbers[each.id] if each else -1 for each in found]
    valid, rest = output.forecasts(rules, of_groups, list(asked.values()), file.problems)
    forecasts = {id: valid[number] for id, number in numbers.items() if number in valid}
    return ReadAtOnce(forecasts, list(rest.values()), of_groups.count(-1), notes)


def _require_one_model(output: ModelOutput, file: EntryFile) -> None:
    if len(models := sorted(set(output.about.get(MODEL, ())))) > 1:
        raise InputError(
            f"{file.name}: it has the forecasts of {len(models):,} models, such as "
            f"{excerpt(models[0])}; keep one, or split them with `foreseal convert hubverse`"
        )


def _columns(rules: Settings, output: ModelOutput, file: EntryFile) -> dict[str, list[str]]:
    """Each group's cell, for each of the release's details that the file has."""
    own = {column_key(name): output.about[name] for name in output.task_columns}
    columns = {name: own[column_key(name)] for name in rules.details if column_key(name) in own}
    if ROUND_ID in rules.details and ROUND_ID not in columns:
        rounds = {each.details.get(ROUND_ID, NA) for each in file.wanted.values()}
        named = [each for each in rounds if Path(str(file.name)).name.startswith(f"{each}-")]
        if named or len(rounds) == 1:
            columns[ROUND_ID] = [max(named or rounds, key=len)] * len(output.group_lines)
    return dict(sorted(columns.items()))


class _Finder:
    """`misses` has the first line and the cause, for each column by which some rows found nothing."""

    def __init__(self, questions: Collection[Question]) -> None:
        self.misses: dict[str, tuple[int, str]] = {}
        self._known = defaultdict[str, set[str]](set)
        self._by_task = defaultdict[tuple[str, Task], list[Question]](list)
        for each in questions:
            if output_type := _OUTPUT_TYPE_OF.get(each.type):
                self._by_task[output_type, tuple(sorted(each.details.items()))].append(each)
        for output_type, task in self._by_task:
            self._known[OUTPUT_TYPE].add(output_type)
            for name, value in task:
                self._known[name].add(value)

    def questions_of(
        self, output: ModelOutput, columns: Mapping[str, list[str]], file: EntryFile
    ) -> Iterator[Question | None]:
        """The question of each group."""
        readings = [self._readings(name, cells, output, file) for name, cells in columns.items()]
        groups = zip(output.group_lines, output.about[OUTPUT_TYPE], *readings, strict=True)
        for line, output_type, *values in groups:
            task = tuple(pair for pair in zip(columns, values, strict=True) if pair[1] != NA)
            match self._by_task.get((output_type, task), ()):
                case [question]:
                    yield question
                case []:
                    name, cause = self._why_not(output_type, task, columns)
                    self.misses.setdefault(name, (line, cause))
                    yield None
                case [one, other, *_]:
                    raise InputError(
                        f"{line_of(file.name, line)}: this row fits both {one.id} and {other.id}; "
                        "give each row its question's id"
                    )

    def _readings(
        self, name: str, cells: list[str], output: ModelOutput, file: EntryFile
    ) -> list[str]:
        known = self._known[name]
        kind = task_values.kind_of(known)
        readings = {}
        for cell in dict.fromkeys(cells):
            try:
                readings[cell] = value = task_values.by_value(name, kind, cell)
                if name == PLACE and value not in known and task_values.look_alike(value, known):
                    raise ValueError(task_values.unmatched_place(value, known, "of the release's"))
            except ValueError as error:
                line = output.group_lines[cells.index(cell)]
                raise InputError(f"{line_of(file.name, line)}: {error}") from None
        return list(map(readings.__getitem__, cells))

    def _why_not(self, output_type: str, task: Task, columns: Collection[str]) -> tuple[str, str]:
        for name, value in (*task, (OUTPUT_TYPE, output_type)):
            if value not in (known := self._known[name]):
                hint = "" if name in self.misses else suggest(value[:300], known)
                is_a_slip = hint.startswith("; did") and task_values.kind_of(known) == "text"
                return name, f"no question has the {name} {excerpt(value)}{hint * is_a_slip}"
        if lacking := sorted(self._known.keys() - {OUTPUT_TYPE, *columns}):
            return lacking[0], f"it lacks the column {lacking[0]}, which --column can name"
        asked = ", ".join(f"{name} {excerpt(value)}" for name, value in task)
        return "", f"no question asks for a {output_type} with {asked}"
