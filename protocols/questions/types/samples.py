"""A question whose answer is a number, and whose forecast is a list of samples of it."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from foreseal.protocols.questions.types import quantities
from foreseal.protocols.questions.types.base import (
    Measuring,
    QuestionShape,
    ScaledResult,
    ScoredCase,
    scale_of,
)
from foreseal.protocols.questions.types.quantities import CRPS, SHOWN_LEVELS, Numbers, Quantity
from foreseal.schemas.metrics import Definition

_ASKED_OF_A_MODEL = 20


class SamplesResult(ScaledResult, frozen=True):
    crps: float | None


class Samples(Quantity):
    key = "samples"
    accepted_keys = ("samples",)
    row_keys: ClassVar = {"samples": list[float]}
    metrics = (CRPS,)
    task_words = Definition("Samples", "An entry gives many values that the outcome could take.")
    metric_words: ClassVar = {
        "crps": Definition(
            "Continuous ranked probability score",
            "How far the samples were from the outcome, in its own units, with credit for their "
            "spread. 0 is perfect.",
        )
    }

    def read_forecast(
        self, rules: Measuring, question: QuestionShape, key: str, value: Any
    ) -> Numbers:
        return quantities.read_samples(rules, value)

    def write_forecast(self, rules: Measuring, question: QuestionShape, forecast: Numbers) -> Any:
        return forecast.tolist()

    def blank_forecast(self, rules: Measuring, question: QuestionShape) -> Any:
        return [None] * _ASKED_OF_A_MODEL

    def values(
        self, rules: Measuring, question: QuestionShape, answer: str, forecast: Numbers
    ) -> dict[str, float]:
        return {"crps": quantities.crps(rules, forecast, answer)}

    def result(
        self,
        rules: Measuring,
        figures: Mapping[str, Any],
        values: Mapping[str, Sequence[float]],
        answered: Sequence[ScoredCase],
    ) -> SamplesResult:
        return SamplesResult(**figures, scale=scale_of(rules))

    def headings(self, rules: Measuring, question: QuestionShape) -> tuple[str, ...]:
        return tuple(map(quantities.heading_of, SHOWN_LEVELS))

    def spell_forecast(
        self, rules: Measuring, question: QuestionShape, forecast: Numbers
    ) -> list[str]:
        return quantities.rounded(quantities.quantiles_of(forecast, SHOWN_LEVELS))
