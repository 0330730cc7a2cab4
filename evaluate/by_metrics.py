"""Scoring for a protocol that only says what each forecast scores."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import msgspec

from foreseal.evaluate.entries import Entry
from foreseal.evaluate.intervals import Interval, IntervalMethod
from foreseal.evaluate.scoring import Scoring
from foreseal.evaluate.sheets import Column, Lead, Score, Scorecard, Sheet, tabulate
from foreseal.release.reader import Release
from foreseal.schemas.base import Record
from foreseal.support.errors import InputError

NO_SKILL = "no-skill"


class MetricsResult(Record, frozen=True, kw_only=True):
    """What every task's result has. A subclass adds each metric's mean, under the metric's name.

    A mean is null if it is infinite or has no question. Of the scope's `questions`, the `open` ones
    have no answer, and the entry `skipped` some that have one, or had them `filled` in with the
    no-skill forecast. `counts` gives the questions behind each metric, and `lead` its paired
    difference from `no_skill`. The intervals of the `thin` metrics rest on too little to be taken
    at their word.
    """

    questions: int
    scored: int
    skipped: int
    filled: int
    open: int
    counts: dict[str, int]
    lower_is_better: dict[str, bool]
    intervals: dict[str, Interval | None]
    thin: tuple[str, ...]
    no_skill: dict[str, float]
    lead: dict[str, Lead]


@dataclass(frozen=True)
class TaskTable:
    """An entry's values on one task's questions, and the figures that follow from them."""

    task: str
    questions: Sequence[Any]
    forecasts: Mapping[str, Any]
    columns: dict[str, Column]
    no_skill: dict[str, Column]
    scores: dict[str, Score]
    # The ids that have a value, and the keys of a MetricsResult with the metrics' means.
    scored: Sequence[str]
    figures: dict[str, Any]

    def sheet(self, result: MetricsResult) -> Sheet:
        baselines = {NO_SKILL: result.no_skill} if result.no_skill else {}
        return Sheet(self.task, result, self.columns, self.scores, baselines, guess=self.no_skill)


def score_by_metrics(release: Release, entry: Entry, method: IntervalMethod) -> Scorecard:
    sheets = []
    for table in task_tables(release, entry, release.answers, method):
        names = (
            each.name for each in Scoring.of(release.protocol).metrics(release.recipe, table.task)
        )
        sheets.append(table.sheet(_result_kind(*names)(**table.figures)))
    return Scorecard(sheets)


def task_tables(
    release: Release, entry: Entry, answers: Mapping[str, Any], method: IntervalMethod
) -> Iterator[TaskTable]:
    """Raises InputError if nothing has an answer, or a forecast is missing that cannot be."""
    if answers.keys().isdisjoint(each.id for each in entry.questions):
        raise InputError(
            f"the scope {entry.scope} has no answers in this release; use the one that resolves it"
        )
    by_task = defaultdict(list)
    for question in entry.questions:
        by_task[release.protocol.task_of(question)].append(question)
    for task, questions in sorted(by_task.items()):
        yield _table(release, task, questions, entry.submission.forecasts, answers, method)


def _table(
    release: Release,
    task: str,
    questions: Sequence[Any],
    given: Mapping[str, Any],
    answers: Mapping[str, Any],
    method: IntervalMethod,
) -> TaskTable:
    protocol, recipe = release.protocol, release.recipe
    metrics = Scoring.of(protocol).metrics(recipe, task)
    answered = [each for each in questions if each.id in answers]
    due = [each for each in answered if protocol.is_scored(answers[each.id])]
    forecasts = dict(_forecasts(release, due, given))
    scored = [each for each in due if each.id in forecasts]

    def columns_of(pairs: Iterator[tuple[Any, Any]]) -> dict[str, Column]:
        rows = (
            (
                q.id,
                protocol.group_of(q),
                Scoring.of(protocol).values(recipe, q, answers[q.id], forecast),
            )
            for q, forecast in pairs
            if forecast is not None
        )
        return tabulate(metrics, rows)

    columns = columns_of((each, forecasts[each.id]) for each in scored)
    guessed = columns_of((each, protocol.no_skill(recipe, each)) for each in scored)
    no_skill = {name: column for name, column in guessed.items() if name in columns}
    scores = {name: column.score(method) for name, column in columns.items()}
    means = {name: each.value for name, each in scores.items() if math.isfinite(each.value)}
    figures = {
        **{each.name: means.get(each.name) for each in metrics},
        "questions": len(questions),
        "scored": len(scored),
        "skipped": len(due) - len(scored),
        "filled": sum(id not in given for id in forecasts),
        "open": len(questions) - len(answered),
        "counts": {name: len(column.ids) for name, column in columns.items()},
        "lower_is_better": {each.name: each.lower_is_better for each in metrics},
        "intervals": {name: each.interval for name, each in scores.items()},
        "thin": tuple(name for name, each in scores.items() if each.thin),
        "no_skill": {name: column.mean for name, column in no_skill.items()},
        "lead": {
            name: columns[name].lead_over(column, method)
            for name, column in no_skill.items()
            if name in means and math.isfinite(column.mean)
        },
    }
    return TaskTable(
        task, questions, forecasts, columns, no_skill, scores, list(forecasts), figures
    )


def _forecasts(
    release: Release, questions: Sequence[Any], given: Mapping[str, Any]
) -> Iterator[tuple[str, Any]]:
    """An entry's forecasts, with the no-skill one for each that is missing and may not be."""
    protocol, recipe = release.protocol, release.recipe
    for question in questions:
        if question.id in given:
            yield question.id, given[question.id]
        elif not protocol.may_skip(recipe):
            if (guess := protocol.no_skill(recipe, question)) is None:
                raise InputError(
                    f"{question.id} has no forecast, and no no-skill one can stand in; add it"
                )
            yield question.id, guess


@cache
def _result_kind(*metrics: str) -> Any:
    return msgspec.defstruct("Result", metrics, bases=(MetricsResult,), frozen=True)
