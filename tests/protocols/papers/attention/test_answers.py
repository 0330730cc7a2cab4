"""Shares, answers and scores of a few papers, worked out by hand or paper by paper."""

from fractions import Fraction as F
from itertools import combinations
from statistics import mean, pvariance
from types import SimpleNamespace

import pytest
from pytest import approx

from foreseal.protocols.papers.attention.answers import answer, shown_shares, winners
from foreseal.protocols.papers.attention.metrics import RULES
from foreseal.protocols.papers.attention.records import (
    AttentionAnswer,
    AttentionQuestion,
    Covered,
    Share,
)
from foreseal.protocols.papers.attention.shares import Masses, by_period, is_decisive

pytestmark = pytest.mark.unit

MIXED = {("a",): 3, ("a", "b"): 2, ("a", "b", "c"): 4, ("b", "c"): 5, ("c",): 1}


def masses(**counts):
    return Masses({tuple(directions): count for directions, count in counts.items()})


def question(task, directions):
    return AttentionQuestion("q", "f", task, "forecast", None, None, None, None, tuple(directions))


@pytest.mark.parametrize("rival", [None, "b", "c"])
def test_a_lead_and_its_error_are_those_of_the_single_papers(rival):
    papers = [each for each, count in MIXED.items() for _ in range(count)]
    gaps = [F(("a" in each) - (rival in each), len(each)) for each in papers]
    assert Masses(MIXED).lead("a", rival) == mean(gaps)
    assert Masses(MIXED).squared_error("a", rival) == pvariance(gaps) / len(gaps)


def test_a_window_without_papers_gives_no_share():
    periods = by_period({("p", ("a",)): 1, ("p", ("b",)): 3, ("q", ("a",)): 2})
    assert [periods[each].share("a") for each in "pqr"] == [F(1, 4), 1, 0]


def test_the_largest_directions_come_first_and_ties_go_by_name():
    assert masses(a=1, b=2, c=2, d=3).largest("cdba", 3) == ("d", "b", "c")


def test_a_change_of_exactly_196_standard_errors_is_not_decisive():
    def window(lead):
        return SimpleNamespace(lead=lambda *_: lead, squared_error=lambda *_: F(1, 200))

    assert not is_decisive(window(F(1, 10)), window(F(296, 1000)), "a")
    assert is_decisive(window(F(1, 10)), window(F(297, 1000)), "a")


def test_a_change_is_held_against_the_errors_of_both_windows_for_the_same_rival():
    earlier = masses(a=30, b=30, c=40)
    decided = [is_decisive(earlier, masses(a=a, b=60 - a, c=40), "a", "b") for a in (40, 41)]
    assert decided == [False, True]


@pytest.mark.parametrize(
    ("later", "accepted", "unscored", "decisive", "share"),
    [
        ({"a": 9, "b": 1}, ("gain",), None, True, "9/10"),
        ({"a": 4, "b": 6}, ("loss",), None, False, "2/5"),
        ({"a": 5, "b": 5}, (), "no_change", False, "1/2"),
        ({}, (), "empty_window", False, None),
    ],
)
def test_a_trend_is_the_sign_of_the_change(later, accepted, unscored, decisive, share):
    covered, shares = Covered(40, sum(later.values())), (Share("a", "1/2", share),)
    found = answer(question("trend", "a"), masses(a=20, b=20), masses(**later))
    assert found == AttentionAnswer("q", accepted, unscored, decisive, covered, shares)


def test_an_empty_earlier_window_leaves_a_question_unscored():
    found = answer(question("shares", "a"), masses(), masses(a=1))
    assert (found.unscored, found.shares) == ("empty_window", (Share("a", None, "1/1"),))


def test_a_comparison_is_won_by_the_largest_change_and_decided_against_the_second():
    earlier, asked = masses(a=400, b=100, c=100), question("comparison", "cba")
    close, far = masses(a=110, b=250, c=240), masses(a=200, b=100, c=300)
    assert [answer(asked, earlier, each).accepted for each in (close, far)] == [("b",), ("c",)]
    assert [answer(asked, earlier, each).decisive for each in (close, far)] == [False, True]
    assert winners("comparison", "cba", earlier, masses(a=1, b=1, c=1)) == ("b", "c")
    assert winners("trend", "c", earlier, far) == ("gain",)


def test_shares_are_among_the_directions_shown_and_unscored_if_all_equal():
    asked, earlier = question("shares", "ab"), masses(a=1, b=3, c=4)
    shares = Share("a", "1/4", "2/3"), Share("b", "3/4", "1/3")
    assert answer(asked, earlier, masses(a=2, b=1)) == AttentionAnswer(
        "q", (), None, False, Covered(8, 3), shares
    )
    assert answer(asked, earlier, masses(a=2, b=2)).unscored == "no_change"
    assert shown_shares("shares", "ab", masses(c=1)) == {"a": 0, "b": 0}


def scores(task, directions, forecast, accepted=(), later=(), decisive=False):
    right = AttentionAnswer(
        "q", accepted, None, decisive, None, tuple(Share("", None, each) for each in later)
    )
    targets = [(rule, rule.target(question(task, directions), right)) for rule in RULES[task]]
    return {rule.metric.name: rule.value(forecast, each) for rule, each in targets if each}


def test_a_trend_has_the_brier_score_of_its_gain():
    assert scores("trend", "a", (0.7, 0.3), ("gain",)) == approx({"accuracy": 1, "brier": 0.09})
    # A stated pair may miss a sum of 1 by its rounding.
    assert scores("trend", "a", (0.7, 0.29), ("loss",)) == approx({"accuracy": 0, "brier": 0.49})


def test_only_a_decisive_answer_counts_towards_decisive_accuracy():
    found = scores("trend", "a", (0.7, 0.3), ("gain",), decisive=True)
    assert found == approx({"accuracy": 1, "decisive_accuracy": 1, "brier": 0.09})


def test_tied_choices_share_the_credit_and_tied_winners_have_no_brier_score():
    forecast = 0.4, 0.4, 0.2
    assert scores("comparison", "abc", forecast, ("b",)) == approx({"accuracy": 0.5, "brier": 0.56})
    assert scores("comparison", "abc", forecast, ("a", "b")) == {"accuracy": 1}


@pytest.mark.parametrize(
    ("forecast", "rho"),
    [((1, 2, 4, 3), 0.8), ((1, 1, 2, 3), 0.9**0.5), ((4, 3, 2, 1), -1), ((1, 1, 1, 1), 0)],
)
def test_spearman_is_the_correlation_of_average_ranks(forecast, rho):
    later = None, "1/10", "3/10", "3/5"
    assert scores("shares", "abcd", forecast, later=later) == approx({"spearman": rho})


def test_equal_shares_have_no_correlation_even_with_each_other():
    assert scores("shares", "ab", (1, 1), later=("1/2", "1/2")) == {"spearman": 0}


@pytest.mark.parametrize("sign", [1, -1])
def test_rounding_takes_no_correlation_past_one(sign):
    for size, tied in combinations(range(8, 0, -1), 2):
        values = [max(each, tied - 1) for each in range(size)]
        found = scores("shares", "", [sign * v for v in values], later=[f"{v}/99" for v in values])
        assert 1 - 1e-12 < sign * found["spearman"] <= 1
