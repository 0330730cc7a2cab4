"""Exactly what search and the evidence show on either side of a cutoff."""

from datetime import date
from math import log
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx

from foreseal.forecast.evidence import Evidence
from foreseal.forecast.search.bm25 import Engine, FastEngine, Hit, ReferenceEngine
from foreseal.schemas.papers import Membership, Paper
from foreseal.schemas.periods import Window
from foreseal.support.errors import InputError


def day(number):
    return date(2025, 1, number)


def paper(id, dated, text="", revised=None):
    return Paper(id, day(dated), "On", text, (), revised and day(revised))


PAPERS = [
    paper("late", 9, "cats cats owls"),
    paper("a", 3, "dogs"),
    paper("b", 1, "cats cats dogs"),
    paper("c", 2, "cats"),
    paper("d", 4, "hens"),
    paper("e", 4, "hens and eggs"),
]
engines = pytest.mark.parametrize("engine", [FastEngine, ReferenceEngine])


def ids(found):
    return [each.id for each in found]


@engines
def test_a_paper_of_the_cutoffs_day_is_neither_found_nor_counted(engine):
    search = engine(PAPERS).search

    def score(count, length):
        return log(3.5 / 2.5) * count * 2.5 / (count + 1.5 * (0.25 + 0.75 * length / 2.8))

    assert search("cats yaks", day(9), 5) == [
        Hit("b", day(1), "On", "cats cats dogs", approx(score(2, 4))),
        Hit("c", day(2), "On", "cats", approx(score(1, 2))),
    ]
    assert search("owls", day(9), 5) == search("cats", day(1), 5) == []
    assert ids(search("owls", day(10), 1)) == ["late"]


def test_both_engines_agree_on_common_words_at_every_cutoff():
    fast, reference = FastEngine(PAPERS), ReferenceEngine(PAPERS)
    for cutoff in map(day, (2, 3, 4, 5, 10)):
        ours, theirs = (each.search("on cats dogs", cutoff, 9) for each in (fast, reference))
        assert {h.id: h.score for h in ours} == approx({h.id: h.score for h in theirs})


@engines
def test_a_window_holds_its_first_day_and_not_its_end(engine):
    found = engine(PAPERS).search("on", day(9), 9, Window(day(2), day(4)))
    assert sorted(ids(found)) == ["a", "c"]


def test_papers_without_a_match_or_outside_the_window_crowd_out_none():
    search = FastEngine([paper(str(n), n, "cats" * (n == 5)) for n in range(1, 21)]).search
    assert ids(search("cats", day(30), 1)) == ["5"]
    assert ids(search("on", day(30), 1, Window(day(5), day(6)))) == ["5"]


def test_no_fewer_than_one_result_can_be_asked_for():
    with pytest.raises(InputError, match="at least 1"):
        FastEngine(PAPERS).search("cats", day(9), 0)


def best(k, *scores):
    """The places of the papers found, given their scores. Later places have the lower ids."""

    class Given(Engine):
        def _score(self, query, size):
            return np.array(scores, float)

    papers = [
        Paper(f"{9999 - n}", date.fromordinal(1 + n), "", "", (), None) for n in range(len(scores))
    ]
    return [9999 - int(each.id) for each in Given(papers).search("", day(1), k)]


def test_scores_that_agree_to_nine_places_go_by_id():
    assert best(1, 1 + 4e-10, 1 - 4e-10) == [1]
    assert best(1, 1 + 2e-9, 1 + 1e-9) == [0]


@pytest.mark.parametrize("k", [1, 60, 1200, 1500, 1700, 1900, 2000])
def test_the_best_are_found_wherever_they_lie(k):
    scores = [1e9 * (1000 - n * 617 % 2000) for n in range(2000)]
    assert best(k, *scores) == sorted(range(2000), key=lambda n: -scores[n])[:k]


def evidence(exclude_revised, **fields):
    def papers(field, before):
        return [each for each in fields[field] if each.date < before]

    def memberships(field, before):
        return [Membership(each.id, each.date, ("x",)) for each in papers(field, before)]

    return Evidence(SimpleNamespace(papers=papers, memberships=memberships), exclude_revised)


@pytest.mark.parametrize(("exclude_revised", "seen"), [(False, ["a", "b"]), (True, ["a"])])
def test_a_text_revised_on_the_cutoff_is_hidden_with_its_labels(exclude_revised, seen):
    shown = evidence(exclude_revised, f=[paper("a", 1, "", 4), paper("b", 1, "", 5), paper("c", 5)])
    view = shown.view(SimpleNamespace(field="f", cutoff=day(5)))
    assert (view.field, view.cutoff, ids(view.papers)) == ("f", day(5), seen)
    assert ids(shown.memberships("f", day(5))) == seen
    assert shown.warnings == ()


def test_one_undated_text_is_warned_of_whatever_is_read_next():
    shown = evidence(True, f=[paper("a", 1)], g=[paper("b", 1, revised=1)])
    assert [ids(shown.papers(each, day(5))) for each in "fg"] == [["a"], ["b"]]
    assert "no text_date" in shown.warnings[0]
