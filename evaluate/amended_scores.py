"""Scoring a round that was amended: its first final answers rank, and today's stand beside them."""

import dataclasses
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from foreseal.evaluate.entries import Entry
from foreseal.evaluate.intervals import IntervalMethod
from foreseal.evaluate.sheets import Scorecard, Sheet
from foreseal.release.corrections import as_ranked
from foreseal.release.reader import Release
from foreseal.release.submissions import canonical_row
from foreseal.schemas.base import Record
from foreseal.support import canonical

Scorer = Callable[[Release, Entry, IntervalMethod], Scorecard]


class SideBySide(Record, frozen=True):
    """One metric under a round's first answers and under today's, with how many questions count."""

    task: str
    metric: str
    first: float | None
    first_scored: int
    amended: float | None
    amended_scored: int


class AmendedScores(Record, frozen=True):
    """A round's results under today's answers, on those of its questions that are still asked."""

    results: dict[str, Any]
    comparison: tuple[SideBySide, ...]


def score_entry(
    release: Release, entry: Entry, scorer: Scorer, method: IntervalMethod
) -> Scorecard:
    """An entry's sheets under the answers that rank. Each has `amended` if today's are others."""
    ranked = as_ranked(release, entry.scope)
    scorecard = scorer(ranked, entry, method)
    if ranked is release:
        return scorecard
    today = _as_asked_today(release, ranked, entry)
    sheets = scorer(release, today, method).sheets if today.questions else ()
    amended = {(each.task, each.judge): each for each in sheets}
    paired = [
        dataclasses.replace(each, amended=amended.get((each.task, each.judge), _unscored(each)))
        for each in scorecard.sheets
    ]
    return dataclasses.replace(scorecard, sheets=paired)


def amended_scores(scorecard: Scorecard) -> AmendedScores | None:
    """What `score` reports of the amended sheets. With several judges, those are the first one's."""
    pairs = {each.task: (each, each.amended) for each in reversed(scorecard.sheets) if each.amended}
    if not pairs:
        return None
    tasks = [pairs[task] for task in sorted(pairs)]
    results = {
        first.reported_as or now.task: now.result for first, now in tasks if now.result is not None
    }
    return AmendedScores(results, tuple(row for pair in tasks for row in _compare(*pair)))


def _as_asked_today(release: Release, ranked: Release, entry: Entry) -> Entry:
    """The part of an entry that today's questions and rules still give a meaning to."""
    protocol = release.protocol
    given = entry.submission.forecasts
    asked = set(release.scopes.get(entry.scope, ()))
    questions = []
    forecasts = {}
    for first in entry.questions:
        if first.id not in asked or first.id not in release.answers:
            continue
        question = release.questions[first.id]
        with suppress(ValueError):  # its options or levels are others now
            if first.id in given:
                row = canonical_row(ranked, first, given[first.id])
                plain = canonical.parse_row(canonical.row(row), dict)
                forecasts[first.id] = protocol.read_forecast(release.recipe, question, plain)
            questions.append(question)
    submission = dataclasses.replace(entry.submission, forecasts=forecasts)
    return dataclasses.replace(
        entry, questions=questions, submission=submission, may_be_partial=True
    )


def _unscored(sheet: Sheet) -> Sheet:
    return Sheet(sheet.task, None, {}, {}, judge=sheet.judge)


def _compare(first: Sheet, amended: Sheet) -> Iterator[SideBySide]:
    def figures(sheet: Sheet, metric: str) -> tuple[float | None, int]:
        if (column := sheet.columns.get(metric)) is None:
            return None, 0
        return column.mean if math.isfinite(column.mean) else None, len(column.ids)

    for metric in first.columns | amended.columns:
        yield SideBySide(first.task, metric, *figures(first, metric), *figures(amended, metric))
