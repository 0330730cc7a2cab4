"""A question whose answer is a number. Its forecast is one quantile for each level of the recipe."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import pairwise, repeat
from operator import mul, sub
from typing import Any, ClassVar

from foreseal.protocols.questions import cells
from foreseal.protocols.questions.types.base import (
    ForecastType,
    Levels,
    QuestionShape,
    QuestionsResult,
    as_mapping,
)
from foreseal.schemas.metrics import Definition, Metric
from foreseal.schemas.probabilities import BadPart, percent, probability
from foreseal.support import limits
from foreseal.support.errors import excerpt

Quantiles = tuple[float, ...]

# Two levels are the same if they agree to this many places.
PLACES = 9
_NUMBERS = {float, int}
# On a page: the levels that stand for a whole forecast, and the intervals whose coverage is shown.
_SHOWN_LEVELS = (0.05, 0.5, 0.95)
_SHOWN_INTERVALS = ("0.5", "0.95")
_COVERAGE = "coverage_"


class NumberResult(QuestionsResult, frozen=True):
    """`coverage` is the share of outcomes within each central interval, by its nominal level."""

    wis: float | None
    ae_median: float | None
    coverage: dict[str, float]


class Number(ForecastType):
    answer_is_number = True
    key = "quantiles"
    accepted_keys = ("quantiles", "quantile")
    row_keys: ClassVar = {"quantiles": dict[str, float]}
    long_columns = (("quantile", "value"),)
    metrics = (
        Metric("wis", lower_is_better=True, lowest=0),
        Metric("ae_median", lower_is_better=True, lowest=0),
    )
    task_words = Definition(
        "Numbers", "An entry gives quantiles: values that the outcome stays under with set chances."
    )
    metric_words: ClassVar = {
        "wis": Definition(
            "Weighted interval score",
            "How far the quantiles were from the outcome, in its own units. Wide intervals and "
            "missed outcomes both cost, and 0 is perfect.",
        ),
        "ae_median": Definition(
            "Median's error", "How far an entry's middle value was from the outcome."
        ),
    }

    def problems(self, levels: Levels, question: QuestionShape) -> Iterator[str]:
        yield from super().problems(levels, question)
        if not levels:
            yield "a number question needs `quantiles` in the recipe, such as [0.025, 0.5, 0.975]"

    def stored_answer(self, question: QuestionShape, value: object) -> str:
        return cells.decimal(value)

    def read_forecast(
        self, levels: Levels, question: QuestionShape, key: str, value: Any
    ) -> Quantiles:
        given = as_mapping(value, "level")
        # Nearly every row is canonical, and is checked without a Python step for each value.
        values = list(given.values())
        is_plain = tuple(given) == _level_names(levels) and _NUMBERS.issuperset(map(type, values))
        if is_plain and values == sorted(values) and _are_in_range(values):
            return tuple(map(float, values))
        return _spelt_quantiles(levels, given)

    def write_forecast(self, levels: Levels, question: QuestionShape, forecast: Quantiles) -> Any:
        return dict(zip(_level_names(levels), forecast, strict=True))

    def blank_forecast(self, levels: Levels, question: QuestionShape) -> Any:
        return dict.fromkeys(_level_names(levels))

    def values(
        self, levels: Levels, question: QuestionShape, answer: str, forecast: Quantiles
    ) -> dict[str, float]:
        outcome = float(answer)
        slopes = _slopes(levels, bisect_right(forecast, outcome))
        losses = map(mul, slopes, map(sub, forecast, repeat(outcome)))
        values = {"wis": 2 * math.fsum(losses) / len(levels)}
        if 0.5 in levels:
            values["ae_median"] = abs(forecast[levels.index(0.5)] - outcome)
        return values

    def telling_answers(
        self, question: QuestionShape, forecasts: Sequence[Quantiles]
    ) -> Iterable[str]:
        # The gap between two scores bends only at a quantile, and is level beyond the outermost.
        return map(repr, set().union(*forecasts))

    def result(
        self,
        levels: Levels,
        figures: Mapping[str, Any],
        values: Mapping[str, Sequence[float]],
        answered: Iterable[tuple[Any, str]],
    ) -> NumberResult:
        cases = ((forecast, float(answer)) for forecast, answer in answered)
        return NumberResult(**figures, coverage=coverage(levels, cases))

    def define(self, metric: str) -> Definition | None:
        if not metric.startswith(_COVERAGE):
            return super().define(metric)
        level = metric.removeprefix(_COVERAGE)
        share = percent(float(level))
        meaning = f"How often the outcome fell within the central {share} interval."
        return Definition(f"{share} coverage", f"{meaning} The nearer to {level}, the better.")

    def further_scores(self, result: NumberResult) -> dict[str, float]:
        shares = result.coverage.items()
        return {_COVERAGE + level: share for level, share in shares if level in _SHOWN_INTERVALS}

    def headings(self, levels: Levels, question: QuestionShape) -> tuple[str, ...]:
        return tuple(f"{100 * levels[place]:g}% quantile" for place in _shown_places(levels))

    def spell_forecast(self, levels: Levels, forecast: Quantiles) -> list[str]:
        return [_rounded(forecast[place]) for place in _shown_places(levels)]


@cache
def _level_names(levels: Levels) -> tuple[str, ...]:
    return tuple(map(cells.decimal, levels))


def _are_in_range(rising: list[float]) -> bool:
    return max(-rising[0], rising[-1]) <= limits.MAGNITUDE and not math.isnan(sum(rising))


def _spelt_quantiles(levels: Levels, given: Mapping[Any, Any]) -> Quantiles:
    values: dict[float, float] = {}
    keys: dict[float, Any] = {}
    for key, value in given.items():
        try:
            if (level := _level(levels, str(key))) in values:
                raise ValueError(f"the level {level} is given twice; keep one")
            values[level] = cells.number(value)
            keys[level] = key
        except ValueError as error:
            raise BadPart(key, error) from None
    if absent := [str(level) for level in levels if level not in values]:
        raise ValueError(f"no value for the level {', '.join(absent)}; every level needs one")
    for low, high in pairwise(levels):
        if values[low] > values[high]:
            crossing = f"{values[low]!r} at {low} is above {values[high]!r} at {high}"
            raise BadPart(keys[high], f"the quantiles cross: {crossing}; they may not decrease")
    return tuple(values[level] for level in levels)


@lru_cache(maxsize=4096)
def _level(levels: Levels, key: str) -> float:
    if (level := round(probability(key), PLACES)) not in levels:
        asked = excerpt(", ".join(_level_names(levels))).strip("'")
        raise ValueError(f"the level {excerpt(key)} is not asked for; give only {asked}")
    return level


@cache
def _slopes(levels: Levels, first_above: int) -> tuple[float, ...]:
    """1[y < q] - t for each level t, where the quantiles from `first_above` on exceed y."""
    return tuple((place >= first_above) - level for place, level in enumerate(levels))


def coverage(levels: Levels, cases: Iterable[tuple[Sequence[float], float]]) -> dict[str, float]:
    """How often each central interval held the outcome, ends included, by its nominal level."""
    places = Counter((bisect_left(each, y), bisect_right(each, y)) for each, y in cases)
    shares = {}
    for low, level in reversed(list(enumerate(levels))):
        mirror = round(1 - level, PLACES)
        if places and level < 0.5 and mirror in levels:
            high = levels.index(mirror)
            held = sum(n for (under, up_to), n in places.items() if low < up_to and under <= high)
            shares[cells.decimal(round(mirror - level, PLACES))] = held / places.total()
    return shares


@cache
def _shown_places(levels: Levels) -> list[int]:
    nearest = (min(levels, key=lambda level: abs(level - each)) for each in _SHOWN_LEVELS)
    return sorted(set(map(levels.index, nearest)))


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
