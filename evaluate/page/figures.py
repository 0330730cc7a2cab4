"""Numbers as a page spells them. `figure` in its script must give the same."""

import math
from collections.abc import Iterable
from statistics import median

from foreseal.schemas.metrics import Interval, Lead

_USUAL_PLACES = 3
_MOST_PLACES = 12
_WITH_EXPONENT = 1e15


def places_for(values: Iterable[float | None]) -> int:
    """How many decimal places all the figures of one column get."""
    sizes = [abs(steady(each)) for each in values if each and math.isfinite(each)]
    if not (sizes := list(filter(None, sizes))):
        return _USUAL_PLACES
    if (typical := median(sizes)) < 0.01:
        return min(2 - math.floor(math.log10(typical)), _MOST_PLACES)
    return _USUAL_PLACES - sum(min(sizes) >= each for each in (10, 100, 1000))


def figure(value: float | None, places: int) -> str:
    if value is None or math.isnan(value):
        return ""
    if math.isinf(value):
        return "infinite" if value > 0 else "minus infinite"
    if abs(value) >= _WITH_EXPONENT:
        return f"{value:.2e}"
    return f"{steady(value):z,.{places}f}"


def span(interval: Interval | None, places: int) -> str:
    return f"{figure(interval[0], places)} to {figure(interval[1], places)}" if interval else ""


def whole_percent(share: float) -> str:
    """Rounded down, so that 100% is all, and 75% is enough to be ranked."""
    return f"{math.floor(steady(100 * share))}%"


def steady(value: float) -> float:
    """Rounded, so that the last bit of a sum cannot tip a digit on another machine."""
    return float(f"{round(value, 12):.11g}")


def as_gain(lead: Lead | None, lower_is_better: bool) -> Lead | None:
    """A paired difference with its sign set so that more is better."""
    if lead is None or not lower_is_better:
        return lead
    interval = lead.interval and (-lead.interval[1], -lead.interval[0])
    return Lead(-lead.difference, interval, lead.clear)
