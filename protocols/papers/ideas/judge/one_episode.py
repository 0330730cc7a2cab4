"""Judging one episode: each idea's nearest papers, and a model's rating of each pair."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

from foreseal.models.client import Client
from foreseal.models.dialogue import Dialogue, NoAnswer, record_of, user
from foreseal.models.embedding import LONGEST_TEXT, Embedder, Vectors, nearest
from foreseal.models.server import must_fit
from foreseal.protocols.papers.ideas.judge.clusters import cluster_labels
from foreseal.protocols.papers.ideas.judge.judgments import (
    CANDIDATES,
    CLUSTERS,
    GENERALITY,
    MATCH,
    Candidate,
    JudgedEpisode,
    JudgedIdea,
    Rating,
    RawReply,
)
from foreseal.protocols.papers.ideas.judge.prompts import PROMPTS
from foreseal.protocols.papers.ideas.judge.ratings import scores_in
from foreseal.protocols.papers.ideas.judge.read_sealed import idea_hash
from foreseal.protocols.papers.ideas.records import Idea
from foreseal.protocols.papers.rules.paper import Paper
from foreseal.schemas.runs import Usage


@dataclass(frozen=True)
class Docket:
    """One episode's ideas and papers. `past` is None where the past-window control does not apply."""

    id: str
    ideas: Sequence[Idea]
    history: Sequence[Paper]
    target: Sequence[Paper]
    past: Sequence[Paper] | None


@dataclass
class Judge:
    client: Client
    embedder: Embedder
    controls: bool
    usage: Usage = field(default_factory=Usage)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def episode(self, docket: Docket) -> JudgedEpisode:
        ideas = self.embedder.embed([idea.text for idea in docket.ideas])
        history, target, past = (
            self.embedder.embed([paper.text for paper in papers])
            for papers in (docket.history, docket.target, docket.past or ())
        )
        judged = []
        for idea, vector in zip(docket.ideas, ideas, strict=True):
            closest = nearest(vector, history, 1)
            earlier = None
            if docket.past is not None:
                earlier = self._rate_nearest(idea, vector, docket.past, past)
            alone = PROMPTS.fill("generality", idea=idea.text[:LONGEST_TEXT])
            judged.append(
                JudgedIdea(
                    idea=idea_hash(idea),
                    nearest_history=closest[0][1] if closest else None,
                    candidates=self._rate_nearest(idea, vector, docket.target, target),
                    past=earlier,
                    generality=self._rate(alone, GENERALITY) if self.controls else None,
                )
            )
        clusters = cluster_labels(target, min(CLUSTERS, len(target)))
        return JudgedEpisode(docket.id, clusters, tuple(judged))

    def _rate_nearest(
        self, idea: Idea, vector: Vectors, papers: Sequence[Paper], pool: Vectors
    ) -> tuple[Candidate, ...]:
        return tuple(
            Candidate(papers[at].id, cosine, self._rate(match_prompt(idea, papers[at]), MATCH))
            for at, cosine in nearest(vector, pool, CANDIDATES)
        )

    def _rate(self, prompt: str, keys: Sequence[str]) -> Rating:
        talk = Dialogue(self.client)
        scale = {"type": "integer", "enum": [0, 1, 2, 3]}
        scores: tuple[int, ...] | None
        try:
            # The idea is not at fault for an overflow, so that must not count as a miss.
            with must_fit("the judge's context is too short for one pair"):
                scores = talk.ask(
                    [user(prompt)],
                    record_of(**dict.fromkeys(keys, scale)),
                    lambda a: scores_in(a, keys),
                    every_try=True,  # or the verifier could not tell a null from a reply left out
                )
        except NoAnswer:
            scores = None
        with self._lock:
            self.usage = Usage.total((self.usage, talk.usage))
        replies = (RawReply(call["reply"]["content"], call["reply"]["cut"]) for call in talk.calls)
        return Rating(tuple(replies), scores)


def match_prompt(idea: Idea, paper: Paper) -> str:
    text = f"{paper.title}\n{paper.abstract}"
    return PROMPTS.fill("match", idea=idea.text[:LONGEST_TEXT], paper=text[:LONGEST_TEXT])


def rubric() -> str:
    """The scales of the match prompt as one line, for people to rate by."""
    prompt = PROMPTS.fill("match", idea="", paper="")
    opening, *scales = prompt.partition("\n\nThe idea and the paper are")[0].split("\n\n")
    return " | ".join([opening, *(scale.replace("\n", ". ") for scale in scales)])
