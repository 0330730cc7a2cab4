"""`trend-model`: a statistical forecaster that is fitted afresh at each cutoff.

A direction's monthly share is a damped trend, seen through the sampling noise of that month's
papers. That gives a normal distribution for the next change. A probit regression on earlier
half-years, of all fields together, then calibrates it. docs/papers/forecasting.md has the details.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache, cached_property
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from foreseal.forecast.view import Prediction
from foreseal.protocols.papers.attention.baselines import in_proportion, uniform
from foreseal.protocols.papers.attention.rendering import RenderedQuestion
from foreseal.protocols.papers.evidence import PaperEvidence
from foreseal.protocols.papers.rules.paper import Membership
from foreseal.protocols.papers.rules.periods import months_between
from foreseal.schemas.times import add_months

Floats = NDArray[np.float64]

# Spans, in months.
WINDOW = 6
LONGEST_HISTORY = 60
SHORTEST_BACKTEST = 9
BACKTEST_STEP = 2
SLOPE_MEMORY = 12
SPREAD_HALF_LIFE = 12

# Variances are in units of one paper's, so that they suit a share of any size.
LEVEL_VARIANCE = 10.0
LOG_VOLATILITIES = np.arange(-11, -2, 0.25)
LOG_VOLATILITY_PRIOR = NormalDist(-6.5, math.sqrt(2))
# With nothing to learn from, the damped trend is taken at its word.
PRIOR_WEIGHTS = np.array([1.0, 0.0, 0.0])
PRIOR_PRECISION = 10.0
DRAWS = 20_000
_TINY = 1e-9
_NORMAL = NormalDist()


@dataclass(frozen=True)
class Months:
    """One field's covered papers, with a row for each month.

    A paper with k directions gives each the mass 1/k. `products` sums the products of those masses.
    """

    directions: Sequence[str]
    covered: Floats
    mass: Floats
    products: Floats

    @classmethod
    def count(
        cls, directions: Sequence[str], rows: Iterable[Membership], first: date, months: int
    ) -> "Months":
        size = len(directions)
        covered = np.zeros(months)
        mass = np.zeros((months, size))
        products = np.zeros((months, size, size))
        alike = Counter((months_between(first, row.date), row.directions) for row in rows)
        for (month, own), papers in sorted(alike.items()):
            if month in range(months):
                parts = np.array([(each in own) / len(own) for each in directions])
                covered[month] += papers
                mass[month] += papers * parts
                products[month] += papers * np.outer(parts, parts)
        return cls(directions, covered, mass, products)

    def between(self, start: int, end: int | None = None) -> "Months":
        span = slice(start, end)
        return Months(self.directions, self.covered[span], self.mass[span], self.products[span])

    @property
    def shares(self) -> Floats:
        return np.asarray(self.mass.sum(axis=0) / max(self.covered.sum(), 1))

    @property
    def is_active(self) -> bool:
        return bool(self.covered[-WINDOW:].any())

    @cached_property
    def deviations(self) -> Floats:
        """How far each month's shares lie from an even split."""
        return self.mass / np.maximum(self.covered, 1)[:, None] - 1 / len(self.directions)

    @cached_property
    def spread(self) -> Floats:
        """The covariance of one recent paper's masses. One paper of any direction is added."""
        size = len(self.directions)
        weights = 0.5 ** (np.arange(len(self.covered))[::-1] / SPREAD_HALF_LIFE)
        papers = weights @ self.covered + 1
        means = (weights @ self.mass + 1 / size) / papers
        squares = (np.tensordot(weights, self.products, 1) + np.eye(size) / size) / papers
        return np.asarray(squares - np.outer(means, means) + _TINY * np.eye(size))


@dataclass(frozen=True)
class Projection:
    """What the damped trend expects of the earlier window, and of the change to the later one."""

    months: Months
    earlier: Floats
    change: Floats
    covariance: Floats

    @property
    def errors(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))

    @property
    def features(self) -> Floats:
        """For each direction: its change in standard errors, its size, and a constant."""
        sizes = np.log(self.months.shares * len(self.earlier) + 0.1)
        return np.column_stack([self.change / self.errors, sizes, np.ones_like(sizes)])


@dataclass(frozen=True)
class TrendModel:
    """`unseen` counts the months between the end of the corpus and the cutoff."""

    fields: Mapping[str, Months]
    unseen: int
    volatility: float
    weights: Floats

    @classmethod
    def fit(cls, fields: Mapping[str, Months], unseen: int = 0) -> "TrendModel":
        volatility = _likeliest_volatility(list(fields.values()))
        cases = [case for each in fields.values() for case in _backtests(each, volatility)]
        return cls(fields, unseen, volatility, _probit(cases) if cases else PRIOR_WEIGHTS)

    @classmethod
    def at(cls, evidence: PaperEvidence, cutoff: date) -> "TrendModel":
        """Fitted on every field, so that a forecast does not depend on what else is asked."""
        recipe = evidence.release.recipe
        first = max(recipe.corpus.start, add_months(cutoff, -LONGEST_HISTORY))
        last = min(recipe.corpus.until, cutoff) - timedelta(days=1)
        seen = max(months_between(first, last) + 1, 0)
        fields = {
            book.id: Months.count(
                [each.id for each in book.directions],
                evidence.memberships(book.id, cutoff),
                first,
                seen,
            )
            for book in recipe.codebooks
        }
        return cls.fit(fields, months_between(first, cutoff) - seen)

    def forecast(self, question: RenderedQuestion) -> Prediction:
        if not (months := self.fields[question.field]).is_active:
            return uniform(question)
        projection = project(months, self.volatility, self.unseen)
        ids = sorted(each.id for each in question.directions)
        places = [months.directions.index(id) for id in ids]
        margins = projection.features @ self.weights
        if question.task == "trend":
            return _NORMAL.cdf(margins[places[0]])
        changes = (margins * projection.errors)[places]
        if question.task == "shares":
            weights = np.maximum(projection.earlier[places] + changes, 0)
        else:
            weights = _wins(changes, projection.covariance[np.ix_(places, places)])
        return in_proportion(question, dict(zip(ids, weights.tolist(), strict=True)))


