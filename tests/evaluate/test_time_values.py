"""Intervals that allow for time, against values worked out another way."""

import math
import random
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from foreseal.evaluate.intervals import bootstrap, student, t_quantile
from foreseal.evaluate.leaderboard.matrix import Grid
from foreseal.evaluate.over_time import Spread, lasts, widened
from foreseal.evaluate.sheets import Column
from foreseal.schemas.metrics import Lead, Metric

GAIN = Metric("gain", lower_is_better=False)
# Residuals -1 and 1, one wave: 2 * (2 cos 45°)² / 4² = 1/4. The groups add 0.5 - 0.1.
SPREAD = Spread([(1, 2), (3, 2)], groups=3, by_group=0.5, by_cell=0.1)


def table(cases, method=student):
    groups, times, values = zip(*cases, strict=True)
    ids = list(map(str, range(len(values))))
    column = Column(GAIN, ids, list(map(str, groups)), list(values))
    return column, replace(method, times=dict(zip(ids, times, strict=True)))


def test_the_reach_by_hand():
    assert SPREAD.reach() == approx(math.sqrt(12.7062047**2 / 4 + 4.3026527**2 * 0.4))
    assert SPREAD.reach(0.5) == approx(math.sqrt(1 / 4 + 0.8164966**2 * 0.4))
    # Rounds of one and three questions with the mean 2 have the same residuals.
    assert replace(SPREAD, rounds=[(1, 1), (7, 3)]).reach() == approx(SPREAD.reach())
    assert replace(SPREAD, by_cell=0.9).reach() == approx(12.7062047 / 2)


@pytest.mark.parametrize(
    ("rounds", "waves"), [(2, 1), (4, 1), (5, 2), (20, 2), (21, 3), (26, 3), (125, 10)]
)
def test_the_slowest_waves_are_those_of_the_cosine_transform(rounds, waves):
    from scipy.fft import dct

    values = np.random.default_rng(rounds).normal(size=rounds)
    variance = np.mean(dct(values, norm="ortho")[1 : waves + 1] ** 2) / rounds
    spread = Spread([(each, 1) for each in values], groups=2, by_group=0, by_cell=0)
    assert spread.reach() == approx(t_quantile(waves) * math.sqrt(variance))


def test_time_never_narrows_an_interval_nor_touches_the_bootstrap():
    reach = SPREAD.reach()
    assert widened((0, 2), 1, SPREAD, student) == (1 - reach, 1 + reach)
    assert widened((-9, 9), 1, SPREAD, student) == (-9, 9)
    assert widened((0, 2), 1, SPREAD, bootstrap) == widened((0, 2), 1, None, student) == (0, 2)


def test_a_difference_lasts_only_beyond_the_reach():
    reach = SPREAD.reach(0.5)
    assert [lasts(mean, SPREAD, 0.5) for mean in (reach, reach + 1e-9, -reach - 1e-9)] == [
        False,
        True,
        True,
    ]
    assert lasts(0, None, 0.5)


def test_a_column_adds_what_a_group_shares_across_rounds():
    column, method = table([("a", 0, 0), ("a", 1, 3), ("b", 0, 3), ("b", 1, 6)])
    # The variances are 9/4 by time and by group, and 3/2 by cell.
    reach = 12.7062047 * math.sqrt(9 / 4 + 9 / 4 - 3 / 2)
    assert column.interval(method) == approx((3 - reach, 3 + reach))


@pytest.mark.parametrize("method", [student, bootstrap])
@pytest.mark.parametrize("rounds", [2, 6])
@pytest.mark.parametrize(
    ("lead", "significance"), [(0, 0.05), (0.6, 0.05), (0.6, 0.5), (2, 0.05), (2, 0.01), (30, 0.01)]
)
def test_a_grid_gives_the_leads_that_columns_give(method, rounds, lead, significance):
    draw = random.Random(1).gauss
    by_round, by_place = ([draw(0, 0.5) for _ in range(count)] for count in (rounds, 10))
    cases = [
        (place, round, lead + by_round[round] + by_place[place] + draw(0, 0.3))
        for round in range(rounds)
        for place in range(10)
    ]
    ours, method = table(cases, method)
    zeros = replace(ours, values=[0.0] * len(cases))
    others = [zeros, zeros.only(set(ours.ids[2:50:3])), zeros.only(set(ours.ids[:10]))]
    grid = Grid(GAIN, dict(zip(ours.ids, ours.groups, strict=True)), method)
    expected = [ours.lead_over(each, method, significance) for each in others]
    assert grid.leads(grid.rows([ours]), grid.rows(others), significance) == [
        Lead(approx(each.difference), approx(each.interval), each.clear) for each in expected
    ]
