"""How a metric is declared, the two that several protocols have, and the records of a result."""

import math
from collections.abc import Sequence
from itertools import compress

from foreseal.schemas.base import Record

Interval = tuple[float, float]


class Metric(Record, frozen=True):
    """One way to score a question. Intervals are cut to the range from `lowest` to `highest`."""

    name: str
    lower_is_better: bool
    lowest: float = -math.inf
    highest: float = math.inf


ACCURACY = Metric("accuracy", lower_is_better=False, lowest=0, highest=1)
# The Brier score of one event, and that which is summed over a question's options.
BRIER = Metric("brier", lower_is_better=True, lowest=0, highest=1)
SUMMED_BRIER = Metric("brier", lower_is_better=True, lowest=0, highest=2)


def accuracy(chances: Sequence[float], outcomes: Sequence[float]) -> float:
    """1 if the likeliest option came true. Options that tie share the credit, whatever their order."""
    top = max(chances)
    return list(compress(chances, outcomes)).count(top) / chances.count(top)


def brier(chances: Sequence[float], outcomes: Sequence[float]) -> float:
    """The sum of the squared gaps between each chance and its outcome."""
    return math.fsum([(p - y) ** 2 for p, y in zip(chances, outcomes, strict=True)])


class Definition(Record, frozen=True):
    """A name as a page shows it, and a sentence that explains it to a stranger."""

    name: str
    meaning: str = ""


class Lead(Record, frozen=True):
    """The paired difference: an entry's score less that of another forecast.

    It is `clear` if its interval leaves out zero, it lasts over the rounds, and a sign-flip test
    agrees. Only then may a report say "better", "worse" or "leads".
    """

    difference: float
    interval: Interval | None
    clear: bool = False


class MetricsResult(Record, frozen=True, kw_only=True):
    """The usual result on a task. A subclass adds each metric's mean, under the metric's name.

    A mean is null if it is infinite or has no question. Of the scope's `questions`, the `open` ones
    have no answer, and the entry `skipped` some that have one, or had them `filled` in with the
    no-skill forecast. `counts` gives the questions behind each metric, and `lead` its paired
    difference from `no_skill`. The intervals of the `thin` metrics rest on too little to be taken
    at their word.
    """

    questions: int
    scored: int
    skipped: int
    filled: int
    open: int
    counts: dict[str, int]
    lower_is_better: dict[str, bool]
    intervals: dict[str, Interval | None]
    thin: tuple[str, ...]
    no_skill: dict[str, float]
    lead: dict[str, Lead]
