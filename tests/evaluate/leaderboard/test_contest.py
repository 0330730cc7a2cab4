"""Who is ranked where, what a forfeit costs, and what may be claimed, in tables of a few entries."""

from types import SimpleNamespace as Stub
from unittest.mock import Mock

import pytest
from msgspec import UNSET
from pytest import approx

from foreseal.evaluate.intervals import student
from foreseal.evaluate.leaderboard import boards, contest, verdicts
from foreseal.evaluate.leaderboard.contest import Contender, Field, Footing, PageRules
from foreseal.evaluate.leaderboard.rosters import Owed
from foreseal.evaluate.scoring import Scoring
from foreseal.evaluate.sheets import Column, Score, Sheet
from foreseal.release.slices import Slice
from foreseal.release.trust.root import Root
from foreseal.schemas.metrics import Lead, Metric

pytestmark = pytest.mark.unit

LOSS, HIT, LOG = Metric("loss", True, 0, 1), Metric("hit", False, 0, 1), Metric("log", True, 0)
PROTOCOL = Mock(
    Scoring,
    group_of=str.upper,
    period_of=lambda id: "early" if id < "c" else "late",
    privilege_is_answer={"task": True}.get,
)
WORDING = Stub(
    release=Stub(protocol=PROTOCOL),
    guess=lambda n: Stub(name=n),
    group_noun="field",
    is_of_answers=False,
    called=str,
    all_called=list,
)


def column(value, ids="abcdefgh", metric=LOSS):
    """One value throughout, or one for each id."""
    values = value if isinstance(value, list) else [value] * len(ids)
    return Column(metric, list(ids), list(ids.upper()), values)


def sheet(*columns, **more):
    named = {each.metric.name: each for each in columns}
    return Sheet("task", None, named, {"own": Score(7)}, **more)


def entry(name, *columns, privileged=False, forfeits=(), **more):
    return Contender(name, [sheet(*columns, **more)] if columns else [], privileged, forfeits)


def field(
    *entries, ids="abcdefgh", due=None, group="prospective", rank_by=None, baseline=None, **more
):
    footing, rules = (
        Footing("task", group, None, ()),
        PageRules(WORDING, student, rank_by, baseline, 2, None, **more),
    )
    return Field(
        footing, entries, {id: id for id in ids}, ids if due is None else due, rules, home=None
    )


def placed(field, key):
    return [(name, each[key]) for name, each in zip(field.names, field.placings(), strict=True)]


def guess(value, metric=LOSS):
    return {"guess": {metric.name: column(value, metric=metric)}, "baselines": dict.fromkeys("xyz")}


def test_every_figure_of_a_placing_and_its_table():
    second = entry("b", column([0.25, 0.75] * 3, "abcdef"), cautions=("careful", "careful"))
    found = field(second, entry("a", column(0.125), **guess(0.5)), baseline="b")
    first, second = found.placings()
    assert first == {
        "rank": 1,
        "unranked": None,
        "relative_skill": approx(0.25),
        "ranked_skill": approx(0.25),
        "mean_difference": -0.375,
        "scored": 8,
        "participation": 1,
        "privileged": False,
        "saw_answers": False,
        "scores": {"own": Score(7)},
        "to_leader": None,
        "to_guess": Lead(-0.375, (-0.375, -0.375), True),
        "by_period": {"early": 0.125, "late": 0.125},
        "cautions": (),
        "to_baseline": UNSET,
    }
    assert (second["to_leader"].difference, second["cautions"]) == (0.375, ("careful",))
    assert found.summary() == {
        **found.footing._asdict(),
        "metric": "loss",
        "lower_is_better": True,
        "ranked_by": "relative skill",
        "scored": 8,
        "leader": "a",
        "guess": "z",
        "baseline": "b",
        "verdict": (
            verdicts.of_the_leader("a", [], [verdicts.Margin("a", "b", 1, True, True)], False),
            "a beats the z, beyond luck.",
        ),
    }


def test_a_rank_takes_three_quarters_of_what_is_due_and_the_rest_go_by_their_share():
    entries = [entry(ids, column(0.5, ids)) for ids in ("a", "abcde", "abcdef")]
    assert placed(field(*entries), "rank") == [("abcdef", 1), ("abcde", None), ("a", None)]
    assert "under 75%" in placed(field(*entries), "unranked")[1][1]
    assert [share for _, share in placed(field(*entries, due="a"), "participation")] == [1] * 3
    assert field(*entries, due="").shares == [0] * 3


