"""Parquet and Arrow files. Imported only for such a source."""

from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from foreseal.builders.corpus.sources.batches import Batch, in_batches
from foreseal.builders.corpus.sources.columns import Columns
from foreseal.support import limits
from foreseal.support.errors import InputError
from foreseal.support.json_rows import Row

_ROWS_AT_ONCE = 500


def read_columnar(content: Path | bytes, name: str, kind: str, columns: Columns) -> Iterator[Batch]:
    size = len(content) if isinstance(content, bytes) else content.stat().st_size
    allowed = limits.unpacked(size)
    try:
        with (
            pa.BufferReader(content)
            if isinstance(content, bytes)
            else pa.OSFile(str(content)) as file
        ):
            if kind == "Parquet":
                parquet = pq.ParquetFile(file)
                groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
                _bound(sum(group.total_byte_size for group in groups), allowed, name)
                wanted = _wanted(parquet.schema_arrow.names, name, columns)
                tables = parquet.iter_batches(_ROWS_AT_ONCE, columns=wanted)
            else:
                ipc = pa.ipc.open_file(file) if kind == "Feather" else pa.ipc.open_stream(file)
                wanted = _wanted(ipc.schema.names, name, columns)
                parts = (
                    map(ipc.get_batch, range(ipc.num_record_batches)) if kind == "Feather" else ipc
                )
                tables = (each.select(wanted) for each in parts)
            yield from in_batches(f"{name}: row ", _rows(tables, allowed, name))
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{name}: damaged or cut {kind} data ({cause})") from None


def _wanted(names: list[str], name: str, columns: Columns) -> list[str]:
    try:
        layout = columns.require(tuple(names))
    except ValueError as error:
        raise InputError(f"{name}: {error}. Its columns are {', '.join(names)}") from None
    if layout["abstract"]:
        layout["text"] = []  # whole papers are large, and not needed then
    return [each for each in names if any(each in givers for givers in layout.values())]


def _rows(tables: Iterable[Any], allowed: int, name: str) -> Iterator[Row]:
    numbers, size = count(1), 0
    for table in tables:
        table.validate(full=True)  # first: pyarrow can crash on damaged data otherwise
        size += table.nbytes  # repeated values are stored once, so the file's own figure can be low
        _bound(size, allowed, name)
        yield from ((next(numbers), row) for row in table.to_pylist())


def _bound(size: int, allowed: int, name: str) -> None:
    if size > allowed:
        raise InputError(
            f"{name}: it unpacks to more than the limit of {limits.spell(allowed)} for its size"
        )
