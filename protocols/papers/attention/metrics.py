"""The score of one forecast for one question."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from foreseal.protocols.papers.attention.records import (
    AttentionAnswer,
    AttentionQuestion,
    Share,
    Task,
)
from foreseal.protocols.papers.attention.submissions import Forecast
from foreseal.schemas.metrics import ACCURACY, BRIER, SUMMED_BRIER, Metric, accuracy, brier

# An outcome, as one number for each option of its question.
Target = tuple[float, ...]

SPEARMAN = Metric("spearman", lower_is_better=False, lowest=-1, highest=1)
DECISIVE_ACCURACY = Metric("decisive_accuracy", lower_is_better=False, lowest=0, highest=1)


@dataclass(frozen=True)
class ScoringRule:
    """How a metric is worked out. `target` is None for a question on which it is not defined."""

    metric: Metric
    target: Callable[[AttentionQuestion, AttentionAnswer], Target | None]
    value: Callable[[Forecast, Target], float]


def _accepted(question: AttentionQuestion, answer: AttentionAnswer) -> Target:
    return _marked(question.options, answer.accepted)


@lru_cache(maxsize=4096)
def _marked(options: tuple[str, ...], accepted: tuple[str, ...]) -> Target:
    return tuple(float(option in accepted) for option in options)


def _decisive(question: AttentionQuestion, answer: AttentionAnswer) -> Target | None:
    return _accepted(question, answer) if answer.decisive else None


def _only_winner(question: AttentionQuestion, answer: AttentionAnswer) -> Target | None:
    return _accepted(question, answer) if len(answer.accepted) == 1 else None


def _later_ranks(question: AttentionQuestion, answer: AttentionAnswer) -> Target:
    return _ranks_of(answer.shares)


# Fractions are slow to compare, and each entry and baseline asks.
@lru_cache(maxsize=65536)
def _ranks_of(shares: tuple[Share, ...]) -> Target:
    return _standard_ranks([Fraction(share.later or 0) for share in shares])


def _brier_of_gain(forecast: Forecast, outcome: Target) -> float:
    return brier(forecast[:1], outcome[:1])


def _spearman(forecast: Forecast, ranks: Target) -> float:
    products = (x * y for x, y in zip(_standard_ranks(forecast), ranks, strict=True))
    return max(-1.0, min(1.0, math.fsum(products)))


def _standard_ranks(values: Sequence[float] | Sequence[Fraction]) -> Target:
    """Average ranks, centred and scaled to length 1. Equal values throughout give zeros."""
    centred = [sum((value > other) - (value < other) for other in values) for value in values]
    length = math.hypot(*centred)
    return tuple(rank / length if length else 0.0 for rank in centred)


_ACCURACIES = (
    ScoringRule(ACCURACY, _accepted, accuracy),
    ScoringRule(DECISIVE_ACCURACY, _decisive, accuracy),
)
# A task's first metric ranks it.
RULES: dict[Task, tuple[ScoringRule, ...]] = {
    "trend": (*_ACCURACIES, ScoringRule(BRIER, _only_winner, _brier_of_gain)),
    "comparison": (*_ACCURACIES, ScoringRule(SUMMED_BRIER, _only_winner, brier)),
    "shares": (ScoringRule(SPEARMAN, _later_ranks, _spearman),),
}
