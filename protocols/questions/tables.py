"""The rows of a maintainer's tables, under our keys whatever their columns are called."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from foreseal.builders.locations import Source, files_of, locate
from foreseal.protocols.questions import cells
from foreseal.protocols.questions.records import Answer, Question
from foreseal.support.errors import InputError, Problems, suggest
from foreseal.support.paths import StrPath, several
from foreseal.support.rows import NoHeader, read_rows
from foreseal.support.tables import column_key

QUESTION_KEYS: tuple[str, ...] = Question.__struct_fields__
# A column of this name holds answers too, and says that each is an option and not its position.
RIGHT_OPTION = "right_option"
# Why a question is void. It is kept as the answer's `source`.
REASON = "reason"
ANSWER_KEYS: tuple[str, ...] = (*Answer.__struct_fields__, RIGHT_OPTION, REASON)
KEYS = tuple(dict.fromkeys((*QUESTION_KEYS, *ANSWER_KEYS)))


class Row(NamedTuple):
    """A row's cells that are not blank: ours by key, and the `others` by their own names.

    `kind` is the class that the file's reader gave it, which tells how the file was saved.
    """

    cells: dict[str, Any]
    others: dict[str, Any]
    line: int
    kind: type


# Gets all the rows of one file, and may change or delay them, or add problems.
WholeFile = Callable[[Iterator[Row], Problems], Iterator[Row]]


class _Layout(NamedTuple):
    keys: dict[str, str]
    others: list[str]


def located(patterns: Sequence[StrPath], folder: Path = Path()) -> list[Source]:
    """The files, folders and Hub addresses that some paths or globs name."""
    found = []
    for pattern in map(str, several(patterns)):
        if not (matches := locate(pattern, folder)):
            raise InputError(f"{folder / pattern}: no file matches this")
        found += matches
    return list(dict.fromkeys(found))


@dataclass
class QuestionTables:
    """Reads tables of questions and of answers. `columns` gives their names for our keys."""

    columns: Mapping[str, str]
    encoding: str | None = None
    warnings: list[str] = field(default_factory=list)
    # The sources of questions that have a column of answers too.
    with_answers: list[Source] = field(default_factory=list)
    _seen: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        if unknown := [key for key in self.columns if key not in KEYS]:
            raise InputError(
                *(f"columns: {key!r} is no key{suggest(key, KEYS)}" for key in unknown)
            )

    def read(
        self,
        sources: Sequence[Source],
        keys: Sequence[str],
        take: Callable[[Row], None],
        whole_file: WholeFile = lambda rows, _: rows,
    ) -> None:
        """Hand each row to `take`, whose ValueErrors are raised together, by file and line."""
        for source in sources:
            for name, path in files_of(source, self.warnings).items():
                problems = Problems(name)
                for row in whole_file(self._own_rows(source, name, path, keys, problems), problems):
                    try:
                        take(row)
                    except ValueError as error:
                        problems.add(row.line, str(error))
                problems.raise_any()

    def _own_rows(
        self, source: Source, name: str, path: Path, keys: Sequence[str], problems: Problems
    ) -> Iterator[Row]:
        lines: dict[str, int] = {}
        layout = lru_cache(partial(self._layout, source, name, keys))
        for line, row in self._rows(name, path, keys):
            try:
                own = _arranged(line, row, layout)
                if (first := lines.setdefault(own.cells["id"], line)) != line:
                    raise ValueError(f"{own.cells['id']} is repeated from line {first}; keep one")
            except ValueError as error:
                problems.add(line, str(error))
            else:
                yield own
        if not lines:
            self.warnings.append(f"{name}: it has no rows")

    def require_mapped(self, keys: Sequence[str]) -> None:
        """Refuse a column name that no table had, since its key would silently be left empty."""
        for key in keys:
            if key in self.columns and column_key(self.columns[key]) not in self._seen:
                raise InputError(f"no table has the column {self.columns[key]!r}, named for {key}")

    def _rows(self, name: str, path: Path, keys: Sequence[str]) -> Iterator[tuple[int, Any]]:
        wanted = ("answer", "status", RIGHT_OPTION) if keys is ANSWER_KEYS else ("text",)

        @lru_cache
        def is_header(header: tuple[str, ...]) -> bool:
            found = self._names(header, keys)
            return "id" in found and any(key in found for key in wanted)

        try:
            # JSON has no header, and answers under another key would leave every question open.
            has_rows = False
            has_keys = False
            rows = read_rows(
                path, lambda row: is_header((*row,)), self.encoding, notes=self.warnings
            )
            for line, row in rows:
                has_rows = True
                has_keys = has_keys or isinstance(row, str) or is_header((*row,))
                yield line, row
            if has_rows and not has_keys:
                raise NoHeader(name)
        except NoHeader:
            needed = " and ".join(repr(self.columns.get(key, key)) for key in ("id", wanted[0]))
            raise InputError(
                f"{name}:1: it lacks the columns {needed}; add them, or give their names under "
                "[questions.columns] or with --column"
            ) from None

    def _names(self, names: Sequence[str], keys: Sequence[str]) -> dict[str, str]:
        """Which of a table's columns holds each key."""
        written = {column_key(name): name for name in names}
        wanted = {key: column_key(self.columns.get(key, key)) for key in keys}
        if keys is ANSWER_KEYS and wanted["id"] not in written:
            wanted["id"] = "id"
        return {key: written[column] for key, column in wanted.items() if column in written}

    def _layout(
        self, source: Source, file: str, keys: Sequence[str], names: tuple[str, ...]
    ) -> _Layout:
        named = [name for name in names if column_key(name)]
        if len(set(map(column_key, named))) < len(named):
            raise ValueError("a key is given in two spellings; keep one")
        self._seen.update(map(column_key, named))
        ours = self._names(named, keys)
        taken = set(ours.values())
        # Answers that stand beside their questions must never be published as details.
        beside = self._names(named, ANSWER_KEYS)
        if keys is QUESTION_KEYS and beside.keys() & {"answer", RIGHT_OPTION}:
            taken.update(name for key, name in beside.items() if key != REASON)
            if source not in self.with_answers:
                self.with_answers.append(source)
        others = [name for name in named if name not in taken]
        for name in others:
            for key in get_close_matches(name.lower(), set(keys) - set(ours), 1, 0.8):
                warning = f"{file}: the column {name!r} is not read as {key!r}; rename it if it is"
                if warning not in self.warnings:
                    self.warnings.append(warning)
        return _Layout(ours, others if keys is QUESTION_KEYS else [])


def _arranged(
    line: int, row: dict[str, Any] | str, layout: Callable[[tuple[str, ...]], _Layout]
) -> Row:
    if isinstance(row, str):
        raise ValueError(row)
    keys, others = layout(tuple(row))
    own = {key: row[name] for key, name in keys.items() if not cells.is_blank(row[name])}
    if "id" not in own:
        raise ValueError("this row has no id")
    own["id"] = cells.name(own["id"])
    rest = {name: row[name] for name in others if not cells.is_blank(row[name])}
    return Row(own, rest, line, type(row))
