"""How a leaderboard puts questions, answers and forecasts into words."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from foreseal.evaluate.leaderboard.wording import Asked, Wording
from foreseal.protocols.questions.recipe import QuestionsRecipe
from foreseal.protocols.questions.records import Answer, Question
from foreseal.protocols.questions.rules import type_of_task, unit_of_task
from foreseal.protocols.questions.submissions import as_forecast
from foreseal.protocols.questions.types import TYPES
from foreseal.protocols.questions.types.base import AnswerType, ForecastType
from foreseal.release.reader import Release
from foreseal.schemas.metrics import Definition
from foreseal.schemas.plain_answers import PlainAnswer

_ACCURACY = Definition(
    "Accuracy",
    "The share of questions that a model got right. A blank or unusable answer is wrong.",
)
_SCALED = ("wis", "ae_median", "crps")
_LONGEST_ANSWER = 300  # characters that a page shows


class QuestionsWording(Wording):
    def __init__(self, release: Release) -> None:
        super().__init__(release)
        self._rules = cast(QuestionsRecipe, release.recipe).questions
        self.is_of_answers = self._rules.asks_for_answers

    def about(self) -> str:
        if self.is_of_answers:
            return "Models answer a set of questions, whose right answers the maintainer supplies."
        return "Entries forecast a set of questions, whose answers the maintainer supplies."

    def task(self, task: str) -> Definition:
        kind = type_of_task(task)
        words = kind.task_words
        if self.is_of_answers and isinstance(kind, AnswerType):
            words = kind.answer_words
        if not (unit := unit_of_task(task)):
            return words
        target = self._rules.hubverse.targets.get(unit) if self._rules.hubverse else None
        return Definition(f"{words.name}: {target.name if target else unit}", words.meaning)

    def metric(self, name: str) -> Definition:
        if name == "accuracy" and self.is_of_answers:
            return _ACCURACY
        if name == "overall":
            scopes = " and ".join(self._rules.overall)
            return Definition("Overall", f"The mean of the first score's means on {scopes}.")
        for kind in TYPES.values():
            if definition := kind.define(name):
                return self._on_its_scale(name, definition)
        return super().metric(name)

    def _on_its_scale(self, metric: str, words: Definition) -> Definition:
        if self._rules.scale is None or metric not in _SCALED:
            return words
        meaning = words.meaning.replace(", in its own units", "")
        return Definition(
            f"{words.name}, log scale",
            f"{meaning} Each value x is taken as ln(1 + x), so that large ones do not decide.",
        )

    def guess(self, name: str) -> Definition:
        if self.is_of_answers:
            return Definition("random guess", "What picking an option at random gets on average.")
        return Definition("even guess", "The same chance for every option, which needs no skill.")

    def question(self, question: Question, answer: Answer) -> Asked:
        kind = TYPES[question.type]
        outcome = " or ".join(map(kind.spell_answer, answer.accepted)) or "Void"
        if answer.status == "provisional":
            outcome += " (provisional)"
        if self.is_of_answers or not isinstance(kind, ForecastType):
            return Asked(question.text, outcome, ("Answer",))
        return Asked(question.text, outcome, kind.headings(self._rules, question))

    def forecast(self, question: Question, forecast: Any) -> Sequence[str]:
        kind = TYPES[question.type]
        if isinstance(forecast, PlainAnswer):
            if forecast.answer is None:
                return ["blank or unusable"]
            if self.is_of_answers or not isinstance(kind, ForecastType):
                return [kind.spell_answer(forecast.answer)[:_LONGEST_ANSWER]]
            forecast = as_forecast(self._rules, question, forecast)
        return cast(ForecastType, kind).spell_forecast(self._rules, question, forecast)

    def forecast_lines(
        self, asked: Mapping[str, Question], forecasts: Mapping[str, Any]
    ) -> Mapping[str, str]:
        if {(each.type, each.quantiles) for each in asked.values()} != {("number", ())}:
            return super().forecast_lines(asked, forecasts)
        from foreseal.protocols.questions.types.quantile_texts import spell_many  # with NumPy

        ids = list(filter(forecasts.__contains__, asked))
        lines = spell_many(self._rules.quantiles, list(map(forecasts.__getitem__, ids)))
        return dict(zip(ids, lines, strict=True))
