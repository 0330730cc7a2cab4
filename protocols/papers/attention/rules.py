"""The rules of research attention."""

import math
from collections.abc import Iterator, Mapping
from datetime import timedelta
from fractions import Fraction
from typing import Any, ClassVar

from foreseal.protocols.papers.attention import submissions
from foreseal.protocols.papers.attention.recipe import AttentionRecipe, AttentionTable
from foreseal.protocols.papers.attention.records import AttentionAnswer, AttentionQuestion
from foreseal.protocols.papers.rules.protocol import PaperRules
from foreseal.schemas.probabilities import Probability
from foreseal.schemas.times import midnight


class AttentionRules(PaperRules):
    name = "attention"
    subject = "research attention"
    recipe_kind = AttentionRecipe
    question_kind = AttentionQuestion
    answer_kind = AttentionAnswer
    table_kind = AttentionTable
    row_keys: ClassVar = {
        "p_gain": Probability,
        "probabilities": dict[str, Probability],
        "shares": dict[str, Probability],
    }
    forecast_keys = tuple(row_keys)
    long_columns = (("option", "probability"),)

    def schemas(self) -> Mapping[str, Any]:
        own = {"recipe": AttentionRecipe, "question": AttentionQuestion, "answer": AttentionAnswer}
        return {**super().schemas(), **own}

    def head_start(self, recipe: AttentionRecipe, round: str) -> Iterator[str]:
        window = recipe.window(round)
        overlap = recipe.rounds[round].deadline - midnight(window.start)
        if (days := math.ceil(overlap / timedelta(days=1))) > 0:
            yield (
                f"the deadline of {round} is inside its period, so a team can see up to {days} of "
                f"the {(window.end - window.start).days} days that decide the answers"
            )

    def outcome(self, answer: AttentionAnswer) -> object:
        if answer.accepted or answer.unscored:
            return answer.accepted
        shares = {each.direction: Fraction(each.later or 0) for each in answer.shares}
        return {id: sum(other < share for other in shares.values()) for id, share in shares.items()}

    def read_forecast(
        self, recipe: Any, question: AttentionQuestion, row: Mapping[str, Any]
    ) -> Any:
        return submissions.read_forecast(question, row)

    def write_forecast(
        self, recipe: Any, question: AttentionQuestion, forecast: Any
    ) -> dict[str, Any]:
        chances = dict(zip(question.options, forecast, strict=True))
        return {self.prediction_key(question): forecast[0] if question.task == "trend" else chances}

    def prediction_key(self, question: AttentionQuestion) -> str:
        return submissions.KEYS[question.task]


PART = AttentionRules()
