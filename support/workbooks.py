"""Excel workbooks. Imported only for such a file."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from itertools import islice
from typing import IO, Any
from xml.parsers import expat
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from foreseal.support import limits
from foreseal.support.errors import InputError
from foreseal.support.packing import damage_named
from foreseal.support.tables import HEADER_WITHIN, HeaderSearch, IsHeader, Row, under_header


def workbook_rows(data: bytes, name: str, is_header: IsHeader) -> Iterator[Row]:
    """The rows of the one sheet that has the header. An empty cell is empty text."""
    with damage_named(name, "workbook"):
        with ZipFile(BytesIO(data)) as archive:
            for member in archive.infolist():
                _require_narrow_rows(archive.open(member), name)
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = load_workbook(BytesIO(data), read_only=True, data_only=True, keep_links=False)
        if len(book.worksheets) > limits.SHEETS:
            raise InputError(f"{name}: it has more than the limit of {limits.SHEETS} sheets")
        tables = {}
        search = HeaderSearch(name, is_header)
        for sheet in book.worksheets:
            rows = _cells(sheet, name)
            for number, cells in islice(rows, HEADER_WITHIN):
                header = [str(cell) for cell in cells]
                if search.accepts(number, header):
                    tables[sheet.title] = header, number, rows
                    break
        if not tables:
            raise search.failure()
        if len(tables) > 1:
            first, second, *_ = tables
            raise InputError(
                f"{name}: the sheets {first!r} and {second!r} both hold a table; keep one"
            )
        [(header, line, rows)] = tables.values()
        padded = ((n, cells and cells + [""] * (len(header) - len(cells))) for n, cells in rows)
        yield from under_header(header, line, padded, name, "give each column a name")


def _require_narrow_rows(part: IO[bytes], name: str) -> None:
    """Refuse a row of too many cells, before openpyxl builds it whole."""
    cells: int | None = None  # until the first row: a list of formulas has cells outside any

    def count(tag: str, attributes: object) -> None:
        nonlocal cells
        kind = tag.rpartition(":")[2]
        if kind == "row":
            cells = 0
        elif kind == "c" and cells is not None:
            cells += 1
        if cells and cells > limits.ROW_CELLS:
            raise InputError(f"{name}: a row has more than the limit of {limits.ROW_CELLS:,} cells")

    parser = expat.ParserCreate()
    parser.StartElementHandler = count
    with suppress(expat.ExpatError):  # a picture, or damage that openpyxl will name
        parser.ParseFile(part)


def _cells(sheet: Any, name: str) -> Iterator[tuple[int, list[Any]]]:
    sheet.reset_dimensions()  # some writers state too few, and the rest would be lost
    count = 0
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        count += len(row)
        if count > limits.CELLS:
            raise InputError(f"{name}: it has more than the limit of {limits.CELLS:,} cells")
        yield number, [_value(cell) for cell in row]


def _value(cell: Any) -> Any:
    if isinstance(cell, str):
        return unescape(cell)  # Excel stores a carriage return as _x000D_
    return "" if cell is None else cell
