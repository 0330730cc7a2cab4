"""Claims of better and worse allow for time. All data here is synthetic, from fixed seeds."""

import math
import random
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest
from helpers.evaluator import assert_scores_agree
from helpers.pages import all_yes, page_of, words, write_chances, yes_or_no
from helpers.questions import make_questions_release
from pytest import approx

import foreseal
from foreseal.evaluate.intervals import bootstrap, student, t_quantile
from foreseal.evaluate.leaderboard.matrix import Grid
from foreseal.evaluate.over_time import Spread, lasts, method_for, widened
from foreseal.evaluate.sheets import Column
from foreseal.release.reader import open_release
from foreseal.schemas.metrics import Lead, Metric

GAIN, ROUNDS, TRIALS = Metric("gain", lower_is_better=False), 26, 2000


def weekly(draw):
    """Weeks as groups, with a standard deviation of 1 and a lag-1 correlation of 0.5."""
    value = draw(0, 1)
    for week in range(ROUNDS):
        yield week, week, value
        value = 0.5 * value + draw(0, math.sqrt(0.75))


def by_place(draw, lasting=0.0):
    """Twenty places as groups. A tenth of the variance is shared within a week, and `lasting` a place."""
    own = [draw(0, math.sqrt(lasting)) for _ in range(20)]
    for week in range(ROUNDS):
        shared = draw(0, math.sqrt(0.1))
        for place in range(20):
            yield place, week, shared + own[place] + draw(0, math.sqrt(0.9 - lasting))


def table(cases, lead):
    groups, weeks, values = zip(*cases, strict=True)
    ids = list(map(str, range(len(values))))
    column = Column(GAIN, ids, list(map(str, groups)), [each + lead for each in values])
    return column, replace(student, times=dict(zip(ids, weeks, strict=True)))


def claims(cases, lead=0.0, trials=TRIALS):
    draw = random.Random(26).gauss
    tables = (table(cases(draw), lead) for _ in range(trials))
    return sum(column.as_lead(method).clear for column, method in tables) / trials


def test_equals_are_seldom_told_apart_over_correlated_weeks():
    assert claims(weekly) <= 0.08


@pytest.mark.slow
@pytest.mark.parametrize("lasting", [0, 0.1])
def test_equals_are_seldom_told_apart_over_places_that_share_their_weeks(lasting):
    assert claims(lambda draw: by_place(draw, lasting)) <= 0.08


def test_a_difference_of_one_weekly_deviation_is_mostly_found():
    assert claims(weekly, lead=1) >= 0.5


@pytest.mark.slow
def test_over_places_too():
    assert claims(by_place, lead=math.sqrt(0.1 + 0.9 / 20), trials=500) >= 0.5


def season(folder, rounds, tail=""):
    questions = [
        each | {"round": name} for each, name in zip(yes_or_no(len(rounds)), rounds, strict=True)
    ]
    return make_questions_release(folder, questions, all_yes(questions), tail=tail)


def test_rounds_are_ordered_by_deadline_and_then_by_the_numbers_in_their_names(tmp_path):
    tail = "[rounds.april]\ndeadline = 2020-04-01T00:00:00Z\n[rounds.may]\ndeadline = 2019-05-01T00:00:00Z\n"
    release = season(tmp_path, ["april", "may", "week10", "week2", "week9"], tail)
    times = method_for("t", open_release(release)).times
    assert sorted(times, key=times.get) == ["q3", "q4", "q2", "q1", "q0"]
    assert_scores_agree(release, write_chances(tmp_path / "s", [0.5, 0.52, 0.53, 0.51, 0.55]))


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d%b%Y", "%B-%d-%Y", "w%V-%G"]
)
def test_rounds_that_are_named_as_dates_are_ordered_as_dates(form, tmp_path):
    release = season(
        tmp_path, [f"{date(2024, 11, 2) + timedelta(weeks=n):{form}}" for n in range(14)]
    )
    assert method_for("t", open_release(release)).times == {f"q{n}": n for n in range(14)}
    assert_scores_agree(release, write_chances(tmp_path / "s", [0.5 + n / 200 for n in range(14)]))


