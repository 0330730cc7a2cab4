"""A forecast: a probability of yes, one probability for each option, or one value for each level."""

import math
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

from foreseal.protocols.questions import cells
from foreseal.protocols.questions.columns import ChoiceColumn, NumberColumn
from foreseal.protocols.questions.recipe import PLACES
from foreseal.protocols.questions.records import Question
from foreseal.protocols.questions.validity import option_named, stored_answer
from foreseal.schemas.probabilities import BadPart, by_option, distribution, probability
from foreseal.schemas.rules import Given
from foreseal.support import limits
from foreseal.support.errors import Problems, excerpt

KEYS = {"binary": "p", "choice": "probabilities", "number": "quantiles"}
# Every key under which a row may give a forecast. `option` and `quantile` gather a long table.
_ACCEPTED = {
    "binary": ("p", "answer"),
    "choice": ("probabilities", "option", "answer"),
    "number": ("quantiles", "quantile"),
}
_ANY = frozenset(key for keys in _ACCEPTED.values() for key in keys)
_NUMBERS = {float, int}

Levels = tuple[float, ...]
Forecast = float | tuple[float, ...]


def by_column(
    rows: Iterator[Given], questions: Mapping[str, Question], problems: Problems
) -> Iterator[Given]:
    """A file's rows, with its choices and quantiles read as their whole column is written."""
    numbers, choices, waiting = NumberColumn(), ChoiceColumn(), []
    for given in rows:
        if "answer" in given.row and questions[given.id].type == "choice":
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
        mend = "Give the options themselves in the columns id, option and probability"
        problems.add(doubt[0], f"{doubt[1]}. {mend}")


def read_forecast(levels: Levels, question: Question, row: Mapping[str, Any]) -> Forecast:
    """Raises ValueError with the cause."""
    if len(given := _ANY.intersection(row)) > 1:
        raise ValueError(f"it has both {' and '.join(map(repr, sorted(given)[:2]))}; keep one")
    if (key := next(iter(given), "")) not in _ACCEPTED[question.type]:
        raise ValueError(f'a {question.type} question needs "{KEYS[question.type]}"')
    value = row[key]
    if question.type == "binary":
        return probability(value) if key == "p" else float(stored_answer(question, value))
    if question.type == "number":
        return _quantiles(levels, _mapping(value, "level"))
    if key == "answer" or (isinstance(value, str) and value in question.options):
        chosen = option_named(question, value)
        return tuple(float(option == chosen) for option in question.options)
    chances = by_option(_mapping(value, "option"), lambda name: option_named(question, name))
    return distribution(chances, question.options)


def write_forecast(levels: Levels, question: Question, forecast: Any) -> dict[str, Any]:
    if question.type == "binary":
        return {"p": forecast}
    names = question.options if question.type == "choice" else level_names(levels)
    return {KEYS[question.type]: dict(zip(names, forecast, strict=True))}


def no_skill(question: Question) -> Forecast | None:
    """Even odds. A number has no such forecast."""
    if question.type == "choice":
        return (1 / len(question.options),) * len(question.options)
    return 0.5 if question.type == "binary" else None


@cache
def level_names(levels: Levels) -> tuple[str, ...]:
    return tuple(map(cells.decimal, levels))


def _mapping(value: object, part: str) -> Mapping[Any, Any]:
    if not isinstance(value, dict | Mapping):
        raise ValueError(f"{excerpt(value)} must be an object with a value for each {part}")
    return value


def _quantiles(levels: Levels, given: Mapping[Any, Any]) -> tuple[float, ...]:
    # Nearly every row is canonical, and is checked without a Python step for each value.
    values = list(given.values())
    is_plain = tuple(given) == level_names(levels) and _NUMBERS.issuperset(map(type, values))
    if is_plain and values == sorted(values) and _are_in_range(values):
        return tuple(map(float, values))
    return _spelt_quantiles(levels, given)


def _are_in_range(rising: list[float]) -> bool:
    return max(-rising[0], rising[-1]) <= limits.MAGNITUDE and not math.isnan(sum(rising))


def _spelt_quantiles(levels: Levels, given: Mapping[Any, Any]) -> tuple[float, ...]:
    found: dict[float, tuple[float, Any]] = {}
    for key, value in given.items():
        try:
            if (level := _level(levels, str(key))) in found:
                raise ValueError(f"the level {level} is given twice; keep one")
            found[level] = cells.number(value), key
        except ValueError as error:
            raise BadPart(key, error) from None
    if absent := [str(level) for level in levels if level not in found]:
        raise ValueError(f"no value for the level {', '.join(absent)}; every level needs one")
    for low, high in pairwise(levels):
        if found[low][0] > found[high][0]:
            crossing = f"{found[low][0]!r} at {low} is above {found[high][0]!r} at {high}"
            raise BadPart(found[high][1], f"the quantiles cross: {crossing}; they may not decrease")
    return tuple(found[level][0] for level in levels)


@lru_cache(maxsize=4096)
def _level(levels: Levels, key: str) -> float:
    if (level := round(probability(key), PLACES)) not in levels:
        asked = excerpt(", ".join(level_names(levels))).strip("'")
        raise ValueError(f"the level {excerpt(key)} is not asked for; give only {asked}")
    return level
