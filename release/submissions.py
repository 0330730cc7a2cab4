"""The one reader of submissions, for `score`, `freeze` and receipts. The protocol judges each row."""

import unicodedata
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import filterfalse, islice
from pathlib import Path
from typing import Any

from foreseal.release.reader import Release
from foreseal.release.slices import Slice, sliced
from foreseal.release.submission_columns import ABOUT, SubmissionColumns
from foreseal.schemas.plain_answers import TEXT_SHOWN, PlainAnswer
from foreseal.schemas.probabilities import BadPart
from foreseal.schemas.rules import EntryFile, Given, ReadAtOnce
from foreseal.support import canonical, limits
from foreseal.support.errors import (
    InputError,
    Problems,
    RowsName,
    excerpt,
    line_in_words,
    line_of,
    suggest,
)
from foreseal.support.rows import Cells, NoHeader, read_rows
from foreseal.support.spreadsheets import as_written
from foreseal.support.text import as_text

OR_SCORE_FEWER = " (outside a round, you can score a slice, or pass --allow-missing)"


@dataclass(frozen=True)
class ReadOptions:
    """How a submission's file is read.

    Attributes:
        encoding: That of text which is not Unicode.
        columns: The file's own names for our keys.
        as_forecasts: Take each plain answer as a forecast that is certain of it.
        by_cell: Read each cell by itself and under our names alone, as pages of format 1 did.
    """

    encoding: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    as_forecasts: bool = False
    by_cell: bool = False


USUAL = ReadOptions()


class OtherScope(InputError):
    """A submission lacks some of a scope's questions, and has exactly those of another."""

    scope: str


@dataclass
class Submission:
    """A scope's forecasts by question id. `ignored` counts the rows for questions outside it."""

    forecasts: dict[str, Any] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    ignored: int = 0
    forecasters: set[str] = field(default_factory=set)
    privileged: bool = False
    later_text: bool = False
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def gives_answers(self) -> bool:
        """Whether it gives plain answers, and no probabilities."""
        given = self.forecasts.values()
        return bool(given) and all(isinstance(each, PlainAnswer) for each in given)

    @property
    def noun(self) -> str:
        return "answer" if self.gives_answers else "forecast"

    @property
    def invalid(self) -> dict[str, str]:
        """Why each of its blank or unusable answers is so, by id."""
        plain = (pair for pair in self.forecasts.items() if isinstance(pair[1], PlainAnswer))
        return {id: each.problem for id, each in plain if each.answer is None}


def read_forecasts(
    release: Release,
    data: bytes | str,
    name: object,
    scope: str,
    *,
    part: Slice | None = None,
    allow_missing: bool = False,
    reading: ReadOptions = USUAL,
    needed: Callable[[str], bool] | None = None,
) -> Submission:
    """Read a submission for a scope, or a slice of it. One InputError holds every problem.

    `needed` says by its id whether a question must have a forecast. By default all must.
    """
    questions = sliced(release, release.scope(scope), part)
    submission = parse_forecasts(release, data, name, questions, reading)
    if submission.problems:
        raise InputError(*submission.problems)
    whole = "slice" if part else "scope"
    if not submission.forecasts:
        raise InputError(f"{name}: it holds no forecast for a question of this {whole}")
    lacks_one = any(map(needed or bool, submission.missing))
    if lacks_one and not allow_missing and not release.protocol.may_skip(release.recipe):
        noun = submission.noun
        lacks = f"{len(submission.missing):,} of the {whole}'s {len(questions):,} questions"
        lacks = f"{name}: {lacks} have no {noun}"
        if not part and (fitting := scope_of_exactly(release, submission.forecasts)):
            error = OtherScope(f"{lacks}; to score those that it has, pass --scope {fitting}")
            error.scope = fitting
            raise error
        raise InputError(
            f"{lacks}; add them{OR_SCORE_FEWER}",
            *(f"{name}: no {noun} for {id}" for id in submission.missing),
        )
    return submission


def about_invalid(submission: Submission) -> Iterator[str]:
    """A warning that shows the first few, since a file that is read the wrong way has many."""
    if invalid := submission.invalid:
        shown = "; ".join(f"{id}: {cause}" for id, cause in islice(invalid.items(), 3))
        yield f"blank or unusable answers, which are wrong: {len(invalid):,} ({shown})"


def split_around(release: Release, ids: Collection[str]) -> str | None:
    """The Hub's split that has all of these questions, unless it is the whole release."""
    for each in release.protocol.splits(release.recipe):
        own = release.scopes.get(each.name, ())
        if len(own) < len(release.questions) and set(own).issuperset(ids):
            return each.name
    return None


def scope_of_exactly(release: Release, ids: Collection[str]) -> str | None:
    """The Hub's split, such as `test`, that has these questions and no others."""
    splits = (each.name for each in release.protocol.splits(release.recipe))
    scopes = filter(release.scopes.__contains__, splits)
    return next((name for name in scopes if set(release.scopes[name]) == set(ids)), None)


