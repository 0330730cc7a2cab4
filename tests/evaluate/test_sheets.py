"""The means, paired differences and calibration of small columns, worked out by hand."""

import math

import pytest
from pytest import approx

from foreseal.evaluate.intervals import IntervalMethod, student
from foreseal.evaluate.sheets import Column, Score, calibration, tabulate
from foreseal.schemas.metrics import Lead, Metric

pytestmark = pytest.mark.unit

METRIC = Metric("m", False, 1, 4)


def column(values, ids="abcdefgh", groups="ABCDEFGH"):
    return Column(METRIC, list(ids[: len(values)]), list(groups[: len(values)]), values)


def giving(low, high):
    return IntervalMethod(lambda clusters: (low, high))


def test_a_mean_loses_nothing_to_rounding():
    assert column([1e16, 3, -1e16]).mean == 1


def test_an_infinite_mean_has_no_interval():
    assert column([1, math.inf]).score(student) == Score(math.inf, None, True)
    assert math.isnan(column([-math.inf, math.inf]).mean)


def test_an_interval_stays_within_what_the_metric_can_be():
    assert column([1, 4]).interval(student) == (1, 4)


def test_a_score_is_thin_with_under_six_groups_or_no_width():
    assert column([2] * 6).score(giving(1, 3)) == Score(2, (1, 3), False)
    assert column([2] * 6).score(giving(2, 2)) == Score(2, (2, 2), True)
    assert column([2] * 6, groups="AABCDE").score(giving(1, 3)).thin
    assert not column([2] * 6).less(column([2] * 6)).score(giving(0, 1e-12)).thin


def test_differences_pair_by_id_and_span_both_ways():
    ours, theirs = column([4, 3, 1]), column([2, 9, 1], ids="cxa")
    assert ours.less(theirs) == Column(Metric("m", False, -3, 3), ["a", "c"], ["A", "C"], [3, -1])
    assert ours.only({"b"}) == Column(METRIC, ["b"], ["B"], [3])


@pytest.mark.parametrize(
    ("interval", "clear"),
    [((0.5, 3), True), ((-3, -0.5), True), ((0, 3), False), ((-3, 0), False), ((-1, 1), False)],
)
def test_a_lead_is_clear_only_if_its_interval_leaves_out_zero(interval, clear):
    assert column([3] * 6).lead_over(column([1] * 6), giving(*interval)) == Lead(2, interval, clear)


def test_a_lead_is_clear_only_if_the_flips_of_whole_groups_agree():
    ours, theirs = column([3] * 6), column([1] * 6)
    assert not ours.lead_over(theirs, giving(1, 3), 0.03).clear
    assert not column([3] * 6, groups="AABCDE").lead_over(theirs, giving(1, 3)).clear
    assert column([3]).lead_over(theirs, student) == Lead(2, None, False)


def test_a_column_holds_only_the_questions_on_which_its_metric_is_defined():
    rows = [("a", "A", {"m": 2}), ("b", "B", {}), ("c", "A", {"m": 3})]
    columns = tabulate([Metric("unused", True), METRIC], iter(rows))
    assert columns == {"m": Column(METRIC, ["a", "c"], ["A", "A"], [2, 3])}


def test_calibration_goes_by_tenths_and_certainty_is_in_the_last():
    chances = [(1, True), (0.9, False), (0.89, True), (0.1, True), (0.09, False), (0.01, False)]
    expected = [(0.05, 0, 2), (0.1, 1, 1), (0.89, 1, 1), (0.95, 0.5, 2)]
    assert calibration(chances) == tuple(map(approx, expected))
