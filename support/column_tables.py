"""A table as whole columns, for files of millions of rows.

Arrow reads Parquet, Feather and plain CSV. Any other file, and any CSV that Arrow might read
otherwise, goes through `read_rows`, which also names the line and cause of a bad row.
"""

import csv
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from foreseal.support import limits
from foreseal.support.errors import InputError, Problems
from foreseal.support.packing import unpack_one
from foreseal.support.rows import columnar_kind, read_rows
from foreseal.support.tables import CommaCells, IsHeader, NoHeader, Row, check_names, column_key

Codes = NDArray[np.intp]

_ROWS_AT_ONCE = 65_536
_CODED_TEXT = pa.dictionary(pa.int32(), pa.string())
_LONGEST_HEADER = 65_536


@dataclass(frozen=True)
class Coded:
    """A column as its distinct `cells`, and for each row the place of its cell among those."""

    cells: list[Any]
    codes: Codes


@dataclass(frozen=True)
class ColumnTable:
    """Each column is an Arrow array or a list. `kind` is the class that `read_rows` gives its rows."""

    name: object
    columns: dict[str, Any]
    lines: Sequence[int]
    kind: type

    def coded(self, name: str) -> Coded:
        column = self.columns[name]
        if isinstance(column, list) or pa.types.is_nested(column.type):
            return _coded_cells(column if isinstance(column, list) else column.to_pylist())
        if pa.types.is_float32(column.type):  # or 0.1 would be 0.10000000149
            column = column.cast(pa.string())
        if not pa.types.is_dictionary(column.type):
            column = column.dictionary_encode()
        cells = column.dictionary.to_pylist()
        codes = as_numpy(column.indices).astype(np.intp)
        if column.null_count:
            codes[~has_values(column)] = len(cells)
            cells.append(None)
        return Coded(cells, codes)

    def floats(self, name: str) -> NDArray[np.float64] | None:
        """None unless the file has a number in each cell, and no text that may spell one."""
        column = self.columns[name]
        if isinstance(column, list) or column.null_count:
            return None
        is_numeric = pa.types.is_floating(column.type) or pa.types.is_integer(column.type)
        return as_numpy(column).astype(np.float64) if is_numeric else None


def as_numpy(column: Any) -> NDArray[Any]:
    """Numbers, with any value in the place of a null. Arrow's own way would import pandas."""
    kind = "f" if pa.types.is_floating(column.type) else str(column.type)[0]
    size = column.type.bit_width // 8
    data = column.buffers()[1] or b""
    return np.frombuffer(data, f"{kind}{size}", len(column), column.offset * size)


def has_values(column: Any) -> NDArray[np.bool_]:
    """For each row, whether it is not null."""
    if column.null_count in (0, len(column)):
        return np.full(len(column), not column.null_count)
    bits = np.unpackbits(np.frombuffer(column.buffers()[0], np.uint8), bitorder="little")
    return bits[column.offset :][: len(column)].astype(bool)


def count_lines(data: bytes) -> int:
    """NumPy counts sooner than `bytes.count`, and lets other threads run."""
    ends = np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    return int(ends) + (not data.endswith(b"\n"))


def combinations(columns: Iterable[Coded], rows: int) -> tuple[Codes, Codes]:
    """The first row of each distinct combination of cells, in order, and the combination of each row."""
    keys = np.zeros(rows, np.int64)
    span = 1
    for column in columns:
        if span * len(column.cells) >= 1 << 62:
            keys = np.unique(keys, return_inverse=True)[1]
            span = rows
        keys = keys * len(column.cells) + column.codes
        span *= len(column.cells)
    _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return firsts[order], np.argsort(order)[codes]


