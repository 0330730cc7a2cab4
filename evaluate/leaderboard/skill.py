"""Ranking entries that need not have answered the same questions, by the forecast hubs' rule.

1. Two entries are compared on the questions that they share.
2. An entry's relative skill is the geometric mean, over every entry that shares a question with it,
   itself included, of its mean loss over the other's. Where higher is better, it is the mean of
   their differences instead.
3. Ranks follow the same figure over the ranked entries alone, so no other entry can move them.
4. A mean loss of zero or infinity gives no ratio. The ranks then follow the mean difference, with
   entries whose loss is infinite last.
"""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from foreseal.evaluate.leaderboard.matrix import Floats
from foreseal.evaluate.leaderboard.results import RankedBy
from foreseal.evaluate.sign_flips import ROUNDING

Flags = NDArray[np.bool_]

_LARGEST_LOGARITHM = math.log(sys.float_info.max)


@dataclass(frozen=True)
class Skills:
    """Each list has one item for each entry, which is None where it is not defined."""

    ranked_by: RankedBy
    ranks: list[int | None]
    relative: list[float | None]
    ranked: list[float | None]
    differences: list[float | None]


def skills(
    values: Floats, lower_is_better: bool, may_rank: Sequence[bool], baseline: int | None = None
) -> Skills:
    """Apply the rules to a row of values for each entry, with NaN where it has none.

    `baseline` is the row against which the figures are stated. It changes no rank.
    """
    ranked = np.array(may_rank, dtype=bool)
    everyone = np.ones(len(values), dtype=bool)
    finite = ~np.isinf(values).any(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        means = _shared_means(values)
        shares = ~np.isnan(means)
        gaps = means - means.T
        terms = np.log(means) - np.log(means.T) if lower_is_better else gaps
        of_all = _mean(terms, shares, everyone)
        of_ranked = _mean(terms, shares, ranked)
        differences = _mean(gaps, shares, ranked & finite)
    has_ratios = lower_is_better and bool(np.isfinite(of_ranked[ranked]).all())
    losses = differences if lower_is_better else -differences
    order = of_ranked if has_ratios else np.where(finite, losses, np.inf)
    return Skills(
        ranked_by="relative skill" if has_ratios else "mean paired difference",
        ranks=_ranks(order, ranked),
        relative=_stated(of_all, everyone, baseline, as_ratio=lower_is_better),
        ranked=_stated(of_ranked, ranked, baseline, as_ratio=lower_is_better),
        differences=_stated(differences, ranked, baseline, as_ratio=False),
    )


def hub_ranks(values: Floats, lower_is_better: bool, may_rank: Sequence[bool]) -> list[int | None]:
    return skills(values, lower_is_better, may_rank).ranks


def ranks_by_mean(
    values: Floats, lower_is_better: bool, may_rank: Sequence[bool]
) -> list[int | None]:
    """For rows that have values on the same questions, where all rules agree."""
    means = np.nansum(values, axis=1) / np.maximum(np.count_nonzero(~np.isnan(values), axis=1), 1)
    return _ranks(means if lower_is_better else -means, np.array(may_rank, dtype=bool))


def _shared_means(values: Floats) -> Floats:
    """At [a, b], the mean of a's values on the questions that b has too."""
    has = ~np.isnan(values)
    weights = has.astype(float)
    # Unlike a matrix product, this adds up equal rows alike, so that equal entries tie.
    totals = np.einsum("aq,bq->ab", np.where(has, values, 0), weights)
    # Infinity times 0 would be NaN.
    for place in np.flatnonzero(np.isinf(values).any(axis=1)):
        totals[place] = np.where(has & has[place], values[place], 0).sum(axis=1)
    means: Floats = totals / np.einsum("aq,bq->ab", weights, weights)
    return means


def _mean(terms: Floats, shares: Flags, rivals: Flags) -> Floats:
    counted = shares & rivals
    means: Floats = np.where(counted, terms, 0).sum(axis=1) / counted.sum(axis=1)
    return means


def _ranks(order: Floats, ranked: Flags) -> list[int | None]:
    rivals = order[ranked]
    return [
        1 + int((rivals < own - ROUNDING).sum()) if is_ranked else None
        for own, is_ranked in zip(order, ranked, strict=True)
    ]


def _stated(
    figures: Floats, shown: Flags, baseline: int | None, *, as_ratio: bool
) -> list[float | None]:
    origin = 0.0 if baseline is None else float(figures[baseline])
    stated = [figure - origin for figure in figures.tolist()]
    if as_ratio:
        stated = list(map(_ratio, stated))
    return [
        each if is_shown and math.isfinite(each) else None
        for each, is_shown in zip(stated, shown, strict=True)
    ]


def _ratio(logarithm: float) -> float:
    """NaN where there is none, or where no float can hold it."""
    return math.exp(logarithm) if -math.inf < logarithm < _LARGEST_LOGARITHM else math.nan
