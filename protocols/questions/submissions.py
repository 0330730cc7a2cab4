"""The rows of a submission. Each question's type says what a valid forecast for it is."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import defstruct

from foreseal.protocols.questions.columns import ChoiceColumn, NumberColumn
from foreseal.protocols.questions.records import Id, Question
from foreseal.protocols.questions.types import TYPES
from foreseal.protocols.questions.types.base import Levels
from foreseal.schemas.rules import Given
from foreseal.support.errors import Problems

ROW_KEYS = {key: kind for each in TYPES.values() for key, kind in each.row_keys.items()}
_ACCEPTED_KEYS = frozenset(key for each in TYPES.values() for key in each.accepted_keys)
_ABOUT_A_ROW = (
    "One forecast: `p` if binary, `probabilities` or `answer` for a choice, or `quantiles`."
)


def row_kind() -> type:
    """The record from which the JSON Schema of a row is published."""
    keys: list[Any] = [("id", Id)]
    keys += [(key, kind | None, None) for key, kind in ROW_KEYS.items()]
    keys.append(("forecaster", str | None, None))
    return defstruct("SubmissionRow", keys, namespace={"__doc__": _ABOUT_A_ROW})


def read_forecast(levels: Levels, question: Question, row: Mapping[str, Any]) -> Any:
    """The forecast that a row gives. Raises ValueError with the cause."""
    kind = TYPES[question.type]
    if len(given := _ACCEPTED_KEYS.intersection(row)) > 1:
        raise ValueError(f"it has both {' and '.join(map(repr, sorted(given)[:2]))}; keep one")
    if (key := next(iter(given), "")) not in kind.accepted_keys:
        raise ValueError(f'a {question.type} question needs "{kind.key}"')
    return kind.read_forecast(levels, question, key, row[key])


def write_forecast(levels: Levels, question: Question, forecast: Any) -> dict[str, Any]:
    kind = TYPES[question.type]
    return {kind.key: kind.write_forecast(levels, question, forecast)}


def by_column(
    rows: Iterator[Given], questions: Mapping[str, Question], problems: Problems
) -> Iterator[Given]:
    """A file's rows, with its choices and quantiles read as their whole column is written."""
    numbers = NumberColumn()
    choices = ChoiceColumn()
    waiting = []
    for given in rows:
        if "answer" in given.row and TYPES[questions[given.id].type].answer_is_option:
            choices.see(given.line, questions[given.id], given.row["answer"], given.kind)
        values: Any = given.row.get("quantiles", given.row.get("quantile"))
        has_text = isinstance(values, dict) and str in set(map(type, values.values()))
        if has_text and sum(map(numbers.see, values.values())):
            waiting.append((given, values))
        else:
            yield given
    for given, values in waiting:
        for level, cell in values.items():
            try:
                values[level] = numbers.read(cell, given.kind)
            except ValueError as error:
                problems.add(given.part_lines.get(level, given.line), f"{given.id}: {error}")
                break
        else:
            yield given
    if doubt := choices.doubt():
        line, cause = doubt
        mend = "Give the options themselves in the columns id, option and probability"
        problems.add(line, f"{cause}. {mend}")
