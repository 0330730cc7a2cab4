"""Parquet and Arrow files. Imported only for such a file."""

from collections.abc import Callable, Iterator
from itertools import count

import pyarrow as pa
import pyarrow.parquet as pq

from foreseal.support import limits
from foreseal.support.json_rows import Row
from foreseal.support.packing import Unpacked, damage_named, read_whole, too_large
from foreseal.support.tables import check_names

_ROWS_AT_ONCE = 500


def columnar_rows(
    file: Unpacked, kind: str, choose: Callable[[list[str]], list[str]]
) -> Iterator[Row]:
    """The rows of a file, with the columns that `choose` picks from all their names."""
    name, numbers, size = file.name, count(1), 0
    source = (
        pa.OSFile(str(file.path)) if file.path else pa.BufferReader(read_whole(file.chunks, name))
    )
    with source, damage_named(name, kind):
        allowed = limits.unpacked(source.size())
        if kind == "Parquet":
            parquet = pq.ParquetFile(source)
            groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
            if sum(group.total_byte_size for group in groups) > allowed:
                raise too_large(name, allowed)
            check_names(parquet.schema_arrow.names, name)
            tables = parquet.iter_batches(_ROWS_AT_ONCE, columns=choose(parquet.schema_arrow.names))
        else:
            ipc = pa.ipc.open_file(source) if kind == "Feather" else pa.ipc.open_stream(source)
            check_names(ipc.schema.names, name)
            wanted = choose(ipc.schema.names)
            parts = map(ipc.get_batch, range(ipc.num_record_batches)) if kind == "Feather" else ipc
            tables = (each.select(wanted) for each in parts)
        for table in tables:
            table.validate(full=True)  # first: pyarrow can crash on damaged data otherwise
            # Repeated values are stored once, so the file's own figure can be low.
            if (size := size + table.nbytes) > allowed:
                raise too_large(name, allowed)
            has_maps = any("map<" in str(column.type) for column in table.schema)
            for start in range(0, table.num_rows, _ROWS_AT_ONCE):
                piece = table.slice(start, _ROWS_AT_ONCE)
                for row in piece.to_pylist(maps_as_pydicts="strict" if has_maps else None):
                    yield next(numbers), row
