"""What a judge's reply says, and which paper each idea is credited with."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from foreseal.models.answers import answer_in
from foreseal.protocols.papers.ideas.judge.judgments import Candidate, RawReply

USUAL = 2
STRICT = 3


def scores_in(answer: Mapping[str, Any], keys: Sequence[str]) -> tuple[int, ...]:
    given = {key.lower(): str(value).removesuffix(".0") for key, value in answer.items()}
    if len(given) < len(answer) or not all(given.get(key) in ("0", "1", "2", "3") for key in keys):
        raise ValueError(f"it needs an integer from 0 to 3 for each of {', '.join(keys)}")
    return tuple(int(given[key]) for key in keys)


def read_reply(reply: RawReply, keys: Sequence[str]) -> tuple[int, ...] | None:
    try:
        return scores_in(answer_in(reply.content, reply.cut), keys)
    except ValueError:
        return None


def is_match(scores: Sequence[int], gate: int = USUAL) -> bool:
    problem, method, specificity = scores
    return problem + method >= 5 and specificity >= gate


def passes(candidate: Candidate, gate: int = USUAL) -> bool:
    return candidate.rating.scores is not None and is_match(candidate.rating.scores, gate)


def credit(ideas: Iterable[Sequence[Candidate]], gate: int = USUAL) -> list[Candidate | None]:
    """In rank order, each idea gets its nearest passing paper that no earlier idea took."""
    credited: list[Candidate | None] = []
    for candidates in ideas:
        taken = {each.id for each in credited if each}
        free = (each for each in candidates if passes(each, gate) and each.id not in taken)
        credited.append(next(free, None))
    return credited
