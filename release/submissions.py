"""The one reader of submissions, for `score`, `freeze` and receipts. The protocol judges each row."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from foreseal.release.reader import Release
from foreseal.release.slices import Slice, sliced
from foreseal.schemas.probabilities import BadPart
from foreseal.schemas.rules import Given
from foreseal.support import canonical, limits
from foreseal.support.errors import InputError, Problems, excerpt, suggest
from foreseal.support.rows import Cells, NoHeader, read_rows
from foreseal.support.tables import column_key, nested
from foreseal.support.text import as_text

# What `run` says of itself in each row.
ABOUT = ("forecaster", "privileged", "later_text")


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


def read_forecasts(
    release: Release,
    data: bytes | str,
    name: object,
    scope: str,
    *,
    part: Slice | None = None,
    allow_missing: bool = False,
    encoding: str | None = None,
    by_column: bool = True,
    needed: Callable[[str], bool] | None = None,
) -> Submission:
    """Read a submission for a scope, or a slice of it. One InputError holds every problem.

    `needed` says by its id whether a question must have a forecast. By default all must.
    """
    questions = sliced(release, release.scope(scope), part)
    submission = parse_forecasts(release, data, name, questions, encoding, by_column)
    if submission.problems:
        raise InputError(*submission.problems)
    whole = "slice" if part else "scope"
    if not submission.forecasts:
        raise InputError(f"{name}: it holds no forecast for a question of this {whole}")
    lacks_one = any(map(needed or bool, submission.missing))
    if lacks_one and not allow_missing and not release.protocol.may_skip(release.recipe):
        raise InputError(
            f"{name}: {len(submission.missing):,} of the {whole}'s {len(questions):,} questions have no "
            "forecast; add them (a plain submission can be scored on a slice, or with --allow-missing)",
            *(f"{name}: no forecast for {id}" for id in submission.missing),
        )
    return submission


def parse_forecasts(
    release: Release,
    data: bytes | str,
    name: object,
    questions: Iterable[Any],
    encoding: str | None = None,
    by_column: bool = True,
) -> Submission:
    """What a file says of some questions. Raises InputError only if it cannot be read to its end.

    Without `by_column`, each cell is read by itself, as pages of format 1 were scored.
    """
    wanted = {question.id: question for question in questions}
    submission = Submission()
    problems = Problems(name)
    rows = _by_question(release, data, name, encoding, submission, problems)
    if by_column:
        rows = release.protocol.by_column(rows, release.questions, problems)
    for given in rows:
        if (question := wanted.pop(given.id, None)) is None:
            submission.ignored += 1
            continue
        try:
            forecast = release.protocol.read_forecast(release.recipe, question, given.row)
            submission.forecasts[question.id] = forecast
        except ValueError as error:
            part = error.key if isinstance(error, BadPart) else ""
            problems.add(given.part_lines.get(part, given.line), f"{given.id}: {error}")
        submission.privileged |= str(given.row.get("privileged")).lower() == "true"
        submission.later_text |= str(given.row.get("later_text")).lower() == "true"
        if isinstance(forecaster := given.row.get("forecaster"), str):
            submission.forecasters.add(forecaster)
    submission.missing = list(wanted)
    try:
        problems.raise_any()
    except InputError as error:
        submission.problems += error.problems
    return submission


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


def canonical_rows(release: Release, submission: Submission, questions: Iterable[Any]) -> bytes:
    """A submission's forecasts for some questions, with its two cautions and nothing else."""
    return canonical.rows(
        canonical_row(
            release,
            each,
            submission.forecasts[each.id],
            None,
            submission.privileged,
            submission.later_text,
        )
        for each in questions
        if each.id in submission.forecasts
    )


def with_later_text(row: dict[str, Any], later_text: bool) -> dict[str, Any]:
    """A row that says so, if its forecaster was allowed text from after the cutoff."""
    return row | {"later_text": True} if later_text else row


