"""The table reader. `read_rows` tells a file's form by its content, and hands it to one parser.

The parsers are `json_rows`, `tables` for delimited text, `columnar` and `workbooks`.
"""

import re
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import chain
from pathlib import Path

from foreseal.support import limits
from foreseal.support.errors import InputError
from foreseal.support.json_rows import document_rows, parse_line
from foreseal.support.packing import Unpacked, read_whole, unpack_one
from foreseal.support.tables import Cells as Cells
from foreseal.support.tables import EmptyRows, HeaderSearch, IsHeader, delimited_rows, too_empty
from foreseal.support.tables import NoHeader as NoHeader
from foreseal.support.tables import Row as Row
from foreseal.support.text import as_text, decode, line_blocks

_COLUMNAR = {b"PAR1": "Parquet", b"ARROW1\0": "Feather", b"\xff\xff\xff\xff": "Arrow"}
_STRAY_ZEROS = 3  # some exports leave one after a text
_WEB_PAGE = re.compile(r"(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)", re.IGNORECASE)
_OPENS_ARRAY = re.compile(r'\s*\[\s*[{\[\]"]')  # and not a title in brackets
_OPENS_OBJECT = re.compile(r'\s*\{|(?:[^\n]{0,200}\n){1,4}\{ ?"')  # perhaps under a stray comment


def read_rows(
    path: Path,
    is_header: IsHeader,
    encoding: str | None = None,
    *,
    data: bytes | None = None,
    notes: list[str] | None = None,
) -> Generator[Row, None, None]:
    """Read a table from JSON in any layout, delimited text, Parquet, Arrow or a workbook.

    The file may be compressed, or be the one file of an archive.

    Args:
        path: The file.
        is_header: Given column keys, whether they are the table's. It finds the header under a
            title, the sheet of a workbook, and the table within a JSON object. Rows of JSON need
            not satisfy it.
        encoding: The file's encoding, used only if it is text and is not Unicode.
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
        search = HeaderSearch(file.name, is_header)
        if not search.accepts(1, names):
            raise search.failure()
        return choose(names)

    if file.is_workbook:
        from foreseal.support.workbooks import workbook_rows

        return workbook_rows(read_whole(file.chunks, file.name), file.name, is_header)
    if kind := columnar_kind(file.head):
        from foreseal.support.columnar import columnar_rows

        return columnar_rows(file, kind, checked)
    return None


def columnar_kind(head: bytes) -> str | None:
    """Parquet, Feather or Arrow, if a file begins as one of those."""
    return next((kind for magic, kind in _COLUMNAR.items() if head.startswith(magic)), None)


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
        chunks = as_text(file.chunks, file.name, encoding, notes)
        seen = b""
        for chunk in chunks:
            seen += chunk
            is_too_long = len(seen) > limits.LINE_BYTES
            if is_too_long and seen.isspace():
                raise too_empty(file.name)
            if is_too_long or (len(seen) > 1000 and b"\n" in seen.strip()):
                break
        text = cls(file.name, seen.strip(), chain([seen], chunks))
        if _WEB_PAGE.match(text.start):
            raise InputError(
                f"{file.name}: this is a web page, perhaps a server's error; fetch it again"
            )
        first_line = text.start.partition("\n")[0]
        if "\0" in first_line or text.start.count("\0") > _STRAY_ZEROS:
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
        line_end = self.head.find(b"\n") + 1
        first = self.head[:line_end]
        spans_lines = first.startswith(b"{") and first.rstrip().endswith((b"{", b"[", b",", b":"))
        return bool(line_end and _OPENS_OBJECT.match(self.start)) and not spans_lines

    def rows(self, is_header: IsHeader) -> Iterator[Row]:
        if _OPENS_ARRAY.match(self.start) or _OPENS_OBJECT.match(self.start):
            yield from self.json_rows(is_header)
        elif self.head:
            yield from delimited_rows(self.chunks, self.name, is_header)

    def json_rows(self, is_header: IsHeader) -> Iterator[Row]:
        if self.is_json_lines:
            empty = EmptyRows(self.name)
            for first, block in line_blocks(self.chunks, self.name):
                yield from block_rows(block, first, empty)
        else:
            text = whole_json(read_whole(self.chunks, self.name), self.name)
            yield from document_rows(text, is_header)
