"""Forecasts of numbers as a median within bands, and whether each band held the outcome."""

import numpy as np

from foreseal.evaluate.leaderboard.matrix import Floats
from foreseal.evaluate.leaderboard.wording import Quantiles

# The central intervals that a chart draws, or else those that are nearest to them.
_DRAWN = (0.5, 0.95)
_PLACES = 9


def central_intervals(levels: tuple[float, ...]) -> dict[float, tuple[int, int]]:
    """The places of each one's ends, by the share of outcomes that it should hold. Narrowest first."""
    mirrors = {level: round(1 - level, _PLACES) for level in reversed(levels) if level < 0.5}
    return {
        round(1 - 2 * level, _PLACES): (levels.index(level), levels.index(mirror))
        for level, mirror in mirrors.items()
        if mirror in levels
    }


def drawn_intervals(levels: tuple[float, ...]) -> list[float]:
    known = central_intervals(levels)
    return sorted({min(known, key=lambda own: abs(own - each)) for each in _DRAWN if known})


def edges(forecasts: Quantiles) -> Floats:
    """One row for the medians, and then two for each drawn band."""
    levels = forecasts.levels
    intervals = central_intervals(levels)
    places = [place for each in drawn_intervals(levels) for place in intervals[each]]
    rows: Floats = forecasts.rows.T[[levels.index(0.5), *places]]
    return rows


def held(forecasts: Quantiles, outcomes: Floats) -> dict[float, Floats]:
    """For each central interval: 1 where it held the outcome, ends included, and NaN without a forecast."""
    rows = forecasts.rows
    is_absent = np.isnan(rows[:, 0]) | np.isnan(outcomes)
    return {
        share: np.where(is_absent, np.nan, (rows[:, low] <= outcomes) & (outcomes <= rows[:, high]))
        for share, (low, high) in central_intervals(forecasts.levels).items()
    }
