"""The documents in a maintainer's tables, whatever their columns are called."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Any

from foreseal.builders.locations import Source, files_of
from foreseal.schemas.corpus import CorpusDocument
from foreseal.support import limits
from foreseal.support.dates import parse_day
from foreseal.support.errors import InputError, Problems, excerpt, suggest
from foreseal.support.rows import NoHeader, read_rows
from foreseal.support.tables import column_key

KEYS = CorpusDocument.__struct_fields__
_NEEDED = ("id", "date", "text")
_SKIPPED_SHOWN = 3
# A column `text_date` counts even if the recipe names another. The recipe's word that its sources
# are never revised must not hide a revision that one of them states.
_OWN_TEXT_DATE = "the column text_date"


@dataclass
class DocumentTables:
    """`columns` gives the tables' names for our keys. A table may have our own names instead."""

    columns: Mapping[str, str]
    encoding: str | None = None
    skip_invalid: bool = False
    warnings: list[str] = field(default_factory=list)
    _skipped: list[str] = field(default_factory=list)
    _seen: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        for key in self.columns.keys() - set(KEYS):
            raise InputError(f"documents.columns: {key!r} is no key{suggest(key, KEYS)}")

    def read(self, sources: Sequence[Source], take: Callable[[CorpusDocument], None]) -> None:
        """Hand each document to `take`, whose ValueErrors are raised together, by file and line."""
        for source in sources:
            for name, path in files_of(source, self.warnings).items():
                self._read_file(name, path, take)
        if self._skipped:
            first = "; ".join(self._skipped[:_SKIPPED_SHOWN])
            self.warnings.append(f"documents skipped as invalid: {len(self._skipped):,} ({first})")

    def require_mapped(self) -> None:
        """Refuse a column name that no table had, since its key would silently be left empty."""
        for key, name in self.columns.items():
            if column_key(name) not in self._seen:
                raise InputError(f"no table of documents has the column {name!r}, named for {key}")

    def _read_file(self, name: str, path: Path, take: Callable[[CorpusDocument], None]) -> None:
        problems = Problems(name)
        found = lru_cache(self._found)
        for line, row in self._rows(name, path):
            try:
                if isinstance(row, str):
                    raise ValueError(row)
                take(_document({key: row[column] for key, column in found(tuple(row)).items()}))
            except ValueError as error:
                if self.skip_invalid and len(self._skipped) < limits.SKIPPED:
                    self._skipped.append(f"{name}:{line}: {error}")
                else:
                    problems.add(line, str(error))
        problems.raise_any()

    def _rows(self, name: str, path: Path) -> Iterator[tuple[int, dict[str, Any] | str]]:
        def is_header(names: Sequence[str]) -> bool:
            return self._found(names).keys() >= set(_NEEDED)

        try:
            is_first = True
            for line, row in read_rows(path, is_header, self.encoding, notes=self.warnings):
                if is_first and isinstance(row, dict) and not is_header([*row]):
                    raise NoHeader(name)  # JSON has no header, so its first row stands for one
                is_first = False
                yield line, row
        except NoHeader:
            needed = ", ".join(repr(self.columns.get(key, key)) for key in _NEEDED)
            raise InputError(
                f"{name}:1: a table of documents needs the columns {needed}; give your own names "
                'under [documents], as in columns = { id = "url", date = "published" }'
            ) from None

    def _found(self, names: Sequence[str]) -> dict[str, str]:
        """The column of each key that a table has."""
        written = {column_key(name): name for name in names}
        self._seen.update(written)
        found = {}
        for key in KEYS:
            for candidate in map(column_key, (key, self.columns.get(key, key))):
                if candidate in written:
                    found[key] = written[candidate]
        if own := written.get(column_key("text_date")):
            found[_OWN_TEXT_DATE] = own
        return found


def _document(cells: Mapping[str, Any]) -> CorpusDocument:
    given = {key: cell for key, cell in cells.items() if not _is_blank(cell)}
    if absent := [key for key in _NEEDED if key not in given]:
        raise ValueError(f"this document has no {absent[0]}")
    captured = [_day(given, key) for key in ("text_date", _OWN_TEXT_DATE) if key in given]
    return CorpusDocument(
        id=_id(given["id"]),
        date=_day(given, "date"),
        title=" ".join(_text(given, "title").split()),
        text=_text(given, "text"),
        url=_text(given, "url").strip() or None,
        text_date=max(captured, default=None),
    )


def _is_blank(cell: Any) -> bool:
    is_nan = isinstance(cell, float) and cell != cell
    return cell is None or is_nan or (isinstance(cell, str) and (not cell or cell.isspace()))


def _id(cell: Any) -> str:
    if type(cell) not in (str, int):
        raise ValueError(f"the id {excerpt(cell)} is neither text nor a whole number")
    id = str(cell).strip()
    if not id.isprintable() or len(id) > limits.DOCUMENT_ID_CHARACTERS:
        limit = limits.DOCUMENT_ID_CHARACTERS
        raise ValueError(f"the id {excerpt(id)} is not up to {limit:,} printable characters")
    return id


def _day(given: Mapping[str, Any], key: str) -> date:
    try:
        return parse_day(given[key])
    except ValueError as error:
        raise ValueError(f"{key}: {error}") from None


def _text(given: Mapping[str, Any], key: str) -> str:
    if type(cell := given.get(key, "")) not in (str, int, float):
        raise ValueError(f"{key}: {excerpt(cell)} is not text")
    return str(cell)
