"""A question as an outside forecaster gets it."""

from typing import Any

from foreseal.forecast.forecasting import Forecasting
from foreseal.protocols.questions.recipe import QuestionsRecipe
from foreseal.protocols.questions.records import Question
from foreseal.protocols.questions.rules import QuestionsRules
from foreseal.protocols.questions.types import TYPES
from foreseal.release.reader import Release


class QuestionsForecasting(QuestionsRules, Forecasting):
    def shown(self, release: Release, question: Question) -> dict[str, Any]:
        keys = ("id", "type", "text", "options", "ordered")
        return {key: getattr(question, key) for key in keys}

    def blank_forecast(self, recipe: QuestionsRecipe, question: Question) -> dict[str, Any]:
        kind = TYPES[question.type]
        return {kind.key: kind.blank_forecast(recipe.questions.quantiles, question)}


PART = QuestionsForecasting()
