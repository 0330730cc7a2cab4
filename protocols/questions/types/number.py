"""A question whose answer is a number. Its forecast is one quantile for each of its levels.

An entry may give samples in their place. It is then scored on the samples' quantiles too.
"""

import math
import struct
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import pairwise, repeat
from operator import mul, sub
from typing import Any, ClassVar

from msgspec import UNSET, UnsetType

from foreseal.protocols.questions import cells
from foreseal.protocols.questions.types import quantities
from foreseal.protocols.questions.types.base import (
    PLACES,
    Levels,
    Measuring,
    QuestionShape,
    ScaledResult,
    ScoredCase,
    as_mapping,
    levels_of,
    scale_of,
)
from foreseal.protocols.questions.types.quantities import AE_MEDIAN, CRPS, Numbers, Quantity
from foreseal.schemas.metrics import Definition, Metric
from foreseal.schemas.probabilities import BadPart, percent, probability
from foreseal.support.errors import excerpt

WIS_PARTS = ("dispersion", "overprediction", "underprediction")
# On a page: the intervals whose coverage is shown.
_SHOWN_INTERVALS = ("0.5", "0.95")
_COVERAGE = "coverage_"


class Sampled(array):  # type: ignore[type-arg]
    """The quantiles of an entry's `samples`."""

    samples: Numbers


class NumberResult(ScaledResult, frozen=True):
    """`coverage` is the share of outcomes within each central interval, by its nominal level.

    `wis` is the sum of `dispersion`, `overprediction` and `underprediction`. Those are absent unless
    the levels pair up into central intervals. `crps` covers the questions that got samples.
    """

    wis: float | None
    ae_median: float | None
    coverage: dict[str, float]
    dispersion: float | UnsetType = UNSET
    overprediction: float | UnsetType = UNSET
    underprediction: float | UnsetType = UNSET
    crps: float | UnsetType = UNSET