def parse_forecasts(
    release: Release,
    data: bytes | str,
    name: object,
    questions: Iterable[Any],
    reading: ReadOptions = USUAL,
) -> Submission:
    """What a file says of some questions. Raises InputError only if it cannot be read to its end."""
    wanted = {question.id: question for question in questions}
    submission = Submission()
    problems = Problems(name)
    data = data.encode() if isinstance(data, str) else data
    file = EntryFile(data, name, reading.encoding, reading.columns, wanted, problems)
    if not reading.by_cell and (found := release.protocol.read_at_once(release, file)):
        rows = iter(found.rest)
        wanted = _take(found, wanted, submission)
    else:
        rows = _by_question(release, data, name, reading, submission, problems)
    if not reading.by_cell:
        rows = release.protocol.by_column(release.recipe, rows, release.questions, problems)
    plain_lines = {}
    for given in rows:
        if (question := wanted.pop(given.id, None)) is None:
            submission.ignored += 1
            continue
        try:
            forecast = release.protocol.read_forecast(release.recipe, question, given.row)
            submission.forecasts[question.id] = forecast
            if isinstance(forecast, PlainAnswer):
                plain_lines[question.id] = given.line
        except ValueError as error:
            if _is_left_blank(release, given):
                wanted[question.id] = question
                continue
            part = error.key if isinstance(error, BadPart) else ""
            problems.add(given.part_lines.get(part, given.line), f"{given.id}: {error}")
        submission.privileged |= str(given.row.get("privileged")).lower() == "true"
        submission.later_text |= str(given.row.get("later_text")).lower() == "true"
        if isinstance(forecaster := given.row.get("forecaster"), str):
            submission.forecasters.add(forecaster)
    submission.missing = list(wanted)
    if reading.as_forecasts or not submission.gives_answers:
        _make_forecasts(release, submission.forecasts, plain_lines, problems)
    try:
        problems.raise_any()
    except InputError as error:
        submission.problems += error.problems
    return submission


def _take(found: ReadAtOnce, wanted: dict[str, Any], submission: Submission) -> dict[str, Any]:
    """Add what was read by the column. Returns the questions that are still wanted."""
    submission.forecasts = found.forecasts
    if not wanted.keys() >= found.forecasts.keys():
        submission.forecasts = {id: each for id, each in found.forecasts.items() if id in wanted}
    submission.ignored = found.ignored + len(found.forecasts) - len(submission.forecasts)
    submission.notes += found.notes
    return {id: wanted[id] for id in filterfalse(found.forecasts.__contains__, wanted)}


def _is_left_blank(release: Release, given: Given) -> bool:
    """Whether a question was skipped in a table that has a row for each, where that is allowed."""
    protocol = release.protocol
    keys = {*protocol.forecast_keys, *(name for pair in protocol.long_columns for name in pair)}
    values = (given.row[key] for key in keys & given.row.keys())
    cells = (
        cell for each in values for cell in (each.values() if isinstance(each, dict) else [each])
    )
    is_a_table = issubclass(given.kind, Cells)
    return is_a_table and protocol.may_skip(release.recipe) and all(each == "" for each in cells)


def _make_forecasts(
    release: Release, forecasts: dict[str, Any], plain_lines: Mapping[str, int], problems: Problems
) -> None:
    """Among probabilities, a plain answer is a forecast too, and so it has to be a valid one."""
    for id, line in plain_lines.items():
        plain = forecasts.pop(id)
        try:
            forecasts[id] = release.protocol.as_forecast(
                release.recipe, release.questions[id], plain
            )
        except ValueError as error:
            problems.add(line, f"{id}: {error}")


def canonical_row(
    release: Release,
    question: Any,
    forecast: Any,
    forecaster: str | None = None,
    privileged: bool = False,
    later_text: bool = False,
) -> dict[str, Any]:
    """A forecast as `run` and `freeze` write it."""
    about = {
        key: value
        for key, value in zip(ABOUT, (forecaster, privileged, later_text), strict=True)
        if value
    }
    return {
        "id": question.id,
        **release.protocol.write_forecast(release.recipe, question, forecast),
        **about,
    }


def canonical_rows(
    release: Release, submission: Submission, questions: Iterable[Any], with_outputs: bool = False
) -> bytes:
    """A submission's forecasts for some questions, with its two cautions and nothing else.

    `with_outputs`, a plain answer keeps the output from which it was taken.
    """

    def row_of(question: Any) -> dict[str, Any]:
        forecast = submission.forecasts[question.id]
        cautions = submission.privileged, submission.later_text
        row = canonical_row(release, question, forecast, None, *cautions)
        if with_outputs and isinstance(forecast, PlainAnswer) and forecast.output:
            row[TEXT_SHOWN] = forecast.output
        return row

    return canonical.rows(row_of(each) for each in questions if each.id in submission.forecasts)


def canonical_table(release: Release, submission: Submission, questions: Iterable[Any]) -> Any:
    """The same as an Arrow table, if they are many and have no caution. Otherwise None."""
    if submission.privileged or submission.later_text:
        return None
    given = submission.forecasts
    forecasts = [(each, given[each.id]) for each in questions if each.id in given]
    return release.protocol.as_arrow(release.recipe, forecasts)


