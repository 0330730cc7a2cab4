"""A question as a forecaster or a model gets it."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, cast

from msgspec.structs import replace

from foreseal.forecast.ask_code import plain_runner, with_details
from foreseal.forecast.evidence import Evidence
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
from foreseal.support.options import with_options
from foreseal.support.paths import several


class QuestionsForecasting(QuestionsRules, Forecasting):
    def shown(self, release: Release, question: Question) -> dict[str, Any]:
        keys = ("id", "type", "text", "options", "ordered")
        material = (key for key in ("context", "image", "unit") if getattr(question, key))
        cutoff = {"cutoff": str(question.cutoff)} if question.cutoff else {}
        return {key: getattr(question, key) for key in (*keys, *material)} | cutoff

    def evidence(self, release: Release, allow_later_text: bool) -> Evidence | None:
        if not (rules := cast(QuestionsRecipe, release.recipe).documents):
            return None
        from foreseal.protocols.questions.evidence import DocumentEvidence  # Arrow is slow to load

        return DocumentEvidence(release, rules, allow_later_text)

    def image(self, release: Release, question: Question) -> str | None:
        return question.image and as_uri(question.image, release.sealed.read)

    def blank_forecast(self, recipe: QuestionsRecipe, question: Question) -> dict[str, Any]:
        if is_asked_plainly(recipe.questions, question):
            return {ANSWER: None}
        kind = cast(ForecastType, TYPES[question.type])
        return {kind.key: kind.blank_forecast(recipe.questions, question)}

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
        **searching: Any,
    ) -> Runner:
        """`searching` are the options of a release with documents."""
        seen = self.evidence(release, searching.get("allow_later_text", False))
        if seen:
            searching.pop("allow_later_text", None)
        if seen is None or model is None:
            whom = "a forecaster that is no model" if seen else "a release without documents"
            with_options(lambda: None, whom, **searching)
        if model is None:
            runner = plain_runner(release, forecaster, show, lambda each: _for_code(release, each))
            return dataclasses.replace(runner, sees=seen.view) if seen else runner
        if forecaster is not None and not (seen and forecaster == "agent"):
            raise InputError("--model does not apply to a forecaster here; give one of the two")
        for key in several(show):
            grouped(release, questions, key)  # refuses a key that no question has
        # These are imported only now, since a model's client is slow to load.
        if seen:
            from foreseal.protocols.questions.agent import searching_model

            make = with_options(searching_model, "a question set", **searching)
            return make(seen, as_model(model), questions, several(show))
        from foreseal.protocols.questions.ask_model import AnsweringModel

        for each in questions:
            if not isinstance(TYPES[each.type], AnswerType):
                raise InputError(
                    f"{each.id} asks for numbers, which --model cannot give; use --scope"
                )
        return AnsweringModel(release, as_model(model), several(show))


def _for_code(release: Release, question: Question) -> Question:
    """With its levels, and its image as a path that a user's code can open, once that is checked."""
    if question.type == "number":
        rules = cast(QuestionsRecipe, release.recipe).questions
        question = replace(question, quantiles=question.quantiles or rules.quantiles)
    if not question.image:
        return question
    release.sealed.read(question.image)
    return replace(question, image=str(release.sealed.locate(question.image)))


PART = QuestionsForecasting()
