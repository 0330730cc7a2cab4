"""Estimates and 95% intervals from a sample that was drawn stratum by stratum, without replacement.

Each stratum's rate of yes gets Jeffreys' posterior, and its unsampled members are filled in at that
rate, many times over. Any figure of the strata's totals is then read off those filled-in
populations. A stratum that was read in full adds no width, and one without a yes still adds some.
"""

import numpy as np
from numpy.typing import NDArray

_DRAWS = 4_000
_TAILS = 0.025, 0.975

# A quantity as the sample estimates it, and then as it is in each filled-in population.
Guesses = NDArray[np.float64]


class Strata:
    """A source of guesses. The same calls in the same order give the same, with any numpy."""

    def __init__(self) -> None:
        self._random = np.random.RandomState(0)

    def total(self, size: int, sampled: int, yes: int) -> Guesses:
        """How many of a stratum's `size` members are a yes."""
        rates = self._random.beta(yes + 0.5, sampled - yes + 0.5, _DRAWS)
        filled_in = yes + self._random.binomial(size - sampled, rates)
        return np.concatenate([[size * yes / sampled], filled_in])


def exactly(number: float) -> Guesses:
    return np.full(1 + _DRAWS, float(number))


def ratio(above: Guesses, below: Guesses) -> tuple[float, tuple[float, float]] | None:
    """An estimate with its interval, or None if the sample has nothing to divide by."""
    if not below[0]:
        return None
    ratios = above[below > 0] / below[below > 0]
    low, high = np.quantile(ratios, _TAILS)
    estimate = float(ratios[0])
    # Without a single yes the estimate is 0, which the interval must not rule out.
    return estimate, (min(float(low), estimate), max(float(high), estimate))
