"""The table of per-question values from which `score` and `leaderboard` take every figure."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, compress
from statistics import fmean
from typing import Any

from msgspec.structs import replace

from foreseal.evaluate.intervals import Clusters, IntervalMethod, cluster, variance_of_mean
from foreseal.evaluate.over_time import Spread, lasts, widened
from foreseal.evaluate.sign_flips import ROUNDING, SIGNIFICANCE, is_beyond_luck
from foreseal.schemas.base import Record
from foreseal.schemas.metrics import Interval, Lead, Metric

# For each tenth of probability: the mean forecast, how often it came true, and the count.
Calibration = tuple[tuple[float, float, int], ...]
_BINS = 10
# With fewer, no difference can pass the sign-flip test, and intervals miss too often.
FEWEST_GROUPS = 6
_WITH_A_COUNT = re.compile(r"(.+): ([0-9][0-9,]*)")


class Score(Record, frozen=True):
    """A mean. Its interval is `thin` if it rests on too little to be taken at its word."""

    value: float
    interval: Interval | None = None
    thin: bool = False


@dataclass(frozen=True)
class Column:
    """One metric's value for each question on which it is defined, and each question's group."""

    metric: Metric
    ids: Sequence[str]
    groups: Sequence[str]
    values: Sequence[float]

    @cached_property
    def mean(self) -> float:
        rough = sum(self.values)  # fsum refuses infinities of both signs
        return math.fsum(self.values) / len(self.values) if math.isfinite(rough) else rough

    def interval(self, method: IntervalMethod) -> Interval | None:
        if not (groups := self._clusters()):
            return None
        return self._interval(method, groups, self._spread(method, groups))

    def score(self, method: IntervalMethod) -> Score:
        interval = self.interval(method)
        has_no_width = interval is not None and interval[1] - interval[0] < ROUNDING
        return Score(self.mean, interval, has_no_width or len(set(self.groups)) < FEWEST_GROUPS)

    def only(self, ids: Container[str]) -> "Column":
        """The same metric over some of the questions."""
        kept = [id in ids for id in self.ids]
        return Column(
            self.metric,
            list(compress(self.ids, kept)),
            list(compress(self.groups, kept)),
            list(compress(self.values, kept)),
        )

    def less(self, other: "Column") -> "Column":
        """The differences from another column, over the questions that both have."""
        theirs = dict(zip(other.ids, other.values, strict=True))
        ours = self if self.ids == other.ids else self.only(theirs)
        span = self.metric.highest - self.metric.lowest
        gaps = [value - theirs[id] for id, value in zip(ours.ids, ours.values, strict=True)]
        return Column(replace(self.metric, lowest=-span, highest=span), ours.ids, ours.groups, gaps)

    def as_lead(self, method: IntervalMethod, significance: float = SIGNIFICANCE) -> Lead:
        """Sum up a column of paired differences."""
        if not (groups := self._clusters()):
            return Lead(self.mean, None)
        spread = self._spread(method, groups)
        low, high = self._interval(method, groups, spread)
        clear = (
            not low <= 0 <= high
            and lasts(self.mean, spread, significance)
            and is_beyond_luck([total for total, _ in groups], significance)
        )
        return Lead(self.mean, (low, high), clear)

    def lead_over(
        self, other: "Column", method: IntervalMethod, significance: float = SIGNIFICANCE
    ) -> Lead:
        return self.less(other).as_lead(method, significance)

    def _by(self, keys: Iterable[object]) -> Clusters:
        return cluster(zip(keys, self.values, strict=True))

    def _clusters(self) -> Clusters | None:
        """By group. None where there is no interval: for one group alone, or an infinite mean."""
        if not math.isfinite(self.mean) or len(groups := self._by(self.groups)) < 2:
            return None
        return groups

    def _interval(
        self, method: IntervalMethod, groups: Clusters, spread: Spread | None
    ) -> Interval:
        low, high = widened(method(groups), self.mean, spread, method)
        return max(low, self.metric.lowest), min(high, self.metric.highest)

    def _spread(self, method: IntervalMethod, groups: Clusters) -> Spread | None:
        """None unless the values are of two or more rounds."""
        times = [method.times[id] for id in self.ids] if method.times else []
        if len(set(times)) < 2:
            return None
        cells = self._by(zip(self.groups, times, strict=True))
        return Spread(
            self._by(times), len(groups), variance_of_mean(groups), variance_of_mean(cells)
        )


def tabulate(
    metrics: Iterable[Metric], rows: Iterable[tuple[str, str, Mapping[str, float]]]
) -> dict[str, Column]:
    """Turn each question's id, group and values into a column for each metric that has any."""
    parts: list[tuple[Metric, list[str], list[str], list[float]]]
    parts = [(metric, [], [], []) for metric in metrics]
    for id, group, scores in rows:  # each is dropped at once, since there may be millions
        for metric, ids, groups, values in parts:
            if metric.name in scores:
                ids.append(id)
                groups.append(group)
                values.append(scores[metric.name])
    return {part[0].name: Column(*part) for part in parts if part[1]}


