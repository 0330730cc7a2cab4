"""A choice among options. Its forecast is one probability for each of them, summing to 1."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from operator import mul, sub
from string import ascii_uppercase
from typing import Any, ClassVar

from foreseal.protocols.questions import cells
from foreseal.protocols.questions.types.base import (
    AnswerType,
    ForecastType,
    Marking,
    Measuring,
    QuestionShape,
    ScoredCase,
    as_mapping,
)
from foreseal.protocols.questions.types.binary import LOG, BinaryResult, surprise
from foreseal.schemas.metrics import ACCURACY, SUMMED_BRIER, Definition, Metric, accuracy
from foreseal.schemas.probabilities import Probability, by_option, distribution, percent
from foreseal.support import limits
from foreseal.support.errors import excerpt

Chances = tuple[float, ...]

RPS = Metric("rps", lower_is_better=True, lowest=0)
LETTERS = ascii_uppercase
# C, (C), C. or C), perhaps with the option itself after it.
_LETTER = re.compile(r"\(?([A-Za-z])(?:[.):]|\)\.)?(?:\s+(.+))?", re.DOTALL)
_INDEX = re.compile("[0-9]{1,4}")
# How Inspect, among others, has a model mark its choice.
_ANSWER_LINE = re.compile(r"answer:(.*)", re.IGNORECASE)


class ChoiceResult(BinaryResult, frozen=True):
    """`rps` covers the questions whose options are ordered."""

    rps: float | None


class Choice(ForecastType, AnswerType):
    answer_is_option = True
    key = "probabilities"
    accepted_keys = ("probabilities", "option", "answer", "output")
    row_keys: ClassVar = {"probabilities": dict[str, Probability], "answer": str}
    long_columns = (("option", "probability"),)
    metrics = (SUMMED_BRIER, LOG, ACCURACY, RPS)
    task_words = Definition("Choices", "An entry gives each option a chance.")
    answer_words = Definition("Choices", "A model picks one of the options.")
    metric_words: ClassVar = {
        "rps": Definition(
            "Ranked probability score",
            "For options that have an order: like the Brier score, but a near miss costs less than "
            "a far one. 0 is perfect.",
        )
    }

    def problems(self, rules: Measuring, question: QuestionShape) -> Iterator[str]:
        options = question.options
        if not 2 <= len(options) <= limits.OPTIONS:
            yield (
                f"a choice needs 2 to {limits.OPTIONS:,} options, as a JSON list or separated by "
                f"'|', and it has {len(options):,}"
            )
        elif not all(option and option == option.strip() for option in options):
            yield "one of its options is empty, or has spaces around it"

    def stored_answer(self, question: QuestionShape, value: object) -> str:
        return cells.option(value, question.options)

    def accepted_answers(
        self, marking: Marking, question: QuestionShape, cell: object
    ) -> tuple[str, ...]:
        options = question.options
        if marking.answer_is == "index":
            return (_by_index(cells.text(cell), options),)
        if marking.answer_is == "letter":
            return (_by_letter(cells.text(cell), options),)
        try:
            return (cells.option(cell, options),)
        except ValueError as error:
            text = cells.text(cell)
            if marking.answer_is or not (_is_letter(text) or _INDEX.fullmatch(text)):
                raise
            way = "letter" if _is_letter(text) else "index"
            raise ValueError(f'{error} (for its {way}, set answer_is = "{way}")') from None

    def read_answer(self, marking: Marking, question: QuestionShape, said: str) -> str:
        options = question.options
        said = marked_choice(said, options)
        if marking.answer_is == "index" and _INDEX.fullmatch(said):
            return _by_index(said, options)
        # A letter may itself be an option. Then the recipe decides, or else the rest of the column.
        may_be_a_letter = said not in options and not any(map(_is_letter, options))
        prefers_letters = marking.answer_is in ("letter", "index") or may_be_a_letter
        if prefers_letters and (lettered := option_of_letter(said, options)):
            return lettered
        return cells.option(said, options)

    def write_answer(self, marking: Marking, question: QuestionShape, answer: str) -> str:
        place = question.options.index(answer)
        if marking.answer_is == "index":
            return str(place)
        return LETTERS[place] if marking.answer_is == "letter" else answer

    def wanted(self, marking: Marking, question: QuestionShape) -> str:
        return "the letter of the right option" if is_lettered(question) else "the right option"

    def read_forecast(
        self, rules: Measuring, question: QuestionShape, key: str, value: Any
    ) -> Chances:
        options = _distinct(question)
        if key == "answer":
            chosen = cells.option(value, options)
            return tuple(float(option == chosen) for option in options)
        chances = by_option(as_mapping(value, "option"), lambda name: cells.option(name, options))
        return distribution(chances, options)

    def write_forecast(self, rules: Measuring, question: QuestionShape, forecast: Chances) -> Any:
        return dict(zip(_distinct(question), forecast, strict=True))

    def blank_forecast(self, rules: Measuring, question: QuestionShape) -> Any:
        return dict.fromkeys(_distinct(question))

    def no_skill(self, question: QuestionShape) -> Chances:
        count = len(_distinct(question))
        return (1 / count,) * count

    def values(
        self, rules: Measuring, question: QuestionShape, answer: str, forecast: Chances
    ) -> dict[str, float]:
        true = _distinct(question).index(answer)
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
        return _distinct(question)

    def result(
        self,
        rules: Measuring,
        figures: Mapping[str, Any],
        values: Mapping[str, Sequence[float]],
        answered: Sequence[ScoredCase],
    ) -> ChoiceResult:
        return ChoiceResult(**figures, infinite=values.get("log", ()).count(math.inf))

    def chances(
        self, question: QuestionShape, answer: str, forecast: Chances
    ) -> Iterable[tuple[float, bool]]:
        return zip(forecast, (option == answer for option in _distinct(question)), strict=True)

    def headings(self, rules: Measuring, question: QuestionShape) -> tuple[str, ...]:
        return _distinct(question)

    def spell_forecast(
        self, rules: Measuring, question: QuestionShape, forecast: Chances
    ) -> list[str]:
        return [percent(chance) for chance in forecast]


def _squares(errors: Sequence[float]) -> float:
    # `metrics.brier` takes a power, whose last bit can differ from that of this product.
    return math.fsum(map(mul, errors, errors))


def _distinct(question: QuestionShape) -> tuple[str, ...]:
    """Some published tests offer one option twice. Either place names it, and it has one chance."""
    return tuple(dict.fromkeys(question.options))


def is_lettered(question: QuestionShape) -> bool:
    """Whether there is a letter for each of its options."""
    return len(question.options) <= len(LETTERS)


def marked_choice(said: str, options: tuple[str, ...]) -> str:
    """What follows the last "Answer:", if there is one."""
    marked = () if said in options else _ANSWER_LINE.findall(said)
    return marked[-1].strip() if marked else said


def option_of_letter(said: str, options: tuple[str, ...]) -> str | None:
    """The option that a letter names, unless other words than that option's follow it."""
    if not (found := _LETTER.fullmatch(said)):
        return None
    place = LETTERS.index(found[1].upper())
    is_whole_option = found[2] is not None and said in options  # such as "A cat"
    if place >= len(options) or is_whole_option or found[2] not in (None, options[place]):
        return None
    return options[place]


def _by_letter(text: str, options: tuple[str, ...]) -> str:
    if (option := option_of_letter(text, options)) is None:
        raise ValueError(f"{excerpt(text)} is not a letter from A to {LETTERS[: len(options)][-1]}")
    return option


def _by_index(text: str, options: tuple[str, ...]) -> str:
    if not _INDEX.fullmatch(text) or int(text) >= len(options):
        raise ValueError(f"{excerpt(text)} is not an index from 0 to {len(options) - 1}")
    return options[int(text)]


def _is_letter(text: str) -> bool:
    return len(text) == 1 and text.upper() in LETTERS
