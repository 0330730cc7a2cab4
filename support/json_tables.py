"""Tables that are saved as one JSON object: by column, as pandas does, or wrapped under a key."""

from collections.abc import Iterable, Iterator
from typing import Any

from foreseal.support.json_rows import Row
from foreseal.support.tables import IsHeader, column_key

_WRAPPERS = 3


def rows_within(document: dict[str, Any], is_header: IsHeader) -> Iterator[Row] | None:
    """The rows of the table that an object holds, numbered from 1. None if it is itself a row."""
    tables = list(_tables(document, is_header, _WRAPPERS))
    rows = (row for table in tables for row in table)
    checked = (row if isinstance(row, dict) else "each row must be one JSON object" for row in rows)
    return enumerate(checked, 1) if tables else None


def _tables(value: Any, is_header: IsHeader, depth: int) -> Iterator[Iterable[Any]]:
    def names_columns(names: Any) -> bool:
        return isinstance(names, dict | list) and is_header([column_key(str(n)) for n in names])

    if isinstance(value, list):
        if any(isinstance(row, dict) and names_columns(row) for row in value[:100]):
            yield value
    elif not isinstance(value, dict) or not value:
        return
    elif names_columns(value):
        if (rows := _from_columns(value)) is not None:
            yield rows
    elif names_columns(names := value.get("columns", ())) and _are_rows(value.get("data"), names):
        yield (dict(zip(names, row, strict=True)) for row in value["data"])  # pandas' "split"
    elif all(key.isdigit() and isinstance(row, dict) for key, row in value.items()):
        yield from _tables(list(value.values()), is_header, depth)  # pandas' "index"
    elif depth:
        for inner in value.values():
            yield from _tables(inner, is_header, depth - 1)


def _are_rows(data: Any, names: Any) -> bool:
    return (
        isinstance(data, list)
        and all(isinstance(name, str) for name in names)
        and len(set(names)) == len(names)
        and all(isinstance(row, list) and len(row) == len(names) for row in data)
    )


def _from_columns(table: dict[str, Any]) -> Iterator[dict[str, Any]] | None:
    columns = list(table.values())
    first = columns[0]
    if all(isinstance(column, dict) and column.keys() == first.keys() for column in columns):
        places: Iterable[Any] = first
    elif all(isinstance(column, list) and len(column) == len(first) for column in columns):
        places = range(len(first))
    else:
        return None
    return ({name: column[place] for name, column in table.items()} for place in places)
