"""The inference rule: sample triples, write an idea for each, blend their scores, keep five."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from foreseal.forecast.view import View
from foreseal.protocols.papers.ideas.mdf import wording
from foreseal.protocols.papers.ideas.mdf.artifacts import Triple
from foreseal.protocols.papers.ideas.mdf.wording import IDEA_TOKENS, TRIPLE_TOKENS, Chat
from foreseal.protocols.papers.ideas.records import MOST_IDEAS, Idea
from foreseal.schemas.base import Record
from foreseal.schemas.runs import Retrieved
from foreseal.support.tokens import tokens

SAMPLES = 16
TEMPERATURE = 0.8
PRIOR_WEIGHT = 0.4
MOST_ALIKE = 0.8


class Writer(Protocol):
    def write(
        self, policy: str, chats: Sequence[Chat], tokens: int, temperature: float, seed: int
    ) -> list[str]: ...

    def likelihood(self, policy: str, chat: Chat, reply: str) -> float: ...


class SampledIdea(Record, frozen=True):
    """One sample. It stops at the reply that could not be read, and then has no `idea`."""

    replies: tuple[str, ...]
    evidence: tuple[Retrieved, ...] = ()
    idea: Idea | None = None
    prior: float = 0.0
    realization: float = 0.0


def draft(
    writer: Writer, topic: str, view: View, memory: Sequence[Triple], seed: int
) -> list[SampledIdea]:
    asking = wording.prior_chat(topic, view.cutoff, memory)
    said = writer.write("prior", [asking] * SAMPLES, TRIPLE_TOKENS, TEMPERATURE, seed)
    read = [(reply, wording.read_triple(reply)) for reply in said]
    sound = [(reply, each, wording.evidence_for(view, each)) for reply, each in read if each]
    chats = [wording.realization_chat(topic, triple, papers) for _, triple, papers in sound]
    written = writer.write("realization", chats, IDEA_TOKENS, TEMPERATURE, seed)
    drafts = []
    for (first, triple, papers), chat, second in zip(sound, chats, written, strict=True):
        evidence = tuple(Retrieved(paper.id, paper.date) for paper in papers)
        if (idea := wording.read_idea(second)) is None:
            drafts.append(SampledIdea((first, second), evidence))
            continue
        # What is scored is what would be submitted, without whatever else the reply held.
        prior = writer.likelihood("prior", asking, triple.text)
        realization = writer.likelihood("realization", chat, wording.idea_text(idea))
        drafts.append(SampledIdea((first, second), evidence, idea, prior, realization))
    return drafts + [SampledIdea((reply,)) for reply, triple in read if not triple]


def choose(drafts: Iterable[SampledIdea], prior_weight: float = PRIOR_WEIGHT) -> tuple[Idea, ...]:
    def score(each: SampledIdea) -> float:
        return prior_weight * each.prior + (1 - prior_weight) * each.realization

    kept: list[Idea] = []
    for idea in (each.idea for each in sorted(drafts, key=score, reverse=True) if each.idea):
        if all(_jaccard(idea, other) <= MOST_ALIKE for other in kept):
            kept.append(idea)
    return tuple(kept[:MOST_IDEAS])


def _jaccard(one: Idea, other: Idea) -> float:
    ours = set(tokens(one.text))
    theirs = set(tokens(other.text))
    return len(ours & theirs) / len(ours | theirs) if ours | theirs else float(one == other)
