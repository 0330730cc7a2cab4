"""What one forecast scores against its answer."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate, repeat
from operator import mul, sub
from typing import Any

from foreseal.protocols.questions import cells
from foreseal.protocols.questions.recipe import PLACES
from foreseal.protocols.questions.records import Question
from foreseal.protocols.questions.submissions import Levels
from foreseal.schemas.metrics import Metric

_LOG, _ACCURACY = Metric("log", True, 0), Metric("accuracy", False, 0, 1)
METRICS = {
    "binary": (Metric("brier", True, 0, 1), _LOG, _ACCURACY),
    "choice": (Metric("brier", True, 0, 2), _LOG, _ACCURACY, Metric("rps", True, 0)),
    "number": (Metric("wis", True, 0), Metric("ae_median", True, 0)),
}


def values(levels: Levels, question: Question, answer: str, forecast: Any) -> dict[str, float]:
    if question.type == "binary":
        return _binary(forecast, float(answer))
    if question.type == "choice":
        return _choice(forecast, question.options.index(answer), question.ordered)
    return _number(levels, forecast, float(answer))


def _binary(p: float, outcome: float) -> dict[str, float]:
    brier = (p - outcome) ** 2
    if outcome not in (0, 1):
        return {"brier": brier}
    given = p if outcome else 1 - p
    accuracy = 0.5 if p == 0.5 else float((p > 0.5) == outcome)
    return {"brier": brier, "log": _surprise(given), "accuracy": accuracy}


def _choice(chances: Sequence[float], true: int, ordered: bool) -> dict[str, float]:
    errors, top = list(chances), max(chances)
    errors[true] -= 1
    scores = {
        "brier": _squares(errors),
        "log": _surprise(chances[true]),
        # Options that tie for the top share the credit, so that their order cannot matter.
        "accuracy": (chances[true] == top) / chances.count(top),
    }
    if ordered:
        scores["rps"] = _squares(list(accumulate(errors)))
    return scores


def _number(levels: Levels, quantiles: Sequence[float], outcome: float) -> dict[str, float]:
    slopes = _slopes(levels, bisect_right(quantiles, outcome))
    losses = map(mul, slopes, map(sub, quantiles, repeat(outcome)))
    scores = {"wis": 2 * math.fsum(losses) / len(levels)}
    if 0.5 in levels:
        scores["ae_median"] = abs(quantiles[levels.index(0.5)] - outcome)
    return scores


@cache
def _slopes(levels: Levels, first_above: int) -> tuple[float, ...]:
    """1[y < q] - t for each level t, where the quantiles from `first_above` on exceed y."""
    return tuple((place >= first_above) - level for place, level in enumerate(levels))


def coverage(levels: Levels, cases: Iterable[tuple[Sequence[float], float]]) -> dict[str, float]:
    """How often each central interval held the outcome, ends included, by its nominal level."""
    places = Counter((bisect_left(each, y), bisect_right(each, y)) for each, y in cases)
    shares = {}
    for low, level in reversed(list(enumerate(levels))):
        if places and level < 0.5 and (mirror := round(1 - level, PLACES)) in levels:
            high = levels.index(mirror)
            held = sum(n for (under, up_to), n in places.items() if low < up_to and under <= high)
            shares[cells.decimal(round(mirror - level, PLACES))] = held / places.total()
    return shares


def _surprise(chance: float) -> float:
    return abs(math.log(chance)) if chance else math.inf


def _squares(errors: Sequence[float]) -> float:
    return math.fsum(map(mul, errors, errors))
