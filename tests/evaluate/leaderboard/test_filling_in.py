"""What counts where an entry has no value, in tables of four synthetic questions."""

from math import inf
from types import SimpleNamespace as Stub
from unittest.mock import Mock

import numpy as np
import pytest

from foreseal.evaluate.intervals import IntervalMethod, student
from foreseal.evaluate.leaderboard import contest
from foreseal.evaluate.leaderboard.contest import Contender, Field, Footing, PageRules
from foreseal.evaluate.leaderboard.stand_ins import Bid
from foreseal.evaluate.scoring import Scoring
from foreseal.evaluate.sheets import Column, Score, Sheet
from foreseal.schemas.metrics import ACCURACY, Metric
from foreseal.schemas.recipe import HUB_RULE

pytestmark = pytest.mark.unit

LOSS, HIT = Metric("loss", True, 0), Metric("hit", False, 0, 1)
ANSWERS = {"a": 0, "b": 0, "c": 0.25, "d": 0.25}
QUESTIONS = {id: Stub(id=id, round="early" if id < "c" else "late") for id in ANSWERS}
PROTOCOL = Mock(
    Scoring,
    group_of=lambda question: question.id.upper(),
    period_of=lambda question: question.round,
    may_skip=lambda recipe: recipe.optional,
    no_skill=lambda recipe, question: recipe.no_skill.get(question.id),
    baseline=lambda recipe, question: recipe.baseline.get(question.id),
    values=lambda recipe, question, answer, forecast: {
        recipe.metrics[question.id]: abs(forecast - answer)
    },
)
METHOD = IntervalMethod(student.of_groups, times=dict.fromkeys(ANSWERS, 0))
HALVES = dict.fromkeys(ANSWERS, 0.5)


@pytest.fixture(autouse=True)
def one_release(monkeypatch):
    """A lineage whose first release has the format under test, and whose second has format 3."""
    later = Stub(dataset=Stub(format=3))
    monkeypatch.setattr(contest, "oldest_first", lambda release: [release, later])


def column(values, metric=LOSS):
    return Column(metric, list(values), [id.upper() for id in values], list(values.values()))


def entry(name, value, ids="abcd", metric=LOSS, **more):
    given = column(dict.fromkeys(ids, value), metric)
    sheet = Sheet("task", None, {metric.name: given}, {metric.name: Score(value)})
    return Contender(name, [sheet] if ids else [], False, **more)


def field(*entries, format=3, judge=None, rank_by=None, own_rule=None, ids="abcd", **recipe):
    metrics = dict.fromkeys(ANSWERS, "loss")
    recipe = Stub(**{"optional": True, "no_skill": {}, "baseline": {}, "metrics": metrics} | recipe)
    release = Stub(protocol=PROTOCOL, recipe=recipe, answers=ANSWERS, dataset=Stub(format=format))
    wording = Stub(
        release=release, group_noun="field", is_of_answers=False, called=str, all_called=list
    )
    rules = PageRules(wording, METHOD, rank_by, None, 3, own_rule)
    footing = Footing("task", "prospective", judge, ())
    return Field(footing, entries, QUESTIONS, ids, rules, dict.fromkeys(ANSWERS, release).get)


def placed(field, *keys):
    placings = zip(field.names, field.placings(), strict=True)
    return {name: tuple(each[key] for key in keys) for name, each in placings}


WHOLE, SKIPPER = entry("whole", 0.25), entry("skipper", 0.125, "ac")


def test_a_skipped_question_counts_as_no_skill():
    found = field(SKIPPER, WHOLE, entry("absent", 0, ""), no_skill={"b": 0.75, "d": 0.5})
    filled = column({"a": 0.125, "b": 0.75, "c": 0.125, "d": 0.25}).score(METHOD)
    assert placed(found, "rank", "filled", "ranked_score", "unranked") == {
        "whole": (1, 0, Score(0.25), None),
        "skipper": (2, 2, filled, None),
        "absent": (None, 0, None, "it answered none of these questions"),
    }
    summary = found.summary()
    assert (summary["ranked_by"], summary["stand_ins"]) == ("score", ("no skill",))
    assert found.lacks_baseline is False


def test_only_what_is_due_is_filled_in_and_ranked():
    due, other = entry("due", 0.125, "ab"), entry("other", 0.125, "cd")
    found = field(WHOLE, SKIPPER, due, other, no_skill=HALVES, ids="ab")
    assert placed(found, "filled", "ranked_score") == {
        "due": (0, Score(0.125)),
        "other": (0, None),
        "whole": (0, column({"a": 0.25, "b": 0.25}).score(METHOD)),
        "skipper": (1, column({"a": 0.125, "b": 0.5}).score(METHOD)),
    }


