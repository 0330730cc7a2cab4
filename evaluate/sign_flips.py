"""Whether a paired difference is more than luck: a two-sided sign-flip test over the groups.

If two forecasts are equally good, each group's total difference is as likely to have had the other
sign. The test asks how often flipping signs at random gives a sum as far from zero as the real one.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence

SIGNIFICANCE = 0.05
EXACT_UP_TO = 20
FLIPS = 9_999
# Scores that differ by less are equal: the rest is rounding.
ROUNDING = 1e-12


def is_beyond_luck(totals: Sequence[float], significance: float = SIGNIFICANCE) -> bool:
    """Whether the test rejects equality, given each group's total difference."""
    differing = [total for total in totals if abs(total) > ROUNDING]
    # Lowered a little, so that a flip which ties with the real sum is not lost to rounding.
    reach = abs(math.fsum(differing)) - ROUNDING * math.fsum(map(abs, differing))
    if reach <= 0:
        return False
    bound = _highest_chance(differing, reach)
    if len(differing) <= EXACT_UP_TO:
        return bound <= significance or _exact_chance(differing, reach) <= significance
    return bound <= significance / 10 or _sampled_chance(differing, reach) <= significance


def _exact_chance(totals: Sequence[float], reach: float) -> float:
    """Every flip is counted, by pairing the sums of one half with the sorted sums of the other."""
    middle = len(totals) // 2
    first = _signed_sums(totals[:middle])
    second = sorted(_signed_sums(totals[middle:]))
    as_high = sum(len(second) - bisect_left(second, reach - each) for each in first)
    return 2 * as_high / (len(first) * len(second))


def _signed_sums(totals: Sequence[float]) -> list[float]:
    sums = [0.0]
    for total in totals:
        sums = [each + total for each in sums] + [each - total for each in sums]
    return sums


def _highest_chance(totals: Sequence[float], reach: float) -> float:
    """Hoeffding's bound. Where it is low enough, counting or drawing flips would only cost time."""
    return 2 * math.exp(-(reach**2) / (2 * math.fsum(total**2 for total in totals)))


def _sampled_chance(totals: Sequence[float], reach: float) -> float:
    import numpy as np

    random = np.random.RandomState(0)
    sums = np.zeros(FLIPS)
    for start in range(0, len(totals), 8):  # one random byte flips eight groups
        choices = np.array(_signed_sums(totals[start : start + 8]))
        sums += choices[random.randint(len(choices), size=FLIPS, dtype=np.uint8)]
    return (1 + int(np.count_nonzero(np.abs(sums) >= reach))) / (1 + FLIPS)
