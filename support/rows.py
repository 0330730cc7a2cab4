"""The one way of reading a table, in whichever form it was saved. Forms are told by content."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import chain, islice
from pathlib import Path

from foreseal.support import limits
from foreseal.support.errors import InputError
from foreseal.support.json_rows import Row as Row
from foreseal.support.json_rows import array_rows, object_rows, opens_array, opens_lines, parse_line
from foreseal.support.json_tables import rows_within
from foreseal.support.packing import Unpacked, read_whole, unpack_one
from foreseal.support.tables import Cells as Cells
from foreseal.support.tables import EmptyRows, IsHeader, column_key, delimited_rows, too_empty
from foreseal.support.tables import NoHeader as NoHeader
from foreseal.support.text import as_text, decode, line_blocks, lines

_COLUMNAR = {b"PAR1": "Parquet", b"ARROW1\0": "Feather", b"\xff\xff\xff\xff": "Arrow"}
_STRAY_ZEROS = 3  # some exports leave one after a text
_WEB_PAGE = re.compile(r"(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)", re.IGNORECASE)


def read_rows(
    path: Path,
    is_header: IsHeader,
    encoding: str | None = None,
    *,
    data: bytes | None = None,
    notes: list[str] | None = None,
) -> Iterator[Row]:
    """Read a table from JSON in any layout, delimited text, Parquet, Arrow or a workbook.

    The file may be compressed, or be the one file of an archive.

    Args:
        path: The file.
        is_header: Given column keys, whether they are the table's. It finds the header under a
            title, the sheet of a workbook, and the table within a JSON object. Rows of JSON need
            not satisfy it.
        encoding: That of a text file which is not Unicode.
        data: The file's bytes, if they are in memory. `path` then only names it.
        notes: Gains a warning if the file is not read as Unicode. By default it is an
            `InputWarning`.

    Returns:
        Each row's line or number, with its values by column name or the reason why it cannot be
        read. A row of delimited text or of a sheet is a `Cells`. An empty file has no rows.

    Raises:
        NoHeader: It is a table, but `is_header` accepts none of its first rows.
        InputError: The file is damaged, is of another kind, or passes a limit.
    """
    for file in unpack_one(path, data):
        rows = binary_rows(file, is_header)
        yield from Text.of(file, encoding, notes).rows(is_header) if rows is None else rows


def binary_rows(
    file: Unpacked, is_header: IsHeader, choose: Callable[[list[str]], list[str]] = list
) -> Iterator[Row] | None:
    """The rows of a workbook, or of the columns that `choose` picks from Parquet or Arrow."""

    def checked(names: list[str]) -> list[str]:
        if not is_header(keys := [column_key(name) for name in names]):
            raise NoHeader(file.name, [(1, keys)])
        return choose(names)

    if file.is_workbook:
        from foreseal.support.workbooks import workbook_rows

        return workbook_rows(read_whole(file.chunks, file.name), file.name, is_header)
    for magic, kind in _COLUMNAR.items():
        if file.head.startswith(magic):
            from foreseal.support.columnar import columnar_rows

            return columnar_rows(file, kind, checked)
    return None


def block_rows(block: bytes, first_line: int, empty: EmptyRows) -> Iterator[Row]:
    """The rows of some whole lines of JSON Lines."""
    for number, line in enumerate(BytesIO(block), first_line):
        if not empty.skip(line.isspace()):
            yield number, parse_line(line)


def whole_json(data: bytes, name: object) -> str:
    """The text of JSON that is to be parsed in one piece, if that will fit in memory."""
    if sum(map(data.count, b"{[,")) > limits.JSON_VALUES:
        raise InputError(
            f"{name}: it has more than the limit of {limits.JSON_VALUES:,} values; "
            "save a table as JSON Lines"
        )
    return decode(data, name)


@dataclass(frozen=True)
class Text:
    """A text file, to be read once. `head` runs from its first word into its second line."""

    name: str
    head: bytes
    chunks: Iterator[bytes]

    @classmethod
    def of(cls, file: Unpacked, encoding: str | None, notes: list[str] | None) -> "Text":
        chunks, seen = as_text(file.chunks, file.name, encoding, notes), b""
        for chunk in chunks:
            seen += chunk
            if len(seen) > limits.LINE_BYTES and seen.isspace():
                raise too_empty(file.name)
            if len(seen) > limits.LINE_BYTES or (len(seen) > 1000 and b"\n" in seen.strip()):
                break
        text = cls(file.name, seen.strip(), chain([seen], chunks))
        if _WEB_PAGE.match(text.start):
            raise InputError(
                f"{file.name}: this is a web page, perhaps a server's error; fetch it again"
            )
        if "\0" in text.start.partition("\n")[0] or text.start.count("\0") > _STRAY_ZEROS:
            raise InputError(f"{file.name}: this is binary data, of a kind that holds no table")
        if text.start.startswith("```"):
            raise InputError(
                f"{file.name}:1: not valid JSON or CSV, but a Markdown code block; remove the "
                "lines of backticks"
            )
        return text

    @property
    def start(self) -> str:
        return self.head[:1000].decode(errors="replace")

    @property
    def is_json_lines(self) -> bool:
        """Whether it has an object on each line, rather than one in all or objects that span lines."""
        first_end = self.head.find(b"\n")
        if first_end < 0 or not opens_lines(self.start):
            return False
        first = self.head[:first_end].rstrip()
        return not (first.startswith(b"{") and first.endswith((b"{", b"[", b",", b":")))

    def rows(self, is_header: IsHeader) -> Iterator[Row]:
        if not self.head:
            return iter(())
        if self.is_json_lines:
            return self._line_rows()
        if opens_array(self.start):
            return array_rows(self._whole_json())
        if opens_lines(self.start):
            return self._object_rows(is_header)
        return delimited_rows(lines(self.chunks, self.name), self.name, is_header)

    def _line_rows(self) -> Iterator[Row]:
        empty = EmptyRows(self.name)
        for first, block in line_blocks(self.chunks, self.name):
            yield from block_rows(block, first, empty)

    def _object_rows(self, is_header: IsHeader) -> Iterator[Row]:
        rows = object_rows(self._whole_json())
        first = list(islice(rows, 2))
        if len(first) == 1 and isinstance(document := first[0][1], dict):
            return rows_within(document, is_header) or iter(first)
        return chain(first, rows)

    def _whole_json(self) -> str:
        return whole_json(read_whole(self.chunks, self.name), self.name)
