"""A question as a forecaster or a model gets it."""

from collections.abc import Iterator, Sequence
from typing import Any, cast

from msgspec.structs import replace

from foreseal.forecast.ask_code import plain_runner, with_details
from foreseal.forecast.forecasting import Forecasting
from foreseal.forecast.runner import Runner
from foreseal.protocols.questions.harnesses.lm_eval_task import lm_eval_files
from foreseal.protocols.questions.images import as_uri
from foreseal.protocols.questions.prompting import is_asked_plainly, prompt
from foreseal.protocols.questions.recipe import QuestionsRecipe
from foreseal.protocols.questions.records import Question
from foreseal.protocols.questions.rules import QuestionsRules
from foreseal.protocols.questions.submissions import read_reply
from foreseal.protocols.questions.types import TYPES
from foreseal.protocols.questions.types.base import AnswerType, ForecastType
from foreseal.release.reader import Release
from foreseal.release.slices import grouped
from foreseal.schemas.plain_answers import ANSWER, PlainAnswer
from foreseal.schemas.runs import Model, as_model
from foreseal.support.errors import InputError
from foreseal.support.paths import several


class QuestionsForecasting(QuestionsRules, Forecasting):
    def shown(self, release: Release, question: Question) -> dict[str, Any]:
        keys = ("id", "type", "text", "options", "ordered")
        material = (key for key in ("context", "image") if getattr(question, key))
        return {key: getattr(question, key) for key in (*keys, *material)}

    def image(self, release: Release, question: Question) -> str | None:
        return question.image and as_uri(question.image, release.sealed.read)

    def blank_forecast(self, recipe: QuestionsRecipe, question: Question) -> dict[str, Any]:
        if is_asked_plainly(recipe.questions, question):
            return {ANSWER: None}
        kind = cast(ForecastType, TYPES[question.type])
        return {kind.key: kind.blank_forecast(recipe.questions.quantiles, question)}

    def plain_prompt(
        self, recipe: QuestionsRecipe, question: Question, show: Sequence[str]
    ) -> str | None:
        if not is_asked_plainly(recipe.questions, question):
            return None
        return prompt(recipe.questions, with_details(show, question))

    def read_reply(self, recipe: QuestionsRecipe, question: Question, reply: str) -> PlainAnswer:
        return read_reply(recipe.questions, question, reply)

    def exported_files(
        self,
        release: Release,
        questions: Sequence[Question],
        show: Sequence[str],
        with_answers: bool,
    ) -> Iterator[tuple[str, bytes]]:
        for path in sorted({each.image for each in questions if each.image}):
            yield path, release.sealed.read(path)
        yield from lm_eval_files(release, [with_details(show, q) for q in questions], with_answers)

    def runner(
        self,
        release: Release,
        forecaster: Any,
        questions: Sequence[Question],
        *,
        show: Sequence[str] = (),
        model: str | Model | None = None,
    ) -> Runner:
        if model is None:
            return plain_runner(release, forecaster, show, lambda each: _on_disk(release, each))
        from foreseal.protocols.questions.ask_model import (
            AnsweringModel,
        )  # its client is slow to load

        if forecaster is not None:
            raise InputError("--model does not apply to a forecaster here; give one of the two")
        for key in several(show):
            grouped(release, questions, key)  # refuses a key that no question has
        for each in questions:
            if not isinstance(TYPES[each.type], AnswerType):
                raise InputError(
                    f"{each.id} asks for quantiles, which --model cannot give; use --scope"
                )
        return AnsweringModel(release, as_model(model), several(show))


def _on_disk(release: Release, question: Question) -> Question:
    """The question with its image as a path that a user's code can open, once that is checked."""
    if not question.image:
        return question
    release.sealed.read(question.image)
    return replace(question, image=str(release.sealed.locate(question.image)))


PART = QuestionsForecasting()
