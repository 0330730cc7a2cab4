"""From a file of papers, in any form, to batches of rows."""

from collections.abc import Iterator
from pathlib import Path

from foreseal.protocols.papers.sources.arxiv import XmlPage
from foreseal.protocols.papers.sources.batches import Batch, JsonLines, in_batches
from foreseal.protocols.papers.sources.columns import Columns
from foreseal.release import layout
from foreseal.support.errors import InputError
from foreseal.support.packing import Unpacked, read_whole, unpack
from foreseal.support.rows import NoHeader, Text, binary_rows
from foreseal.support.text import line_blocks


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
        return in_batches(f"{name}: row ", rows)
    text = Text.of(file, encoding, notes)
    if text.start.startswith("<"):
        return iter([XmlPage(name, read_whole(text.chunks, name))])
    if text.is_json_lines:
        return (JsonLines(f"{name}:", *block) for block in line_blocks(text.chunks, name))
    return in_batches(f"{name}:", text.rows(columns.is_header))


def _nearest_miss(error: NoHeader, columns: Columns) -> str:
    misses = [(len(columns.lacks(tuple(keys))), line, keys) for line, keys in error.tried]
    lacking, line, keys = min(misses, default=(4, 1, []))
    if lacking <= 2 or (len(misses) == 1 and keys):
        why = columns.first_lack(tuple(keys))
        return f"{error.name}:{line}: {why}. Its columns are {', '.join(filter(None, keys))[:300]}"
    return (
        f"{error.name}:1: this is not JSON, XML, Parquet, or a table with columns such as id, date, "
        "title and abstract; name other columns with --column KEY=NAME"
    )
