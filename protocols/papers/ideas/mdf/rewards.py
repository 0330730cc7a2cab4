"""The reward of an idea: three gates, then a rubric's best score over the nearest later papers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from foreseal.models.client import Client
from foreseal.models.dialogue import Dialogue, NoAnswer, record_of, user
from foreseal.models.embedding import LONGEST_TEXT, Embedder, nearest
from foreseal.models.prompts import Prompts
from foreseal.models.server import must_fit
from foreseal.protocols.papers.ideas.mdf.artifacts import Gate, Operator
from foreseal.protocols.papers.ideas.mdf.wording import read_idea
from foreseal.protocols.papers.ideas.records import Idea
from foreseal.protocols.papers.rules.paper import Paper
from foreseal.schemas.runs import Usage
from foreseal.support.tokens import term_pattern

PROMPTS = Prompts(__package__, "grade")
NEIGHBOUR_COSINE = 0.3
NEAREST = 5
TOP_GRADE = 4

# An idea fits an operator if one of its words begins so.
CUES: dict[Operator, str] = {
    "extend": "extend extension generaliz generalis augment expand enhanc improv",
    "transfer": "transfer cross port reus repurpos borrow",
    "compose": "compos combin integrat hybrid unif joint fus",
    "benchmark": "benchmark evaluat dataset testbed suite leaderboard",
    "analyze": "analy probe probing investigat examin diagnos interpret measur",
    "simplify": "simpl lightweight efficien prun distil compress reduc",
    "scale": "scal larger massive billion distributed",
    "adapt": "adapt tailor tun customi personali speciali",
}


def fits(idea: Idea, operator: Operator) -> bool:
    words = term_pattern(idea.text)
    return any(term_pattern(f"{cue}*") in words for cue in CUES[operator].split())


def pass_gates(reply: str, operator: Operator, closest: Callable[[str], float]) -> Idea | Gate:
    """The idea, or the first gate that it fails. `closest` gives a text's best cosine to the history."""
    if (idea := read_idea(reply)) is None:
        return "parse"
    if not closest(idea.text) > NEIGHBOUR_COSINE:
        return "neighbour"
    return idea if fits(idea, operator) else "operator"


@dataclass
class Grader:
    """A judge of ideas by a rubric. An unreadable reply earns nothing, and counts as `unread`."""

    client: Client
    embedder: Embedder
    unread: int = 0
    usage: Usage = field(default_factory=Usage)

    def nearest(self, text: str, papers: Sequence[Paper], count: int) -> list[tuple[Paper, float]]:
        vectors = self.embedder.embed([text, *(paper.text for paper in papers)])
        return [(papers[at], cosine) for at, cosine in nearest(vectors[0], vectors[1:], count)]

    def closest(self, text: str, history: Sequence[Paper]) -> float:
        return max((cosine for _, cosine in self.nearest(text, history, 1)), default=-1)

    def score(self, text: str, criteria: Sequence[str], later: Sequence[Paper]) -> float:
        """A text's best grade against the nearest later papers, from 0 to 1."""
        papers = [paper for paper, _ in self.nearest(text, later, NEAREST)]
        graded = list(self.client.map(lambda paper: self._grade(text, criteria, paper), papers))
        grades = [grade for grade, _ in graded if grade is not None]
        self.unread += len(graded) - len(grades)
        self.usage = Usage.total([self.usage, *(usage for _, usage in graded)])
        return max(grades, default=0) / TOP_GRADE

    def _grade(self, text: str, criteria: Sequence[str], paper: Paper) -> tuple[int | None, Usage]:
        prompt = PROMPTS.fill(
            "grade",
            criteria="\n".join(f"- {each}" for each in criteria),
            idea=text[:LONGEST_TEXT],
            paper=paper.text[:LONGEST_TEXT],
        )
        talk = Dialogue(self.client)
        scale = {"type": "integer", "enum": [*range(TOP_GRADE + 1)]}
        try:
            with must_fit("the judge's context is too short for a pair"):
                return talk.ask([user(prompt)], record_of(grade=scale), _grade_in), talk.usage
        except NoAnswer:
            return None, talk.usage


def _grade_in(answer: dict[str, Any]) -> int:
    grade = answer.get("grade")
    if type(grade) is not int or not 0 <= grade <= TOP_GRADE:
        raise ValueError(f'"grade" must be a whole number from 0 to {TOP_GRADE}')
    return grade
