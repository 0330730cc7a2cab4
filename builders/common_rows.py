"""Two quick ways to leave out most of the rows that two states of a table share.

Comparing every row with every other takes a sort on disk. Each way here gives fewer rows that
differ in just the same way. Neither trusts DuckDB's own hash, for which a collision can be crafted.
"""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foreseal.release.tables.engine import Database
from foreseal.support import limits

_ROWS_AT_ONCE = 4_096
_WINDOW_BYTES = 4 * limits.MIB
_MOST_LEFT_OVER = 8 * _WINDOW_BYTES
_BUCKETS = 1 << 18
_FIXED_WIDTH = ("boolean", "tinyint", "smallint", "integer", "bigint", "float", "double", "date")

# A query for each state, both with the same columns.
Sides = tuple[str, str]


def both_sides(sides: Sides) -> str:
    """A query for the rows of both states. Its column `side` is -1 in the old, and 1 in the new."""
    before, after = sides
    return f"SELECT *, -1 AS side FROM ({before}) UNION ALL SELECT *, 1 FROM ({after})"


def without_common_rows(database: Database, sides: Sides) -> Sides:
    # A stream cannot be tried again with more memory. Any other error will come up again below.
    with suppress(duckdb.Error, OSError):
        if left := _by_walking(database, sides):
            return left
    return _by_fingerprints(database, sides)


def _by_walking(database: Database, sides: Sides) -> Sides | None:
    """Read both side by side, and drop equal rows. None if their orders are too far apart."""
    old, new = (_windows(database, side) for side in sides)
    with ThreadPoolExecutor(2) as pool:
        left = [next(old), next(new)]
        coming = [pool.submit(next, each, None) for each in (old, new)]
        while any(windows := [each.result() for each in coming]):
            coming = [pool.submit(next, each, None) for each in (old, new)]
            joined = [_joined(*pair) for pair in zip(left, windows, strict=True)]
            left = _without_equal_rows(*joined)
            if sum(each.nbytes for each in left) > _MOST_LEFT_OVER:
                return None
    before, after = (f"SELECT * EXCLUDE hash FROM {database.hold(each)}" for each in left)
    return before, after


def _windows(database: Database, side: str) -> Iterator[Any]:
    """An empty table, and then the rows a few megabytes at a time, each with its hash."""
    reader = database.stream(f"SELECT *, hash(*COLUMNS(*)) AS hash FROM ({side})", _ROWS_AT_ONCE)
    yield reader.schema.empty_table()
    batches = []
    size = 0
    for batch in reader:
        batches.append(batch)
        size += batch.nbytes
        if size > _WINDOW_BYTES:
            yield pa.Table.from_batches(batches)
            batches = []
            size = 0
    if size:
        yield pa.Table.from_batches(batches)


def _joined(left: Any, window: Any) -> Any:
    return pa.concat_tables([left, window]).combine_chunks() if window else left


def _without_equal_rows(old: Any, new: Any) -> list[Any]:
    """The hashes only suggest the pairs. They are dropped if their values are equal too."""
    found = pc.index_in(old["hash"], new["hash"]).fill_null(-1).to_numpy()
    partners = np.full(len(new) + 1, -1)
    partners[found] = np.arange(len(old))  # so that of repeated rows, only one has each partner
    in_new = np.flatnonzero(partners[:-1] >= 0)
    in_old = partners[in_new]
    if not old.take(in_old).equals(new.take(in_new)):
        return [old, new]
    return [_without(old, in_old), _without(new, in_new)]


def _without(table: Any, places: Any) -> Any:
    is_kept = np.ones(len(table), bool)
    is_kept[places] = False
    return table.filter(is_kept)


def _by_fingerprints(database: Database, sides: Sides) -> Sides:
    """Spread the rows over buckets, and drop each bucket whose fingerprints cancel out.

    A fingerprint takes secrets that are drawn now, so nobody can have made two rows share one.
    """
    types = database.run(sides[0], lambda result: [each.id for each in result.types])
    cells = (_salted(f"v{place}", type in _FIXED_WIDTH) for place, type in enumerate(types))
    fingerprint = f"(hash(hash({', '.join(cells)})) >> 1)::BIGINT"
    bucket = f"hash({', '.join(f'v{place}' for place in range(len(types)))}) % {_BUCKETS}"
    both = both_sides(sides)
    uneven = database.keep(
        f"SELECT {bucket} FROM ({both}) GROUP BY ALL HAVING sum(side * {fingerprint}) <> 0"
    )
    before, after = (f"FROM ({side}) WHERE {bucket} IN (FROM {uneven})" for side in sides)
    return before, after


def _salted(value: str, is_fixed_width: bool) -> str:
    secret = int.from_bytes(os.urandom(8))
    if is_fixed_width:  # no two such values have the same hash, but one shares that of NULL
        return f"hash(xor(hash({value}), {secret}::UBIGINT)), {value} IS NULL"
    return f"md5_number('{secret:x}' || {value}::VARCHAR)"
