"""The rows of a submission. Each question's type says what a valid prediction for it is."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, cast

from msgspec import defstruct
from msgspec.structs import replace

from foreseal.protocols.questions import cells
from foreseal.protocols.questions.columns import ChoiceColumn
from foreseal.protocols.questions.recipe import QuestionsRecipe, Settings
from foreseal.protocols.questions.records import Id, Question
from foreseal.protocols.questions.types import TYPES
from foreseal.protocols.questions.types.base import AnswerType, ForecastType
from foreseal.protocols.questions.types.binary import NO, YES
from foreseal.protocols.questions.types.choice import is_lettered, marked_choice, option_of_letter
from foreseal.schemas.plain_answers import (
    ANSWER,
    NO_ANSWER,
    OF_PROBABILITIES,
    OUTPUT,
    TEXT_SHOWN,
    PlainAnswer,
)
from foreseal.schemas.rules import Given
from foreseal.support import limits
from foreseal.support.errors import Problems, excerpt
from foreseal.support.number_columns import NumberColumn

ROW_KEYS = {key: kind for each in TYPES.values() for key, kind in each.row_keys.items()}
# A column in which an entry may repeat each question.
QUESTION = "question"
# A row may have only one of these. Any other key, such as `mean`, may be a note beside one.
_RIVAL_KEYS = frozenset(("p", "probabilities", "option", "quantiles", "quantile", ANSWER, OUTPUT))
_POINTS = ("mean", "median")
_ABOUT_A_ROW = (
    "One prediction: an `answer` or a model's `output`, or else `p` if binary, `probabilities` for a "
    "choice, `quantiles` or `samples` for a number, or the key that is named after its type."
)


def row_kind() -> type:
    """The record from which the JSON Schema of a row is published."""
    keys: list[Any] = [("id", Id)]
    keys += [(key, kind | None, None) for key, kind in ROW_KEYS.items()]
    keys.append(("forecaster", str | None, None))
    return defstruct("SubmissionRow", keys, namespace={"__doc__": _ABOUT_A_ROW})


def keys_for(types: Collection[str]) -> list[str]:
    """The keys that a row may have in a release with questions of these types."""
    usual = [key for key in ROW_KEYS if key in _RIVAL_KEYS]
    own = (key for name in sorted(types) for key in TYPES[name].accepted_keys)
    return list(dict.fromkeys([*usual, *(key for key in own if key not in _RIVAL_KEYS)]))


def read_forecast(recipe: QuestionsRecipe, question: Question, row: Mapping[str, Any]) -> Any:
    """The forecast or plain answer that a row gives. Raises ValueError with the cause."""
    kind = TYPES[question.type]
    rules = recipe.questions
    key = _key_of(question, row)
    value = row[key]
    _require_same_question(question, row.get(QUESTION))
    if isinstance(kind, AnswerType) and _may_be_an_answer(question, key, value):
        plain = read_answer(rules, question, value)
        is_meant = key in (ANSWER, OUTPUT) or rules.asks_for_answers
        if is_meant or plain.answer:
            is_kept = _takes_answers(recipe, question) and not _is_a_fraction(question, plain)
            if not is_kept:
                return as_forecast(rules, question, plain)
            return _with_output(rules, question, plain, row.get(TEXT_SHOWN, value))
    if question.type == "number" and key != "samples" and recipe.dataset.rank_by == "crps":
        raise ValueError('entries are ranked by crps, so it needs "samples"')
    return cast(ForecastType, kind).read_forecast(rules, question, key, value)


def read_answer(rules: Settings, question: Question, value: object) -> PlainAnswer:
    """An entry's answer, or what follows the recipe's marker in it. It may be unusable."""
    if isinstance(value, list | dict):
        return PlainAnswer(None, f"{excerpt(value)} is not one answer")
    if not (said := _said(rules, question, value)):
        return NO_ANSWER if cells.is_blank(value) else PlainAnswer(None, "its marker ends the line")
    try:
        return PlainAnswer(
            cast(AnswerType, TYPES[question.type]).read_answer(rules, question, said)
        )
    except ValueError as error:
        return PlainAnswer(None, str(error))


def _with_output(
    rules: Settings, question: Question, plain: PlainAnswer, output: object
) -> PlainAnswer:
    """The bare answer is no output, so a page's copy of an entry reads as the entry did."""
    text = cells.text(output) if isinstance(output, str) else ""
    if text in ("", plain.answer):
        return plain
    if text == cells.text(write_forecast(rules, question, plain)[ANSWER]):
        return plain
    if len(text) > limits.OUTPUT_SHOWN:  # the answer comes last, so the end is kept
        text = "…" + text[1 - limits.OUTPUT_SHOWN :]
    return PlainAnswer(plain.answer, plain.problem, text)


def read_reply(rules: Settings, question: Question, reply: str) -> PlainAnswer:
    """The answer of a model that was shown any options under letters, whatever the recipe's way."""
    as_shown = replace(rules, answer_is="letter" if is_lettered(question) else "option")
    return read_answer(as_shown, question, reply)


def said_choice(rules: Settings, question: Question, value: object) -> str:
    """As much of an output as names an option."""
    return marked_choice(_said(rules, question, value), question.options)


