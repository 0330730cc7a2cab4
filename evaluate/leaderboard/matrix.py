"""One metric's values for many entries at once, so that thousands of pairs cost little."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from foreseal.evaluate.intervals import Clusters, IntervalMethod, student, t_quantile
from foreseal.evaluate.over_time import Spread, lasts, widened
from foreseal.evaluate.sheets import Column
from foreseal.evaluate.sign_flips import SIGNIFICANCE, is_beyond_luck
from foreseal.schemas.metrics import Interval, Lead, Metric

Floats = NDArray[np.float64]


class _Sums:
    """For each row of values, the total and the count under each of some sorted keys."""

    def __init__(self, keys: NDArray[np.intp], values: Floats, has: NDArray[np.bool_]) -> None:
        order = np.argsort(keys, kind="stable")
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        self.totals = np.add.reduceat(values[:, order], starts, axis=1)
        self.counts = np.add.reduceat(has[:, order], starts, axis=1, dtype=np.int64)
        self.sizes = self.counts.sum(axis=1)
        self.means = self.totals.sum(axis=1) / self.sizes
        self.clusters = np.count_nonzero(self.counts, axis=1)
        squares = ((self.totals - self.counts * self.means[:, None]) ** 2).sum(axis=1)
        self.variances = squares * self.clusters / np.maximum(self.clusters - 1, 1) / self.sizes**2

    def of(self, row: int) -> Clusters:
        pairs = zip(self.totals[row].tolist(), self.counts[row].tolist(), strict=True)
        return [each for each in pairs if each[1]]


class Grid:
    """Lays columns out as rows over the same questions, with NaN where there is no value.

    Args:
        metric: The metric of every column.
        groups: The group of each question, by id.
        method: How to make an interval.
    """

    def __init__(self, metric: Metric, groups: Mapping[str, str], method: IntervalMethod) -> None:
        self.metric = metric
        self.method = method
        ids = sorted(groups, key=groups.__getitem__)
        self.places = {id: place for place, id in enumerate(ids)}
        numbers = {group: number for number, group in enumerate(sorted(set(groups.values())))}
        self._groups = np.array([numbers[groups[id]] for id in ids], np.intp)
        self._times = np.array([method.times.get(id, 0) for id in ids], np.intp)

    def rows(self, columns: Sequence[Column | None]) -> Floats:
        rows = np.full((len(columns), len(self.places)), np.nan)
        for row, column in zip(rows, columns, strict=True):
            if column:
                row[self._places_of(column)] = column.values
        return rows

    def _places_of(self, column: Column) -> NDArray[np.intp]:
        return np.fromiter(map(self.places.__getitem__, column.ids), np.intp, len(column.ids))

    def leads(
        self, ours: Floats, theirs: Floats, significance: float = SIGNIFICANCE
    ) -> list[Lead | None]:
        """What `Column.lead_over` gives for each pair of rows, or None where they share nothing.

        One side may be a single row, which is then set against each row of the other.
        """
        shared = ~np.isnan(ours) & ~np.isnan(theirs)
        with np.errstate(invalid="ignore"):  # infinities, and pairs that share nothing
            gaps = np.where(shared, ours - theirs, 0)
            groups = _Sums(self._groups, gaps, shared)
            spreads = list(self._spreads(gaps, shared, groups))
        return [
            self._lead(groups, pair, spread, significance) if groups.sizes[pair] else None
            for pair, spread in enumerate(spreads)
        ]

    def _spreads(
        self, gaps: Floats, shared: NDArray[np.bool_], groups: _Sums
    ) -> Iterator[Spread | None]:
        if np.ptp(self._times) == 0:
            yield from [None] * len(gaps)
            return
        rounds = _Sums(self._times, gaps, shared)
        cells = _Sums(self._groups * (self._times.max() + 1) + self._times, gaps, shared)
        for pair in range(len(gaps)):
            variances = float(groups.variances[pair]), float(cells.variances[pair])
            spread = Spread(rounds.of(pair), int(groups.clusters[pair]), *variances)
            yield spread if len(spread.rounds) > 1 else None

    def _lead(self, groups: _Sums, pair: int, spread: Spread | None, significance: float) -> Lead:
        mean = float(groups.means[pair])
        if groups.clusters[pair] < 2 or not math.isfinite(mean):
            return Lead(mean, None)
        low, high = widened(self._of_groups(groups, pair), mean, spread, self.method)
        span = self.metric.highest - self.metric.lowest
        clear = (
            not low <= 0 <= high
            and lasts(mean, spread, significance)
            and is_beyond_luck(groups.totals[pair].tolist(), significance)
        )
        return Lead(mean, (max(low, -span), min(high, span)), clear)

    def _of_groups(self, groups: _Sums, pair: int) -> Interval:
        if self.method.of_groups is not student.of_groups:
            return self.method(groups.of(pair))
        mean = float(groups.means[pair])
        error = math.sqrt(groups.variances[pair])
        reach = t_quantile(int(groups.clusters[pair]) - 1) * error
        return mean - reach, mean + reach