class Number(Quantity):
    key = "quantiles"
    accepted_keys = ("quantiles", "quantile", "samples")
    row_keys: ClassVar = {"quantiles": dict[str, float]}
    long_columns = (("quantile", "value"),)
    metrics = (Metric("wis", lower_is_better=True, lowest=0), AE_MEDIAN, CRPS)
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

    def problems(self, rules: Measuring, question: QuestionShape) -> Iterator[str]:
        yield from super().problems(rules, question)
        if not levels_of(rules, question):
            yield "a number question needs `quantiles` in the recipe, such as [0.025, 0.5, 0.975]"

    def read_forecast(
        self, rules: Measuring, question: QuestionShape, key: str, value: Any
    ) -> Numbers:
        levels = levels_of(rules, question)
        if key == "samples":
            samples = quantities.read_samples(rules, value)
            sampled = Sampled("d", quantities.quantiles_of(samples, levels))
            sampled.samples = samples
            return sampled
        given = as_mapping(value, "level")
        # Nearly every row is canonical, and is checked without a Python step for each value.
        values = list(given.values())
        is_plain = tuple(given) == level_names(levels) and quantities.are_plain(values)
        if not is_plain or values != sorted(values):
            values = _spelt_quantiles(levels, given)
        quantities.require_on_scale(rules, values[0])
        return array("d", values)

    def key_of(self, forecast: Any) -> str:
        return "samples" if isinstance(forecast, Sampled) else self.key

    def write_forecast(self, rules: Measuring, question: QuestionShape, forecast: Numbers) -> Any:
        if isinstance(forecast, Sampled):
            return forecast.samples.tolist()
        return dict(zip(level_names(levels_of(rules, question)), forecast, strict=True))

    def blank_forecast(self, rules: Measuring, question: QuestionShape) -> Any:
        return dict.fromkeys(level_names(levels_of(rules, question)))

    def values(
        self, rules: Measuring, question: QuestionShape, answer: str, forecast: Numbers
    ) -> dict[str, float]:
        levels = levels_of(rules, question)
        quantiles = quantities.scaled(rules, forecast)
        [outcome] = quantities.scaled(rules, [float(answer)])
        slopes = _slopes(levels, bisect_right(quantiles, outcome))
        losses = map(mul, slopes, map(sub, quantiles, repeat(outcome)))
        values = {"wis": 2 * math.fsum(losses) / len(levels)}
        if 0.5 in levels:
            values["ae_median"] = abs(quantiles[levels.index(0.5)] - outcome)
        if isinstance(forecast, Sampled):
            values["crps"] = quantities.crps(rules, forecast.samples, answer)
        return values

    def all_values(
        self, rules: Measuring, answered: Sequence[ScoredCase]
    ) -> Mapping[str, list[float]] | None:
        from foreseal.protocols.questions.types.quantile_scores import QuantileBlock

        blocks = QuantileBlock.of(rules, answered)
        has_samples = Sampled in {type(each.forecast) for each in answered}
        return blocks[0].values() if len(blocks) == 1 and not has_samples else None

    def telling_answers(
        self, question: QuestionShape, forecasts: Sequence[Numbers]
    ) -> Iterable[str]:
        # The gap between two scores bends only at a quantile, and is level beyond the outermost.
        samples = (each.samples for each in forecasts if isinstance(each, Sampled))
        return map(repr, set().union(*forecasts, *samples))

    def result(
        self,
        rules: Measuring,
        figures: Mapping[str, Any],
        values: Mapping[str, Sequence[float]],
        answered: Sequence[ScoredCase],
    ) -> NumberResult:
        from foreseal.protocols.questions.types import quantile_scores

        if isinstance(values, quantile_scores.BlockValues):
            blocks = [values.block]
        else:
            blocks = quantile_scores.QuantileBlock.of(rules, answered)
        found = dict(figures)
        found.update(zip(WIS_PARTS, quantile_scores.parts(blocks), strict=False))
        if "crps" not in values:
            del found["crps"], found["lower_is_better"]["crps"]
        return NumberResult(
            **found, coverage=quantile_scores.coverage(blocks), scale=scale_of(rules)
        )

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

    def headings(self, rules: Measuring, question: QuestionShape) -> tuple[str, ...]:
        levels = levels_of(rules, question)
        return tuple(quantities.heading_of(levels[place]) for place in shown_places(levels))

    def spell_forecast(
        self, rules: Measuring, question: QuestionShape, forecast: Numbers
    ) -> list[str]:
        places = shown_places(levels_of(rules, question))
        return quantities.rounded([forecast[place] for place in places])


def nominal_level(metric: str) -> float | None:
    """The share of outcomes that an interval should hold, if the metric is its coverage."""
    return float(metric.removeprefix(_COVERAGE)) if metric.startswith(_COVERAGE) else None


@cache
def level_names(levels: Levels) -> tuple[str, ...]:
    return tuple(map(cells.decimal, levels))


@lru_cache(maxsize=4096)
def level_of(written: str) -> float:
    """A level, however it is spelt. Saved in four bytes, 0.1 comes back as 0.10000000149."""
    level = probability(written)
    [in_four_bytes] = struct.unpack("f", struct.pack("f", level))
    short = float(f"{level:.6g}")
    was_widened = level == in_four_bytes and struct.pack("f", short) == struct.pack("f", level)
    return round(short if was_widened else level, PLACES)


def _spelt_quantiles(levels: Levels, given: Mapping[Any, Any]) -> list[float]:
    values: dict[float, float] = {}
    keys: dict[float, Any] = {}
    for key, value in given.items():
        try:
            if (level := level_of(str(key))) not in levels:
                asked = excerpt(", ".join(level_names(levels))).strip("'")
                raise ValueError(
                    f"the level {excerpt(str(key))} is not asked for; give only {asked}"
                )
            if level in values:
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
    return [values[level] for level in levels]


@cache
def _slopes(levels: Levels, first_above: int) -> tuple[float, ...]:
    """1[y < q] - t for each level t, where the quantiles from `first_above` on exceed y."""
    return tuple((place >= first_above) - level for place, level in enumerate(levels))


@cache
def shown_places(levels: Levels) -> list[int]:
    shown = quantities.SHOWN_LEVELS
    nearest = (min(levels, key=lambda level: abs(level - each)) for each in shown)
    return sorted(set(map(levels.index, nearest)))
