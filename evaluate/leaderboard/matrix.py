"""One metric's values for many entries at once, so that thousands of pairs cost little."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from foreseal.evaluate.intervals import Interval, IntervalMethod, student, t_quantile
from foreseal.evaluate.sheets import Column, Lead
from foreseal.evaluate.sign_flips import SIGNIFICANCE, is_beyond_luck
from foreseal.schemas.protocol import Metric

Floats = NDArray[np.float64]


class Grid:
    """Lays columns out as rows over the same questions, with NaN where there is no value.

    Args:
        metric: The metric of every column.
        groups: The group of each question, by id.
        method: How to make an interval.
    """

    def __init__(self, metric: Metric, groups: Mapping[str, str], method: IntervalMethod) -> None:
        self.metric, self.method = metric, method
        ids = sorted(groups, key=groups.__getitem__)
        self.places = {id: place for place, id in enumerate(ids)}
        self._starts = [self.places[next(part)] for _, part in groupby(ids, groups.__getitem__)]

    def rows(self, columns: Sequence[Column | None]) -> Floats:
        rows = np.full((len(columns), len(self.places)), np.nan)
        for row, column in zip(rows, columns, strict=True):
            if column:
                row[[self.places[id] for id in column.ids]] = column.values
        return rows

    def leads(
        self, ours: Floats, theirs: Floats, significance: float = SIGNIFICANCE
    ) -> list[Lead | None]:
        """What `Column.lead_over` gives for each pair of rows, or None where they share nothing.

        One side may be a single row, which is then set against each row of the other.
        """
        shared = ~np.isnan(ours) & ~np.isnan(theirs)
        with np.errstate(invalid="ignore"):  # infinities, and pairs that share nothing
            totals = np.add.reduceat(np.where(shared, ours - theirs, 0), self._starts, axis=1)
            counts = np.add.reduceat(shared, self._starts, axis=1, dtype=np.int64)
            means = totals.sum(axis=1) / counts.sum(axis=1)
            intervals = list(self._intervals(totals, counts, means))
        leads: list[Lead | None] = []
        for pair, (mean, interval) in enumerate(zip(means.tolist(), intervals, strict=True)):
            clear = (
                interval is not None
                and not interval[0] <= 0 <= interval[1]
                and is_beyond_luck(totals[pair].tolist(), significance)
            )
            leads.append(Lead(mean, interval, clear))
        sizes = counts.sum(axis=1).tolist()
        return [lead if size else None for lead, size in zip(leads, sizes, strict=True)]

    def _intervals(
        self, totals: Floats, counts: NDArray[np.int64], means: Floats
    ) -> Iterator[Interval | None]:
        span = self.metric.highest - self.metric.lowest
        groups = np.where(np.isfinite(means), np.count_nonzero(counts, axis=1), 0)
        squares = ((totals - counts * means[:, None]) ** 2).sum(axis=1)
        errors = np.sqrt(squares * groups / np.maximum(groups - 1, 1)) / counts.sum(axis=1)
        figures = zip(groups.tolist(), means.tolist(), errors.tolist(), strict=True)
        for pair, (size, mean, error) in enumerate(figures):
            if size < 2:
                yield None
                continue
            if self.method is student:
                reach = t_quantile(size - 1) * error
                low, high = mean - reach, mean + reach
            else:
                clusters = zip(totals[pair].tolist(), counts[pair].tolist(), strict=True)
                low, high = self.method([each for each in clusters if each[1]])
            yield max(low, -span), min(high, span)
