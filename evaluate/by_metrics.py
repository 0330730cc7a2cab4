"""Scoring for a protocol that only says what each forecast scores."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import msgspec

from foreseal.evaluate.entries import Entry
from foreseal.evaluate.intervals import IntervalMethod
from foreseal.evaluate.sheets import Column, Score, Scoring, Sheet, tabulate
from foreseal.release.reader import Release
from foreseal.support.errors import InputError

NO_SKILL = "no-skill"


@dataclass(frozen=True)
class TaskTable:
    """An entry's values on one task's questions, beside those of the forecast that needs no skill."""

    task: str
    questions: Sequence[Any]
    forecasts: Mapping[str, Any]
    columns: dict[str, Column]
    no_skill: dict[str, Column]

    def figures(self, method: IntervalMethod) -> dict[str, Any]:
        """The keys that every task's result has, beside its metrics."""
        return {
            "scored": len({id for column in self.columns.values() for id in column.ids}),
            "intervals": {name: column.interval(method) for name, column in self.columns.items()},
            "no_skill": {name: column.mean for name, column in self.no_skill.items()},
            "lead": {
                name: self.columns[name].lead_over(column, method)
                for name, column in self.no_skill.items()
            },
        }

    def sheet(self, result: Any) -> Sheet:
        scores = {
            name: Score(column.mean, result.intervals[name])
            for name, column in self.columns.items()
        }
        return Sheet(
            self.task,
            result,
            self.columns,
            scores,
            {NO_SKILL: result.no_skill} if self.no_skill else {},
        )


def score_by_metrics(release: Release, entry: Entry, method: IntervalMethod) -> Scoring:
    sheets = []
    for table in task_tables(release, entry, release.answers):
        names = [metric.name for metric in release.protocol.metrics(release.recipe, table.task)]
        means = dict.fromkeys(names) | {name: each.mean for name, each in table.columns.items()}
        figures = means | table.figures(method)
        sheets.append(table.sheet(_result_kind(*figures)(**figures)))
    return Scoring(sheets)


def task_tables(release: Release, entry: Entry, answers: Mapping[str, Any]) -> Iterator[TaskTable]:
    protocol, recipe = release.protocol, release.recipe
    if answers.keys().isdisjoint(each.id for each in entry.questions):
        raise InputError(
            f"the scope {entry.scope} has no answers in this release; use the one that resolves it"
        )
    by_task = defaultdict(list)
    for question in entry.questions:
        by_task[protocol.task_of(question)].append(question)

    def columns(task: str, forecasts: Mapping[str, Any]) -> dict[str, Column]:
        rows = (
            (
                each.id,
                protocol.group_of(each),
                protocol.values(recipe, each, answers[each.id], forecasts[each.id]),
            )
            for each in by_task[task]
            if each.id in answers and forecasts.get(each.id) is not None
        )
        return tabulate(protocol.metrics(recipe, task), rows)

    for task, questions in sorted(by_task.items()):
        forecasts = _forecasts(release, entry, questions)
        guesses = {
            each.id: protocol.no_skill(recipe, each) for each in questions if each.id in forecasts
        }
        ours = columns(task, forecasts)
        no_skill = {name: each for name, each in columns(task, guesses).items() if name in ours}
        yield TaskTable(task, questions, forecasts, ours, no_skill)


def _forecasts(release: Release, entry: Entry, questions: Sequence[Any]) -> dict[str, Any]:
    """An entry's forecasts, with the no-skill one for each that is missing and may not be."""
    protocol, given, forecasts = release.protocol, entry.submission.forecasts, {}
    for question in questions:
        if question.id in given:
            forecasts[question.id] = given[question.id]
        elif not protocol.may_skip(release.recipe):
            if (guess := protocol.no_skill(release.recipe, question)) is None:
                raise InputError(
                    f"{question.id} has no forecast, and no no-skill one can stand in; add it"
                )
            forecasts[question.id] = guess
    return forecasts


@cache
def _result_kind(*keys: str) -> Any:
    return msgspec.defstruct("Result", keys, frozen=True)
