"""What stands in for a question that an entry skipped, or a round that a team missed.

Left out of the mean, a hard question would be worth skipping. So it counts as the first of these
that there is:

1. the forecast that needs no skill;
2. that of the entry which the recipe names as its `baseline`, if that is in the same table;
3. the metric's worst value;
4. the forecast of whichever entry in the table did worst on it.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from foreseal.evaluate.leaderboard.results import StandIn
from foreseal.evaluate.scoring import Scoring
from foreseal.schemas.metrics import Metric


@dataclass(frozen=True)
class Bid:
    """What counts for an entry on one question: the worst of `forecasts`, or else a `fixed` value."""

    forecasts: tuple[Any, ...] = ()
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

    def for_question(self, recipe: Any, question: Any) -> tuple[StandIn, Bid]:
        if not self.is_judged:
            if (guess := self.scoring.no_skill(recipe, question)) is not None:
                return "no skill", Bid((guess,))
            baseline = self.forecasts.get(self.scoring.baseline(recipe, question) or "", {})
            if question.id in baseline:
                return "baseline", Bid((baseline[question.id],))
        if self.is_judged or math.isfinite(worst(self.metric)):
            return "worst score", Bid(fixed=worst(self.metric))
        given = (each[question.id] for each in self.forecasts.values() if question.id in each)
        return "worst entry", Bid(tuple(given))

    def value(self, bid: Bid, recipe: Any, question: Any, answer: Any) -> float:
        """What a bid scores under an answer. It is NaN where the metric is not defined."""
        scored = (self.scoring.values(recipe, question, answer, each) for each in bid.forecasts)
        values = (each.get(self.metric.name, math.nan) for each in scored)
        return (max if self.metric.lower_is_better else min)(values, default=bid.fixed)