def _by_question(
    release: Release,
    data: bytes | str,
    name: object,
    encoding: str | None,
    submission: Submission,
    problems: Problems,
) -> Iterator[Given]:
    """A forecast of one row is handed on at once, and one that is spread over rows at the end."""
    lines = dict[str, int]()
    spread = dict[str, Given]()
    questions = release.questions
    pairs = dict(release.protocol.long_columns)
    for line, row, kind in _rows(release, data, name, encoding, submission, problems):
        # A sheet saves the id 7 as a number. If it was 007, no question has it, which is said below.
        id = str(row["id"]).strip() if type(row.get("id")) in (str, int) else ""
        id = id if id in questions else unicodedata.normalize("NFC", id)
        key = min(pairs.keys() & row.keys(), default=None)
        if not id:
            problems.add(line, 'this row has no "id" string')
        elif id not in questions:
            hint = suggest(id[:300], islice(questions, 20_000)) if len(problems) < 3 else ""
            problems.add(line, f"the release has no question {excerpt(id)}{hint}")
        elif id in lines and not (key and id in spread and key in spread[id].row):
            problems.add(line, f"{id} is repeated from line {lines[id]}; keep one")
        elif key:
            if id not in spread:
                lines[id] = line
                spread[id] = Given(id, line, row | {key: {}}, kind)
            if len((given := spread[id]).part_lines) == limits.COLUMNS:
                raise InputError(
                    f"{name}:{line}: {id} has more than the limit of {limits.COLUMNS:,} rows"
                )
            if (part := str(row[key]).strip()) in given.part_lines:
                problems.add(line, f"{id}: {excerpt(part)} is given twice; keep one")
            given.row[key][part] = row.get(pairs[key], "")
            given.part_lines[part] = line
        else:
            lines[id] = line
            yield Given(id, line, row, kind)
    yield from spread.values()


def _rows(
    release: Release,
    data: bytes | str,
    name: object,
    encoding: str | None,
    submission: Submission,
    problems: Problems,
) -> Iterator[tuple[int, dict[str, Any], type]]:
    """Each readable row, with only the keys that mean something and have a value."""
    protocol = release.protocol
    data = data.encode() if isinstance(data, str) else data
    if not data or data.isspace():
        raise InputError(f"{name}: the file is empty")
    foreign = _foreign_rows(release, data, name, encoding, submission.notes)
    if foreign is not None:  # another project's file covers its own questions, and not only ours
        rows = list(foreign)
        submission.ignored = sum(row["id"] not in release.questions for row in rows)
        yield from ((1, row, dict) for row in rows if row["id"] in release.questions)
        return
    forms = [*protocol.long_columns, *((key,) for key in protocol.forecast_keys)]
    keys = {column_key(key): key for key in ("id", *ABOUT, *chain.from_iterable(forms))}
    own_names = lru_cache(partial(_own_names, keys))

    def is_header(header: list[str]) -> bool:
        return "id" in header and any(set(map(column_key, form)) <= set(header) for form in forms)

    try:
        for line, row in read_rows(
            Path(str(name)), is_header, encoding, data=data, notes=submission.notes
        ):
            try:
                if isinstance(row, str):
                    raise ValueError(row)
                yield line, _own_keys(row, own_names(tuple(row))), type(row)
            except ValueError as error:
                problems.add(line, str(error))
    except NoHeader:
        columns = " or ".join(", ".join(("id", *form)) for form in forms)
        raise InputError(
            f"{name}:1: this is neither JSON Lines nor a table with the columns {columns}"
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


def _own_names(keys: Mapping[str, str], names: tuple[str, ...]) -> list[tuple[str, str]]:
    """Our key for each of a row's names that has one. An exact spelling goes before any other."""
    found = ((keys.get(column_key(name)), name) for name in names)
    return [(key, name) for key, name in found if key and (key == name or key not in names)]


def _own_keys(row: dict[str, Any], names: Iterable[tuple[str, str]]) -> dict[str, Any]:
    own: dict[str, Any] = {}
    for key, name in names:
        if (value := row[name]) is None or (isinstance(value, str) and not value.strip()):
            continue
        if key in own:
            raise ValueError(f"the key {key!r} is given in two spellings; keep one")
        own[key] = _filled(_from_cell(value) if isinstance(row, Cells) else value)
    return own


def _from_cell(cell: object) -> object:
    """The object, or list of objects, that a cell spells. An option such as `[0,10]` stays text."""
    value = nested(cell)
    parts = value if isinstance(value, list) else [value]
    return value if all(isinstance(part, dict) for part in parts) else cell


def _filled(value: object) -> object:
    """An object without its nulls: Parquet and `datasets` give each row the keys of all rows."""
    if isinstance(value, dict) and None in value.values():
        return {key: inner for key, inner in value.items() if inner is not None}
    return value
