"""Tables that a Python caller holds in memory. Each becomes JSON Lines, for the reader of files.

No library of tables is imported to ask whether a value is one of its own: if it is, the caller has
imported that library already.
"""

import math
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

from foreseal.support import canonical
from foreseal.support.errors import InputError, RowsName, excerpt, line_of
from foreseal.support.tables import UNSAVED
from foreseal.support.text import byte_chunks, read_whole

ACCEPTED = "a path, a pandas DataFrame, a datasets.Dataset, an Arrow table or a list of dicts"


class Frame(Protocol):
    """A pandas DataFrame, a `datasets.Dataset`, or a table that hands itself out as Arrow."""

    @property
    def shape(self) -> Any: ...


Rows = Frame | list[dict[str, Any]]


@dataclass(frozen=True)
class SavedRows:
    """Rows as a file of JSON Lines would hold them. It prints as its name, as a path does."""

    name: RowsName
    data: bytes = field(repr=False)

    def __str__(self) -> str:
        return self.name


# Where an entry is read from.
EntrySource = Path | SavedRows


def source_of(given: object, name: str | None = None) -> EntrySource:
    """A caller's path or table. `name` is what messages call a table."""
    if isinstance(given, SavedRows):
        return given
    if isinstance(given, str | PathLike):
        return Path(given)
    called = RowsName(name or f"the {type(given).__name__}")
    rows = enumerate(_rows(given, called), 1)
    return SavedRows(called, b"".join(_line(row, called, number) for number, row in rows))


def read_source(source: EntrySource) -> tuple[bytes, object]:
    """Its bytes, unpacked, and its name for messages."""
    if isinstance(source, SavedRows):
        return source.data, source.name
    return read_whole(byte_chunks(source), source), source


def is_frame(given: object) -> bool:
    """Whether it is of a library of tables, even if it is a kind that cannot be read."""
    kinds = ("Dataset", "DatasetDict", "IterableDataset", "IterableDatasetDict")
    return (
        _is(given, "pandas", "DataFrame", "Series")
        or _is(given, "datasets", *kinds)
        or hasattr(given, "__arrow_c_stream__")
    )


def _is(value: object, library: str, *kinds: str) -> bool:
    module = sys.modules.get(library)
    return isinstance(value, tuple(getattr(module, kind, ()) for kind in kinds))


def _rows(given: Any, name: str) -> Iterable[object]:
    if isinstance(given, list | tuple):
        return given
    if _is(given, "pandas", "DataFrame"):
        return _by_row(_pandas_columns(given, name), name)
    if _is(given, "pandas", "Series"):
        raise InputError(f"{name}: this is one column; pass a table, as from .to_frame()")
    if _is(given, "datasets", "DatasetDict", "IterableDatasetDict"):
        splits = ", ".join(map(str, given))
        raise InputError(f"{name}: this holds the splits {splits}; pass one of them")
    if _is(given, "datasets", "Dataset"):
        # Its own table would still have the rows that `select` and `filter` took out.
        given = given.with_format("arrow")[:]
    if not hasattr(given, "__arrow_c_stream__"):
        raise InputError(f"{name}: this is not {ACCEPTED}")
    import pyarrow as pa

    try:
        table = pa.table(given)
        columns = list(zip(table.column_names, map(_arrow_cells, table.columns), strict=True))
    except (pa.ArrowException, ValueError, TypeError, KeyError) as error:
        raise InputError(f"{name}: this cannot be read as a table: {error}") from None
    return _by_row(columns, name)


def _by_row(columns: Sequence[tuple[object, list[Any]]], name: str) -> Iterator[dict[Any, Any]]:
    keys = [key for key, _ in columns]
    if repeated := [key for key, count in Counter(keys).items() if count > 1]:
        raise InputError(f"{name}: two columns are called {excerpt(repeated[0])}; keep one")
    for cells in zip(*(cells for _, cells in columns), strict=True):
        yield dict(zip(keys, cells, strict=True))


