"""Parquet and Arrow files. Imported only for such a file.

Both can store a repeated value once, and pyarrow writes it out in full. So a file's size with its
repeats written out is worked out first, and held to the limit.
"""

import re
from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from foreseal.support import limits
from foreseal.support.errors import InputError
from foreseal.support.packing import Unpacked, damage_named, read_whole, too_large
from foreseal.support.tables import Row, check_names

Choose = Callable[[list[str]], list[str]]

_ROWS_AT_ONCE = 500
_BYTES_A_VALUE = 4  # the least that a value takes in memory, a null too
# How a frame of LZ4 or Zstandard begins, and one that both skip.
_FRAMES = (rb"\x04\x22\x4d\x18", rb"\x28\xb5\x2f\xfd", rb"\x2a\x4d\x18(?<=[\x50-\x5f]...)")
_NO_LENGTH = 1 << 40  # data that only looks like a frame follows a number above this


class _Room:
    """What one file may still grow by. `longest` is the length of the longest text so far."""

    def __init__(self, name: str, size: int) -> None:
        self.name = name
        self.allowed = limits.unpacked(size)
        self.longest = 0
        self._used = 0

    def require(self, size: int) -> None:
        if size > self.allowed:
            raise too_large(self.name, self.allowed)

    def take(self, batch: Any) -> None:
        batch.validate(full=True)  # first: pyarrow can crash on damaged data otherwise
        self._used += sum(map(self._written_out, batch.columns))
        self.require(self._used)

    def _written_out(self, array: Any) -> int:
        """An array's size with each repeat in full. For rare types it errs on the high side."""
        kind = array.type
        if isinstance(array, pa.ExtensionArray):
            return self._written_out(array.storage)
        if pa.types.is_struct(kind):
            return len(array) + sum(map(self._written_out, array.flatten()))
        if pa.types.is_dictionary(kind):
            if (lengths := self._lengths(array.dictionary)) is None:
                return len(array) * self._largest(array.dictionary)
            uses = pc.take(lengths, array.indices)
            return len(array) * _BYTES_A_VALUE + int(pc.sum(uses).as_py() or 0)
        if isinstance(array, pa.RunEndEncodedArray | pa.ListViewArray | pa.LargeListViewArray):
            return len(array) * self._largest(array.values)
        if pa.types.is_union(kind):
            members = (array.field(place) for place in range(kind.num_fields))
            return len(array) * max(map(self._largest, members), default=1)
        if pa.types.is_nested(kind):
            return len(array) + self._written_out(array.values)
        lengths = self._lengths(array)
        text = array.nbytes if lengths is None else pc.sum(lengths).as_py() or 0
        return max(len(array) * _BYTES_A_VALUE, int(text))

    def _largest(self, array: Any) -> int:
        if (lengths := self._lengths(array)) is not None:
            return int(pc.max(lengths).as_py() or 1)
        is_flat = pa.types.is_primitive(array.type)
        return self._written_out(array.slice(0, 1) if is_flat else array)

    def _lengths(self, array: Any) -> Any:
        """The length of each text, or None for another type."""
        if isinstance(array, pa.StringViewArray | pa.BinaryViewArray):
            views = np.frombuffer(array.buffers()[1] or b"", np.int32).reshape(-1, 4)
            is_null = array.is_null().to_numpy(zero_copy_only=False)
            lengths = pa.array(views[array.offset :][: len(array), 0], mask=is_null)
        elif array.type in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
            lengths = pc.binary_length(array)
        else:
            return None
        self.longest = max(self.longest, pc.max(lengths).as_py() or 0)
        if self.longest > limits.LINE_BYTES:
            limit = limits.spell(limits.LINE_BYTES)
            raise InputError(f"{self.name}: a cell is longer than the limit of {limit}")
        return lengths


def columnar_rows(file: Unpacked, kind: str, choose: Choose) -> Iterator[Row]:
    """The rows of a file, with the columns that `choose` picks from all their names."""
    numbers = count(1)
    with damage_named(file.name, kind):
        for batch in columnar_batches(file, kind, choose, _ROWS_AT_ONCE):
            has_maps = any("map<" in str(column.type) for column in batch.schema)
            for start in range(0, batch.num_rows, _ROWS_AT_ONCE):
                piece = batch.slice(start, _ROWS_AT_ONCE)
                for row in piece.to_pylist(maps_as_pydicts="strict" if has_maps else None):
                    yield next(numbers), row


