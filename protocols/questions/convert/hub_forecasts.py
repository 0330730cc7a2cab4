"""All the forecasts of a hub's files, by output type and task, with tasks compared by value."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from foreseal.protocols.questions.hubverse import task_values
from foreseal.protocols.questions.hubverse.config import HubConfig
from foreseal.protocols.questions.hubverse.model_output import (
    MODEL,
    OUTPUT_TYPE,
    TYPE_OF,
    ModelOutput,
)
from foreseal.protocols.questions.hubverse.questions import TaskColumns
from foreseal.protocols.questions.hubverse.task_values import NA, ROUND_ID, Task
from foreseal.release.folder import worker_count
from foreseal.support.errors import InputError, suggest

Filter = Mapping[str, Sequence[str]]
# An output type and a task.
Asked = tuple[str, Task]

_DAY_FIRST = re.compile(r"^\d{4}-\d\d-\d\d-")


@dataclass(frozen=True)
class ForecastFile:
    """For each group of its rows: the model, what is asked unless it is left out, and its parts."""

    output: ModelOutput
    models: Sequence[str]
    asked: Sequence[Asked | None]
    parts: Sequence[tuple[str, ...]]


class HubForecasts:
    """`other_types` counts the forecasts of output types that we do not know."""

    def __init__(
        self,
        paths: Sequence[Path],
        config: HubConfig,
        named: Mapping[str, str],
        only: Filter,
        exclude: Filter,
    ) -> None:
        # Arrow and NumPy do most of the reading, and they let other threads run.
        with ThreadPoolExecutor(min(worker_count(None), 4)) as pool:
            read = list(pool.map(partial(_read, config, named), paths))
        spellings = defaultdict[str, set[str]](set)
        for output, _ in read:
            for name, cells in output.about.items():
                spellings[name].update(cells)
        names = spellings.keys() - {MODEL, OUTPUT_TYPE}
        kinds = {n: config.kinds.get(n) or task_values.kind_of(spellings[n]) for n in sorted(names)}
        self.columns = TaskColumns(config, kinds)
        self.written = {name for output, _ in read for name in output.written}
        self.other_types = Counter[str]()
        self._only = self._by_value(only)
        self._exclude = self._by_value(exclude)
        self._require_filters_used(self._by_value(spellings))
        # What is asked, by a file's columns and a group's cells. Most files have the same ones.
        self._asked = defaultdict[tuple[str, ...], dict[tuple[str, ...], Asked | None]](dict)
        self.files = [self._sorted_out(*each) for each in read]

    def _by_value(self, given: Mapping[str, Collection[str]]) -> dict[str, set[str]]:
        found = {name: set(values) for name, values in given.items()}
        for name in found.keys() & self.columns.kinds.keys():
            for value in given[name]:
                with suppress(ValueError):
                    read = task_values.by_value(name, self.columns.kinds[name], value)
                    found[name].remove(value)
                    found[name].add(read)
        return found

    def _require_filters_used(self, seen: Mapping[str, set[str]]) -> None:
        """A value that no row has is a slip, such as 1 for 01."""
        for column, values in (*self._only.items(), *self._exclude.items()):
            known = seen.get(column, set())
            for value in sorted(values - known):
                raise InputError(f"no forecast has {column}={value}{suggest(value, known)}")

    def _keeps(self, column: str, value: str) -> bool:
        is_wanted = column not in self._only or value in self._only[column]
        return is_wanted and value not in self._exclude.get(column, ())

    def _sorted_out(self, output: ModelOutput, parts: Sequence[tuple[str, ...]]) -> ForecastFile:
        names = (OUTPUT_TYPE, *output.task_columns)
        known = self._asked[names]
        models = output.about[MODEL]
        groups = list(zip(*(output.about[name] for name in names), strict=True))
        kept = {model for model in set(models) if self._keeps(MODEL, model)}
        for cells, model, line in zip(groups, models, output.group_lines, strict=True):
            if model in kept and cells not in known:
                try:
                    known[cells] = self._what_is_asked(names, cells)
                except ValueError as error:
                    raise InputError(f"{output.name}:{line}: {error}") from None
        asked = [known[c] if m in kept else None for c, m in zip(groups, models, strict=True)]
        if not TYPE_OF.keys() >= set(output.about[OUTPUT_TYPE]):
            self.other_types.update(each[0] for each in asked if each and each[0] not in TYPE_OF)
            asked = [each if each and each[0] in TYPE_OF else None for each in asked]
        return ForecastFile(output, models, asked, parts)

    def _what_is_asked(self, names: Sequence[str], cells: Sequence[str]) -> Asked | None:
        given = dict(zip(names, cells, strict=True))
        kinds = self.columns.kinds
        about = {n: task_values.by_value(n, kind, given.get(n, NA)) for n, kind in kinds.items()}
        output_type = given[OUTPUT_TYPE]
        if not all(self._keeps(*pair) for pair in (*about.items(), (OUTPUT_TYPE, output_type))):
            return None
        return output_type, tuple(pair for pair in about.items() if pair[1] != NA)

    def tasks(self) -> Counter[Task]:
        """How many forecasts each has."""
        # Equal ones are mostly one object, whose address is far quicker to count by than its value.
        counts = Counter(id(each) for file in self.files for each in file.asked if each)
        votes = Counter[Task]()
        for asked in (each for known in self._asked.values() for each in known.values()):
            if asked and id(asked) in counts:
                votes[asked[1]] += counts[id(asked)]
        return votes

    def leave_out(self, tasks: Collection[Task]) -> None:
        self.files = [
            replace(
                file, asked=[None if each and each[1] in tasks else each for each in file.asked]
            )
            for file in self.files
        ]

    def first_row_of(self, tasks: Collection[Task]) -> str:
        """The file and line."""
        return next(
            f"{file.output.name}:{line}"
            for file in self.files
            for asked, line in zip(file.asked, file.output.group_lines, strict=True)
            if asked and asked[1] in tasks
        )

    def uneven_columns(self) -> Iterator[str]:
        """Rounds may differ in their task columns. Within one, a file that differs shares no question."""
        first: dict[tuple[str | None, str], ModelOutput] = {}
        for file in self.files:
            output = file.output
            examples = {each[0]: each for each in file.asked if each}
            for output_type, task in examples.values():
                other = first.setdefault((self.columns.round_of(dict(task)), output_type), output)
                odd = set(other.task_columns).symmetric_difference(output.task_columns)
                for name in sorted(odd):
                    cells = other.about.get(name) or output.about[name]
                    # A hub's own settings may give the column to some targets alone.
                    if name not in self.columns.config.kinds and set(cells) != {NA}:
                        yield (
                            f"{output.name}:{output.group_lines[0]}: only some forecasts have the "
                            f"column {name!r}; all of a round's need the same. If it has another "
                            "name here, pass --column"
                        )


def _read(
    config: HubConfig, named: Mapping[str, str], path: Path
) -> tuple[ModelOutput, list[tuple[str, ...]]]:
    """A file's groups, with the model and the round that its name gives."""
    output = ModelOutput.read(path, named)
    rounds = [each for each in config.named_rounds if path.name.startswith(f"{each}-")]
    round = max(rounds, key=len, default=None)
    # A hub names each file after its round and its model, and its folder after the model.
    if f"-{path.parent.name}." in path.name:
        model = path.parent.name
    else:
        model = path.stem.removeprefix(f"{round}-") if round else _DAY_FIRST.sub("", path.stem)
    given = {MODEL: model} | ({ROUND_ID: round} if round else {})
    about = {name: [cell] * len(output.group_lines) for name, cell in given.items()} | output.about
    return replace(output, about=about), output.parts_of_groups()
