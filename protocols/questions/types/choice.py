"""A choice among options. Its forecast is one probability for each of them, summing to 1."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from operator import mul, sub
from typing import Any, ClassVar

from foreseal.protocols.questions import cells
from foreseal.protocols.questions.types.base import Levels, QuestionShape, QuestionType, as_mapping
from foreseal.protocols.questions.types.binary import LOG, BinaryResult, surprise
from foreseal.schemas.metrics import ACCURACY, SUMMED_BRIER, Definition, Metric, accuracy
from foreseal.schemas.probabilities import Probability, by_option, distribution, percent
from foreseal.support import limits

Chances = tuple[float, ...]


class ChoiceResult(BinaryResult, frozen=True):
    """`rps` covers the questions whose options are ordered."""

    rps: float | None


class Choice(QuestionType):
    answer_is_option = True
    key = "probabilities"
    accepted_keys = ("probabilities", "option", "answer")
    row_keys: ClassVar = {"probabilities": dict[str, Probability], "answer": str}
    long_columns = (("option", "probability"),)
    metrics = (SUMMED_BRIER, LOG, ACCURACY, Metric("rps", lower_is_better=True, lowest=0))
    task_words = Definition("Choices", "An entry gives each option a chance.")
    metric_words: ClassVar = {
        "rps": Definition(
            "Ranked probability score",
            "For options that have an order: like the Brier score, but a near miss costs less than "
            "a far one. 0 is perfect.",
        )
    }

    def problems(self, levels: Levels, question: QuestionShape) -> Iterator[str]:
        options = question.options
        if not 2 <= len(options) <= limits.OPTIONS:
            yield (
                f"a choice needs 2 to {limits.OPTIONS:,} options, as a JSON list or separated by "
                f"'|', and it has {len(options):,}"
            )
        elif len(set(options)) < len(options):
            yield "one of its options is repeated"
        elif not all(option and option == option.strip() for option in options):
            yield "one of its options is empty, or has spaces around it"

    def stored_answer(self, question: QuestionShape, value: object) -> str:
        return cells.option(value, question.options)

    def read_forecast(
        self, levels: Levels, question: QuestionShape, key: str, value: Any
    ) -> Chances:
        options = question.options
        names_an_option = isinstance(value, str) and value in options
        if key == "answer" or names_an_option:
            chosen = cells.option(value, options)
            return tuple(float(option == chosen) for option in options)
        chances = by_option(as_mapping(value, "option"), lambda name: cells.option(name, options))
        return distribution(chances, options)

    def write_forecast(self, levels: Levels, question: QuestionShape, forecast: Chances) -> Any:
        return dict(zip(question.options, forecast, strict=True))

    def blank_forecast(self, levels: Levels, question: QuestionShape) -> Any:
        return dict.fromkeys(question.options)

    def no_skill(self, question: QuestionShape) -> Chances:
        return (1 / len(question.options),) * len(question.options)

    def values(
        self, levels: Levels, question: QuestionShape, answer: str, forecast: Chances
    ) -> dict[str, float]:
        true = question.options.index(answer)
        outcomes = [0.0] * len(forecast)
        outcomes[true] = 1.0
        errors = list(map(sub, forecast, outcomes))
        values = {
            "brier": _squares(errors),
            "log": surprise(forecast[true]),
            "accuracy": accuracy(forecast, outcomes),
        }
        if question.ordered:
            values["rps"] = _squares(list(accumulate(errors)))
        return values

    def telling_answers(
        self, question: QuestionShape, forecasts: Sequence[Chances]
    ) -> Iterable[str]:
        return question.options

    def result(
        self,
        levels: Levels,
        figures: Mapping[str, Any],
        values: Mapping[str, Sequence[float]],
        answered: Iterable[tuple[Any, str]],
    ) -> ChoiceResult:
        return ChoiceResult(**figures, infinite=values.get("log", ()).count(math.inf))

    def chances(
        self, question: QuestionShape, answer: str, forecast: Chances
    ) -> Iterable[tuple[float, bool]]:
        return zip(forecast, (option == answer for option in question.options), strict=True)

    def headings(self, levels: Levels, question: QuestionShape) -> tuple[str, ...]:
        return question.options

    def spell_forecast(self, levels: Levels, forecast: Chances) -> list[str]:
        return [percent(chance) for chance in forecast]


def _squares(errors: Sequence[float]) -> float:
    # `metrics.brier` takes a power, whose last bit can differ from that of this product.
    return math.fsum(map(mul, errors, errors))
