"""A table's files as Parquet, which is all that the engine reads.

No cell is trimmed and no row is passed over, unlike in `support.rows`: the least change must show.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from foreseal.release.tables.table_files import TableFiles, extensions
from foreseal.release.tables.values import kind_in_json, text_of_json
from foreseal.schemas.versions import ValueKind
from foreseal.support import canonical, limits
from foreseal.support.errors import InputError
from foreseal.support.packing import Unpacked, damage_named, read_whole, unpack_one
from foreseal.support.rows import Text, whole_json
from foreseal.support.text import as_utf8

_ROWS_AT_ONCE = 1_000
_BYTES_A_PART = 32 * limits.MIB


@dataclass(frozen=True)
class Spooled:
    """A Parquet file. If it was made from JSON, it holds texts, and `kinds` tells of what."""

    path: Path
    columns: tuple[str, ...]
    kinds: Mapping[str, frozenset[ValueKind]] = field(default_factory=dict)


class TableSpool:
    """Writes into a temporary folder."""

    def __init__(self, folder: Path) -> None:
        self._paths = (folder / f"{number}.spooled" for number in count())

    def parts(self, path: Path, name: str, table: TableFiles) -> Iterator[Spooled]:
        """The parts of one of a table's files. Raises InputError if it cannot be read."""
        for file in unpack_one(path):
            if table.format == "JSON":
                yield from self._from_json(_json_rows(file, name, table.options), file.name)
                continue
            with damage_named(file.name, table.format):
                if table.format == "CSV":
                    yield self._from_csv(file, name, table.options)
                elif table.format == "Arrow":
                    yield self._from_arrow(file)
                else:
                    stored = file.path or self._copy(file.chunks)
                    yield Spooled(stored, _checked(pq.read_schema(stored).names, file.name))

    def _from_csv(self, file: Unpacked, name: str, options: Mapping[str, Any]) -> Spooled:
        copy = self._copy(as_utf8(file.chunks, file.name, options.get("encoding")))
        usual = "\t" if "tsv" in extensions(name) else ","
        delimiter = options.get("sep") or options.get("delimiter") or usual
        parsing = pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True)
        names = options.get("column_names") or options.get("names")
        reading = pyarrow.csv.ReadOptions(
            block_size=limits.LINE_BYTES, column_names=names, use_threads=False
        )
        try:
            with pyarrow.csv.open_csv(copy, reading, parsing) as guessed:
                types = dict.fromkeys(guessed.schema.names, pa.string())
            as_text = pyarrow.csv.ConvertOptions(column_types=types)
            with pyarrow.csv.open_csv(copy, reading, parsing, as_text) as batches:
                spooled = self._write(batches.schema, batches, file.name)
        except pa.ArrowInvalid as error:
            raise InputError(
                f"{file.name}: {str(error)[:200]}. As for `datasets`, the first line must name the "
                f"columns, with {delimiter!r} between them, unless the card's config sets `sep`"
            ) from None
        copy.unlink()
        return spooled

    def _from_arrow(self, file: Unpacked) -> Spooled:
        with pa.OSFile(str(file.path or self._copy(file.chunks))) as source:
            if not file.head.startswith(b"ARROW1"):
                stream = pa.ipc.open_stream(source)
                return self._write(stream.schema, stream, file.name)
            whole = pa.ipc.open_file(source)
            batches = map(whole.get_batch, range(whole.num_record_batches))
            return self._write(whole.schema, batches, file.name)

    def _from_json(self, rows: Iterator[dict[str, Any]], name: str) -> Iterator[Spooled]:
        """Any row may bring a new key, so each part has the columns of its own rows."""
        batches = []
        kinds: dict[str, set[type]] = {}
        size = 0
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            keys = _checked(list(dict.fromkeys(key for row in some for key in row)), name)
            cells = {key: [row.get(key) for row in some] for key in keys}
            for key, values in cells.items():
                kinds.setdefault(key, set()).update(map(type, values))
            texts = {key: pa.array(map(text_of_json, cells[key]), pa.string()) for key in keys}
            batches.append(pa.table(texts))
            size += batches[-1].nbytes
            if size > _BYTES_A_PART:
                yield self._write_texts(batches, kinds, name)
                batches = []
                kinds = {}
                size = 0
        if batches:
            yield self._write_texts(batches, kinds, name)

    def _write_texts(self, batches: list[Any], types: dict[str, set[type]], name: str) -> Spooled:
        joined = pa.concat_tables(batches, promote_options="default").combine_chunks()
        written = self._write(joined.schema, joined.to_batches(), name)
        kinds = {key: frozenset(filter(None, map(kind_in_json, types[key]))) for key in types}
        return Spooled(written.path, written.columns, kinds)

    def _write(self, schema: Any, batches: Iterable[Any], name: str) -> Spooled:
        spooled = Spooled(next(self._paths), _checked(schema.names, name))
        with pq.ParquetWriter(spooled.path, schema, write_statistics=False) as writer:
            for batch in batches:
                batch.validate(full=True)  # pyarrow can crash on damaged data otherwise
                writer.write_batch(batch)
        return spooled

    def _copy(self, chunks: Iterable[bytes]) -> Path:
        with (path := next(self._paths)).open("wb") as file:
            file.writelines(chunks)
        return path


def _json_rows(file: Unpacked, name: str, options: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    if key := options.get("field"):
        with damage_named(file.name, "JSON"):
            document = canonical.loads(whole_json(read_whole(file.chunks, file.name), file.name))
            rows: Iterable[tuple[int, Any]] = enumerate(document[key], 1)
    else:
        # Only a .json file may hold its whole table within one object.
        may_be_by_column = "json" in extensions(name)
        rows = Text.of(file, options.get("encoding"), None).json_rows(lambda _: may_be_by_column)
    for line, row in rows:
        if not isinstance(row, dict) or not row:
            cause = row if isinstance(row, str) else "each row must be a JSON object with a key"
            raise InputError(f"{file.name}:{line}: {cause}")
        yield row


def _checked(names: Iterable[str], place: str) -> tuple[str, ...]:
    counts = Counter(names)
    if not 0 < len(counts) <= limits.COLUMNS:
        raise InputError(f"{place}: a table needs from 1 to {limits.COLUMNS:,} columns")
    if repeated := [name for name, times in counts.items() if times > 1]:
        raise InputError(f"{place}: two columns are named {repeated[0]!r}")
    return tuple(counts)