def _pandas_columns(frame: Any, name: str) -> list[tuple[object, list[Any]]]:
    """A named index is a column too. One without a name only numbers the rows."""
    if frame.columns.nlevels > 1:
        raise InputError(f"{name}: its columns have several levels; give each one name")
    columns = [(key, _pandas_cells(column)) for key, column in frame.items()]
    for level, key in enumerate(frame.index.names):
        if key is None:
            continue
        index = frame.index.get_level_values(level)
        if key not in frame.columns:
            columns.append((key, _pandas_cells(index)))
        elif list(map(str, index)) != list(map(str, frame[key])):
            raise InputError(f"{name}: its index and its column {excerpt(key)} differ; keep one")
    return columns


def _pandas_cells(column: Any) -> list[Any]:
    """Column by column, since pandas gives all the cells of a row one type."""
    if hasattr(column.dtype, "pyarrow_dtype"):
        return _arrow_cells(column.array.__arrow_array__())
    return list(column.array)


def _arrow_cells(column: Any) -> list[Any]:
    return [_as_typed(cell, column.type) for cell in column.to_pylist(maps_as_pydicts="strict")]


def _as_typed(cell: Any, kind: Any) -> Any:
    """Arrow hands out JSON as text, and a narrow float as a wide one. This undoes both."""
    if isinstance(cell, str) and getattr(kind, "extension_name", None) == "arrow.json":
        return canonical.loads(cell)
    if isinstance(cell, dict) and hasattr(kind, "item_type"):
        return {key: _as_typed(inner, kind.item_type) for key, inner in cell.items()}
    if isinstance(cell, dict) and hasattr(kind, "fields"):
        return {each.name: _as_typed(cell[each.name], each.type) for each in kind.fields}
    if isinstance(cell, list) and hasattr(kind, "value_type"):
        return [_as_typed(inner, kind.value_type) for inner in cell]
    if isinstance(cell, float) and kind in ("float32", "float16"):
        import numpy as np

        return np.dtype(f"float{kind.bit_width}").type(cell)
    return cell


def _line(row: object, name: RowsName, number: int) -> bytes:
    try:
        if not isinstance(row, Mapping):
            raise ValueError(f"each row must be a dict, and this is {excerpt(row)}")
        return canonical.row(_plain(row))
    except RecursionError:
        cause = str(canonical.too_deep())
    except UnicodeError:
        cause = "its text has half a character, which is a lone surrogate; remove that"
    except ValueError as error:
        cause = str(error)
    raise InputError(f"{line_of(name, number)}: {cause}")


def _plain(value: Any) -> Any:
    """A cell as a value of JSON. Whatever stands for a missing value is null."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        if math.isnan(value):
            return None
        return float(value) if math.isfinite(value) else str(value)
    if isinstance(value, Mapping):
        return _plain_object(value)
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if _is(value, "numpy", "generic", "ndarray"):
        return _plain(_from_numpy(value))
    return _plain_rarity(value)


def _plain_object(value: Mapping[Any, Any]) -> dict[str, Any]:
    found = {}
    for key, inner in value.items():
        if (spelt := str(key.value if isinstance(key, Enum) else key)) in found:
            raise canonical.repeated_key(spelt)
        found[spelt] = _plain(inner)
    return found


def _from_numpy(value: Any) -> Any:
    if value.dtype.kind == "f":
        # By the digits that it prints and that a CSV would hold: 0.1, and not 0.10000000149.
        return list(value) if value.ndim else float(str(value))
    if value.dtype.kind in "Mm":  # in nanoseconds, it would become a bare number
        return value.astype(f"{value.dtype.kind}8[us]").tolist()
    return value.tolist() if value.dtype.kind != "c" else {UNSAVED: "complex"}


def _plain_rarity(value: Any) -> Any:
    pandas = sys.modules.get("pandas")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, Enum):
        return _plain(value.value)
    if isinstance(value, str):
        return "".join(value)
    if isinstance(value, Decimal):
        return None if value.is_nan() else str(value)
    if isinstance(value, datetime) and value.time() == time.min:
        return value.date().isoformat()
    if isinstance(value, date | time):
        return value.isoformat()
    if hasattr(value, "tolist"):  # a tensor
        return _plain(value.tolist())
    # An image, say. It does no harm in a column that is not read.
    return {UNSAVED: type(value).__name__}
