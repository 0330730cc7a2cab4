"""A question in the words that a model gets, wherever Foreseal or its tasks put one to it."""

from typing import cast

from foreseal.models.prompts import Prompts
from foreseal.protocols.questions.recipe import Settings
from foreseal.protocols.questions.records import Question
from foreseal.protocols.questions.types import TYPES
from foreseal.protocols.questions.types.base import AnswerType, ForecastType
from foreseal.protocols.questions.types.choice import LETTERS, is_lettered

PROMPTS = Prompts(__package__, "alone", "marked")


def is_asked_plainly(rules: Settings, question: Question) -> bool:
    """Whether an outside model is asked for its answer, and not for a form of probabilities."""
    kind = TYPES[question.type]
    is_a_test = rules.asks_for_answers or not isinstance(kind, ForecastType)
    return is_a_test and isinstance(kind, AnswerType)


def posed(question: Question) -> str:
    """The passage, any details that the question still has, the question, and its options."""
    details = "\n".join(f"{key}: {text}" for key, text in question.details.items())
    listed = "\n".join(marked_options(question))
    return "\n\n".join(filter(None, (question.context, details, question.text, listed)))


def marked_options(question: Question) -> list[str]:
    options = question.options
    marks = [f"{each}." for each in LETTERS] if is_lettered(question) else ["-"] * len(options)
    return [f"{mark} {option}" for mark, option in zip(marks, options, strict=False)]


def prompt(rules: Settings, question: Question) -> str:
    wanted = cast(AnswerType, TYPES[question.type]).wanted(rules, question)
    request = PROMPTS.fill("alone", wanted=wanted)
    if rules.output_after:
        request = PROMPTS.fill("marked", marker=rules.output_after[0], wanted=wanted)
    return f"{posed(question)}\n\n{request}"
