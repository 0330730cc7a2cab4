"""The score of one forecast for one question."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from foreseal.protocols.papers.attention.records import Answer, Question, Task
from foreseal.protocols.papers.attention.submissions import Forecast
from foreseal.schemas.metrics import Metric

# An outcome, as one number for each option of its question.
Target = tuple[float, ...]


@dataclass(frozen=True)
class ScoringRule:
    """How a metric is worked out. `target` is None for a question on which it is not defined."""

    metric: Metric
    target: Callable[[Question, Answer], Target | None]
    value: Callable[[Forecast, Target], float]


def _accepted(question: Question, answer: Answer) -> Target:
    return _marked(question.options, answer.accepted)


@lru_cache(maxsize=4096)
def _marked(options: tuple[str, ...], accepted: tuple[str, ...]) -> Target:
    return tuple(float(option in accepted) for option in options)


def _only_winner(question: Question, answer: Answer) -> Target | None:
    return _accepted(question, answer) if len(answer.accepted) == 1 else None


def _later_ranks(question: Question, answer: Answer) -> Target:
    return _standard_ranks([Fraction(share.later or 0) for share in answer.shares])


def _accuracy(forecast: Forecast, accepted: Target) -> float:
    highest = max(forecast)
    chosen = [right for p, right in zip(forecast, accepted, strict=True) if p == highest]
    return sum(chosen) / len(chosen)


def _binary_brier(forecast: Forecast, outcome: Target) -> float:
    return float(forecast[0] - outcome[0]) ** 2


def _summed_brier(forecast: Forecast, outcome: Target) -> float:
    return math.fsum((p - y) ** 2 for p, y in zip(forecast, outcome, strict=True))


def _spearman(forecast: Forecast, ranks: Target) -> float:
    products = (x * y for x, y in zip(_standard_ranks(forecast), ranks, strict=True))
    return max(-1.0, min(1.0, math.fsum(products)))


def _standard_ranks(values: Sequence[float] | Sequence[Fraction]) -> Target:
    """Average ranks, centred and scaled to length 1. Equal values throughout give zeros."""
    centred = [sum((value > other) - (value < other) for other in values) for value in values]
    length = math.hypot(*centred)
    return tuple(rank / length if length else 0.0 for rank in centred)


_ACCURACY = ScoringRule(
    Metric("accuracy", lower_is_better=False, lowest=0, highest=1), _accepted, _accuracy
)

# A task's first metric ranks it.
RULES: dict[Task, tuple[ScoringRule, ...]] = {
    "trend": (
        _ACCURACY,
        ScoringRule(
            Metric("brier", lower_is_better=True, lowest=0, highest=1), _only_winner, _binary_brier
        ),
    ),
    "comparison": (
        _ACCURACY,
        ScoringRule(
            Metric("brier", lower_is_better=True, lowest=0, highest=2), _only_winner, _summed_brier
        ),
    ),
    "shares": (
        ScoringRule(
            Metric("spearman", lower_is_better=False, lowest=-1, highest=1), _later_ranks, _spearman
        ),
    ),
}
