"""The one validator of forecasts, for `run`, `score` and `freeze`."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Annotated, Any

from msgspec import Meta

from foreseal.protocols.attention.records import TREND_OPTIONS, Question
from foreseal.protocols.ideas.records import MOST_IDEAS, Episode, Idea
from foreseal.protocols.ideas.submissions import check_ideas, saved_predictions
from foreseal.schemas.base import Record
from foreseal.support import canonical
from foreseal.support.errors import InputError, excerpt, suggest
from foreseal.support.json_rows import Row, json_rows, opens_array, opens_lines
from foreseal.support.tables import column_key, read_table

TOLERANCE = 0.02
KEYS = {"trend": "p_gain", "comparison": "probabilities", "shares": "shares", "ideas": "ideas"}
_COLUMNS = ("id", "option", "probability")
_NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?)\s*(%?)", re.ASCII)

Probability = Annotated[float, Meta(ge=0, le=1)]
# One probability per option of a question, in the order of `Question.options`; they sum to 1.
# For an episode, its ideas in rank order.
Forecast = tuple[Any, ...]
Asked = Question | Episode


class SubmissionRow(Record, frozen=True, forbid_unknown_fields=False, omit_defaults=True):
    """One forecast: `p_gain` for Trend, `probabilities` for Comparison, `shares` for Shares, or `ideas`."""

    id: str
    p_gain: Probability | None = None
    probabilities: dict[str, Probability] | None = None
    shares: dict[str, Probability] | None = None
    ideas: Annotated[tuple[Idea, ...], Meta(max_length=MOST_IDEAS)] | None = None
    forecaster: str | None = None
    privileged: bool = False


@dataclass
class Submission:
    forecasts: dict[str, Forecast] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    ignored: int = 0
    forecasters: set[str] = field(default_factory=set)
    privileged: bool = False


@dataclass
class _Entry:
    """What a file says about one question, with the line of each value."""

    line: int
    id: object
    row: Mapping[str, Any] = field(default_factory=dict)
    cells: list[tuple[int, str, object]] = field(default_factory=list)
    # The authors' files cover their own topics and cutoffs, which need not all be the release's.
    is_foreign: bool = False


class _BadValue(ValueError):
    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


def parse_submission(
    text: str,
    name: object,
    questions: Mapping[str, Asked],
    scope: Sequence[str],
    *,
    allow_missing: bool = False,
) -> Submission:
    """The scope's forecasts. Raises one InputError that holds every problem of the file."""
    problems: list[tuple[int, str]] = []
    submission, wanted = Submission(), set(scope)
    seen: dict[str, int] = {}
    for entry in _entries(text, name, problems):
        id = entry.id.strip() if isinstance(entry.id, str) else None
        if not id:
            problems.append((entry.line, 'this row has no "id" string'))
        elif id not in questions and entry.is_foreign:
            submission.ignored += 1
        elif id not in questions:
            hint = suggest(id[:300], questions) if len(problems) < 3 else ""
            problems.append((entry.line, f"the release has no question {excerpt(id)}{hint}"))
        elif id in seen:
            problems.append((entry.line, f"{id} is repeated from line {seen[id]}; keep one"))
        elif id not in wanted:
            seen[id] = entry.line
            submission.ignored += 1
        else:
            seen[id] = entry.line
            try:
                submission.forecasts[id] = _forecast(questions[id], entry)
            except _BadValue as error:
                problems.append((error.line, f"{id}: {error}"))
            submission.privileged |= entry.row.get("privileged") is True
            if isinstance(forecaster := entry.row.get("forecaster"), str):
                submission.forecasters.add(forecaster)
    if problems:
        raise InputError(*(f"{name}:{line}: {message}" for line, message in sorted(problems)))
    if not submission.forecasts:
        raise InputError(f"{name}: it holds no forecast for a question of this scope")
    submission.missing = [id for id in scope if id not in seen]
    if submission.missing and not allow_missing:
        raise InputError(
            f"{name}: {len(submission.missing):,} of the scope's {len(scope):,} questions have no "
            "forecast; add them (a plain submission can be scored with --allow-missing)",
            *(f"{name}: no forecast for {id}" for id in submission.missing),
        )
    return submission


def check_forecast(question: Asked, value: object) -> Forecast:
    """Validate what a forecaster returned. Raises ValueError with the cause."""
    return _forecast(question, _Entry(0, question.id, {KEYS[question.task]: value}))


def as_row(question: Asked, forecast: Forecast, **about: Any) -> SubmissionRow:
    if isinstance(question, Episode):
        return SubmissionRow(question.id, ideas=forecast, **about)
    by_option = dict(zip(question.options, forecast, strict=True))
    value: Any = forecast[0] if question.task == "trend" else by_option
    return SubmissionRow(question.id, **{KEYS[question.task]: value}, **about)


def uniform(question: Question) -> Forecast:
    return (1 / len(question.options),) * len(question.options)


