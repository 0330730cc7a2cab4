"""How a metric is declared."""

import math

from foreseal.schemas.base import Record


class Metric(Record, frozen=True):
    """One way to score a question. Intervals are cut to the range from `lowest` to `highest`."""

    name: str
    lower_is_better: bool
    lowest: float = -math.inf
    highest: float = math.inf
