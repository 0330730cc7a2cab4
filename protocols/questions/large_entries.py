"""Large entries of quantiles, read and written by the column.

Only a file that is plainly written and wholly valid is read here. Any other goes row by row, which
gives the same forecasts, and names the line and cause of each fault.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from foreseal.protocols.questions import quantile_rows
from foreseal.protocols.questions.recipe import Settings
from foreseal.protocols.questions.records import Question
from foreseal.protocols.questions.submissions import write_forecast
from foreseal.protocols.questions.types.base import Levels
from foreseal.protocols.questions.types.number import Sampled, level_names
from foreseal.schemas.rules import EntryFile, Given, ReadAtOnce
from foreseal.support.column_tables import (
    ColumnTable,
    as_numpy,
    count_lines,
    has_values,
    read_with_arrow,
)

_LONG = ["id", "quantile", "value"]
_CHANCES = pa.map_(pa.string(), pa.float64())
# The columns of Parquet, beside `id` and `quantiles`.
_OTHER_KEYS = {
    "p": pa.float64(),
    "probabilities": _CHANCES,
    "samples": pa.list_(pa.float64()),
    "mean": pa.float64(),
    "median": pa.float64(),
    "cdf": _CHANCES,
}


def read_large(
    rules: Settings, questions: Mapping[str, Question], file: EntryFile
) -> ReadAtOnce | None:
    def is_header(keys: list[str]) -> bool:
        return sorted(keys) == _LONG or {"id", "quantiles"} == set(keys) - _OTHER_KEYS.keys()

    if file.data.startswith(b"{"):
        table = _json_lines(rules, questions, file)
    else:
        table = read_with_arrow(file.data, file.name, is_header, ("value",))
    if table is None or not table.columns.keys() <= {*_LONG, "quantiles", *_OTHER_KEYS}:
        return None
    return (_long if "quantile" in table.columns else _wide)(rules, questions, table)


def _json_lines(
    rules: Settings, questions: Mapping[str, Question], file: EntryFile
) -> ColumnTable | None:
    import pyarrow.json

    levels = sorted(set(rules.quantiles).union(*{each.quantiles for each in questions.values()}))
    quantiles = pa.struct([(name, pa.float64()) for name in level_names(tuple(levels))])
    options = pyarrow.json.ParseOptions(
        explicit_schema=pa.schema([("id", pa.string()), ("quantiles", quantiles)]),
        unexpected_field_behavior="error",
    )
    # Smaller blocks than the usual ones, so that an entry of a few megabytes keeps two cores busy.
    blocks = pyarrow.json.ReadOptions(block_size=1 << 18)
    try:
        table = pyarrow.json.read_json(pa.BufferReader(file.data), blocks, options).combine_chunks()
        table.validate(full=True)
    except pa.ArrowInvalid:
        return None
    if table.num_rows != count_lines(file.data):
        return None
    columns = {name: table[name].chunk(0) for name in table.column_names}
    return ColumnTable(file.name, columns, range(1, table.num_rows + 1), dict)


def _asked(
    rules: Settings, questions: Mapping[str, Question], cells: list[Any]
) -> tuple[list[str], list[Levels]]:
    """Each id, and its question's levels. Nothing at all if an id is repeated or unknown."""
    try:
        asked = list(map(questions.__getitem__, cells))
    except (KeyError, TypeError):
        return [], []
    ids = [each.id for each in asked]  # the release's own strings, which are quicker to look up
    if len(set(ids)) < len(ids):
        return [], []
    return ids, [(q.quantiles or rules.quantiles) if q.type == "number" else () for q in asked]


def _long(
    rules: Settings, questions: Mapping[str, Question], table: ColumnTable
) -> ReadAtOnce | None:
    column = table.coded("id")
    ids, asked = _asked(rules, questions, column.cells)
    if not ids or (values := table.floats("value")) is None:
        return None
    levels = quantile_rows.levels_in(table.coded("quantile"))
    found = quantile_rows.gather(rules, asked, column.codes, levels, values)
    if len(found) < len(asked) or sum(map(len, asked)) != len(values):
        return None
    return ReadAtOnce({id: found[number] for number, id in enumerate(ids)})


