"""Claims of better and worse allow for time. All data here is synthetic, from fixed seeds."""

import math
import random
from dataclasses import replace
from datetime import date, timedelta

import pytest
from helpers.evaluator import assert_scores_agree
from helpers.pages import all_yes, page_of, words, write_chances, yes_or_no
from helpers.questions import make_questions_release

import foreseal
from foreseal.evaluate.intervals import student
from foreseal.evaluate.over_time import method_for
from foreseal.evaluate.sheets import Column
from foreseal.release.reader import open_release
from foreseal.schemas.metrics import Metric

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
