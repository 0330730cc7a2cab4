"""A table's files as Parquet, which is all that the engine reads.

No cell is trimmed and no row is passed over, unlike in `support.rows`: the least change must show.
"""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from foreseal.release.tables.table_files import TableFiles, extensions, partition_of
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
    """A Parquet file. If it was made from JSON, it holds texts, and `kinds` tells of what.

    `classes` are the names that `datasets` has noted in it for a column's numbers. `partition` has
    the values that all its rows have in further columns.
    """

    path: Path
    columns: tuple[str, ...]
    kinds: Mapping[str, frozenset[ValueKind]] = field(default_factory=dict)
    classes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    partition: Mapping[str, int | str | None] = field(default_factory=dict)

    @property
    def all_columns(self) -> tuple[str, ...]:
        return *self.columns, *self.partition


class TableSpool:
    """Writes into a temporary folder."""

    def __init__(self, folder: Path) -> None:
        self._paths = (folder / f"{number}.spooled" for number in count())

    def parts(self, path: Path, name: str, table: TableFiles) -> Iterator[Spooled]:
        """The parts of one of a table's files. Raises InputError if it cannot be read."""
        for part in self._stored_parts(path, name, table):
            named = partition_of(name).items()
            yield replace(part, partition={k: _typed(v) for k, v in named if k not in part.columns})

    def _stored_parts(self, path: Path, name: str, table: TableFiles) -> Iterator[Spooled]:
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
                    yield _spooled(stored, pq.read_schema(stored), file.name)

    def _from_csv(self, file: Unpacked, name: str, options: Mapping[str, Any]) -> Spooled:
        reading, parsing = _csv_options(name, options)
        copy = self._copy(as_utf8(file.chunks, file.name, options.get("encoding")))
        try:
            with pyarrow.csv.open_csv(copy, reading, parsing) as guessed:
                header = guessed.schema.names
            as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(header, pa.string()))
            names = [each or f"Unnamed: {place}" for place, each in enumerate(header)]  # as pandas
            schema = pa.schema([(each, pa.string()) for each in names])
            with pyarrow.csv.open_csv(copy, reading, parsing, as_text) as batches:
                spooled = self._write(schema, (b.rename_columns(names) for b in batches), file.name)
        except pa.ArrowInvalid as error:
            raise InputError(
                f"{file.name}: {str(error)[:200]}. The first line must name the columns, and each "
                f"row must have them all, with {parsing.delimiter!r} between them unless the card's "
                "config sets `sep`"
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
        spooled = _spooled(next(self._paths), schema, name)
        with pq.ParquetWriter(spooled.path, schema, write_statistics=False) as writer:
            for batch in batches:
                batch.validate(full=True)  # pyarrow can crash on damaged data otherwise
                writer.write_batch(batch)
        return spooled

    def _copy(self, chunks: Iterable[bytes]) -> Path:
        with (path := next(self._paths)).open("wb") as file:
            file.writelines(chunks)
        return path


def _csv_options(name: str, options: Mapping[str, Any]) -> tuple[Any, Any]:
    usual = "\t" if "tsv" in extensions(name) else ","
    delimiter = options.get("sep") or options.get("delimiter") or usual
    delimiter = "\t" if delimiter == "\\t" else delimiter
    if not isinstance(delimiter, str) or len(delimiter.encode()) != 1:
        raise InputError(f"{name}: the card's `sep` must be one ASCII character, not {delimiter!r}")
    names = options.get("column_names") or options.get("names")
    quote = options.get("quoting") != csv.QUOTE_NONE and '"'
    return (
        pyarrow.csv.ReadOptions(
            block_size=limits.LINE_BYTES, column_names=names, use_threads=False
        ),
        pyarrow.csv.ParseOptions(delimiter=delimiter, quote_char=quote, newlines_in_values=True),
    )


def _spooled(path: Path, schema: Any, place: str) -> Spooled:
    if wide := [each.name for each in schema if "decimal256" in str(each.type)]:
        raise InputError(
            f"{place}: {wide[0]!r} has decimals of over 38 digits, which cannot be read"
        )
    noted = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    features = noted.get("info", {}).get("features") or {}
    classes = {name: tuple(_class_names(each)) for name, each in features.items()}
    return Spooled(path, _checked(schema.names, place), classes=classes)


def _class_names(feature: Any) -> Iterator[str]:
    if isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
        yield from map(str, feature["names"])
    elif isinstance(feature, dict | list):
        for inner in feature.values() if isinstance(feature, dict) else feature:
            yield from _class_names(inner)


def _typed(text: str) -> int | str | None:
    """A value in a folder's name."""
    if re.fullmatch("0|-?[1-9][0-9]{0,17}", text):
        return int(text)
    return None if text == "__HIVE_DEFAULT_PARTITION__" else text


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