def with_later_text(row: dict[str, Any], later_text: bool) -> dict[str, Any]:
    """A row that says so, if its forecaster was allowed text from after the cutoff."""
    return row | {"later_text": True} if later_text else row


def _by_question(
    release: Release,
    data: bytes,
    name: object,
    reading: ReadOptions,
    submission: Submission,
    problems: Problems,
) -> Iterator[Given]:
    """A forecast of one row is handed on at once, and one that is spread over rows at the end."""
    lines = dict[str, int]()
    spread = dict[str, Given]()
    questions = release.questions
    pairs = dict(release.protocol.long_columns)
    for line, row, kind in _rows(release, data, name, reading, submission, problems):
        id = _id_of(row, questions)
        key = min(pairs.keys() & row.keys(), default=None)
        if not id:
            problems.add(line, 'this row has no "id" string')
        elif id not in questions:
            hint = suggest(id[:300], islice(questions, 20_000)) if len(problems) < 3 else ""
            problems.add(line, f"the release has no question {excerpt(id)}{hint}")
        elif not key and (empty := _empty_part(release, questions[id], row)):
            problems.add(line, f"{id}: this row's `{empty}` is empty or absent; fill it in")
        elif id in lines and not (key and id in spread and key in spread[id].row):
            problems.add(line, f"{id} is repeated from {line_in_words(name, lines[id])}; keep one")
        elif key:
            if id not in spread:
                lines[id] = line
                spread[id] = Given(id, line, row | {key: {}}, kind)
            if len((given := spread[id]).part_lines) == limits.COLUMNS:
                raise InputError(
                    f"{line_of(name, line)}: {id} has more than the limit of {limits.COLUMNS:,} rows"
                )
            if (part := str(row[key]).strip()) in given.part_lines:
                problems.add(line, f"{id}: {excerpt(part)} is given twice; keep one")
            given.row[key][part] = row.get(pairs[key], "")
            given.part_lines[part] = line
        else:
            lines[id] = line
            yield Given(id, line, row, kind)
    yield from spread.values()


def _empty_part(release: Release, question: Any, row: Mapping[str, Any]) -> str | None:
    """The column that should say which level or option a row's lone value is for."""
    protocol = release.protocol
    if protocol.prediction_key(question) == "p" or not row.keys().isdisjoint(
        protocol.forecast_keys
    ):
        return None
    return next((part for part, value in protocol.long_columns if value in row), None)


def _id_of(row: Mapping[str, Any], questions: Container[str]) -> str:
    """A sheet saves the id 7 as a number, and pandas as 7.0. If it was 007, no question has it."""
    given = row.get("id")
    is_whole = type(given) is float and given.is_integer()
    id = str(given).strip() if is_whole or type(given) in (str, int) else ""
    if id in questions and not is_whole:
        return id
    if as_written(id) in questions and not is_whole:
        return as_written(id)
    number = id.removesuffix(".0")
    return number if number.isdigit() else unicodedata.normalize("NFC", id)


def _rows(
    release: Release,
    data: bytes,
    name: object,
    reading: ReadOptions,
    submission: Submission,
    problems: Problems,
) -> Iterator[tuple[int, dict[str, Any], type]]:
    """Each readable row, with only the keys that mean something and have a value."""
    protocol = release.protocol
    if not data or data.isspace():
        cause = "it has no rows" if isinstance(name, RowsName) else "the file is empty"
        raise InputError(f"{name}: {cause}")
    foreign = _foreign_rows(release, data, name, reading.encoding, submission.notes)
    if foreign is not None:  # another project's file covers its own questions, and not only ours
        rows = list(foreign)
        submission.ignored = sum(row["id"] not in release.questions for row in rows)
        yield from ((1, row, dict) for row in rows if row["id"] in release.questions)
        return
    keys = protocol.keys_for(release.questions.values())
    columns = SubmissionColumns(protocol, release.recipe, keys, reading.columns, reading.by_cell)
    try:
        for line, row in read_rows(
            Path(str(name)), columns.is_header, reading.encoding, data=data, notes=submission.notes
        ):
            try:
                if isinstance(row, str):
                    raise ValueError(row)
                yield line, columns.own_keys(row), type(row)
            except ValueError as error:
                problems.add(line, str(error))
    except NoHeader:
        raise InputError(
            f"{name}:1: this is neither JSON Lines nor a table with the columns {columns.wanted}"
        ) from None


def _foreign_rows(
    release: Release, data: bytes, name: object, encoding: str | None, notes: list[str]
) -> Iterable[dict[str, Any]] | None:
    said: list[str] = []
    try:
        text = b"".join(as_text([data], name, encoding, said))
    except InputError:  # a table need not be text
        return None
    try:
        rows = release.protocol.foreign_rows(text)
    except ValueError as error:
        line = getattr(error, "lineno", 1)
        raise InputError(f"{name}:{line}: {canonical.explain(error)}") from None
    if rows is not None:
        notes += said
    return rows