def test_in_a_hub_a_rank_takes_three_quarters_of_the_fullest_entry():
    entries = [entry(ids, column(0.5, ids)) for ids in ("ab", "abc", "abcd")]
    found = field(*entries, is_of_a_hub=True)
    assert placed(found, "rank") == [("abcd", 1), ("abc", 1), ("ab", None)]
    assert "as the fullest entry" in placed(found, "unranked")[2][1]
    lone = entry("a", column(0.5, "a"))
    assert [field(lone, due=due, is_of_a_hub=True).ranks for due in ("ab", "b")] == [[1], [None]]


def test_the_recipes_metric_ranks_and_nobody_owes_a_question_on_which_it_is_undefined():
    one = entry("one", column(0.25), column(0.25, "abcd", HIT))
    two = entry("two", column(0.5), column(0.5, "abcd", HIT), forfeits="h")
    assert placed(field(one, two, rank_by="hit"), "scored") == [("two", 4), ("one", 4)]
    assert field(one, two, rank_by="hit").shares == [1, 1]
    assert field(one, two, rank_by="other").names == ["one", "two"]


def test_what_each_sheet_leaves_undefined_adds_up():
    sheets = [sheet(column(1, "ab")), sheet(), sheet(column(1, "cd"), column(1, "c", HIT))]
    assert field(Contender("team", sheets, False), ids="abcd", rank_by="hit").shares == [1]


@pytest.mark.parametrize(("metric", "mean"), [(LOSS, 0.625), (HIT, 0.375)])
def test_a_forfeit_scores_the_worst_that_there_is(metric, mean):
    found = field(entry("a", column(0.5, "abcdef", metric), forfeits="gh"))
    whole = column([0.5] * 6 + [4 * mean - 1.5] * 2, metric=metric).score(student)
    assert (placed(found, "scores"), whole.value) == ([("a", {metric.name: whole})], mean)
    assert placed(found, "rank") == [("a", 1)]


def test_a_team_that_forfeited_all_is_last():
    found = field(entry("a", forfeits="abcdefgh"), entry("b", column(0.5)))
    assert placed(found, "rank") == [("b", 1), ("a", 2)]
    assert found.columns[1] == column(1)


def test_a_forfeit_without_a_worst_score_takes_the_rank_away():
    kept, lost = (entry(n, column(1, metric=LOG), forfeits=f) for n, f in (("a", ""), ("b", "h")))
    found = field(entry("c", forfeits="a"), lost, kept)
    assert placed(found, "rank") == [("a", 1), ("b", None), ("c", None)]
    *_, last = found.placings()
    assert (last["scores"], last["scored"], last["by_period"]) == ({}, 0, {})
    assert last["unranked"].endswith("no worst value to give it")


def test_a_teams_rounds_are_pooled_and_its_first_answer_counts():
    early = sheet(column(0.25, "abcd"), asides={"hit": column(1, "ab", HIT)})
    found = field(Contender("team", [early, sheet(column(0.75, "defgh"))], False))
    pooled = column([0.25] * 4 + [0.75] * 4).score(student)
    assert placed(found, "scores") == [("team", {"loss": pooled, "hit": Score(1, (1, 1), True)})]
    assert placed(found, "by_period") == [("team", {"early": 0.25, "late": approx(3.5 / 6)})]


def test_pooling_keeps_every_question_of_a_group():
    parts = [Column(LOSS, id, "A", [0.5]) for id in "ab"]
    assert contest.joined(parts).ids == ("a", "b")


@pytest.mark.parametrize("metric", [LOSS, HIT])
def test_a_margin_is_how_far_ahead_an_entry_is_whichever_way_is_better(metric):
    found = field(entry("a", column(0.25, metric=metric)), entry("b", column(0.5, metric=metric)))
    assert [each.size for each in found._margins([0], ["rival"], found.values[[1]])] == [0.25]


def test_whoever_saw_the_answers_is_ranked_but_leads_nobody():
    seer, honest = entry("seer", column(0.1), privileged=True), entry("honest", column(0.5))
    found = field(seer, honest)
    assert placed(found, "saw_answers") == [("seer", True), ("honest", False)]
    assert (found.summary()["leader"], found.summary()["baseline"]) == ("honest", None)
    said = (*verdicts.of_those_who_saw(["seer"]),)
    assert found.summary()["verdict"] == (
        *said,
        "honest is the only entry that counts.",
        verdicts.NO_GUESS,
    )
    assert (field(seer).summary()["verdict"], field(seer).summary()["leader"]) == (said, None)


def test_whoever_saw_the_answers_is_compared_with_nobody():
    found = field(entry("seer", column(0.1), privileged=True, **guess(0.5)), entry("b", column(1)))
    assert placed(found, "to_leader")[0] == placed(found, "to_guess")[0] == ("seer", None)