def test_one_good_stretch_of_weeks_is_not_called_better(tmp_path):
    release = season(tmp_path, [f"week{n}" for n in range(ROUNDS)])
    streak = [0.7] * 13 + [0.49] * 13
    [board] = page_of(release, tmp_path, {"streak": streak, "even": [0.5] * ROUNDS}).boards
    assert (board.leader, [each.clear for each in board.differences[:1]]) == ("streak", [False])
    assert "between rounds that are near in time" in words(tmp_path / "page")
    result = foreseal.score(release, tmp_path / "streak.jsonl").results["questions/binary"]
    assert not result.lead["brier"].clear
    assert_scores_agree(release, tmp_path / "streak.jsonl")
    steady = write_chances(tmp_path / "steady", [0.7, 0.49] * 13)
    assert foreseal.score(release, steady).results["questions/binary"].lead["brier"].clear


# Intervals that allow for time, against values worked out another way.

# Residuals -1 and 1, one wave: 2 * (2 cos 45°)² / 4² = 1/4. The groups add 0.5 - 0.1.
SPREAD = Spread([(1, 2), (3, 2)], groups=3, by_group=0.5, by_cell=0.1)


def timed_column(cases, method=student):
    groups, times, values = zip(*cases, strict=True)
    ids = list(map(str, range(len(values))))
    column = Column(GAIN, ids, list(map(str, groups)), list(values))
    return column, replace(method, times=dict(zip(ids, times, strict=True)))


@pytest.mark.unit
def test_the_reach_by_hand():
    assert SPREAD.reach() == approx(math.sqrt(12.7062047**2 / 4 + 4.3026527**2 * 0.4))
    assert SPREAD.reach(0.5) == approx(math.sqrt(1 / 4 + 0.8164966**2 * 0.4))
    # Rounds of one and three questions with the mean 2 have the same residuals.
    assert replace(SPREAD, rounds=[(1, 1), (7, 3)]).reach() == approx(SPREAD.reach())
    assert replace(SPREAD, by_cell=0.9).reach() == approx(12.7062047 / 2)


@pytest.mark.unit
@pytest.mark.parametrize(
    ("rounds", "waves"), [(2, 1), (4, 1), (5, 2), (20, 2), (21, 3), (26, 3), (125, 10)]
)
def test_the_slowest_waves_are_those_of_the_cosine_transform(rounds, waves):
    from scipy.fft import dct

    values = np.random.default_rng(rounds).normal(size=rounds)
    variance = np.mean(dct(values, norm="ortho")[1 : waves + 1] ** 2) / rounds
    spread = Spread([(each, 1) for each in values], groups=2, by_group=0, by_cell=0)
    assert spread.reach() == approx(t_quantile(waves) * math.sqrt(variance))


@pytest.mark.unit
def test_time_never_narrows_an_interval_nor_touches_the_bootstrap():
    reach = SPREAD.reach()
    assert widened((0, 2), 1, SPREAD, student) == (1 - reach, 1 + reach)
    assert widened((-9, 9), 1, SPREAD, student) == (-9, 9)
    assert widened((0, 2), 1, SPREAD, bootstrap) == widened((0, 2), 1, None, student) == (0, 2)


@pytest.mark.unit
def test_a_difference_lasts_only_beyond_the_reach():
    reach = SPREAD.reach(0.5)
    assert [lasts(mean, SPREAD, 0.5) for mean in (reach, reach + 1e-9, -reach - 1e-9)] == [
        False,
        True,
        True,
    ]
    assert lasts(0, None, 0.5)


@pytest.mark.unit
def test_a_column_adds_what_a_group_shares_across_rounds():
    column, method = timed_column([("a", 0, 0), ("a", 1, 3), ("b", 0, 3), ("b", 1, 6)])
    # The variances are 9/4 by time and by group, and 3/2 by cell.
    reach = 12.7062047 * math.sqrt(9 / 4 + 9 / 4 - 3 / 2)
    assert column.interval(method) == approx((3 - reach, 3 + reach))


@pytest.mark.unit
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
    ours, method = timed_column(cases, method)
    zeros = replace(ours, values=[0.0] * len(cases))
    others = [zeros, zeros.only(set(ours.ids[2:50:3])), zeros.only(set(ours.ids[:10]))]
    grid = Grid(GAIN, dict(zip(ours.ids, ours.groups, strict=True)), method)
    expected = [ours.lead_over(each, method, significance) for each in others]
    assert grid.leads(grid.rows([ours]), grid.rows(others), significance) == [
        Lead(approx(each.difference), approx(each.interval), each.clear) for each in expected
    ]
