"""From a file of papers, in any form, to batches of rows that are small enough to hand to a worker."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from foreseal.protocols.papers.sources.arxiv import xml_rows
from foreseal.protocols.papers.sources.columns import Columns
from foreseal.release import layout
from foreseal.support.errors import InputError
from foreseal.support.packing import Unpacked, read_whole, unpack
from foreseal.support.rows import NoHeader, Row, Text, binary_rows, block_rows
from foreseal.support.tables import EmptyRows
from foreseal.support.text import line_blocks

_ROWS_PER_BATCH = 1_000


class Batch(NamedTuple):
    """Rows that are parsed only when asked for, so that the workers share the parsing."""

    # What comes before a row's number in a message: `papers.csv:`.
    place: str
    rows: Callable[[], Iterable[Row]]


def read_file(
    path: Path,
    name: str,
    columns: Columns,
    encoding: str | None = None,
    notes: list[str] | None = None,
) -> Iterator[Batch]:
    """The batches of a file, or of every file in an archive. See `support.rows` for the rest."""
    for file in unpack(path, name):
        if file.name != name and file.name.endswith(f"/{layout.CORPUS_MANIFEST}"):
            raise InputError(f"{name}: it holds a release; unpack it, and name the folder")
        try:
            yield from _batches(file, columns, encoding, notes)
        except NoHeader as error:
            raise InputError(_nearest_miss(error, columns)) from None


def _batches(
    file: Unpacked, columns: Columns, encoding: str | None, notes: list[str] | None
) -> Iterator[Batch]:
    name = file.name
    if (rows := binary_rows(file, columns.is_header, columns.needed)) is not None:
        yield from _in_batches(f"{name}: row ", rows)
        return
    text = Text.of(file, encoding, notes)
    if text.start.startswith("<"):
        yield Batch(f"{name}:", partial(xml_rows, read_whole(text.chunks, name), name))
    elif text.is_json_lines:
        for first_line, block in line_blocks(text.chunks, name):
            yield Batch(f"{name}:", partial(block_rows, block, first_line, EmptyRows(name)))
    else:
        yield from _in_batches(f"{name}:", text.rows(columns.is_header))


def _in_batches(place: str, rows: Iterable[Row]) -> Iterator[Batch]:
    """At least one batch, so that a source without rows is still heard of."""
    rows = iter(rows)
    yield Batch(place, partial(iter, list(islice(rows, _ROWS_PER_BATCH))))
    while content := list(islice(rows, _ROWS_PER_BATCH)):
        yield Batch(place, partial(iter, content))


def _nearest_miss(error: NoHeader, columns: Columns) -> str:
    misses = [(len(columns.lacks(keys)), line, keys) for line, keys in error.tried]
    lacking, line, keys = min(misses, default=(4, 1, []))
    if lacking <= 2 or (len(misses) == 1 and keys):
        why = columns.first_lack(keys)
        return f"{error.name}:{line}: {why}. Its columns are {', '.join(filter(None, keys))[:300]}"
    return (
        f"{error.name}:1: this is not JSON, XML, Parquet, or a table with columns such as id, date, "
        "title and abstract; name other columns with --column KEY=NAME"
    )
