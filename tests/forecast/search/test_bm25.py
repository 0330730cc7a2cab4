"""Exactly what search and the evidence show on either side of a cutoff."""

from datetime import UTC, date, datetime
from math import log
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx

from foreseal.forecast import evidence as module
from foreseal.forecast.search.bm25 import Engine, FastEngine, Hit, ReferenceEngine
from foreseal.forecast.view import UndatedText
from foreseal.protocols.papers.evidence import PaperEvidence
from foreseal.protocols.papers.rules.paper import Membership, Paper
from foreseal.schemas.times import Window
from foreseal.support.errors import InputError

pytestmark = pytest.mark.unit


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


def test_a_single_word_scores_as_in_the_reference_and_no_word_finds_nothing():
    [ours], [theirs] = (
        e([paper("a", 1)]).search("on", day(2), 1) for e in (FastEngine, ReferenceEngine)
    )
    assert ours.score == approx(theirs.score)
    wordless = Paper("b", day(1), "?", "", (), None)
    with np.errstate(all="raise"):
        assert FastEngine([wordless, paper("a", 2)]).search("on", day(2), 1) == []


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


def evidence(allow_later_text, **fields):
    def papers(field, before=date.max):
        return [each for each in fields[field] if each.date < before]

    def memberships(field, before):
        return [Membership(each.id, each.date, ("x",)) for each in papers(field, before)]

    recipe = SimpleNamespace(rounds={}, dataset=SimpleNamespace(synthetic=False))
    release = SimpleNamespace(papers=papers, memberships=memberships, recipe=recipe)
    release.protocol = SimpleNamespace(occasion=lambda each: (each.cutoff, each.field))
    return PaperEvidence(release, allow_later_text)


@pytest.mark.parametrize(("allow_later_text", "seen"), [(True, ["a", "b"]), (False, ["a"])])
def test_a_text_revised_on_the_cutoff_is_hidden_with_its_labels(allow_later_text, seen):
    shown = evidence(
        allow_later_text, f=[paper("a", 1, "", 4), paper("b", 1, "", 5), paper("c", 5)]
    )
    view = shown.view(SimpleNamespace(field="f", cutoff=day(5)))
    assert (view.field, view.cutoff, ids(view.papers)) == ("f", day(5), seen)
    assert ids(shown.memberships("f", day(5))) == ids(shown.each_document("f", day(5))) == seen


@pytest.mark.parametrize(
    ("field", "cutoff", "expected"), [("f", 5, True), ("f", 6, False), ("g", 5, False)]
)
def test_later_text_is_that_of_an_earlier_paper_of_the_field(field, cutoff, expected):
    shown = evidence(
        False, f=[paper("a", 1, "", 5)], g=[paper("b", 1, "", 4), paper("c", 5, "", 9)]
    )
    assert shown.has_later_text([SimpleNamespace(field=field, cutoff=day(cutoff))]) is expected


def test_one_undated_text_refuses_its_own_field_and_days():
    shown = evidence(
        False, f=[paper("a", 1), paper("c", 3, revised=3)], g=[paper("b", 1, revised=1)]
    )
    with pytest.raises(UndatedText, match=r"1 of the 2 papers in f.*\nTo mend"):
        shown.documents("f", day(5))
    assert (ids(shown.documents("f", day(5), since=day(3))), ids(shown.documents("g", day(5)))) == (
        ["c"],
        ["b"],
    )


@pytest.mark.parametrize(
    ("today", "cutoff", "accepted"),
    [(4, 5, True), (5, 5, True), (7, 5, True), (8, 5, False), (5, 6, True), (6, 6, False)],
)
def test_undated_text_is_shown_before_its_cutoff_and_up_to_a_rounds_deadline(
    today, cutoff, accepted, monkeypatch
):
    clock = SimpleNamespace(now=lambda zone: datetime(2025, 1, today, tzinfo=zone))
    monkeypatch.setattr(module, "datetime", clock)
    shown = evidence(False)
    shown.release.recipe.rounds = {"r": SimpleNamespace(deadline=datetime(2025, 1, 7, tzinfo=UTC))}
    shown.release.recipe.window = {"r": Window(day(5), day(9))}.get
    assert shown.accepts_undated(day(cutoff)) is accepted


def test_undated_text_is_refused_ahead_and_in_a_view_only_when_read():
    shown = evidence(False, f=[paper("a", 1), paper("c", 3, revised=3)])
    question = SimpleNamespace(field="f", cutoff=day(5))
    shown.require_dated([question], lambda cutoff: day(cutoff.day - 2))
    with pytest.raises(UndatedText):
        shown.require_dated([question])
    view = shown.view(question)
    assert (view.field, view.cutoff) == ("f", day(5))
    with pytest.raises(UndatedText, match="1 of the 2 papers"):
        _ = view.papers


def test_a_label_without_its_paper_is_hidden():
    shown = evidence(False, f=[])
    shown.release.memberships = lambda field, before: [Membership("a", day(1), ("x",))]
    assert shown.memberships("f", day(5)) == []


def test_undated_text_is_shown_if_it_is_synthetic_or_asked_for():
    asked, synthetic = evidence(True), evidence(False)
    synthetic.release.recipe.dataset.synthetic = True
    assert asked.accepts_undated(day(5)) and synthetic.accepts_undated(day(5))
