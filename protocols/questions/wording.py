"""How a leaderboard puts questions, answers and forecasts into words."""

from collections.abc import Sequence
from typing import Any, cast

from foreseal.evaluate.leaderboard.wording import Asked, Wording
from foreseal.protocols.questions.recipe import QuestionsRecipe
from foreseal.protocols.questions.records import Answer, Question
from foreseal.protocols.questions.rules import type_of_task
from foreseal.protocols.questions.types import TYPES
from foreseal.release.reader import Release
from foreseal.schemas.metrics import Definition


class QuestionsWording(Wording):
    def __init__(self, release: Release) -> None:
        super().__init__(release)
        self._levels = cast(QuestionsRecipe, release.recipe).questions.quantiles

    def about(self) -> str:
        return "Entries forecast a set of questions, whose answers the maintainer supplies."

    def task(self, task: str) -> Definition:
        return type_of_task(task).task_words

    def metric(self, name: str) -> Definition:
        for kind in TYPES.values():
            if definition := kind.define(name):
                return definition
        return super().metric(name)

    def guess(self, name: str) -> Definition:
        return Definition("even guess", "The same chance for every option, which needs no skill.")

    def question(self, question: Question, answer: Answer) -> Asked:
        kind = TYPES[question.type]
        outcome = kind.spell_answer(answer.answer) if answer.answer else "Void"
        if answer.status == "provisional":
            outcome += " (provisional)"
        return Asked(question.text, outcome, kind.headings(self._levels, question))

    def forecast(self, question: Question, forecast: Any) -> Sequence[str]:
        return TYPES[question.type].spell_forecast(self._levels, forecast)
