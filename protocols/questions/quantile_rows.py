"""Checking many forecasts of quantiles at once. What fails here is left to `Number`, which says why."""

from array import array
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from foreseal.protocols.questions.types.base import Levels, Measuring
from foreseal.protocols.questions.types.number import level_of
from foreseal.protocols.questions.types.quantities import Numbers
from foreseal.support import limits
from foreseal.support.column_tables import Coded, Codes

Floats = NDArray[np.float64]


def are_valid(rules: Measuring, quantiles: Floats) -> NDArray[np.bool_]:
    """For each row, whether it never decreases and is within the limits. NaN is neither."""
    lowest = quantiles[:, 0] > -1 if rules.scale == "log" else quantiles[:, 0] >= -limits.MAGNITUDE
    is_rising = (quantiles[:, :-1] <= quantiles[:, 1:]).all(axis=1)
    return np.asarray(is_rising & lowest & (quantiles[:, -1] <= limits.MAGNITUDE))


def as_forecasts(quantiles: Floats) -> list[Numbers]:
    flat = array("d", quantiles.tobytes())
    width = quantiles.shape[1]
    return [flat[start : start + width] for start in range(0, len(flat), width)]


def levels_in(column: Coded) -> Floats:
    """The level that each row names, or NaN."""
    return np.array(list(map(level_or_nan, column.cells)), np.float64)[column.codes]


def level_or_nan(cell: object) -> float:
    try:
        return level_of(str(cell)[:400])
    except ValueError:
        return np.nan


def kinds_of(asked: Sequence[Levels]) -> tuple[list[Levels], Codes]:
    """The distinct lists of levels, and the place of each of `asked` among them."""
    kinds: dict[Levels, int] = {}
    places = []
    sizes = []
    for levels, run in groupby(asked):  # since hashing each list would take longer than the rest
        places.append(kinds.setdefault(levels, len(kinds)))
        sizes.append(len(list(run)))
    return list(kinds), np.repeat(np.array(places, np.intp), sizes)


def gather(
    rules: Measuring, asked: Sequence[Levels], forecasts: Codes, levels: Floats, values: Floats
) -> dict[int, Numbers]:
    """The valid forecasts of a long table, by their numbers.

    Args:
        rules: The recipe's.
        asked: The levels that each forecast needs, by its number. Any other level is passed over.
        forecasts: Each row's forecast.
        levels: Each row's level. A forecast with NaN among them is not valid.
        values: Each row's value.
    """
    found: dict[int, Numbers] = {}
    kinds, kind_of_forecast = kinds_of(asked)
    kind_of_row = kind_of_forecast[forecasts]
    is_readable = np.bincount(forecasts[np.isnan(levels)], minlength=len(asked)) == 0
    for kind, wanted in enumerate(kinds):
        if not wanted:
            continue
        places = np.searchsorted(wanted, levels).clip(max=len(wanted) - 1)
        rows = np.flatnonzero((kind_of_row == kind) & (np.array(wanted)[places] == levels))
        counts = np.bincount(forecasts[rows], minlength=len(asked))
        # With as many rows as levels, a level that is repeated leaves another one NaN.
        is_whole = (counts == len(wanted)) & is_readable
        rows = rows[is_whole[forecasts[rows]]]
        numbers = np.flatnonzero(is_whole)
        quantiles = np.full((len(numbers), len(wanted)), np.nan)
        quantiles[(np.cumsum(is_whole) - 1)[forecasts[rows]], places[rows]] = values[rows]
        valid = are_valid(rules, quantiles)
        found |= zip(numbers[valid].tolist(), as_forecasts(quantiles[valid]), strict=True)
    return found
