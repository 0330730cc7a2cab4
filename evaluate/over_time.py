"""Allowing for time: one round's questions err together, and so do rounds that are near each other.

The rounds' totals give the equal-weighted cosine variance of Lazarus, Lewis, Stock and Watson
(2018), which keeps only their slowest swings and has a t reference. To that is added whatever a
group shares across rounds. With one round, nothing shows how rounds differ.
"""

import math
from dataclasses import dataclass, replace
from functools import cache
from operator import mul

from foreseal.evaluate.intervals import Clusters, IntervalMethod, mean_of, method_named, t_quantile
from foreseal.evaluate.period_order import in_order
from foreseal.evaluate.sign_flips import SIGNIFICANCE
from foreseal.release.ancestors import ancestors
from foreseal.release.corrections import amendments
from foreseal.release.reader import Release
from foreseal.schemas.metrics import Interval


@dataclass(frozen=True)
class Spread:
    """What a mean's error over time follows from.

    `rounds` are in order of time. `by_group` is the mean's variance with the groups as independent,
    and `by_cell` with each group's part of each round as independent.
    """

    rounds: Clusters
    groups: int
    by_group: float
    by_cell: float

    def reach(self, significance: float = SIGNIFICANCE) -> float:
        """How far the true mean may lie from the one that was seen."""
        mean = mean_of(self.rounds)
        size = sum(count for _, count in self.rounds)
        residuals = [total - count * mean for total, count in self.rounds]
        waves = _cosines(len(residuals))
        swings = math.fsum(math.fsum(map(mul, wave, residuals)) ** 2 for wave in waves)
        by_time = 2 * swings / len(waves) / size**2
        lasting = max(self.by_group - self.by_cell, 0)
        return math.sqrt(
            t_quantile(len(waves), 1 - significance) ** 2 * by_time
            + t_quantile(self.groups - 1, 1 - significance) ** 2 * lasting
        )


def widened(
    interval: Interval, mean: float, spread: Spread | None, method: IntervalMethod
) -> Interval:
    """An interval of the groups, made at least as wide as time calls for."""
    if spread is None or not method.widens:
        return interval
    reach = spread.reach()
    return min(interval[0], mean - reach), max(interval[1], mean + reach)


def lasts(mean: float, spread: Spread | None, significance: float) -> bool:
    """Whether a mean difference is more than a lucky run of rounds."""
    return spread is None or abs(mean) > spread.reach(significance)


def method_for(name: str, release: Release) -> IntervalMethod:
    """The method of that name, with the place in time of each of a release's questions."""
    method = method_named(name)
    period_of = release.protocol.period_of
    # A round is ranked on the questions that it first had, which an amendment may have changed.
    amended = {each.parent for each in amendments(release)}
    line = [each for each in ancestors(release) if each.digest in amended] if amended else []
    periods = {
        id: period_of(each)
        for version in (*line, release)
        for id, each in version.questions.items()
    }
    deadlines = {name: each.deadline.timestamp() for name, each in release.recipe.rounds.items()}
    names = sorted(in_order(set(periods.values())), key=lambda name: deadlines.get(name, -math.inf))
    places = {period: place for place, period in enumerate(names)}
    if len(places) < 2:
        return method
    return replace(method, times={id: places[period] for id, period in periods.items()})


@cache
def _cosines(rounds: int) -> list[list[float]]:
    """The authors' number of waves, but two from five rounds on, where one is needlessly wide."""
    waves = max(int(0.4 * rounds ** (2 / 3) + 1e-9), 2 if rounds >= 5 else 1)
    return [
        [math.cos(math.pi * wave * (place + 0.5) / rounds) for place in range(rounds)]
        for wave in range(1, waves + 1)
    ]
