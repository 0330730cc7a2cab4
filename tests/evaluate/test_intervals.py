"""Intervals and the sign-flip test, against tables and counts made another way."""

import math
from itertools import product

import numpy as np
import pytest
from pytest import approx

from foreseal.evaluate import intervals, sign_flips
from foreseal.evaluate.intervals import bootstrap, cluster, student, t_quantile
from foreseal.evaluate.sheets import Column
from foreseal.evaluate.sign_flips import is_beyond_luck
from foreseal.schemas.metrics import Metric
from foreseal.support.errors import InputError

pytestmark = pytest.mark.unit


@pytest.mark.parametrize(
    ("degrees", "t"),
    [(1, 12.706205), (2, 4.302653), (3, 3.182446), (4, 2.776445), (7, 2.364624), (30, 2.042272)],
)
def test_t_is_that_of_the_tables(degrees, t):
    assert t_quantile(degrees) == approx(t, abs=1e-6)


def test_t_for_very_many_fields_is_that_of_scipy():
    assert t_quantile(10_001) == approx(1.960201216164641, abs=1e-11)


def test_values_are_summed_by_field_in_the_order_of_names():
    assert cluster([("b", 1), ("a", 2), ("b", 4)]) == [(2, 1), (5, 2)]


def test_fields_of_unequal_size_weigh_by_their_questions():
    # The mean is 2, and the totals miss their share of it by -1, -3 and 4.
    reach = 4.302653 * math.sqrt((1 + 9 + 16) * 3 / 2) / 6
    assert student([(1, 1), (1, 2), (10, 3)]) == approx((2 - reach, 2 + reach))


def test_an_interval_needs_two_fields_and_is_cut_to_the_range():
    def wide(clusters):
        return -clusters[0][0], clusters[1][0]

    def interval(groups, *limits):
        column = Column(Metric("loss", True, *limits), "xy", groups, [5, 7])
        return column.interval(intervals.IntervalMethod(wide))

    assert (interval("aa"), interval("ab"), interval("ab", -1, 2)) == (None, (-5, 7), (-1, 2))


@pytest.mark.parametrize("size", [9, 200])
def test_the_bootstrap_draws_whole_fields_from_one_fixed_stream(size):
    clusters = [(math.sqrt(each), 1 + each % 3) for each in range(size)]
    draws = np.random.RandomState(0).randint(size, size=(10_000, size))
    totals, counts = (each[draws].sum(axis=1) for each in np.array(clusters).T)
    expected = np.percentile(totals / counts, [2.5, 97.5])
    assert bootstrap(clusters) == approx(tuple(expected), abs=1e-12)


def test_a_method_is_found_by_its_name():
    assert intervals.method_named("t") is student
    with pytest.raises(InputError, match="no interval 'boot'"):
        intervals.method_named("boot")


def is_at(totals, chance):
    """Whether the test's p-value is exactly this."""
    return is_beyond_luck(totals, chance) and not is_beyond_luck(totals, chance * (1 - 1e-9))


@pytest.mark.parametrize("scale", [1, -1, 0.1, 1e-6, 1e6])
@pytest.mark.parametrize("totals", [[1] * 6, [3, 1, 4, -1, 5, 9, -2], [1, 2, -3, 4, 5, 6, 7, 3]])
def test_few_groups_have_every_flip_counted_and_ties_with_them(totals, scale):
    sums = [abs(sum(each)) for each in product(*((total, -total) for total in totals))]
    chance = sum(each >= abs(sum(totals)) for each in sums) / len(sums)
    assert is_at([total * scale for total in totals], chance)


def test_six_groups_are_the_fewest_that_can_show_a_lead():
    assert is_beyond_luck([1] * 6)
    assert not is_beyond_luck([1] * 5)


def test_a_group_that_differs_only_by_rounding_is_no_evidence():
    assert not is_beyond_luck([1e-12] * 6)
    assert is_beyond_luck([2e-12] * 6)


@pytest.mark.parametrize("totals", [[], [0, 0], [1, -1]])
def test_no_difference_is_no_lead_at_any_level(totals):
    assert not is_beyond_luck(totals, 2)


def test_twenty_groups_are_still_counted_exactly():
    chance = 2 * sum(math.comb(20, wins) for wins in range(15, 21)) / 2**20
    assert is_at([1] * 15 + [-1] * 5, chance)


def test_more_groups_are_flipped_9999_times_from_one_fixed_stream():
    totals = [1, 2, 3, -2, 1, 2, -1] * 3
    random, sums = np.random.RandomState(0), 0
    for part in (totals[:8], totals[8:16], totals[16:]):
        bits = random.randint(2 ** len(part), size=9999, dtype=np.uint8)
        sums += sum(np.where(bits >> at & 1, -total, total) for at, total in enumerate(part))
    assert is_at(totals, (1 + (abs(sums) >= sum(totals)).sum()) / 10_000)


def test_flips_are_spared_only_where_hoeffding_puts_luck_at_a_tenth_of_the_level(monkeypatch):
    monkeypatch.setattr(sign_flips, "_sampled_chance", lambda totals, reach: 9)
    assert is_beyond_luck([3] * 24, 10 * 2 * math.exp(-12) * 1.001)
    assert not is_beyond_luck([3] * 24, 10 * 2 * math.exp(-12) * 0.999)
    monkeypatch.setattr(sign_flips, "_highest_chance", lambda totals, reach: 0.25)
    assert is_beyond_luck([3] * 24, 2.5)


def test_a_drawn_flip_that_just_reaches_the_sum_counts():
    assert sign_flips._sampled_chance([1.0], 1.0) == 1