def project(months: Months, volatility: float, unseen: int = 0) -> Projection:
    """Condition the two windows' shares, sampling noise included, on the months that were seen."""
    seen = len(months.covered)
    usual = months.covered[-WINDOW:].mean()
    covered = np.append(months.covered, np.full(unseen + WINDOW, usual))
    earlier, later = np.zeros((2, len(covered)))
    for window, span in (earlier, slice(-2 * WINDOW, -WINDOW)), (later, slice(-WINDOW, None)):
        window[span] = covered[span] / covered[span].sum()
    joint = _covariance(covered, volatility)
    change = later - earlier
    regression = np.linalg.solve(joint[:seen, :seen], joint[:seen]).T
    variance = change @ (joint - regression @ joint[:seen]) @ change
    expected = regression @ months.deviations + 1 / len(months.directions)
    return Projection(months, earlier @ expected, change @ expected, variance * months.spread)


def _covariance(covered: Floats, volatility: float) -> Floats:
    """Of a direction's monthly shares: an unknown level, a damped trend, and sampling noise."""
    noise = np.diag(1 / np.maximum(covered, 1e-6))  # a month without papers tells nothing
    return LEVEL_VARIANCE + volatility * _damped_trend(len(covered)) + noise


@cache
def _damped_trend(months: int) -> Floats:
    """The covariance of the running sum of a slope that slowly forgets its past."""
    lags = abs(np.subtract.outer(np.arange(months), np.arange(months)))
    return np.asarray(np.exp(-lags / SLOPE_MEMORY).cumsum(axis=0).cumsum(axis=1) / WINDOW**2)


def _likeliest_volatility(fields: Sequence[Months]) -> float:
    def deviance(log_volatility: float) -> float:
        total = LOG_VOLATILITY_PRIOR.zscore(log_volatility) ** 2
        for months in fields:
            joint = _covariance(months.covered, math.exp(log_volatility))
            scaled = months.deviations / np.sqrt(np.diag(months.spread))
            total += len(months.directions) * np.linalg.slogdet(joint).logabsdet
            total += np.sum(scaled * np.linalg.solve(joint, scaled))
        return total

    return math.exp(min(LOG_VOLATILITIES, key=deviance))


def _backtests(months: Months, volatility: float) -> Iterator[tuple[Floats, bool]]:
    """Each direction's features at earlier cutoffs, and whether it went on to gain."""
    for end in range(len(months.covered) - WINDOW, SHORTEST_BACKTEST - 1, -BACKTEST_STEP):
        past = months.between(0, end)
        later = months.between(end, end + WINDOW)
        if past.is_active and later.is_active:
            changes = later.shares - past.between(-WINDOW).shares
            for features, change in zip(project(past, volatility).features, changes, strict=True):
                if abs(change) > _TINY:
                    yield features, change > 0


def _probit(cases: Sequence[tuple[Floats, bool]]) -> Floats:
    """The likeliest weights of the features, by Fisher scoring."""
    features, gains = map(np.array, zip(*cases, strict=True))
    worth = BACKTEST_STEP / WINDOW  # the windows overlap, so each case counts in part
    weights = PRIOR_WEIGHTS
    for _ in range(25):
        margins = np.clip(features @ weights, -6, 6)
        chances = np.vectorize(_NORMAL.cdf)(margins)
        slopes = np.vectorize(_NORMAL.pdf)(margins)
        leverage = worth * features.T * slopes / (chances * (1 - chances))
        gradient = leverage @ (gains - chances) - PRIOR_PRECISION * (weights - PRIOR_WEIGHTS)
        information = (leverage * slopes) @ features + PRIOR_PRECISION * np.eye(len(weights))
        weights = weights + np.linalg.solve(information, gradient)
    return weights


def _wins(changes: Floats, covariance: Floats) -> Floats:
    """In how many simulated futures each change is the largest. None is ruled out."""
    # RandomState's stream is frozen across numpy versions, and Generator's is not.
    noise = np.random.RandomState(0).standard_normal((DRAWS, len(changes)))
    futures = changes + noise @ np.linalg.cholesky(covariance).T
    return np.asarray(np.bincount(futures.argmax(axis=1), minlength=len(changes)) + 0.5)
