"""Asking a baseline, or a user's own forecaster, in an order that reveals no answer."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any, TypeVar

from foreseal.forecast.evidence import Evidence
from foreseal.forecast.forecasters import CodeForecaster
from foreseal.forecast.view import render
from foreseal.schemas.submission import Asked, SubmissionRow, as_row, check_forecast
from foreseal.support import progress
from foreseal.support.errors import IncompleteError, InputError

T = TypeVar("T")


def ask(
    evidence: Evidence, forecaster: CodeForecaster, questions: Sequence[Asked]
) -> Iterator[SubmissionRow]:
    """`questions` are sorted by cutoff, then field."""
    with progress.track("Forecasting", len(questions)) as advance:
        for cutoff, at_cutoff in groupby(questions, attrgetter("cutoff")):
            forecast = _guarded(f"{forecaster.name} failed to start", forecaster.start)
            for field, in_field in groupby(at_cutoff, attrgetter("field")):
                seen = forecaster.sees(evidence, field, cutoff)
                for question in in_field:
                    rendered = render(question, evidence.release.codebook(field))
                    failure = f"{forecaster.name} failed on {question.id}"
                    yield _row(forecaster, question, _guarded(failure, forecast, rendered, seen))
                    advance(1)


def _guarded(failure: str, function: Callable[..., T], *arguments: Any) -> T:
    try:
        return function(*arguments)
    except (Exception, SystemExit) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        raise IncompleteError(
            f"{failure}, and no submission was written",
            f"{frame.filename}:{frame.lineno}: {type(error).__name__}: {error}",
        ) from error


def _row(forecaster: CodeForecaster, question: Asked, reply: object) -> SubmissionRow:
    try:
        forecast = check_forecast(question, reply)
    except ValueError as error:
        raise InputError(
            f"{forecaster.name} gave a bad forecast for {question.id}: {error}"
        ) from None
    return as_row(question, forecast, forecaster=forecaster.name, privileged=forecaster.privileged)