def test_a_table_without_ranks_says_so():
    found = field(entry("a", column(0.5)), group="self-judged")
    assert placed(found, "unranked") == [("a", "self-judged")]
    assert found.summary()["verdict"] == (verdicts.SELF_JUDGED,)
    assert placed(found, "to_leader") == placed(found, "to_guess") == [("a", None)]
    assert field(entry("a", column(0.5, "a"))).summary()["verdict"] == ("No entry is ranked.",)


def verdict(*values, metric=LOSS, ids="abcdef", more=None, **options):
    entries = [
        entry("pqr"[n], column(each, ids, metric), **more or {}) for n, each in enumerate(values)
    ]
    return " ".join(field(*entries, ids=ids, **options).summary()["verdict"])


def test_a_lead_must_hold_for_the_number_of_rivals():
    assert verdict(0.25, 0.5).startswith("p leads")
    assert verdict(0.25, 0.5, metric=HIT).startswith("q leads")
    assert "each rival taken alone" in verdict(0.25, 0.5, 0.75)
    assert verdict(0.25, 0.5, 0.75, ids="abcdefg").startswith("p leads")
    assert verdict(0.5, 0.5, 0.75).startswith("p and q tie")
    for words in ("not clearly better than q", "With only 5 fields"):
        assert words in verdict(0.25, 0.5, ids="abcde")


def test_the_named_baseline_stands_in_only_where_there_is_no_guess():
    assert verdict(0.25, 0.5, baseline="q").endswith("p beats the baseline, q, beyond luck.")
    assert verdict(0.25, baseline="p") == "p is the only entry."
    assert "p beats the z" in verdict(0.25, ids="abcdefgh", baseline="p", more=guess(0.5))
    assert verdict(0.25, baseline="absent") == f"p is the only entry. {verdicts.NO_GUESS}"


def test_an_entry_that_shares_no_question_with_the_guess_is_level_with_it():
    apart = guess(0.5) | {"guess": {"loss": column(0.5, "h")}}
    found = field(entry("a", column(0.25, "abcdefg"), **apart))
    assert (
        found.summary()["verdict"][1] == "Nobody is shown to beat the z: a scores exactly the same."
    )


def test_the_metric_is_the_one_named_when_the_first_round_opened(monkeypatch):
    def release(rank_by, rounds, *line):
        return Stub(recipe=Stub(rounds=rounds, dataset=Stub(rank_by=rank_by)), line=line)

    monkeypatch.setattr(contest, "oldest_first", lambda release: [*release.line[::-1], release])
    assert (
        contest.chosen_metric(release("new", "r", release("then", "r"), release("old", "")))
        == "then"
    )
    assert contest.chosen_metric(release("new", "", release("old", ""))) == "new"
    assert contest.chosen_metric(release("", "")) is None


@pytest.mark.parametrize(
    ("timing", "may_rank", "group", "roots"),
    [
        ("prospective", True, "prospective", ("one", "two")),
        ("late", True, "not prospective", ()),
        ("prospective", False, "self-judged", ()),
    ],
)
def test_entries_are_ranked_together_only_on_one_footing(timing, may_rank, group, roots):
    entrant = Stub(timing=timing, root=Root("one", False), roster_root=Root("two", False))
    judged = sheet(judge="judge", may_rank=may_rank)
    assert boards._footing(entrant, judged) == Footing("task", group, "judge", roots)


@pytest.mark.parametrize(
    ("group", "judge", "forfeits"),
    [
        ("prospective", None, {"gone": ["1", "2"]}),
        ("prospective", "judge", {"gone": ["1"]}),
        ("not prospective", None, {}),
    ],
)
def test_a_team_forfeits_what_a_roster_promised_on_this_footing(group, judge, forfeits):
    footing = Footing("task", group, judge, ())
    owed = [Owed("gone", round, (), "") for round in ("1", "2", "void")]
    owed += [Owed("here", "1", (), ""), Owed("elsewhere", "1", ("root",), "")]
    tally = Stub(
        _rosters=Stub(owed=lambda: owed),
        _entered={(footing._replace(task=""), "round-1", "here")},
        sheets={footing: {"round-1": {}}},
        questions=lambda *key: key in {("task", "round-1"), ("task", "round-2")},
    )
    assert boards.Tally._forfeits(tally, footing) == forfeits


def test_a_slice_covers_its_own_questions_and_is_named_in_the_summary():
    part, found = Slice({"period": ("spring",)}), field(entry("a", column(0.5)))
    questions = [Stub(id=id) for id in "ab"]
    assert list(map(found.rules.covers, questions)) == [True, True]
    found.rules = PageRules(WORDING, student, None, None, 2, None, slice=part, slice_ids={"a"})
    assert list(map(found.rules.covers, questions)) == [True, False]
    assert found.summary()["slice"] == part