def columnar_batches(file: Unpacked, kind: str, choose: Choose, rows: int) -> Iterator[Any]:
    """The same as Arrow's batches, each checked. Those of Parquet have up to so many `rows`."""
    name = file.name
    source = (
        pa.OSFile(str(file.path)) if file.path else pa.BufferReader(read_whole(file.chunks, name))
    )
    with source, damage_named(name, kind):
        room = _Room(name, source.size())
        if kind == "Parquet":
            batches = _parquet_batches(source, room, choose, rows)
        else:
            batches = _arrow_batches(source, kind, room, choose)
        for batch in batches:
            room.take(batch)
            yield batch


def _parquet_batches(source: Any, room: _Room, choose: Choose, rows: int) -> Iterator[Any]:
    # Without a buffer, a whole row group is in memory at once.
    parquet = pq.ParquetFile(source, buffer_size=limits.MIB, pre_buffer=False)
    groups = list(map(parquet.metadata.row_group, range(parquet.num_row_groups)))
    room.require(sum(group.total_byte_size for group in groups))
    check_names(parquet.schema_arrow.names, room.name)
    wanted = choose(parquet.schema_arrow.names)
    prefixes = tuple(f"{name}." for name in wanted)
    leaves = {
        leaf.path: (leaf, [group.column(place) for group in groups])
        for place, leaf in enumerate(parquet.schema)
        if f"{leaf.path}.".startswith(prefixes)
    }
    room.require(
        sum(
            chunk.num_values * max(leaf.length, _BYTES_A_VALUE)
            for leaf, chunks in leaves.values()
            for chunk in chunks
        )
    )
    measured = _Room(room.name, source.size())
    for path, (leaf, chunks) in leaves.items():
        if leaf.physical_type != "BYTE_ARRAY":
            continue
        encodings = {encoding for chunk in chunks for encoding in chunk.encodings}
        if any(encoding.startswith("DELTA") for encoding in encodings):
            # A value may repeat the one before it, and cannot be measured without reading it.
            largest = max(chunk.total_uncompressed_size for chunk in chunks)
            rows = min(rows, max(1, room.allowed // max(largest, 1)))
        elif any(encoding.endswith("DICTIONARY") for encoding in encodings):
            coded = pq.ParquetFile(source, read_dictionary=[path])
            for group, chunk in enumerate(chunks):
                # The first values bring the whole dictionary, and mostly that settles it.
                probe = _Room(room.name, source.size())
                for batch in islice(coded.iter_batches(_ROWS_AT_ONCE, [group], [path]), 1):
                    probe.take(batch)
                at_most = probe.longest * chunk.num_values * len(leaves)
                if not 0 < at_most <= room.allowed:
                    for batch in coded.read_row_group(group, [path]).to_batches():
                        measured.take(batch)
    yield from parquet.iter_batches(rows, columns=wanted)


def _arrow_batches(source: Any, kind: str, room: _Room, choose: Choose) -> Iterator[Any]:
    room.require(sum(_declared_lengths(source)))
    source.seek(0)
    ipc = pa.ipc.open_file(source) if kind == "Feather" else pa.ipc.open_stream(source)
    check_names(ipc.schema.names, room.name)
    wanted = choose(ipc.schema.names)
    parts = map(ipc.get_batch, range(ipc.num_record_batches)) if kind == "Feather" else ipc
    return (each.select(wanted) for each in parts)


def _declared_lengths(source: Any) -> Iterator[int]:
    """What each compressed buffer unpacks to. Arrow writes that in the 8 bytes before its frame."""
    for start in range(0, source.size(), limits.LINE_BYTES):
        piece = source.read_at(min(limits.LINE_BYTES + 11, source.size() - start), start)
        for frame in _FRAMES:
            for match in re.finditer(frame, piece):
                stated = piece[max(match.end() - 12, 0) : match.end() - 4]
                if match.end() >= 12 and (length := int.from_bytes(stated, "little")) < _NO_LENGTH:
                    yield length
