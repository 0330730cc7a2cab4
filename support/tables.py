"""Delimited text as spreadsheets save it: any usual delimiter, a title above, empty rows."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice

from foreseal.support import limits
from foreseal.support.errors import InputError

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50

# A row's line, and its cells by column key or the reason why it cannot be read.
Row = tuple[int, dict[str, str] | str]


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """`Published Date`, `published-date` and ` PUBLISHED_DATE ` are one column."""
    return re.sub(r"[\W_]+", "", name.lower())


def read_table(
    lines: Iterable[str], name: object, is_header: Callable[[list[str], int], bool]
) -> Iterator[Row] | None:
    """The rows under the first line that `is_header` accepts, given its keys and number; else None."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
    lines = iter(lines)
    for number, line in enumerate(islice(lines, _HEADER_WITHIN), 1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line[:65536]], delimiter=delimiter, skipinitialspace=True), [])
            header = [column_key(cell) for cell in cells]
            if is_header(header, number):
                if repeated := [key for key in header if key and header.count(key) > 1]:
                    raise InputError(f"{name}:{number}: two columns are named {repeated[0]!r}")
                return _rows(chain([line], lines), name, number, delimiter, header)
    return None


def _rows(
    lines: Iterable[str], name: object, first: int, delimiter: str, header: list[str]
) -> Iterator[Row]:
    width = max(place for place, key in enumerate(header, 1) if key)
    for number, cells in _cells(lines, name, first, delimiter, len(header)):
        if not any(cell.strip() for cell in cells) or _repeats(cells, header):
            continue
        if len(cells) < width or any(cell.strip() for cell in cells[width:]):
            mend = f"complete it, or quote the cells that hold {delimiter!r}"
            yield number, f"this row has {len(cells)} cells under {width} columns; {mend}"
        else:
            yield number, dict(zip(header, cells, strict=False))


def _cells(
    lines: Iterable[str], name: object, number: int, delimiter: str, width: int
) -> Iterator[tuple[int, list[str]]]:
    taken: list[str] = []

    def feed() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line + "\n"

    reader = csv.reader(feed(), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        cells, fault = [], None
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            fault = error
        # TSV is often written with no quoting, and a stray quote would then swallow whole rows.
        unquoted = delimiter == "\t" and all(
            line.count("\t") == width - 1 for line in taken if line
        )
        if unquoted and (fault or len(list(filter(None, taken))) > 1):
            yield from enumerate((line.split("\t") for line in taken), number)
        elif fault:
            raise InputError(f"{name}:{number}: broken quotes in this row ({fault})")
        else:
            yield number, cells
        number += len(taken)
        taken.clear()


def _repeats(cells: list[str], header: list[str]) -> bool:
    """Files that were joined end to end carry their header again."""
    return len(cells) == len(header) and all(
        len(cell) < 200 and column_key(cell) == key for cell, key in zip(cells, header, strict=True)
    )
