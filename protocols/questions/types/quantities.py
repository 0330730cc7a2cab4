"""What the types share whose answer is a number: its spelling, its scale, and the score of samples."""

import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from foreseal.protocols.questions import cells
from foreseal.protocols.questions.types.base import ForecastType, Measuring, QuestionShape
from foreseal.schemas.metrics import Metric
from foreseal.support import limits
from foreseal.support.errors import excerpt
from foreseal.support.tables import nested

# An array takes a quarter of the memory of a tuple, and NumPy reads it without a step for each value.
Numbers: TypeAlias = "array[float]"

AE_MEDIAN = Metric("ae_median", lower_is_better=True, lowest=0)
CRPS = Metric("crps", lower_is_better=True, lowest=0)
# On a page: the levels that stand for a whole forecast.
SHOWN_LEVELS = (0.05, 0.5, 0.95)
# On a page: from here on a number is whole, with commas between its thousands.
GROUPED_FROM = 1000

_PLAIN = {float, int}


class Quantity(ForecastType):
    """A type whose answer is a number."""

    answer_is_number = True

    def stored_answer(self, question: QuestionShape, value: object) -> str:
        return cells.decimal(value)

    def scale_problems(self, rules: Measuring, answer: str) -> Iterator[str]:
        try:
            require_on_scale(rules, float(answer))
        except ValueError as error:
            yield f"its answer: {error}"


def require_on_scale(rules: Measuring, lowest: float) -> None:
    if rules.scale == "log" and lowest <= -1:
        raise ValueError(f"{lowest:g} has no ln(1 + x), on which this is scored; it must exceed -1")


def scaled(rules: Measuring, values: Sequence[float]) -> Sequence[float]:
    return list(map(math.log1p, values)) if rules.scale == "log" else values


def are_plain(values: Sequence[Any]) -> bool:
    """Whether they are all numbers within the limit, found without a Python step for each."""
    if not _PLAIN.issuperset(map(type, values)):
        return False
    return max(map(abs, values)) <= limits.MAGNITUDE and not any(map(math.isnan, values))


def read_samples(rules: Measuring, value: object) -> Numbers:
    given = value.tolist() if hasattr(value, "tolist") else nested(value)  # such as NumPy's
    if not isinstance(given, list | tuple) or not given:
        raise ValueError(f"{excerpt(value)} must be a list of one or more numbers")
    if len(given) > limits.SAMPLES:
        raise ValueError(f"it has more than the limit of {limits.SAMPLES:,} samples")
    samples = array("d", given if are_plain(given) else map(cells.number, given))
    require_on_scale(rules, min(samples))
    return samples


def crps(rules: Measuring, samples: Iterable[float], answer: str) -> float:
    """The mean of |x - y|, less half that of |x - x'| over all pairs, in a form that cannot be negative."""
    outcome, *rising = scaled(rules, [float(answer), *sorted(samples)])
    size = len(rising)
    losses = (
        (each - outcome) * (size * (outcome < each) - place - 0.5)
        for place, each in enumerate(rising)
    )
    return 2 * math.fsum(losses) / size**2


def quantiles_of(samples: Iterable[float], levels: Sequence[float]) -> list[float]:
    """By a straight line between the two nearest samples, as R and NumPy do."""
    rising = sorted(samples)
    found = []
    for level in levels:
        below, share = divmod(level * (len(rising) - 1), 1)
        low = rising[int(below)]
        high = rising[min(int(below) + 1, len(rising) - 1)]
        found.append(min(low + share * (high - low), high))
    return found


def heading_of(level: float) -> str:
    return f"{100 * level:g}% quantile"


def rounded(values: Iterable[float]) -> list[str]:
    return [
        f"{each:,.0f}" if GROUPED_FROM <= abs(each) < 1e15 else f"{each:.4g}" for each in values
    ]
