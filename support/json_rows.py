"""The rows of JSON: an object on each line, an array of them, or a table within one object."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import jiter

from foreseal.support import canonical, limits
from foreseal.support.tables import IsHeader, column_key
from foreseal.support.tables import Row as Row

_GAP = re.compile(r"[\s\ufeff]*")
_WRAPPERS = 3  # objects around a table


def parse_line(line: bytes) -> dict[str, Any] | str:
    """The object on one line of JSON Lines, or the reason why it has none."""
    # Files that were joined end to end carry their byte-order marks along.
    line = line.removesuffix(b"\n").removeprefix(b"\xef\xbb\xbf")
    try:
        value = jiter.from_json(line, catch_duplicate_keys=True)
        if line.count(b"[") + line.count(b"{") > limits.NESTING:
            canonical.check_depth(value)
    except ValueError as error:
        return _explain(error, line)
    return _as_object(value)


def _explain(error: ValueError, line: bytes) -> str:
    """One of jiter's errors, in the words that all our messages about JSON use."""
    if not (found := re.fullmatch(r"(.*) at line 1 column (\d+)", str(error), re.DOTALL)):
        return str(error)
    cause = found[1]
    column = len(line[: int(found[2])].decode(errors="replace"))  # jiter counts bytes
    if key := re.fullmatch('Detected duplicate key "(.*)"', cause, re.DOTALL):
        return str(canonical.repeated_key(key[1]))
    if "recursion" in cause:
        return str(canonical.too_deep())
    if "hex escape" in cause:
        return f"not valid UTF-8 text: a \\u escape near column {column} is half a character; remove it"
    if "unicode" in cause:
        return canonical.explain(UnicodeError())
    return f"not valid JSON: {cause.replace('EOF', 'the line ends')} at column {column}"


def document_rows(text: str, is_header: IsHeader) -> Iterator[Row]:
    """The rows of JSON that is not JSON Lines. Those within one object are numbered from 1."""
    is_array = text.startswith("[", _past_gap(text, 0))
    rows = _placed_objects(text, is_array)
    first = list(islice(rows, 2))
    is_one_object = not is_array and len(first) == 1
    if is_one_object and (tables := list(_tables(first[0][1], is_header, _WRAPPERS))):
        return enumerate(map(_as_object, chain(*tables)), 1)
    return chain(first, rows)


def _placed_objects(text: str, is_array: bool) -> Iterator[Row]:
    """An array's objects, or objects one after another, with their lines. A fault ends them."""
    line = 1
    counted = 0
    position = _past_gap(text, text.index("[") + 1 if is_array else 0)
    closing = "]" if is_array else ""
    try:
        while text[position : position + 1] != closing:
            line += text.count("\n", counted, position)
            counted = position
            value, position = canonical.STRICT.raw_decode(text, position)
            canonical.check_depth(value)
            yield line, _as_object(value)
            position = _past_gap(text, position)
            if is_array and not text.startswith("]", position):
                if not text.startswith(",", position):
                    raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
                position = _past_gap(text, position + 1)
        if (end := _past_gap(text, position + len(closing))) < len(text):
            raise json.JSONDecodeError("Text follows the array", text, end)
    except RecursionError:
        yield line, str(canonical.too_deep())
    except ValueError as error:
        yield getattr(error, "lineno", line), canonical.explain(error)


def _past_gap(text: str, position: int) -> int:
    return _GAP.match(text, position).end()  # type: ignore[union-attr]


def _as_object(value: Any) -> dict[str, Any] | str:
    return value if isinstance(value, dict) else "each row must be one JSON object"


def _tables(value: Any, is_header: IsHeader, depth: int) -> Iterator[Iterable[Any]]:
    """Each table within a value: a list of rows, or one of pandas' layouts."""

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
    are_names = all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
    if not are_names or not isinstance(data, list):
        return False
    return all(isinstance(row, list) and len(row) == len(names) for row in data)


def _from_columns(table: dict[str, Any]) -> Iterator[dict[str, Any]] | None:
    """The rows of a table that is saved by column. None if the object is itself one row."""
    columns = list(table.values())
    first = columns[0]
    if all(isinstance(column, dict) and column.keys() == first.keys() for column in columns):
        places: Iterable[Any] = first
    elif all(isinstance(column, list) and len(column) == len(first) for column in columns):
        places = range(len(first))
    else:
        return None
    return ({name: column[place] for name, column in table.items()} for place in places)