@dataclass(frozen=True)
class Sheet:
    """One entry on one task. `result` is what `score` reports, and `scores` what a page shows.

    Entries are compared on `columns`, and ranked by the first. `asides` are columns that never
    rank, and `guess` has those of the last and strongest of `baselines`. `cautions` are shown beside
    the entry. `calibration` and `credits`, the protocol's own records of what earned the score, are
    worked out only for a page.
    """

    task: str
    result: Any
    columns: dict[str, Column]
    scores: dict[str, Score]
    baselines: dict[str, dict[str, float]] = field(default_factory=dict)
    calibration: Callable[[], Calibration] = tuple
    credits: Callable[[], tuple[Any, ...]] = tuple
    judge: str | None = None
    may_rank: bool = True
    asides: dict[str, Column] = field(default_factory=dict)
    guess: dict[str, Column] = field(default_factory=dict)
    cautions: tuple[str, ...] = ()
    # Whether the entry gave plain answers for this task, and no probabilities.
    is_of_answers: bool = False
    # The same entry under the answers of a later amendment. Without columns, nothing is left to score.
    amended: "Sheet | None" = None
    # Its key in the results of `score`, if that is not the task.
    reported_as: str | None = None


@dataclass(frozen=True)
class Scorecard:
    """An entry's sheets: one for each task and judge. `details` are further keys of its ScoreReport."""

    sheets: Sequence[Sheet]
    details: Mapping[str, Any] = field(default_factory=dict)


def calibration(chances: Iterable[tuple[float, bool]]) -> Calibration:
    """Sum up probabilities, each with whether its event came true."""
    bins = defaultdict(list)
    for chance, came_true in chances:
        bins[min(int(chance * _BINS), _BINS - 1)].append((chance, came_true))
    return tuple(
        (fmean(p for p, _ in pairs), fmean(true for _, true in pairs), len(pairs))
        for _, pairs in sorted(bins.items())
    )


def pooled_calibration(parts: Iterable[Calibration]) -> Calibration:
    """Those of several rounds as one."""
    bins = defaultdict(list)
    for point in chain.from_iterable(parts):
        # A mean of chances at the edge of their tenth can come out just below it.
        bins[min(int(point[0] * _BINS + ROUNDING), _BINS - 1)].append(point)
    pooled = []
    for _, points in sorted(bins.items()):
        said, seen, counts = zip(*points, strict=True)
        pooled.append((fmean(said, counts), fmean(seen, counts), sum(counts)))
    return tuple(pooled)


def added_up(cautions: Iterable[str]) -> tuple[str, ...]:
    """Several sheets' cautions, each once. Those that end in a count, as "void: 3" does, are summed."""
    counts: dict[str, int | None] = {}
    for caution in cautions:
        if found := _WITH_A_COUNT.fullmatch(caution):
            counts[found[1]] = (counts.get(found[1]) or 0) + int(found[2].replace(",", ""))
        else:
            counts.setdefault(caution)
    return tuple(words if n is None else f"{words}: {n:,}" for words, n in counts.items())
