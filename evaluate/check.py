"""`check`: every problem of a submission, without a score and without the answers."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from pathlib import Path

from foreseal.evaluate.other_files import as_table
from foreseal.release.reader import Release, open_release
from foreseal.release.slices import Slice, Where, sliced
from foreseal.release.submissions import (
    ReadOptions,
    Submission,
    about_invalid,
    parse_forecasts,
    scope_of_exactly,
)
from foreseal.schemas.base import Record
from foreseal.schemas.rounds import round_scope
from foreseal.support.errors import CheckError, InputError, public
from foreseal.support.frames import Rows, read_source, source_of
from foreseal.support.paths import StrPath


class CheckReport(Record, frozen=True):
    """What `check` found. It is true only if `valid`. `ignored` counts rows for other questions.

    If the file `gives_answers` and no probabilities, the `invalid` ones are accepted, and are wrong.
    """

    valid: bool
    release: str
    synthetic: bool
    scope: str
    slice: Slice | None
    questions: int
    forecasts: int
    missing: int
    ignored: int
    problems: tuple[str, ...]
    warnings: tuple[str, ...]
    gives_answers: bool = False
    invalid: int = 0

    def __bool__(self) -> bool:
        return self.valid

    @property
    def exit_code(self) -> int:
        return 0 if self.valid else CheckError.exit_code


@public
def check(
    release: StrPath,
    submission: StrPath | Rows,
    *,
    scope: str | None = None,
    setting: Sequence[str] = (),
    period: Sequence[str] = (),
    field: Sequence[str] = (),
    cutoff: date | str | None = None,
    from_cutoff: date | str | None = None,
    where: Where | None = None,
    encoding: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> CheckReport:
    """Say whether `score` and `freeze` would accept a submission. It works on an open round.

    The submission may also be in memory: a DataFrame, a `Dataset` or a list of rows.

    Args:
        release: A folder, or a Hub address.
        submission: A file of forecasts or answers, or a harness's log.
        scope: A named set of questions. By default, the protocol's main one or a round's,
            whichever the file has most rows for.
        setting: Expect only the questions of these settings, such as `forecast` or `state`.
        period: Only those of these periods or rounds.
        field: Only those of these fields.
        cutoff: Only those with this cutoff.
        from_cutoff: Only those with a cutoff from this day on.
        where: Only those with these values of any other keys.
        encoding: The text encoding of the submission, such as `cp1251`. Needed only for text
            that is not Unicode, which by default is read as Windows-1252.
        columns: The name that the submission has for one of our keys, such as `id` or `answer`.

    Returns:
        Every problem, with its line. An invalid submission is a verdict, and raises nothing.

    Raises:
        InputError: The file is absent, or the release has no such scope or slice.
    """
    opened = open_release(release)
    source = source_of(submission)
    if isinstance(source, Path) and source.is_dir():
        raise InputError(f"{source}: this is a folder; a receipt is checked by `verify-forecast`")
    data, name = read_source(source)
    part = Slice.given(where, cutoff, from_cutoff, setting=setting, period=period, field=field)
    reading = ReadOptions(encoding, columns or {})
    problems: list[str] = []
    notes: Sequence[str] = ()
    try:
        data, reading, notes = as_table(opened, data, name, scope, reading)
    except InputError as error:
        problems += error.problems
    scope = scope or _intended_scope(opened, _answered(opened, data, name, reading))
    questions = sliced(opened, opened.scope(scope), part)
    try:
        read = Submission() if problems else parse_forecasts(opened, data, name, questions, reading)
    except InputError as error:
        read = Submission(problems=list(error.problems))
    problems += read.problems
    if not problems and not read.forecasts:
        problems.append(f"{name}: it holds no forecast for one of these questions")
    elif not opened.protocol.may_skip(opened.recipe):
        problems += [f"{name}: no {read.noun} for {id}" for id in read.missing]
    return CheckReport(
        valid=not problems,
        release=opened.digest,
        synthetic=opened.recipe.dataset.synthetic,
        scope=scope,
        slice=part,
        questions=len(questions),
        forecasts=len(read.forecasts),
        missing=len(read.missing),
        ignored=read.ignored,
        problems=tuple(problems),
        warnings=(*notes, *read.notes, *about_invalid(read)),
        gives_answers=read.gives_answers,
        invalid=len(read.invalid),
    )


def _answered(release: Release, data: bytes, name: object, reading: ReadOptions) -> Collection[str]:
    """The questions that a file has a row for, valid or not."""
    try:
        read = parse_forecasts(release, data, name, release.questions.values(), reading)
    except InputError:
        return ()
    return release.questions.keys() - read.missing


def _intended_scope(release: Release, answered: Collection[str]) -> str:
    if split := scope_of_exactly(release, answered):
        is_everything = len(answered) == len(release.questions)
        return release.protocol.default_scope if is_everything else split
    names = [release.protocol.default_scope, *map(round_scope, release.recipe.rounds)]
    scopes = {name: release.scopes[name] for name in names if name in release.scopes}

    def fit(name: str) -> tuple[int, int]:
        shared = sum(id in answered for id in scopes[name])
        return shared, -len(scopes[name]) if shared else 0

    return max(scopes, key=fit, default=names[0])
