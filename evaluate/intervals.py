"""95% intervals for a mean of questions, clustered by field."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from statistics import NormalDist

from foreseal.support.errors import InputError, suggest

LEVEL = 0.95
DRAWS = 10_000
# With more degrees of freedom, the exact series for t is too long.
_MANY = 10_000

Interval = tuple[float, float]
# Each field's sum and number of values.
Clusters = Sequence[tuple[float, int]]
IntervalMethod = Callable[[Clusters], Interval]


def cluster(values: Iterable[tuple[str, float]]) -> Clusters:
    by_field = defaultdict(list)
    for field, value in values:
        by_field[field].append(value)
    return [(math.fsum(each), len(each)) for _, each in sorted(by_field.items())]


def interval_of(
    values: Iterable[tuple[str, float]],
    method: IntervalMethod,
    lowest: float = -math.inf,
    highest: float = math.inf,
) -> Interval | None:
    """Each value comes with its field. One field alone gives no interval."""
    if len(clusters := cluster(values)) < 2:
        return None
    low, high = method(clusters)
    return max(low, lowest), min(high, highest)


def student(clusters: Clusters) -> Interval:
    fields, size = len(clusters), sum(count for _, count in clusters)
    mean = math.fsum(total for total, _ in clusters) / size
    squares = math.fsum((total - count * mean) ** 2 for total, count in clusters)
    reach = t_quantile(fields - 1) * math.sqrt(squares * fields / (fields - 1)) / size
    return mean - reach, mean + reach


def bootstrap(clusters: Clusters) -> Interval:
    import numpy as np

    totals, counts = np.array(clusters).T
    # RandomState's stream is frozen across numpy versions, and Generator's is not.
    random, means = np.random.RandomState(0), np.empty(DRAWS)
    for batch in np.array_split(means, min(DRAWS, 1 + len(clusters) // 200)):  # to bound memory
        draws = random.randint(len(clusters), size=(len(batch), len(clusters)), dtype=np.int32)
        batch[:] = totals[draws].sum(axis=1) / counts[draws].sum(axis=1)
    low, high = np.quantile(means, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return float(low), float(high)


METHODS: dict[str, IntervalMethod] = {"t": student, "bootstrap": bootstrap}


def method_named(name: str) -> IntervalMethod:
    if name not in METHODS:
        raise InputError(f"there is no interval {name!r}{suggest(name, METHODS)}")
    return METHODS[name]


@cache
def t_quantile(degrees: int) -> float:
    """The t with P(|T| < t) = LEVEL. Importing scipy for it would take longer than scoring does."""
    if degrees > _MANY:  # Fisher's expansion, whose next term is below 1e-11 here
        z = NormalDist().inv_cdf((1 + LEVEL) / 2)
        terms = (z**3 + z) / 4, (5 * z**5 + 16 * z**3 + 3 * z) / 96
        return z + terms[0] / degrees + terms[1] / degrees**2
    low, high = 0.0, math.pi / 2
    for _ in range(60):
        angle = (low + high) / 2
        low, high = (angle, high) if _central_mass(angle, degrees) < LEVEL else (low, angle)
    return math.sqrt(degrees) * math.tan(low)


def _central_mass(angle: float, degrees: int) -> float:
    """P(|T| < sqrt(degrees) tan(angle)), which is a finite series for whole degrees of freedom."""
    odd, cosine = degrees % 2, math.cos(angle)
    term, series = (cosine if odd else 1.0), 0.0
    for power in range(odd, degrees - 1, 2):
        series += term
        term *= cosine**2 * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * series) * 2 / math.pi if odd else math.sin(angle) * series
