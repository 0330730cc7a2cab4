"""How much a hidden test set tells of its entries.

A team's score follows the Ladder (Blum and Hardt, 2015): it moves only when a new entry beats it by
more than a step. Otherwise a team could change one answer at a time, and watch. Nothing tells one
entrant under two names from two entrants, so the set also takes only so many entries in all.
"""

from collections.abc import Iterable
from typing import NamedTuple

from foreseal.evaluate.hidden.rounding import grain, rounded
from foreseal.schemas.metrics import Metric

_FEWEST_ENTRIES = 10
_QUESTIONS_AN_ENTRY = 3
_MOST_ENTRIES_A_TEAM = 20


class Rung(NamedTuple):
    """A team's score as it is shown, and the hash of the entry that earned it."""

    score: float
    sha256: str


def climb(entries: Iterable[Rung], metric: Metric, step: float) -> Rung | None:
    """What is shown after a team's entries, given in order with their exact scores."""
    shown = None
    for exact, sha256 in entries:
        if shown is None or _gain(shown.score, exact, metric) > grain(shown.score, metric, step):
            shown = Rung(rounded(exact, metric, step), sha256)
    return shown


def most_entries(withheld: int) -> int:
    """A crafted entry can learn about one answer, so this keeps most of them hidden."""
    return max(_FEWEST_ENTRIES, withheld // _QUESTIONS_AN_ENTRY)


def most_entries_a_team(withheld: int) -> int:
    return min(_MOST_ENTRIES_A_TEAM, most_entries(withheld) // 2)


def _gain(shown: float, exact: float, metric: Metric) -> float:
    # Less a little, so that the last bit of a sum cannot make a whole step count as more than one.
    gain = shown - exact if metric.lower_is_better else exact - shown
    return gain - abs(exact) * 1e-9
