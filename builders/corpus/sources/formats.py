"""Recognising a file of papers by its content."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from foreseal.builders.corpus.sources.arxiv import XmlPage
from foreseal.builders.corpus.sources.batches import Batch, JsonLines, in_batches
from foreseal.builders.corpus.sources.columns import Columns
from foreseal.support.errors import InputError
from foreseal.support.json_rows import json_rows, opens_array, opens_lines
from foreseal.support.tables import read_table
from foreseal.support.text import as_text, byte_chunks, decode, line_blocks, lines, read_whole

_COLUMNAR = {b"PAR1": "Parquet", b"ARROW1\0": "Feather", b"\xff\xff\xff\xff": "Arrow"}
_WEB_PAGE = re.compile(rb"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)", re.IGNORECASE)


def read_file(path: Path, name: str, columns: Columns) -> Iterator[Batch]:
    head, raw = _peek(byte_chunks(path))
    if kind := next((kind for magic, kind in _COLUMNAR.items() if head.startswith(magic)), None):
        from foreseal.builders.corpus.sources.arrow import read_columnar

        content = path if _is_stored_plainly(path, head) else read_whole(raw, name)
        yield from read_columnar(content, name, kind, columns)
        return
    head, chunks = _peek(as_text(raw, name))
    start = head.lstrip()[:1000]
    if not start:
        yield from in_batches(f"{name}:", [])
    elif _WEB_PAGE.match(start):
        raise InputError(
            f"{name}: this is a web page, perhaps a server's error; fetch the papers again"
        )
    elif start.startswith(b"<"):
        yield XmlPage(name, read_whole(chunks, name))
    elif opens_lines(start.decode(errors="replace")):
        yield from (JsonLines(f"{name}:", *block) for block in line_blocks(chunks, name))
    elif opens_array(start.decode(errors="replace")):
        yield from in_batches(f"{name}:", json_rows(decode(read_whole(chunks, name), name)))
    else:
        yield from _table(lines(chunks, name), name, columns)


def _peek(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """The first chunks, up to one that is not blank, and then all of them again."""
    head = b""
    for chunk in chunks:
        head = read_whole([head, chunk], "a run of blank lines")
        if chunk.strip():
            break
    return head, chain([head], chunks)


def _is_stored_plainly(path: Path, head: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == head[:4]


def _table(text: Iterator[str], name: str, columns: Columns) -> Iterator[Batch]:
    near_misses = []

    def is_header(header: list[str], line: int) -> bool:
        try:
            columns.require(tuple(dict.fromkeys(header)))
        except ValueError as error:
            if (lacking := len(columns.lacks(tuple(header)))) <= 2:
                near_misses.append((lacking, f"{name}:{line}: {error}"))
            return False
        return True

    if (rows := read_table(text, name, is_header)) is None:
        if near_misses:
            raise InputError(min(near_misses)[1])
        raise InputError(
            f"{name}:1: this is not JSON, XML, Parquet, or a table with columns such as id, date, "
            "title and abstract; name other columns with --column KEY=NAME"
        )
    return in_batches(f"{name}:", rows)
