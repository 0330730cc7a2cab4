"""Worked examples of the Mode-Decomposition Forecaster's rules."""

import math
from datetime import date

import pytest
from msgspec.structs import replace

from foreseal import Paper, View
from foreseal.protocols.papers.ideas.mdf.artifacts import OPERATORS, Hindsight, Triple
from foreseal.protocols.papers.ideas.mdf.inference import SampledIdea, choose, draft
from foreseal.protocols.papers.ideas.mdf.memory import rank, recall, remember
from foreseal.protocols.papers.ideas.mdf.rewards import fits, pass_gates
from foreseal.protocols.papers.ideas.mdf.rubrics import roc_auc, separates
from foreseal.protocols.papers.ideas.mdf.wording import idea_text, read_idea, read_triple
from foreseal.protocols.papers.ideas.records import Idea

JULY = date(2024, 7, 1)
IDEA = Idea("Longer looms", "They are short.", "We extend them.", ("looms", "length"))


def label(base, month, topic="t"):
    return Hindsight(topic, f"{base}{month}", date(2024, month, 1), Triple(base, "extend", "gap"))


def test_memory_is_ranked_by_recency_frequency_and_utility():
    often, fresh, useful = (
        [label("Often", 1), label("often!", 3)],
        label("fresh", 6),
        label("useful", 5),
    )
    memory = remember([*often, fresh, useful], [(useful, 1.0), (useful, 0.5)])
    # The utility is 0.3 after the first reward, and 0.7 * 0.3 + 0.3 * 0.5 after the second.
    assert [(pytest.approx(weight), triple.base) for weight, triple in rank(memory, JULY)] == [
        (0.45 * 0.9**3 + 0.35 + 0.1, "often!"),
        (0.45 + 0.175 + 0.1, "fresh"),
        (0.45 * 0.9 + 0.175 + 0.1 + 0.1 * math.tanh(0.36), "useful"),
    ]


def test_the_prior_sees_ten_triples_of_its_own_topic():
    memory = remember([label("x", 6, "other"), *(label(f"b{n}", 1 + n // 2) for n in range(12))])
    assert {triple.base for triple in recall(memory, "t", JULY)} == {f"b{n}" for n in range(2, 12)}


@pytest.mark.parametrize(
    ("reply", "cosine", "operator", "outcome"),
    [
        (idea_text(IDEA), 0.31, "extend", IDEA),
        (
            "Sure!\n**Title:** Longer looms\n- Rationale: They are short.\napproach: We extend them.\n**Key terms**: looms, length",
            0.31,
            "extend",
            IDEA,
        ),
        ("We extend looms.", 1, "extend", "parse"),
        (idea_text(replace(IDEA, key_terms=(",",))), 1, "extend", "parse"),
        (idea_text(replace(IDEA, approach="")), 1, "extend", "parse"),
        (f"<think>\n{idea_text(IDEA)}\n</think>No.", 1, "extend", "parse"),
        (idea_text(IDEA), 0.3, "extend", "neighbour"),
        (idea_text(IDEA), 0.31, "benchmark", "operator"),
    ],
)
def test_each_gate_stops_its_own_fault(reply, cosine, operator, outcome):
    assert pass_gates(reply, operator, lambda text: cosine) == outcome


@pytest.mark.parametrize("operator", OPERATORS)
def test_an_idea_that_names_one_operator_fits_that_one_alone(operator):
    assert [each for each in OPERATORS if fits(Idea(f"We {operator} looms"), each)] == [operator]


def test_a_triple_needs_one_of_the_eight_operators():
    assert read_triple("Base: a\tb\nOperator: Scale.\nGap: c\nGap: d") == Triple(
        "a b", "scale", "c"
    )
    assert read_triple("Base: a\nOperator: improve\nGap: c") is None
    assert read_idea(idea_text(IDEA)) == IDEA


@pytest.mark.parametrize("tag", ["think", "thinking"])
def test_a_draft_among_thoughts_is_never_the_idea(tag):
    thought = idea_text(replace(IDEA, title="A draft"))
    assert read_idea(f"<{tag}>\n{thought}") is None
    for opening in (f"<{tag}>\n", ""):
        assert read_idea(f"{opening}{thought}\n</{tag}>{idea_text(IDEA)}") == IDEA


@pytest.mark.parametrize(
    ("later", "earlier", "auc", "valid"),
    [
        ([1, 1, 0.75], [0, 0.5, 0.5], 1, True),
        ([1, 1, 1, 0.25, 0], [0.25, 0.25], 0.7, True),
        ([1, 1, 1, 0, 0], [0.25, 0.25], 0.6, False),
        ([1, 0.75, 0.75], [0, 0, 0.75], 8 / 9, False),  # a negative at the positives' median
        ([0, 0], [0, 0], 0.5, False),
    ],
)
def test_a_rubric_must_separate_later_papers_from_earlier_ones(later, earlier, auc, valid):
    assert (roc_auc(later, earlier), separates(later, earlier)) == (pytest.approx(auc), valid)


def scored(title, prior, realization):
    return SampledIdea((), (), Idea(title), prior, realization)


def test_ideas_are_ranked_by_the_blend_or_by_the_realization_alone():
    # The blends are -1.6, -1.4 and -1.5.
    drafts = [
        scored("a", -2.5, -1),
        scored("b", -0.5, -2),
        scored("c", -1.5, -1.5),
        SampledIdea(("?",)),
    ]
    assert [idea.title for idea in choose(drafts)] == ["b", "c", "a"]
    assert [idea.title for idea in choose(drafts, 0)] == ["a", "c", "b"]


def test_an_idea_too_like_a_kept_one_is_dropped_and_five_are_kept():
    titles = ["a b c d e", "A, b c d e f", "a b c d", "g", "h", "i", "j"]  # Jaccard 5/6, then 4/5
    kept = choose(scored(title, -place, -place) for place, title in enumerate(titles))
    assert [idea.title for idea in kept] == ["a b c d e", "a b c d", "g", "h", "i"]


def test_sixteen_triples_each_get_five_earlier_papers_and_both_scores():
    class Writer:
        calls = []  # noqa: RUF012

        def write(self, policy, chats, tokens, temperature, seed):
            self.calls.append((policy, len(chats), temperature))
            if policy == "prior":
                return ["?", *["Base: looms\nOperator: extend\nGap: short\nBabble"] * 15]
            assert all(chat[-1]["content"].count("- Looms") == 5 for chat in chats)
            return ["?", *[idea_text(IDEA)] * 14]

        def likelihood(self, policy, chat, reply):
            return {
                ("prior", "Base: looms\nOperator: extend\nGap: short"): -1,
                ("realization", idea_text(IDEA)): -2,
            }[policy, reply]

    papers = [Paper(str(13 - n), date(2024, n, 1), "Looms", "", (), None) for n in range(1, 13)]
    drafts = draft(Writer(), "Weaving", View("t", JULY, papers), [], 0)
    assert Writer.calls == [("prior", 16, 0.8), ("realization", 15, 0.8)]
    assert [(each.prior, each.realization) for each in drafts if each.idea] == [(-1, -2)] * 14
    assert len(drafts) == 16
    assert all(paper.date < JULY for each in drafts for paper in each.evidence)
    assert choose(drafts) == (IDEA,)