def _takes_answers(recipe: QuestionsRecipe, question: Question) -> bool:
    """Whether a plain answer is only right or wrong. Otherwise it is a forecast that is certain."""
    # Teams of a round must all be scored alike, and be told of a typing error before it is frozen.
    wants_chances = question.round in recipe.rounds or recipe.dataset.rank_by in OF_PROBABILITIES
    return not (wants_chances and isinstance(TYPES[question.type], ForecastType))


def as_forecast(rules: Settings, question: Question, plain: PlainAnswer) -> Any:
    if not isinstance(kind := TYPES[question.type], ForecastType):
        return plain
    if plain.problem == NO_ANSWER.problem:
        raise ValueError(f'a {question.type} question needs "{kind.key}"')
    if plain.answer is None:
        raise ValueError(plain.problem)
    return kind.read_forecast(rules, question, ANSWER, plain.answer)


def write_forecast(rules: Settings, question: Question, forecast: Any) -> dict[str, Any]:
    kind: Any = TYPES[question.type]
    if isinstance(forecast, PlainAnswer):
        answer = forecast.answer
        return {ANSWER: "" if answer is None else kind.write_answer(rules, question, answer)}
    return {kind.key_of(forecast): kind.write_forecast(rules, question, forecast)}


def _key_of(question: Question, row: Mapping[str, Any]) -> str:
    kind = TYPES[question.type]
    given = _RIVAL_KEYS.intersection(row)
    if not given or kind.key not in _RIVAL_KEYS:
        given = frozenset(kind.accepted_keys).intersection(row)
    if not given <= {ANSWER, OUTPUT}:
        given -= {OUTPUT}  # a forecast may keep its reasoning beside it
    if len(given) > 1:
        raise ValueError(f"it has both {' and '.join(map(repr, sorted(given)[:2]))}; keep one")
    if (key := next(iter(given), "")) not in kind.accepted_keys:
        raise ValueError(f'a {question.type} question needs "{kind.key}"')
    return key


def _require_same_question(question: Question, repeated: object) -> None:
    """Row numbers mean nothing if an entrant's copy of the questions was in another order."""
    if isinstance(repeated, str) and _squeezed(question.text) not in _squeezed(
        cells.text(repeated)
    ):
        raise ValueError(
            f"the release asks {excerpt(question.text)} under this id, and this row does not"
        )


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _may_be_an_answer(question: Question, key: str, value: object) -> bool:
    """A user's own code may return an option where it could have returned probabilities."""
    names_an_option = TYPES[question.type].answer_is_option and isinstance(value, str | int)
    return key in (ANSWER, OUTPUT) or names_an_option


def _is_a_fraction(question: Question, plain: PlainAnswer) -> bool:
    return question.type == "binary" and plain.answer not in (YES, NO, None)


def _said(rules: Settings, question: Question, value: object) -> str:
    if cells.is_blank(value):
        return ""
    whole = cells.text(value)
    return whole if whole in question.options else cells.after(rules.output_after, whole)


def by_column(
    rules: Settings, rows: Iterator[Given], questions: Mapping[str, Question], problems: Problems
) -> Iterator[Given]:
    """A file's rows, with its choices and quantiles read as their whole column is written."""
    numbers = NumberColumn()
    choices = ChoiceColumn(may_be_wrong=True)
    waiting = []
    picks = []
    for given in rows:
        question = questions[given.id]
        key = next((each for each in (ANSWER, OUTPUT) if each in given.row), None)
        values = _numbers_in(question, given.row)
        has_text = str in set(map(type, values.values()))
        if key and TYPES[question.type].answer_is_option and rules.answer_is in (None, "option"):
            if key == ANSWER and rules.answer_is is None:
                choices.see(given.line, question, given.row[key], given.kind)
            picks.append((given, key))
        elif has_text and sum(map(numbers.see, values.values())):
            waiting.append((given, values))
        else:
            yield given
    yield from _with_letters_read(rules, picks, questions)
    for given, values in waiting:
        for level, cell in values.items():
            try:
                holder = given.row if questions[given.id].type in _POINTS else values
                holder[level] = numbers.read(cell, given.kind)
            except ValueError as error:
                problems.add(given.part_lines.get(level, given.line), f"{given.id}: {error}")
                break
        else:
            yield given
    if doubt := choices.doubt():
        line, cause = doubt
        mend = "Give the options themselves, as text in JSON or in the columns id, option and probability"
        problems.add(line, f"{cause}. {mend}")


def _numbers_in(question: Question, row: Mapping[str, Any]) -> dict[str, Any]:
    """A row's quantiles by their levels, or its one number by its key."""
    if question.type in _POINTS:
        return {question.type: row.get(question.type)}
    values = row.get("quantiles", row.get("quantile"))
    return values if isinstance(values, dict) else {}


def _with_letters_read(
    rules: Settings, picks: Sequence[tuple[Given, str]], questions: Mapping[str, Question]
) -> Iterator[Given]:
    """Where the options include "B", that may also be the second one. Most other rows tell which."""
    ways = Counter[tuple[bool, bool]]()
    lettered = {}
    for given, key in picks:
        question = questions[given.id]
        said = said_choice(rules, question, given.row[key])
        lettered[given.id] = option_of_letter(said, question.options)
        is_an_option = said.casefold() in map(str.casefold, question.options)
        ways[lettered[given.id] is not None, is_an_option] += 1
    are_letters = ways[True, False] > ways[False, True]
    for given, key in picks:
        if are_letters and lettered[given.id]:
            given.row.setdefault(TEXT_SHOWN, given.row[key])
            given.row[key] = lettered[given.id]
        yield given
