"""Which paper an idea is credited with, and every figure of a few episodes, worked out by hand."""

from datetime import date
from types import SimpleNamespace

import pytest
from pytest import approx

from foreseal.evaluate.intervals import IntervalMethod
from foreseal.evaluate.task_table import Case
from foreseal.protocols.papers.ideas.judge.judgments import (
    Candidate,
    JudgedEpisode,
    JudgedIdea,
    Rating,
    RawReply,
)
from foreseal.protocols.papers.ideas.judge.ratings import (
    STRICT,
    credit,
    passes,
    read_reply,
    scores_in,
)
from foreseal.protocols.papers.ideas.records import Episode
from foreseal.protocols.papers.ideas.results import (
    MatchRate,
    Means,
    ScoredEpisode,
    episode_values,
    ideas_result,
)
from foreseal.protocols.papers.ideas.scoring import PART, TASK

pytestmark = pytest.mark.unit

BEST, PASS, FAIL = (3, 3, 3), (2, 3, 2), (2, 2, 3)


def papers(**scores):
    return tuple(Candidate(id, 0.5, Rating((), each)) for id, each in scores.items())


def idea(candidates, history=None, past=None, generality=None):
    return JudgedIdea("", history, candidates, past, generality)


def episode(*ideas, field="f", month=1, titles=None, too_early=(), targets="pqrstu"):
    id = f"{field}/{month}"
    asked = Episode(id, field, "ideas", "forecast", None, date(2025, month, 1), None)
    judged = JudgedEpisode(id, (0, 0, 1, 2, 3, 4)[: len(targets)], ideas) if ideas else None
    titles = titles or [f"{id} {n}" for n in range(len(ideas))]
    offered = [SimpleNamespace(title=each) for each in titles]
    return ScoredEpisode(asked, targets, offered, judged, too_early)


def result(*episodes, knowledge=None):
    cases = [Case(each.episode, each.targets, each) for each in episodes]
    table = PART.task_table(None, TASK, cases, IntervalMethod(lambda clusters: (0.25, 0.5)))
    return ideas_result(table, 7, knowledge)


def test_a_reply_gives_its_scores_in_the_order_asked_however_they_are_spelt():
    assert scores_in({"B": 3.0, "a": "0", "c": 1, "d": 2}, "abcd") == (0, 3, 1, 2)
    assert read_reply(RawReply('{"a": 2}', cut=False), "a") == (2,)
    assert read_reply(RawReply('{"a": 2}', cut=True), "a") is None


@pytest.mark.parametrize("answer", [{"a": 4}, {"a": 1.5}, {"b": 1}, {"a": 1, "A": 1}])
def test_a_score_out_of_range_missing_or_given_twice_is_no_score(answer):
    with pytest.raises(ValueError, match="integer from 0 to 3"):
        scores_in(answer, "a")


def test_a_match_needs_five_points_and_the_gate():
    rated = papers(a=PASS, b=(3, 2, 3), c=FAIL, d=(3, 3, 1), e=None)
    assert [passes(each) for each in rated] == [True, True, False, False, False]
    assert [passes(each, STRICT) for each in rated] == [False, True, False, False, False]


def test_each_idea_takes_its_nearest_match_that_is_left():
    rated = _, q, r = papers(p=FAIL, q=PASS, r=BEST)
    assert credit([rated] * 3) == [q, r, None]
    assert credit([rated] * 3, STRICT) == [r, None, None]


def test_the_values_of_an_episode():
    ideas = idea(papers(r=FAIL), 0.75), idea(papers(p=BEST, r=PASS), 0.5), idea(papers(q=PASS))
    assert episode_values(episode(*ideas)) == approx(
        {
            "hit": 1,
            "precision": 2 / 5,
            "mrr": 1 / 2,
            "novelty": (0.25 + 0.5 + 1) / 3,
            "soft": (9 + 7) / 18,
            "coverage": 1 / 5,
            "multiplicity": 1,
        }
    )
    assert episode_values(episode(*ideas, targets="pqr"))["coverage"] == 1 / 3
    assert set(episode_values(episode()).values()) == {0}


def test_a_paper_from_before_the_round_closed_earns_nothing():
    rated = papers(p=BEST, q=FAIL, r=None, s=FAIL, t=FAIL)
    found = result(episode(idea(rated), too_early={"p", "q"}), episode(field="g"))
    assert (found.hit, found.multiplicity, found.too_early, found.null_judgments) == (0, 0, 1, 1)


def ranked(episodes, hit, precision, mrr, interval=None):
    means = {"hit": hit, "precision": precision, "mrr": mrr}
    return Means(episodes, approx(means), dict.fromkeys(means, interval))


def test_the_means_count_an_episode_without_ideas_as_zero():
    found = result(episode(idea(papers(p=PASS)), idea(papers(q=BEST))), episode(field="g"))
    assert (found.hit, found.precision, found.scored, found.unscored) == (0.5, 0.2, 2, 7)
    assert (found.slots_filled, found.intervals["mrr"]) == (0.2, (0.25, 0.5))
    assert found.strict == ranked(2, 0.5, 0.1, 0.25, (0.25, 0.5))
    assert {found.past, found.over_past, found.before, found.after, found.generality} == {None}


def test_without_episodes_there_are_no_means():
    found = result()
    assert (found.hit, found.slots_filled, found.strict, found.intervals) == (None, None, None, {})


def test_the_control_is_paired_on_the_episodes_in_which_every_idea_has_one():
    whole = episode(idea(papers(p=BEST), past=()), idea((), past=papers(x=PASS)))
    partial = episode(idea((), past=papers(x=PASS)), idea(()), field="g")
    found = result(whole, partial, episode(field="h"))
    assert (found.past, found.over_past) == (ranked(1, 1, 0.2, 0.5), ranked(1, 0, 0, 0.5))


def test_an_episode_cut_off_on_the_knowledge_date_comes_after_it():
    episodes = episode(idea(papers(p=BEST))), episode(month=2), episode(month=3)
    found = result(*episodes, knowledge=date(2025, 2, 1))
    assert (found.before.episodes, found.before.means["hit"]) == (1, 1)
    assert (found.after.episodes, found.after.means["hit"]) == (2, 0)
    assert result(*episodes, knowledge=date(2025, 1, 1)).before is None


def test_generality_is_what_an_idea_lacks_of_twelve_points():
    narrow, broad = Rating((), (3, 3, 3, 2)), Rating((), (1, 1, 1, 2))
    ideas = [idea(papers(p=BEST), generality=each) for each in (broad, broad, narrow)]
    found = result(episode(*ideas, idea((), generality=Rating((), None)), idea(())))
    assert found.generality == 5
    assert list(found.by_generality.items()) == [(1, MatchRate(1, 0)), (7, MatchRate(2, 0.5))]


def test_a_title_repeats_only_from_an_earlier_cutoff_of_its_own_topic():
    episodes = (
        episode(month=3, titles=["Big, models", "big models", "?", "bigmodels"]),
        episode(month=1, titles=["big models", "!"]),
        episode(month=4, titles=["!"]),
        episode(month=2, titles=["big models"], field="g"),
    )
    assert result(*episodes).repeated_titles == 3
    assert result(episode(titles=["!"]), episode(month=2, titles=["?"])).repeated_titles == 0


def test_a_result_is_thin_with_under_six_topics():
    assert result(*(episode(field=each) for each in "abcdee")).thin is True
    assert result(*(episode(field=each) for each in "abcdef")).thin is False
