"""Relative skill, and the quick paired differences of many entries, on a few values."""

from math import inf, nan

import numpy as np
import pytest
from pytest import approx

from foreseal.evaluate.intervals import IntervalMethod, student
from foreseal.evaluate.leaderboard.matrix import Grid
from foreseal.evaluate.leaderboard.skill import Skills, _shared_means, ranks_by_mean, skills
from foreseal.evaluate.sheets import Column
from foreseal.schemas.metrics import Lead, Metric

pytestmark = pytest.mark.unit


@pytest.fixture(autouse=True)
def without_warnings():
    with np.errstate(invalid="raise", divide="raise"):
        yield


# The first two share one question, on which their losses are 1 and 4. The last may not rank.
LOSSES = np.array([[1, 7, nan], [4, nan, 2], [nan, nan, 16]])


def test_relative_skill_is_the_geometric_mean_of_ratios_on_shared_questions():
    assert skills(LOSSES, True, [True, True, False]) == Skills(
        "relative skill",
        ranks=[1, 2, None],
        relative=approx([0.5, (4 / 8) ** (1 / 3), 8**0.5]),
        ranked=approx([0.5, 2, None]),
        differences=approx([-1.5, 1.5, None]),
    )


def test_a_baseline_moves_the_figures_and_no_rank():
    found = skills(LOSSES, True, [True, True, False], baseline=1)
    assert (found.ranks, found.ranked) == ([1, 2, None], approx([0.25, 1, None]))
    assert (found.relative[1], found.differences) == (1, [-3, 0, None])


def test_where_higher_is_better_differences_take_the_place_of_ratios():
    assert skills(LOSSES, False, [True, True, False]) == Skills(
        "mean paired difference",
        ranks=[2, 1, None],
        relative=approx([-1.5, -11 / 3, 7]),
        ranked=[-1.5, 1.5, None],
        differences=[-1.5, 1.5, None],
    )


def test_ratios_rank_where_they_disagree_with_differences():
    losses = np.array([[1, 100, nan], [4, nan, 5], [nan, 80, 5]])
    assert skills(losses, True, [True] * 3).ranks == [1, 3, 2]


def test_an_infinite_loss_counts_only_against_those_who_share_its_question():
    losses = np.array([[1, 1, 1, 1], [inf, 2, 4, nan], [nan, 5, 5, 5], [nan, 8, nan, nan]])
    with np.errstate(invalid="ignore"):
        assert _shared_means(losses)[1].tolist() == [inf, inf, 3, 2]


def test_a_loss_of_zero_or_infinity_leaves_the_ranks_to_differences():
    found = skills(np.array([[inf, 0], [2, 2], [0, 0], [inf, 1]]), True, [True] * 4)
    assert (found.ranked_by, found.ranks) == ("mean paired difference", [3, 2, 1, 3])
    assert (found.ranked, found.differences) == ([None] * 4, [None, 1, -1, None])


def test_scores_within_rounding_share_a_rank():
    assert skills(np.array([[0.1 + 0.2], [0.3], [0.2]]), False, [True] * 3).ranks == [1, 1, 3]
    assert skills(np.array([[0], [1e-12]]), False, [True] * 2).ranks == [1, 1]


METRIC = Metric("m", True, 1, 10)
GROUPS = dict(zip("abcdefghij", "BACDEFGABA", strict=True))


def column(ids, *values):
    return Column(METRIC, ids, [GROUPS[id] for id in ids], values)


def spread(clusters):
    """A method that shows which clusters it was given."""
    return min(total for total, _ in clusters), sum(count for _, count in clusters)


@pytest.mark.parametrize("significance", [0.05, 0.02])
@pytest.mark.parametrize("method", [student, IntervalMethod(spread)])
def test_a_grid_gives_the_leads_that_columns_give(method, significance):
    ours = column("abcdefghi", 5, 6, 5, 7, 5, 6, 5, 8, 4)
    others = [
        column("jihgfedcba", 1, 1, 2, 3, 4, 3, 2, 1, 2, 3),
        column("abcdef", 4.5, 5.5, 4.5, 6.5, 4.5, 5.5),
        column("abcdef", 5.5, 6.5, 5.5, 7.5, 5.5, 6.5),
        column("abcdefg", 4, 5, 4, 6, 4, 5, 5),
        column("ab", 1, 9),
        column("ab", 4.9, 5.8),
        column("bh", 1, 2),
        column("abc", inf, 1, 1),
    ]
    grid = Grid(METRIC, GROUPS, method)
    *leads, nothing, absent = grid.leads(
        grid.rows([ours]), grid.rows([*others, column("j", 1), None]), significance
    )
    expected = [ours.lead_over(each, method, significance) for each in others]
    assert leads == [Lead(approx(e.difference), approx(e.interval), e.clear) for e in expected]
    assert nothing is absent is None


def test_an_interval_that_ends_at_zero_is_no_clear_lead():
    grid = Grid(METRIC, GROUPS, IntervalMethod(lambda clusters: (-1, 0)))
    [lead] = grid.leads(np.ones((1, 10)), np.full((1, 10), 2))
    assert lead == Lead(-1, (-1, 0), False)


def test_a_mean_is_over_the_values_that_a_row_has():
    values = np.array([[3, nan], [2, 2], [2.5, 2.5], [nan, nan]])
    may_rank = [True, True, True, False]
    assert ranks_by_mean(values, True, may_rank) == [3, 1, 2, None]
    assert ranks_by_mean(values, False, may_rank) == [1, 3, 2, None]