def _entries(text: str, name: object, problems: list[tuple[int, str]]) -> Iterable[_Entry]:
    if not text.strip():
        raise InputError(f"{name}: the file is empty")
    try:
        if (saved := saved_predictions(text)) is not None:
            return [_Entry(1, row["id"], row, is_foreign=True) for row in saved]
    except ValueError as error:
        raise InputError(
            f"{name}:{getattr(error, 'lineno', 1)}: {canonical.explain(error)}"
        ) from None
    if opens_lines(text) or opens_array(text):
        rows = _readable(json_rows(text), problems)
        return (_json_entry(line, row, problems) for line, row in rows)
    table = read_table(text.split("\n"), name, lambda header, _: set(_COLUMNS) <= set(header))
    if table is None:
        raise InputError(
            f"{name}:1: this is neither JSON Lines nor a table with the columns {', '.join(_COLUMNS)}"
        )
    entries: dict[str, _Entry] = {}
    for line, row in _readable(table, problems):
        entry = entries.setdefault(row["id"].strip(), _Entry(line, row["id"]))
        entry.cells.append((line, row["option"], row["probability"]))
    return entries.values()


def _readable(
    rows: Iterable[Row], problems: list[tuple[int, str]]
) -> Iterator[tuple[int, dict[str, Any]]]:
    for line, row in rows:
        if isinstance(row, str):
            problems.append((line, row))
        else:
            yield line, row


_OWN_KEYS = {column_key(key): key for key in SubmissionRow.__struct_fields__}


def _json_entry(line: int, row: dict[str, Any], problems: list[tuple[int, str]]) -> _Entry:
    own: dict[str, Any] = {}
    for written, value in row.items():
        if (key := _OWN_KEYS.get(column_key(written))) and (key == written or key not in row):
            if key in own:
                problems.append((line, f"the key {key!r} is given in two spellings; keep one"))
            own[key] = value
    return _Entry(line, own.get("id"), own)


def _forecast(question: Asked, entry: _Entry) -> Forecast:
    if isinstance(question, Question):
        return _probabilities(question, entry)
    try:
        return check_ideas(entry.row.get("ideas"))
    except ValueError as error:
        raise _BadValue(str(error), entry.line) from None


def _probabilities(question: Question, entry: _Entry) -> Forecast:
    cells = entry.cells or _cells(question, entry)
    options = question.options
    given: dict[str, float] = {}
    for line, key, value in cells:
        try:
            option = _option(key, question)
            if option in given:
                raise ValueError(f"{option!r} is given twice; keep one")
            given[option] = probability(value)
        except ValueError as error:
            raise _BadValue(str(error), line) from None
    if question.task == "trend" and len(given) == 1:
        gain = given["gain"] if "gain" in given else 1 - given["loss"]
        return gain, 1 - gain
    if absent := [option for option in options if option not in given]:
        raise _BadValue(f"no value for {', '.join(absent)}; every candidate needs one", entry.line)
    total = math.fsum(given.values())
    if abs(total - 1) > TOLERANCE + 1e-12:  # 0.34 three times is within, though not in binary
        raise _BadValue(f"the values sum to {total:.6g}, not to 1 within {TOLERANCE}", entry.line)
    # Sums that miss 1 by rounding alone are left, so that validating twice changes nothing.
    scale = total if abs(total - 1) > 1e-15 else 1
    return tuple(given[option] / scale for option in options)


def _cells(question: Question, entry: _Entry) -> list[tuple[int, str, object]]:
    key = KEYS[question.task]
    value = entry.row.get(key)
    if value is None and question.task == "trend":
        value = entry.row.get("probabilities")
    if isinstance(value, Mapping):
        return [(entry.line, str(option), share) for option, share in value.items()]
    if question.task == "trend" and value is not None:
        return [(entry.line, TREND_OPTIONS[0], value)]
    shape = "a number" if question.task == "trend" else f"a value for {', '.join(question.options)}"
    raise _BadValue(f'a {question.task} question needs "{key}": {shape}', entry.line)


def _option(key: str, question: Question) -> str:
    key, options = key.strip(), question.options
    if key in options:
        return key
    names = {option: option for option in options}
    if question.task != "trend":
        names |= {f"D{place}": option for place, option in enumerate(options, 1)}
    # Where the ids themselves look like labels, case is all that tells the two apart.
    lookalikes = any(re.fullmatch(r"d\d+", option) for option in options)
    for spelling in (key,) if lookalikes else (key, key.lower(), key.upper()):
        if spelling in names:
            return names[spelling]
    raise ValueError(f"{excerpt(key)} is not an option{suggest(key[:300], options)}")


def probability(value: object) -> float:
    if type(value) is float and 0 <= value <= 1:
        return value
    number, percent = value, False
    if isinstance(value, str) and (match := _NUMBER.fullmatch(" ".join(value[:400].split()))):
        digits, percent = match[1].replace(",", "."), bool(match[2])
        # Moving the point in the text makes 70.1% exactly the number that 0.701 is.
        shiftable = percent and "e" not in digits.lower()
        number = float(digits + "e-2") if shiftable else float(digits) / (100 if percent else 1)
    if isinstance(number, bool) or not isinstance(number, Real):
        raise ValueError(f"{excerpt(value)} is not a number")
    if not 0 <= number <= 1:  # type: ignore[operator]
        looks_percent = not percent and 1 < number <= 100  # type: ignore[operator]
        hint = "; it looks like a percentage, so divide by 100 or add %" if looks_percent else ""
        raise ValueError(f"{excerpt(value)} is not a finite number from 0 to 1{hint}")
    return float(number)
