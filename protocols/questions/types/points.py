"""Questions whose forecast is one number. Each has the score under which the truth does best."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

from foreseal.protocols.questions import cells
from foreseal.protocols.questions.types import quantities
from foreseal.protocols.questions.types.base import (
    Measuring,
    QuestionShape,
    QuestionsResult,
    ScaledResult,
    ScoredCase,
    scale_of,
)
from foreseal.protocols.questions.types.quantities import AE_MEDIAN, Quantity
from foreseal.schemas.metrics import Definition, Metric

# A squared error is squared again for its interval, and must not overflow.
_LARGEST_MEAN = 1e50


class MedianResult(ScaledResult, frozen=True):
    ae_median: float | None


class MeanResult(QuestionsResult, frozen=True):
    se_mean: float | None


class _Point(Quantity):
    def headings(self, rules: Measuring, question: QuestionShape) -> tuple[str, ...]:
        return (self.key.title(),)

    def spell_forecast(
        self, rules: Measuring, question: QuestionShape, forecast: float
    ) -> list[str]:
        return quantities.rounded([forecast])


class Median(_Point):
    key = "median"
    accepted_keys = ("median",)
    row_keys: ClassVar = {"median": float}
    metrics = (AE_MEDIAN,)
    task_words = Definition(
        "Medians", "An entry gives the value that the outcome is as likely to be above as below."
    )

    def read_forecast(
        self, rules: Measuring, question: QuestionShape, key: str, value: Any
    ) -> float:
        quantities.require_on_scale(rules, median := cells.number(value))
        return median

    def values(
        self, rules: Measuring, question: QuestionShape, answer: str, forecast: float
    ) -> dict[str, float]:
        median, outcome = quantities.scaled(rules, [forecast, float(answer)])
        return {"ae_median": abs(median - outcome)}

    def telling_answers(self, question: QuestionShape, forecasts: Sequence[float]) -> Iterable[str]:
        return map(repr, set(forecasts))

    def result(
        self,
        rules: Measuring,
        figures: Mapping[str, Any],
        values: Mapping[str, Sequence[float]],
        answered: Sequence[ScoredCase],
    ) -> MedianResult:
        return MedianResult(**figures, scale=scale_of(rules))


class Mean(_Point):
    """It is never scored on the log scale, where the true mean would not be the best forecast."""

    key = "mean"
    accepted_keys = ("mean",)
    row_keys: ClassVar = {"mean": float}
    metrics = (Metric("se_mean", lower_is_better=True, lowest=0),)
    task_words = Definition("Means", "An entry gives the value that it expects on average.")
    metric_words: ClassVar = {
        "se_mean": Definition(
            "Squared error", "The square of how far an entry's mean was from the outcome."
        )
    }

    def stored_answer(self, question: QuestionShape, value: object) -> str:
        _within_limit(value)
        return super().stored_answer(question, value)

    def scale_problems(self, rules: Measuring, answer: str) -> Iterator[str]:
        yield from ()

    def read_forecast(
        self, rules: Measuring, question: QuestionShape, key: str, value: Any
    ) -> float:
        return _within_limit(value)

    def values(
        self, rules: Measuring, question: QuestionShape, answer: str, forecast: float
    ) -> dict[str, float]:
        error = forecast - float(answer)
        return {"se_mean": error * error}

    def result(
        self,
        rules: Measuring,
        figures: Mapping[str, Any],
        values: Mapping[str, Sequence[float]],
        answered: Sequence[ScoredCase],
    ) -> MeanResult:
        return MeanResult(**figures)


def _within_limit(value: object) -> float:
    if abs(number := cells.number(value)) > _LARGEST_MEAN:
        raise ValueError(f"{number:g} is beyond the limit of {_LARGEST_MEAN:g} for a mean")
    return number