def read_columns(
    path: Path,
    is_header: IsHeader,
    numbers: Collection[str] = (),
    *,
    data: bytes | None = None,
    encoding: str | None = None,
    notes: list[str] | None = None,
    name: object = None,
) -> ColumnTable:
    """As `read_rows`, but a bad row is raised. The columns with the keys `numbers` have only those."""
    if data is None:
        if path.stat().st_size > limits.TABLE_BYTES:
            limit = limits.spell(limits.TABLE_BYTES)
            raise InputError(f"{path}: it is larger than the limit of {limit}; split it")
        data = path.read_bytes()
    name = name or path
    if table := read_with_arrow(data, name, is_header, numbers):
        return table
    table = _from_rows(read_rows(path, is_header, encoding, data=data, notes=notes), name)
    if table.lines and not is_header(list(map(column_key, table.columns))):
        raise NoHeader(name)
    return table


def read_with_arrow(
    data: bytes, name: object, is_header: IsHeader, numbers: Collection[str]
) -> ColumnTable | None:
    """None if the file is for `read_rows`, or has other columns."""
    kind = columnar_kind(data)
    table = _columnar(data, name, kind, is_header) if kind else _plain_csv(data, is_header, numbers)
    if table is None or not table.num_rows:
        return None
    check_names(table.column_names, f"{name}:1")
    columns = {each: table[each].chunk(0) for each in table.column_names if column_key(each)}
    first = 1 if kind else 2
    lines = range(first, first + table.num_rows)
    return ColumnTable(name, columns, lines, dict if kind else CommaCells)


def _columnar(data: bytes, name: object, kind: str, is_header: IsHeader) -> Any:
    from foreseal.support.columnar import columnar_batches

    def checked(names: list[str]) -> list[str]:
        if not is_header(list(map(column_key, names))):
            raise NoHeader(name)
        return names

    try:
        for file in unpack_one(Path(str(name)), data):
            batches = list(columnar_batches(file, kind, checked, _ROWS_AT_ONCE))
        return pa.Table.from_batches(batches).combine_chunks() if batches else None
    except (NoHeader, pa.ArrowException):
        return None


def _plain_csv(data: bytes, is_header: IsHeader, numbers: Collection[str]) -> Any:
    """With commas, its header first, and one row on each line."""
    first = data[:_LONGEST_HEADER].partition(b"\n")[0].removesuffix(b"\r")
    try:
        [names] = csv.reader([first.decode("utf-8-sig")])
    except (UnicodeError, csv.Error):
        return None
    if not is_header(list(map(column_key, names))):
        return None
    if b'"' in data and b', "' in data:  # Arrow would keep those quotes
        return None
    types = {each: pa.float64() if column_key(each) in numbers else _CODED_TEXT for each in names}
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(use_threads=len(data) > limits.MIB),
            convert_options=pyarrow.csv.ConvertOptions(column_types=types, null_values=[]),
        )
    except pa.ArrowInvalid:
        return None
    # A header among the rows, as in files that were joined, is no number and so fails above.
    has_header_again = not numbers and data.find(first[3:], len(first)) >= 0
    is_plain = table.num_rows == count_lines(data) - 1 and table.column_names == names
    return table.combine_chunks() if is_plain and not has_header_again else None


def _from_rows(rows: Iterable[Row], name: object) -> ColumnTable:
    problems = Problems(name)
    columns: dict[str, list[Any]] = {}
    lines: list[int] = []
    kind: type = dict
    for line, row in rows:
        if isinstance(row, str):
            problems.add(line, row)
            continue
        if not columns.keys() >= row.keys():
            columns |= {key: [None] * len(lines) for key in row if key not in columns}
            check_names(list(columns), f"{name}:{line}")
        for key, cells in columns.items():
            cells.append(row.get(key))
        lines.append(line)
        kind = type(row)
    problems.raise_any()
    return ColumnTable(name, {k: v for k, v in columns.items() if column_key(k)}, lines, kind)


def _coded_cells(column: Sequence[Any]) -> Coded:
    places: dict[str, int] = {}
    cells: list[Any] = []
    codes = []
    for cell in column:
        if (key := repr(cell)) not in places:
            places[key] = len(cells)
            cells.append(cell)
        codes.append(places[key])
    return Coded(cells, np.array(codes, np.intp))
