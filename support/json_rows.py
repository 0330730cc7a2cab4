"""The objects of a JSON Lines file or of a JSON array, each with its line."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from foreseal.support import canonical, limits

_decode = msgspec.json.Decoder(dict).decode
# The colons that could end a key. Looking behind each is far quicker than trying every quote.
_KEY_ENDS = re.compile(rb':(?<=["\s]:)').findall
_GAP = re.compile(r"[\s\ufeff]*")

# A row's line, and its object or the reason why it cannot be read.
Row = tuple[int, dict[str, Any] | str]


def parse_line(line: bytes) -> dict[str, Any] | str:
    """One line's object, or the reason why it has none."""
    try:
        row: dict[str, Any] = _decode(line)
        # The fast parser hides a repeated key and sets no limit on nesting, so it is trusted only
        # where the line can hold neither.
        keys = len(row) + sum([len(value) for value in row.values() if type(value) is dict])
        has_no_repeat = line.count(b":") == keys or len(_KEY_ENDS(line)) == keys
        if has_no_repeat and line.count(b"[", line.find(b"[")) < limits.NESTING - 2:
            return row
    except (ValueError, RecursionError):
        pass
    try:
        # Files that were joined end to end carry their byte-order marks along.
        return _as_object(canonical.loads(line.removesuffix(b"\n").decode().lstrip("\ufeff")))
    except ValueError as error:
        return canonical.explain(error)


def opens_array(text: str) -> bool:
    """Whether text begins as an array of rows, and not as a title in brackets."""
    return bool(re.match(r'\s*\[\s*[{\[\]"]', text))


def opens_lines(text: str) -> bool:
    """Whether text begins with an object, perhaps under a stray comment or code fence."""
    return bool(re.match(r'\s*\{|(?:[^\n]{0,200}\n){1,4}\{ ?"', text))


def array_rows(text: str) -> Iterator[Row]:
    """The objects of a JSON array. A fault of syntax ends it."""

    def skip(position: int) -> int:
        return _GAP.match(text, position).end()  # type: ignore[union-attr]

    number, counted = 1, 0
    position = skip(skip(0) + 1)
    try:
        while not text.startswith("]", position):
            number, counted = number + text.count("\n", counted, position), position
            value, position = canonical.STRICT.raw_decode(text, position)
            canonical.check_depth(value)
            yield number, _as_object(value)
            position = skip(position)
            if text.startswith(",", position):
                position = skip(position + 1)
            elif not text.startswith("]", position):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
        if (end := skip(position + 1)) < len(text):
            raise json.JSONDecodeError("Text follows the array", text, end)
    except RecursionError:
        yield number, str(canonical.too_deep())
    except ValueError as error:
        yield getattr(error, "lineno", number), canonical.explain(error)


def object_rows(text: str) -> Iterator[Row]:
    """Objects that follow one another, each on any number of lines. A fault of syntax ends them."""
    number, counted, position = 1, 0, 0
    try:
        while (position := _GAP.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            number, counted = number + text.count("\n", counted, position), position
            value, position = canonical.STRICT.raw_decode(text, position)
            canonical.check_depth(value)
            yield number, _as_object(value)
    except RecursionError:
        yield number, str(canonical.too_deep())
    except ValueError as error:
        yield getattr(error, "lineno", number), canonical.explain(error)


def _as_object(value: Any) -> dict[str, Any] | str:
    return value if isinstance(value, dict) else "each row must be one JSON object"
