"""95% intervals for a mean of questions that are not independent within a group.

`over_time.py` widens them where the questions also have rounds or periods.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from statistics import NormalDist
from typing import Any

from foreseal.schemas.metrics import Interval
from foreseal.support.errors import InputError, suggest

LEVEL = 0.95
DRAWS = 10_000
# With more degrees of freedom, the exact series for t is too long.
_MANY = 10_000

# Each group's sum and number of values.
Clusters = Sequence[tuple[float, int]]


@dataclass(frozen=True)
class IntervalMethod:
    """How an interval is made from the groups, and each question's place in time, if it has one.

    Time always bears on whether a difference is clear. It widens the interval only if `widens`.
    """

    of_groups: Callable[[Clusters], Interval]
    widens: bool = True
    times: Mapping[str, int] = field(default_factory=dict)

    def __call__(self, clusters: Clusters) -> Interval:
        return self.of_groups(clusters)


def cluster(values: Iterable[tuple[Any, float]]) -> Clusters:
    by_group = defaultdict(list)
    for group, value in values:
        by_group[group].append(value)
    return [(math.fsum(each), len(each)) for _, each in sorted(by_group.items())]


def _student(clusters: Clusters) -> Interval:
    mean = mean_of(clusters)
    reach = t_quantile(len(clusters) - 1) * math.sqrt(variance_of_mean(clusters))
    return mean - reach, mean + reach


def mean_of(clusters: Clusters) -> float:
    return math.fsum(total for total, _ in clusters) / sum(count for _, count in clusters)


def variance_of_mean(clusters: Clusters) -> float:
    """Where the clusters are independent of one another. There must be two or more."""
    mean = mean_of(clusters)
    size = sum(count for _, count in clusters)
    squares = math.fsum((total - count * mean) ** 2 for total, count in clusters)
    return squares * len(clusters) / (len(clusters) - 1) / size**2


def _bootstrap(clusters: Clusters) -> Interval:
    import numpy as np

    totals, counts = np.array(clusters).T
    # RandomState's stream is frozen across numpy versions, and Generator's is not.
    random = np.random.RandomState(0)
    means = np.empty(DRAWS)
    for batch in np.array_split(means, min(DRAWS, 1 + len(clusters) // 200)):  # to bound memory
        draws = random.randint(len(clusters), size=(len(batch), len(clusters)), dtype=np.int32)
        batch[:] = totals[draws].sum(axis=1) / counts[draws].sum(axis=1)
    low, high = np.quantile(means, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return float(low), float(high)


student = IntervalMethod(_student)
# Published work reports this one, so it stays as it is there.
bootstrap = IntervalMethod(_bootstrap, widens=False)
METHODS: dict[str, IntervalMethod] = {"t": student, "bootstrap": bootstrap}


def method_named(name: str) -> IntervalMethod:
    if name not in METHODS:
        raise InputError(f"there is no interval {name!r}{suggest(name, METHODS)}")
    return METHODS[name]


@cache
def t_quantile(degrees: int, level: float = LEVEL) -> float:
    """The t with P(|T| < t) = level. Importing scipy for it would take longer than scoring does."""
    if degrees > _MANY:  # Fisher's expansion, whose next term is below 1e-11 here
        z = NormalDist().inv_cdf((1 + level) / 2)
        terms = (z**3 + z) / 4, (5 * z**5 + 16 * z**3 + 3 * z) / 96
        return z + terms[0] / degrees + terms[1] / degrees**2
    low = 0.0
    high = math.pi / 2
    for _ in range(60):
        angle = (low + high) / 2
        if _central_mass(angle, degrees) < level:
            low = angle
        else:
            high = angle
    return math.sqrt(degrees) * math.tan(low)


def _central_mass(angle: float, degrees: int) -> float:
    """P(|T| < sqrt(degrees) tan(angle)), which is a finite series for whole degrees of freedom."""
    odd = degrees % 2
    cosine = math.cos(angle)
    term = cosine if odd else 1.0
    series = 0.0
    for power in range(odd, degrees - 1, 2):
        series += term
        term *= cosine**2 * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * series) * 2 / math.pi if odd else math.sin(angle) * series
