"""A question of yes or no. Its forecast is the probability of yes."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, ClassVar

from foreseal.protocols.questions import cells
from foreseal.protocols.questions.types.base import (
    AnswerType,
    ForecastType,
    Marking,
    Measuring,
    QuestionShape,
    QuestionsResult,
    ScoredCase,
)
from foreseal.schemas.metrics import ACCURACY, BRIER, Definition, Metric, accuracy, brier
from foreseal.schemas.probabilities import Probability, percent, probability
from foreseal.support.errors import excerpt

YES = "1"
NO = "0"
LOG = Metric("log", lower_is_better=True, lowest=0)


class BinaryResult(QuestionsResult, frozen=True):
    """`infinite` counts the outcomes that were given no chance, any one of which makes `log` null."""

    brier: float | None
    log: float | None
    accuracy: float | None
    infinite: int


class Binary(ForecastType, AnswerType):
    key = "p"
    accepted_keys = ("p", "answer", "output", "probability")
    row_keys: ClassVar = {"p": Probability}
    metrics = (BRIER, LOG, ACCURACY)
    task_words = Definition("Yes or no", "An entry gives the chance that the answer is yes.")
    answer_words = Definition("Yes or no", "A model answers yes or no.")
    metric_words: ClassVar = {
        "log": Definition(
            "Log score",
            "How surprised an entry was by what happened: minus the logarithm of the chance that "
            "it gave. 0 is perfect, and one outcome that was given no chance makes it infinite.",
        )
    }

    def stored_answer(self, question: QuestionShape, value: object) -> str:
        if (truth := cells.truth(value)) is not None:
            return YES if truth else NO
        try:
            return cells.decimal(probability(cells.text(value)))
        except ValueError:
            message = f"{excerpt(value)} is not yes, no, or a fraction from 0 to 1"
            raise ValueError(message) from None

    def read_forecast(
        self, rules: Measuring, question: QuestionShape, key: str, value: Any
    ) -> float:
        return float(self.stored_answer(question, value)) if key == "answer" else probability(value)

    def read_answer(self, marking: Marking, question: QuestionShape, said: str) -> str:
        return self.stored_answer(question, said.removesuffix("."))

    def marks(
        self, marking: Marking, accepted: Sequence[str], answer: str | None
    ) -> Mapping[str, float]:
        is_decided = accepted[0] in (YES, NO)  # and not a fraction, such as a market's price
        return super().marks(marking, accepted, answer) if is_decided else {}

    def wanted(self, marking: Marking, question: QuestionShape) -> str:
        return "yes or no"

    def no_skill(self, question: QuestionShape) -> float:
        return 0.5

    def values(
        self, rules: Measuring, question: QuestionShape, answer: str, forecast: float
    ) -> Mapping[str, float]:
        return _values(forecast, answer)

    def telling_answers(self, question: QuestionShape, forecasts: Sequence[float]) -> Iterable[str]:
        # The gap between two Brier scores is linear in the answer, so no fraction goes beyond these.
        return YES, NO

    def result(
        self,
        rules: Measuring,
        figures: Mapping[str, Any],
        values: Mapping[str, Sequence[float]],
        answered: Sequence[ScoredCase],
    ) -> BinaryResult:
        return BinaryResult(**figures, infinite=values.get("log", ()).count(math.inf))

    def chances(
        self, question: QuestionShape, answer: str, forecast: float
    ) -> Iterator[tuple[float, bool]]:
        if answer in (YES, NO):
            yield forecast, answer == YES

    def spell_answer(self, answer: str) -> str:
        return {YES: "Yes", NO: "No"}.get(answer, answer)

    def headings(self, rules: Measuring, question: QuestionShape) -> tuple[str, ...]:
        return ("Chance of yes",)

    def spell_forecast(
        self, rules: Measuring, question: QuestionShape, forecast: float
    ) -> list[str]:
        return [percent(forecast)]


# The no-skill forecast is scored on every question.
@lru_cache(maxsize=256)
def _values(chance: float, answer: str) -> Mapping[str, float]:
    outcome = float(answer)
    values = {"brier": brier((chance,), (outcome,))}
    if outcome in (0, 1):
        values["log"] = surprise(chance if outcome else 1 - chance)
        values["accuracy"] = accuracy((chance, 1 - chance), (outcome, 1 - outcome))
    return values


def surprise(chance: float) -> float:
    """The log score of an outcome that was given this chance."""
    return abs(math.log(chance)) if chance else math.inf
