"""What the two policies are asked, and how their replies are read. Training and `run` share it."""

import re
from collections.abc import Sequence
from datetime import date

from foreseal.forecast.view import View
from foreseal.models.answers import said_in
from foreseal.models.prompts import Prompts
from foreseal.protocols.papers.ideas.mdf.artifacts import OPERATORS, Triple
from foreseal.protocols.papers.ideas.records import Idea
from foreseal.protocols.papers.ideas.submissions import check_ideas
from foreseal.protocols.papers.rules.paper import Paper

PROMPTS = Prompts(__package__, "prior", "realize")
EVIDENCE = 5
SNIPPET = 300
TRIPLE_TOKENS = 96
IDEA_TOKENS = 256

Chat = list[dict[str, str]]

# One exchange on a made-up topic goes before each request, since small models copy a form that
# they have seen far better than one that is described.
_TOPIC = "Beekeeping"
_KNOWN = Triple("hive weight sensors", "analyze", "honey flow is measured only at harvest")
_TRIPLE = Triple("acoustic hive monitoring", "adapt", "swarm alarms fail in noisy city yards")
_IDEA = Idea(
    "Swarm alarms that tolerate city noise",
    "Acoustic alarms learn from quiet farms, so traffic sets them off.",
    "We adapt a hive sound classifier with a few recordings of each yard.",
    ("swarming", "hive acoustics", "domain adaptation"),
)


def prior_chat(topic: str, cutoff: date, memory: Sequence[Triple]) -> Chat:
    def request(topic: str, memory: Sequence[Triple]) -> str:
        known = "\n\n".join(triple.text for triple in memory) or "(none)"
        return PROMPTS.fill(
            "prior", topic=topic, cutoff=cutoff, memory=known, operators=", ".join(OPERATORS)
        )

    return _chat(request(_TOPIC, [_KNOWN]), _TRIPLE.text, request(topic, memory))


def realization_chat(topic: str, triple: Triple, evidence: Sequence[Paper]) -> Chat:
    def request(topic: str, triple: Triple, papers: str) -> str:
        return PROMPTS.fill("realize", topic=topic, triple=triple.text, papers=papers or "(none)")

    shown = request(_TOPIC, _TRIPLE, "- Predicting swarms from the hum of a hive.")
    return _chat(shown, idea_text(_IDEA), request(topic, triple, snippets(evidence)))


def find_evidence(view: View, query: str) -> list[Paper]:
    by_id = {paper.id: paper for paper in view.papers}
    return [by_id[hit.id] for hit in view.search(query, EVIDENCE)]


def evidence_for(view: View, triple: Triple) -> list[Paper]:
    return find_evidence(view, f"{triple.base} {triple.gap}")


def snippets(papers: Sequence[Paper]) -> str:
    return "\n".join(f"- {paper.title}. {paper.abstract[:SNIPPET]}" for paper in papers)


def idea_text(idea: Idea) -> str:
    return (
        f"Title: {idea.title}\nRationale: {idea.rationale}\nApproach: {idea.approach}\n"
        f"Key terms: {', '.join(idea.key_terms)}"
    )


def read_triple(reply: str) -> Triple | None:
    base, operator, gap = (_line(reply, name) for name in ("Base", "Operator", "Gap"))
    named = [each for each in OPERATORS if each == operator.lower().rstrip(".")]
    return Triple(base, named[0], gap) if base and named and gap else None


def read_idea(reply: str) -> Idea | None:
    parts = {name: _line(reply, name) for name in ("Title", "Rationale", "Approach", "Key terms")}
    idea = check_ideas([parts])[0] if all(parts.values()) else None
    return idea if idea and idea.key_terms else None


def _line(reply: str, name: str) -> str:
    """What follows the first such label, past any think block and Markdown's stars."""
    found = re.search(rf"^[ *#-]*{name}\**:(.*)", said_in(reply), re.MULTILINE | re.IGNORECASE)
    return " ".join(re.sub(r"[\x00-\x1f]", " ", found[1]).split()).strip("* ") if found else ""


def _chat(shown: str, answer: str, request: str) -> Chat:
    turns = ("user", shown), ("assistant", answer), ("user", request)
    return [{"role": role, "content": content} for role, content in turns]
