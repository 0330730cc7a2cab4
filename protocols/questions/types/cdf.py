"""A question whose options are rising thresholds. Its forecast is the chance of not exceeding each.

Its answer is the lowest threshold that the outcome did not exceed, or else `above`.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar

from foreseal.protocols.questions import cells
from foreseal.protocols.questions.types.base import (
    ForecastType,
    Measuring,
    QuestionShape,
    QuestionsResult,
    ScoredCase,
    as_mapping,
)
from foreseal.protocols.questions.types.choice import RPS, Chances
from foreseal.schemas.metrics import Definition, brier
from foreseal.schemas.probabilities import BadPart, Probability, by_option, percent
from foreseal.support import limits

ABOVE = "above"


class CdfResult(QuestionsResult, frozen=True):
    rps: float | None


class Cdf(ForecastType):
    answer_is_number = True
    key = "cdf"
    accepted_keys = ("cdf",)
    row_keys: ClassVar = {"cdf": dict[str, Probability]}
    metrics = (RPS,)
    task_words = Definition(
        "Thresholds", "An entry gives the chance that the outcome does not exceed each threshold."
    )

    def problems(self, rules: Measuring, question: QuestionShape) -> Iterator[str]:
        thresholds = question.options
        if not 1 <= len(thresholds) <= limits.OPTIONS or ABOVE in thresholds:
            yield f"a cdf needs 1 to {limits.OPTIONS:,} thresholds as its options, none called {ABOVE!r}"
        elif (numbers := as_numbers(thresholds)) and numbers != sorted(set(numbers)):
            yield "its thresholds must all differ, and rise"

    def stored_answer(self, question: QuestionShape, value: object) -> str:
        numbers = as_numbers(question.options)
        if numbers is None or value == ABOVE:
            return cells.option(value, (*question.options, ABOVE))
        outcome = cells.number(value)
        pairs = zip(question.options, numbers, strict=True)
        return next((name for name, threshold in pairs if outcome <= threshold), ABOVE)

    def read_forecast(
        self, rules: Measuring, question: QuestionShape, key: str, value: Any
    ) -> Chances:
        thresholds = question.options
        given = as_mapping(value, "threshold")
        chances = by_option(given, lambda name: cells.option(name, thresholds))
        if absent := [each for each in thresholds if each not in chances]:
            raise ValueError(f"no value for {', '.join(absent)}; every threshold needs one")
        for low, high in pairwise(thresholds):
            if chances[low] > chances[high]:
                fall = f"{chances[low]!r} at {low} is above {chances[high]!r} at {high}"
                raise BadPart(high, f"{fall}; a cdf may not decrease")
        return tuple(chances[each] for each in thresholds)

    def write_forecast(self, rules: Measuring, question: QuestionShape, forecast: Chances) -> Any:
        return dict(zip(question.options, forecast, strict=True))

    def blank_forecast(self, rules: Measuring, question: QuestionShape) -> Any:
        return dict.fromkeys(question.options)

    def values(
        self, rules: Measuring, question: QuestionShape, answer: str, forecast: Chances
    ) -> dict[str, float]:
        return {"rps": brier(forecast, _not_exceeded(question, answer))}

    def telling_answers(
        self, question: QuestionShape, forecasts: Sequence[Chances]
    ) -> Iterable[str]:
        return *question.options, ABOVE

    def result(
        self,
        rules: Measuring,
        figures: Mapping[str, Any],
        values: Mapping[str, Sequence[float]],
        answered: Sequence[ScoredCase],
    ) -> CdfResult:
        return CdfResult(**figures)

    def chances(
        self, question: QuestionShape, answer: str, forecast: Chances
    ) -> Iterable[tuple[float, bool]]:
        return zip(forecast, _not_exceeded(question, answer), strict=True)

    def spell_answer(self, answer: str) -> str:
        return "above them all" if answer == ABOVE else f"up to {answer}"

    def headings(self, rules: Measuring, question: QuestionShape) -> tuple[str, ...]:
        return tuple(f"Up to {each}" for each in question.options)

    def spell_forecast(
        self, rules: Measuring, question: QuestionShape, forecast: Chances
    ) -> list[str]:
        return list(map(percent, forecast))


def as_numbers(thresholds: Sequence[str]) -> list[float] | None:
    """None if they are names, such as those of weeks."""
    try:
        numbers = list(map(float, thresholds))
    except ValueError:
        return None
    return numbers if all(map(math.isfinite, numbers)) else None


def _not_exceeded(question: QuestionShape, answer: str) -> list[bool]:
    first = (*question.options, ABOVE).index(answer)
    return [place >= first for place in range(len(question.options))]