def _wide(
    rules: Settings, questions: Mapping[str, Question], table: ColumnTable
) -> ReadAtOnce | None:
    ids, asked = _asked(rules, questions, table.columns["id"].to_pylist())
    column = table.columns["quantiles"]
    if not asked or not pa.types.is_struct(column.type):
        return None
    fields = {each.name: column.field(place) for place, each in enumerate(column.type)}
    if {each.type for each in fields.values()} != {pa.float64()} or len(fields) < len(column.type):
        return None
    has_quantiles = has_values(column)
    others = {key: table.columns[key] for key in _OTHER_KEYS if key in table.columns}
    if any((has_values(each) & has_quantiles).any() for each in others.values()):
        return None

    given = np.sum([has_values(each) for each in fields.values()], axis=0)
    forecasts: dict[str, Any] = {}
    for levels, rows in _rows_by_levels(asked, has_quantiles):
        names = level_names(levels)
        if not names or not fields.keys() >= set(names):
            return None
        quantiles = np.array([_with_nan(fields[name]) for name in names]).T[rows]
        if not (quantile_rows.are_valid(rules, quantiles) & (given[rows] == len(names))).all():
            return None
        own = map(ids.__getitem__, rows.tolist())
        forecasts.update(zip(own, quantile_rows.as_forecasts(quantiles), strict=True))
    rest = _other_rows(ids, others, np.flatnonzero(~has_quantiles).tolist())
    return None if rest is None else ReadAtOnce(forecasts, rest)


def _rows_by_levels(asked: Sequence[Levels], kept: Any) -> Iterator[tuple[Levels, Any]]:
    kinds, numbers = quantile_rows.kinds_of(asked)
    for number, levels in enumerate(kinds):
        if len(rows := np.flatnonzero(kept & (numbers == number))):
            yield levels, rows


def _with_nan(column: Any) -> Any:
    values = as_numpy(column)
    return np.where(has_values(column), values, np.nan) if column.null_count else values


def _other_rows(ids: list[str], columns: Mapping[str, Any], rows: list[int]) -> list[Given] | None:
    if any(column.type != _OTHER_KEYS[key] for key, column in columns.items()):
        return None
    try:
        cells = {key: each.to_pylist(maps_as_pydicts="strict") for key, each in columns.items()}
    except KeyError:  # an option is repeated
        return None
    found = []
    for row in rows:
        own = {key: each[row] for key, each in cells.items() if each[row] is not None}
        found.append(Given(ids[row], row + 1, own, dict))
    return found


def as_table(rules: Settings, forecasts: Sequence[tuple[Question, Any]]) -> Any:
    """The canonical rows, or None if one has a key that Parquet is not used for."""
    is_plain = np.array([q.type == "number" and type(each) is not Sampled for q, each in forecasts])
    others = {
        row: write_forecast(rules, *forecasts[row]) for row in np.flatnonzero(~is_plain).tolist()
    }
    keys = {key for each in others.values() for key in each}
    if not keys <= _OTHER_KEYS.keys():
        return None
    columns = {
        "id": _texts([question.id for question, _ in forecasts]),
        "quantiles": _quantiles(rules, forecasts, is_plain),
    }
    for key in filter(keys.__contains__, _OTHER_KEYS):
        cells = [others.get(row, {}).get(key) for row in range(len(forecasts))]
        columns[key] = pa.array(cells, _OTHER_KEYS[key])
    return pa.Table.from_arrays(list(columns.values()), names=list(columns))


def _texts(texts: Sequence[str]) -> Any:
    """`pa.array` would import pandas, which takes longer than all the rest."""
    joined = "".join(texts)
    sizes = map(len, texts if joined.isascii() else map(str.encode, texts))
    ends = np.cumsum([0, *sizes], dtype=np.int32)
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(joined.encode())]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)


def _quantiles(rules: Settings, forecasts: Sequence[tuple[Question, Any]], is_plain: Any) -> Any:
    asked = [question.quantiles or rules.quantiles for question, _ in forecasts]
    blocks = list(_rows_by_levels(asked, is_plain))
    levels = tuple(sorted(set(rules.quantiles).union(*(each for each, _ in blocks))))
    values = np.full((len(levels), len(forecasts)), np.nan)
    for own, rows in blocks:
        packed = b"".join([forecasts[row][1] for row in rows.tolist()])
        places = [[levels.index(each)] for each in own]
        values[places, rows] = np.frombuffer(packed).reshape(len(rows), len(own)).T

    def bits(flags: Any) -> Any:
        return pa.py_buffer(np.packbits(flags, bitorder="little"))

    size = len(forecasts)
    fields = [
        pa.Array.from_buffers(pa.float64(), size, [bits(~np.isnan(each)), pa.py_buffer(each)])
        for each in values
    ]
    kind = pa.struct([(name, pa.float64()) for name in level_names(levels)])
    return pa.Array.from_buffers(kind, size, [bits(is_plain)], children=fields)
