"""How coarse a hidden score is, and how many entries get one."""

import pytest

from foreseal.evaluate.hidden.ladder import Rung, climb, most_entries, most_entries_a_team
from foreseal.evaluate.hidden.rounding import rounded, step_for
from foreseal.schemas.metrics import ACCURACY, BRIER, Metric

pytestmark = pytest.mark.unit

LOSS = Metric("wis", lower_is_better=True, lowest=0)


@pytest.mark.parametrize(
    ("size", "step"), [(4, 0.5), (20, 0.2), (40, 0.1), (100, 0.05), (1319, 0.02), (14042, 0.005)]
)
def test_the_step_is_no_finer_than_the_standard_error(size, step):
    assert step_for(size) == step


def test_rounding_takes_halves_up_and_never_makes_a_loss_perfect():
    assert [rounded(each, ACCURACY, 0.1) for each in (0.25, 0.35, 0.349, 1)] == [0.3, 0.4, 0.3, 1]
    assert [rounded(each, LOSS, 0.1) for each in (0, 1.25, 1000, float("inf"))] == [
        0,
        1.2,
        1024,
        float("inf"),
    ]


def test_the_ladder_moves_only_for_more_than_a_step():
    tries = [Rung(score, str(n)) for n, score in enumerate([0.52, 0.6, 0.1, 0.61, 0.69])]
    assert [climb(tries[:n], ACCURACY, 0.1) for n in (0, 3, 5)] == [None, (0.5, "0"), (0.6, "3")]
    assert climb([Rung(float("inf"), "a"), Rung(3, "b"), Rung(2.9, "c")], LOSS, 0.1) == (3.2, "b")


def test_a_loss_must_fall_by_more_than_a_step():
    assert climb([Rung(0.4, "a"), Rung(0.9, "b"), Rung(0.3, "c")], BRIER, 0.1) == (0.4, "a")
    assert climb([Rung(0.4, "a"), Rung(0.2999, "b")], BRIER, 0.1) == (0.3, "b")
    assert climb([Rung(0.1, "a"), Rung(0.0, "b")], BRIER, 0.1) == (0.1, "a")
    assert climb([Rung(0.7, "a"), Rung(0.8, "b")], ACCURACY, 0.1) == (0.7, "a")
    assert climb([Rung(0.001, "a"), Rung(0.101 + 1e-12, "b")], ACCURACY, 0.1).sha256 == "b"


def test_a_loss_is_rounded_in_proportion_and_a_bounded_score_is_not():
    assert rounded(0.03, ACCURACY, 0.1) == 0
    assert rounded(0.03, LOSS, 0.1) == 0.03125
    assert rounded(100, LOSS, 0.1) == 102.4
    assert rounded(1e-320, LOSS, 0.1) == 0


@pytest.mark.parametrize(("size", "in_all", "a_team"), [(8, 10, 5), (40, 13, 6), (1319, 439, 20)])
def test_the_entries_are_limited(size, in_all, a_team):
    assert (most_entries(size), most_entries_a_team(size)) == (in_all, a_team)
