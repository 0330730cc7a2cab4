"""The rows of a maintainer's tables, under our keys whatever their columns are called."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from foreseal.builders.locations import Source, files_of, locate
from foreseal.protocols.questions import cells
from foreseal.protocols.questions.column_names import (
    ANSWER_KEYS,
    QUESTION_KEYS,
    REASON,
    RIGHT_OPTION,
    ColumnNames,
    Names,
    each_name,
)
from foreseal.protocols.questions.recipe import Settings
from foreseal.protocols.questions.records import Question
from foreseal.protocols.questions.row_ids import RowIds, split_of
from foreseal.support.errors import InputError, Problems
from foreseal.support.paths import StrPath, several
from foreseal.support.rows import NoHeader, read_rows
from foreseal.support.tables import column_key


class Row(NamedTuple):
    """A row's cells that are not blank: ours by key, and the `others` by their own names.

    `kind` is the class that the file's reader gave it, which tells how the file was saved. If the
    table has no column of scopes, `split` is the one that its file is named after, or is empty.
    """

    cells: dict[str, Any]
    others: dict[str, Any]
    line: int
    kind: type
    path: Path
    split: str | None


# Gets all the rows of one file, and may change or delay them, or add problems.
WholeFile = Callable[[Iterator[Row], Problems], Iterator[Row]]


class _Layout(NamedTuple):
    keys: dict[str, Names]
    others: list[str]
    # The column with the question's text, by which a row without an id is known.
    text: Names | None


class _File(NamedTuple):
    source: Source
    name: str
    path: Path


def located(patterns: Sequence[StrPath], folder: Path = Path()) -> list[Source]:
    """The files, folders and Hub addresses that some paths or globs name."""
    found = []
    for pattern in map(str, several(patterns)):
        if not (matches := locate(pattern, folder)):
            raise InputError(f"{folder / pattern}: no file matches this")
        found += matches
    return list(dict.fromkeys(found))


class QuestionTables:
    """Reads tables of questions and of answers. `columns` gives their names for our keys."""

    def __init__(
        self,
        rules: Settings,
        columns: Mapping[str, Names],
        encoding: str | None = None,
        has_documents: bool = False,
    ) -> None:
        self.rules = rules
        self.warnings: list[str] = []
        # The sources of questions that have a column of answers too.
        self.with_answers: list[Source] = []
        self._columns = ColumnNames(columns, rules, has_documents)
        self._encoding = encoding
        self._seen = set[str]()
        # The id that each row got, by its file and place, in the tables of questions that have none.
        self._numbered: dict[tuple[str, int], str] = {}

    def read(
        self,
        sources: Sequence[Source],
        keys: Sequence[str],
        known: Mapping[str, Question],
        take: Callable[[Row], None],
        whole_file: WholeFile = lambda rows, _: rows,
    ) -> None:
        """Hand each row to `take`, whose ValueErrors are raised together, by file and line.

        `known` are the questions that there are so far.
        """
        files = [
            _File(source, name, path)
            for source in sources
            for name, path in files_of(source, self.warnings).items()
        ]
        ids = RowIds([each.name for each in files], known)
        for file in files:
            problems = Problems(file.name)
            for row in whole_file(self._own_rows(file, keys, ids, problems), problems):
                try:
                    take(row)
                except ValueError as error:
                    problems.add(row.line, str(error))
            problems.raise_any()
        if unsure := list(ids.problems()):
            raise InputError(*unsure)
        if sources:
            self._require_mapped(keys)

    def _own_rows(
        self, file: _File, keys: Sequence[str], ids: RowIds, problems: Problems
    ) -> Iterator[Row]:
        lines: dict[str, int] = {}
        layout_of = lru_cache(partial(self._layout, file, keys))
        has_ids = None
        for place, (line, row) in enumerate(self._rows(file, keys)):
            try:
                if isinstance(row, str):
                    raise ValueError(row)
                layout = layout_of(tuple(row))
                has_ids = "id" in layout.keys if has_ids is None else has_ids
                own = _arranged(file, line, row, layout)
                if not has_ids:
                    own.cells["id"] = self._number(file, keys, ids, place, row, layout)
                if "id" not in own.cells:
                    raise ValueError("this row has no id")
                id = own.cells["id"] = cells.name(own.cells["id"])
                if has_ids and self._numbered and keys is ANSWER_KEYS:
                    self._require_numbered(id, ids)
                if id in lines:
                    raise ValueError(f"{id} is repeated from line {lines[id]}; keep one")
                lines[id] = line
            except ValueError as error:
                problems.add(line, str(error))
            else:
                yield own
        if not lines:
            self.warnings.append(f"{file.name}: it has no rows")

    def _require_numbered(self, id: str, ids: RowIds) -> None:
        """An answer's own id cannot find a question that had none."""
        if id not in ids.known:
            (name, _), first = next(iter(self._numbered.items()))
            raise ValueError(
                f"there is no question {id[:300]!r}, since {name} lacks the column 'id' and its "
                f"rows were numbered from {first}; add that column"
            )

    def _number(
        self,
        file: _File,
        keys: Sequence[str],
        ids: RowIds,
        place: int,
        row: Mapping[str, Any],
        layout: _Layout,
    ) -> str:
        """The id of a row in a file whose first row has none."""
        if "id" in layout.keys:
            raise ValueError("this row has an id, and the first has none; give each one")
        text = cells.text(row[layout.text]) if isinstance(layout.text, str) else None
        if keys is QUESTION_KEYS:
            id = self._numbered[file.name, place] = ids.of_question(file.name, text or "")
            return id
        return self._numbered.get((file.name, place)) or ids.of_answer(file.name, text)

    def _require_mapped(self, keys: Sequence[str]) -> None:
        """Refuse a column name that no table had, since its key would silently be left empty."""
        for key in keys:
            for name in each_name(self._columns.named.get(key, ())):
                if column_key(name) not in self._seen:
                    raise InputError(f"no table has the column {name!r}, named for {key}")

    def _rows(self, file: _File, keys: Sequence[str]) -> Iterator[tuple[int, Any]]:
        wanted = ("answer", "status", RIGHT_OPTION) if keys is ANSWER_KEYS else ("text",)

        @lru_cache
        def is_header(header: tuple[str, ...]) -> bool:
            found = self._columns.found(header, keys)
            # A column that we do not know may hold the ids, and then row numbers would be wrong.
            is_all_known = len(found) == len(list(filter(None, header)))
            has_text = bool(self._columns.found(header, ("text",)))
            may_be_numbered = "id" not in self._columns.named and (has_text or is_all_known)
            return any(key in found for key in wanted) and ("id" in found or may_be_numbered)

        try:
            # JSON has no header, and answers under another key would leave every question open.
            has_rows = False
            has_keys = False
            rows = read_rows(
                file.path, lambda row: is_header((*row,)), self._encoding, notes=self.warnings
            )
            for line, row in rows:
                has_rows = True
                has_keys = has_keys or isinstance(row, str) or is_header((*row,))
                yield line, row
            if has_rows and not has_keys:
                raise NoHeader(file.name)
        except NoHeader as error:
            named = self._columns.named
            found = {key for _, row in error.tried[:4] for key in self._columns.found(row, keys)}
            lacking = [key for key in ("id", wanted[0]) if key not in found] or ["id", wanted[0]]
            needed = " and ".join(repr(named.get(key, key)) for key in lacking)
            noun = "columns" if len(lacking) > 1 else "column"
            raise InputError(
                f"{file.name}:1: it lacks the {noun} {needed}; add that, or give your own name under "
                "[questions.columns] or with --column. The ids may be left out if the text is there"
            ) from None

    def _layout(self, file: _File, keys: Sequence[str], names: tuple[str, ...]) -> _Layout:
        named = [name for name in names if column_key(name)]
        if len(set(map(column_key, named))) < len(named):
            raise ValueError("a key is given in two spellings; keep one")
        self._seen.update(map(column_key, named))
        ours = self._columns.found(named, keys)
        taken = set(chain.from_iterable(map(each_name, ours.values())))
        # Answers that stand beside their questions must never be published as details.
        beside = self._columns.found(named, ANSWER_KEYS)
        if keys is QUESTION_KEYS and beside.keys() & {"answer", RIGHT_OPTION}:
            if twice := [
                key for key, name in ours.items() if beside.get("answer") in each_name(name)
            ]:
                raise InputError(f"{file.name}: its column of answers is also named for {twice[0]}")
            taken.update(str(name) for key, name in beside.items() if key != REASON)
            if file.source not in self.with_answers:
                self.with_answers.append(file.source)
        others = [name for name in named if name not in taken]
        unfound = set(filter(self._columns.is_read, keys)) - set(ours)
        for name in others:
            for key in get_close_matches(name.lower(), unfound, 1, 0.8):
                self.warnings.append(
                    f"{file.name}: the column {name!r} is not read as {key!r}; rename it if it is"
                )
        text = self._columns.found(named, ("text",)).get("text")
        return _Layout(ours, others if keys is QUESTION_KEYS else [], text)


def _arranged(file: _File, line: int, row: dict[str, Any], layout: _Layout) -> Row:
    own = {}
    for key, name in layout.keys.items():
        cell = row[name] if isinstance(name, str) else _options([row.get(each) for each in name])
        if not cells.is_blank(cell):
            own[key] = cell
    rest = {name: row[name] for name in layout.others if not cells.is_blank(row[name])}
    split = None if "scopes" in layout.keys else split_of(file.name)
    return Row(own, rest, line, type(row), file.path, split)


def _options(given: list[Any]) -> list[Any] | None:
    """The cells of one column for each option. A question may have fewer than the table."""
    while given and cells.is_blank(given[-1]):
        given.pop()
    return given or None