def test_the_baselines_forecast_stands_in_where_it_gave_one():
    base = entry("base", 1, forecasts={"b": 1})
    found = field(SKIPPER, base, baseline=dict.fromkeys("bd", "base"))
    assert found.values[found.names.index("skipper")].tolist() == [0.125, 1, 0.125, inf]
    assert found.summary()["stand_ins"] == ("absent baseline", "baseline")
    assert field(SKIPPER, base, baseline={"b": "other"}, ids="ab").lacks_baseline is True


def test_under_a_judge_the_worst_score_stands_in():
    entries = entry("skipper", 0.75, "ab", HIT), entry("whole", 0.5, metric=HIT)
    found = field(*entries, judge="model", no_skill=HALVES)
    assert (found.names, found.values[1].tolist()) == (["whole", "skipper"], [0.75, 0.75, 0, 0])


def test_where_nothing_stands_in_and_nobody_is_whole_the_hubs_rule_ranks():
    one, two = entry("one", 0.5, "abc"), entry("two", 0.25, "bcd")
    found = field(one, two)
    assert placed(found, "rank", "filled", "ranked_score") == {
        "two": (1, 0, None),
        "one": (2, 0, None),
    }
    assert (found.summary()["ranked_by"], found.summary()["stand_ins"]) == ("relative skill", ())
    assert not field(one, two, WHOLE).is_by_hub_rule
    assert not field(one, two, no_skill=HALVES).is_by_hub_rule
    assert not field(entry("one", 0.5), entry("absent", 0, ""), ids="").is_by_hub_rule


@pytest.mark.parametrize(
    ("options", "is_by_hub_rule"),
    [
        ({}, False),
        ({"rank_by": HUB_RULE}, True),
        ({"own_rule": HUB_RULE}, True),
        ({"format": 2}, True),
        ({"format": 2, "optional": False}, False),
        ({"format": 2, "no_skill": {"d": 0}}, False),
        ({"format": 2, "baseline": {"d": "whole"}}, False),
    ],
)
def test_the_hubs_rule_ranks_by_name_or_in_an_old_lineage_without_stand_ins(
    options, is_by_hub_rule
):
    assert field(WHOLE, SKIPPER, **options).is_by_hub_rule is is_by_hub_rule


@pytest.mark.parametrize(("rank_by", "skipped"), [(None, Bid(0.5)), (HUB_RULE, Bid())])
def test_what_counts_for_a_team_before_the_answer_is_known(rank_by, skipped):
    team = entry("team", 0.25, lost_rounds=["late"], forecasts={"a": 0.75, "c": 0.75})
    found = field(team, no_skill=HALVES, rank_by=rank_by)
    recipe = found.rules.wording.release.recipe
    bids = [found.bid_of(team, recipe, QUESTIONS[id]) for id in "abc"]
    assert bids == [Bid(0.75), skipped, Bid(fixed=inf)]


@pytest.mark.parametrize(("rank_by", "ranks"), [(None, [2, 1, None]), (HUB_RULE, [1, 2, None])])
def test_other_values_are_ranked_by_the_tables_own_rule(rank_by, ranks):
    found = field(WHOLE, entry("other", 0.5), entry("absent", 0, ""), rank_by=rank_by)
    assert found.ranks_of(np.array([[1, 9], [2, np.nan], [0.5, 0.5]])) == ranks


def answering(name, value, ids="abcd"):
    given = column(dict.fromkeys(ids, value), ACCURACY)
    scores = {"accuracy": Score(value)}
    return Contender(
        name, [Sheet("task", None, {"accuracy": given}, scores, is_of_answers=True)], False
    )


def with_chances(name, loss, accuracy):
    values = {LOSS: loss, ACCURACY: accuracy}
    columns = {m.name: column(dict.fromkeys(ANSWERS, value), m) for m, value in values.items()}
    return Contender(
        name, [Sheet("task", None, columns, {m.name: Score(v) for m, v in values.items()})], False
    )


def test_among_plain_answers_accuracy_ranks_and_a_skipped_question_is_wrong():
    soft = with_chances("soft", 0.1, 0.6)
    found = field(soft, answering("hard", 1, "ab"), no_skill=HALVES)
    assert (found.metric, found.names, found.values[1].tolist()) == (
        ACCURACY,
        ["soft", "hard"],
        [1, 1, 0, 0],
    )
    said = "Accuracy decides the rank, since hard gave answers and no probabilities."
    assert said in found.summary()["verdict"]
    others = [
        field(soft, answering("hard", 1), rank_by="accuracy"),
        field(answering("hard", 1)),
        field(soft, with_chances("other", 0.2, 1)),
    ]
    assert not any(
        "Accuracy decides" in each for one in others for each in one.summary()["verdict"]
    )
