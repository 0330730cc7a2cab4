"""What stands in for a question that an entry skipped, or a round that a team missed.

Left out of the mean, a hard question would be worth skipping. So it counts as the first of these
that there is:

1. the forecast that needs no skill, unless entries give plain answers;
2. that of the entry which the recipe names as its `baseline`, if that is in the same table;
3. the metric's worst value, which may be infinite. Nothing that depends on the other entries will
   do: a leader who got a rival's score could never be caught.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from foreseal.evaluate.leaderboard.results import StandIn
from foreseal.evaluate.scoring import Scoring
from foreseal.schemas.metrics import Metric


@dataclass(frozen=True)
class Bid:
    """What counts for an entry on one question: a `forecast`, or else a `fixed` value."""

    forecast: Any = None
    fixed: float = math.nan


def worst(metric: Metric) -> float:
    return metric.highest if metric.lower_is_better else metric.lowest


def best(metric: Metric) -> float:
    return metric.lowest if metric.lower_is_better else metric.highest


@dataclass(frozen=True)
class StandIns:
    """The stand-ins of one table. `forecasts` has each entry's, by its name and then by id.

    Where a judge gives the scores, no forecast can be scored here, and so none can stand in.
    """

    scoring: Scoring
    metric: Metric
    forecasts: Mapping[str, Mapping[str, Any]]
    is_judged: bool
    # The names under which the page may show the entry that a recipe names.
    shown_as: Callable[[str], Sequence[str]]
    # Where entries give plain answers, a missing one is wrong.
    is_of_answers: bool = False

    def for_question(self, recipe: Any, question: Any) -> tuple[StandIn, Bid]:
        if self.is_judged or self.is_of_answers:
            return "worst score", Bid(fixed=worst(self.metric))
        if (guess := self.scoring.no_skill(recipe, question)) is not None:
            return "no skill", Bid(guess)
        if (baseline := self.scoring.baseline(recipe, question)) is None:
            return "worst score", Bid(fixed=worst(self.metric))
        for name in self.shown_as(baseline):
            if question.id in self.forecasts.get(name, {}):
                return "baseline", Bid(self.forecasts[name][question.id])
        return "absent baseline", Bid(fixed=worst(self.metric))

    def value(self, bid: Bid, recipe: Any, question: Any, answer: Any) -> float:
        """What a bid scores under an answer. It is NaN where the metric is not defined."""
        if bid.forecast is None:
            return bid.fixed
        values = self.scoring.values(recipe, question, answer, bid.forecast)
        return values.get(self.metric.name, math.nan)
