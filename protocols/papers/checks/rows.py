"""Reading published rows strictly, and finding a place in a sorted file."""

import datetime as dt
from bisect import bisect_left
from io import BytesIO
from typing import BinaryIO, TypeVar

from msgspec import Struct

from foreseal.support import canonical, limits
from foreseal.verify.structure import NOT_CANONICAL

T = TypeVar("T")

Key = tuple[dt.date, str]
FIRST: Key = (dt.date.min, "")
LAST: Key = (dt.date.max, "")


class _Keyed(Struct):
    date: dt.date
    id: str


def strict_row(line: bytes, kind: type[T]) -> tuple[T | None, str | None]:
    """A row and what is wrong with it. One that is only badly spelled is still returned."""
    if len(line) > limits.LINE_BYTES:
        return None, f"it is longer than the limit of {limits.spell(limits.LINE_BYTES)}"
    try:
        row = canonical.parse_row(line, kind)
    except ValueError as error:
        return None, canonical.explain(error)
    # Readers disagree on a repeated key, so nothing but the one spelling is accepted.
    return row, None if canonical.row(row) == line else NOT_CANONICAL


def lines_between(file: BinaryIO, start: int, end: int) -> list[bytes]:
    file.seek(start)
    if end - start <= limits.LINE_BYTES:
        return BytesIO(file.read(end - start)).readlines()
    lines = []
    while start < end and (line := file.readline(min(limits.LINE_BYTES + 1, end - start))):
        start += len(line)
        lines.append(line)
    return lines


def row_after(file: BinaryIO, offset: int) -> tuple[int, Key]:
    """The start and key of the first row at or after an offset. An unreadable row counts as first."""
    file.seek(max(offset - 1, 0))
    if offset:
        file.readline(limits.LINE_BYTES)
    start = file.tell()
    for _ in range(8):  # a few bad rows must not lead a search astray
        if not (line := file.readline(limits.LINE_BYTES)):
            return start, LAST
        try:
            row = canonical.parse_row(line, _Keyed)
            return start, (row.date, row.id)
        except ValueError:
            continue
    return start, FIRST


def offset_of(file: BinaryIO, size: int, key: Key, low: int = 0) -> int:
    """Where the rows from `key` on begin, in a file that is sorted by (date, id)."""
    found = bisect_left(range(size), key, lo=low, key=lambda at: row_after(file, at)[1])
    return row_after(file, found)[0]
