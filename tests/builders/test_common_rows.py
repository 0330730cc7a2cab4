"""Both short cuts of `diff` must leave exactly the difference that a plain count gives."""

from collections import Counter
from random import Random

import pyarrow as pa
import pytest

from foreseal.builders import common_rows
from foreseal.release.tables.engine import open_database

SCHEMA = pa.schema({"v0": pa.int64(), "v1": pa.string(), "v2": pa.float64()})


def some_rows(random, count):
    """Many are repeated, and some have missing values."""
    texts = [None, "", "a", "b" * 30]
    numbers = (random.choice([None, *range(count)]) for _ in range(count))
    return [(number, random.choice(texts), random.choice([None, 0.5])) for number in numbers]


def left_by(short_cut, old, new):
    with open_database() as database:
        tables = (pa.table(list(zip(*rows, strict=True)), schema=SCHEMA) for rows in (old, new))
        sides = [f"FROM {database.keep(f'FROM {database.hold(each)}')}" for each in tables]
        left = short_cut(database, sides)
        return left and [Counter(database.rows(each)) for each in left]


def assert_same_difference(left, old, new):
    assert left[0] - left[1] == Counter(old) - Counter(new)
    assert left[1] - left[0] == Counter(new) - Counter(old)


@pytest.fixture
def small_windows(monkeypatch):
    monkeypatch.setattr(common_rows, "_ROWS_AT_ONCE", 16)
    monkeypatch.setattr(common_rows, "_WINDOW_BYTES", 2000)
    monkeypatch.setattr(common_rows, "_MOST_LEFT_OVER", 16000)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("short_cut", [common_rows._by_walking, common_rows._by_fingerprints])
def test_the_difference_stays_and_little_else_does(small_windows, short_cut, seed):
    random = Random(seed)
    old = some_rows(random, 1000)
    new = [row for row in old[seed * 10 :] if random.random() > 0.01] + some_rows(random, 20)
    left = left_by(short_cut, old, new)
    assert_same_difference(left, old, new)
    assert left[0].total() < 100


def test_rows_in_another_order_are_left_to_the_fingerprints(small_windows):
    old = some_rows(Random(0), 1000)
    new = old[:0:-1]
    assert left_by(common_rows._by_walking, old, new) is None
    left = left_by(common_rows.without_common_rows, old, new)
    assert_same_difference(left, old, new)
    assert left[0].total() < 10


def test_rows_that_only_share_a_hash_are_not_taken_for_the_same():
    old, new = (pa.table({"v0": [1, n], "hash": [7, 8]}) for n in (2, 3))
    left = common_rows._without_equal_rows(old, new)
    assert 2 in left[0]["v0"].to_pylist() and 3 in left[1]["v0"].to_pylist()
