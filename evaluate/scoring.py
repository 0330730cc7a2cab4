"""The part of a protocol that scores entries, and the one path by which every protocol does so.

A protocol says what a forecast scores, in `metrics` and `values`. `task_tables` makes a table of
that for each task. A protocol with a result record of its own overrides `score` to fill it in.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, final

import msgspec

from foreseal.evaluate.entries import Entry
from foreseal.evaluate.intervals import IntervalMethod
from foreseal.evaluate.leaderboard.wording import Wording
from foreseal.evaluate.other_files import OtherFiles
from foreseal.evaluate.sheets import Column, Scorecard, tabulate
from foreseal.evaluate.task_table import NO_SKILL, Case, TaskTable
from foreseal.schemas.metrics import Metric, MetricsResult
from foreseal.support.errors import InputError
from foreseal.support.paths import StrPath

# What one forecast scores, by metric.
Values = Mapping[str, float]


class Scoring(OtherFiles):
    # What does a forecast score?

    # The metrics that are reported, but on which entries are never ranked or compared.
    unranked_metrics: ClassVar[tuple[str, ...]] = ()

    def metrics(self, recipe: Any, task: str) -> Sequence[Metric]:
        """A task's metrics, with the one that ranks first."""
        raise NotImplementedError

    def values(self, recipe: Any, question: Any, answer: Any, forecast: Any) -> Values:
        """What one forecast scores, by metric. A metric that is not defined for it is left out."""
        raise NotImplementedError

    def all_values(
        self, recipe: Any, task: str, cases: Sequence[Case]
    ) -> Mapping[str, Sequence[float]] | None:
        """The same for all of a task's cases at once, if that is quicker. Each has every metric."""
        return None

    def outcomes(self, question: Any, forecasts: Sequence[Any]) -> Sequence[Any] | None:
        """Answers that a question could get, to work out whether a lead is settled.

        Among them must be the one that suits each of these forecasts best against any other. With
        None, any score within the metric's range is taken to be possible.
        """
        return None

    def baseline_values(self, recipe: Any, cases: Sequence[Case]) -> Mapping[str, Iterable[Values]]:
        """What each forecast that needs no skill scores on each case. The strongest comes last."""
        guesses = (self.no_skill(recipe, case.question) for case in cases)
        return {NO_SKILL: _values_of(self, recipe, cases, guesses)}

    def score(self, release: Any, entry: Entry, method: IntervalMethod) -> Scorecard:
        """An entry's sheet for each task, with its result record."""
        sheets = []
        for table in self.task_tables(release.recipe, entry, release.answers, method):
            kind = _result_kind(*(each.name for each in table.metrics))
            sheets.append(table.sheet(kind(**table.figures())))
        return Scorecard(sheets)

    # Does it have a hidden test set?

    def withheld_answers(self, release: Any, private: Path) -> Mapping[str, Any]:
        """The answers that a release withholds, from the folder that it committed to."""
        raise InputError(f"--private does not apply to the protocol {self.name}")

    def revealed_answers(self, release: Any, ancestor: Any) -> Mapping[str, Any]:
        """The answers that an ancestor withheld, as a release that has revealed them shows."""
        return {}

    # What does a leaderboard say?

    # How long after its outcome may be known a round's answers are overdue.
    patience: ClassVar[timedelta] = timedelta(0)

    def answers_due(self, release: Any, round: str, known_from: datetime) -> datetime:
        """When a round is overdue, given from when its last outcome may be known."""
        return known_from + self.patience

    def task_order(self, task: str) -> tuple[Any, ...]:
        """A key that sorts tasks as a page should show them."""
        return (task,)

    def privilege_is_answer(self, task: str) -> bool:
        """Whether what a privileged entry saw gives away this task's answers."""
        return False

    def labels_of(self, recipe: Any) -> str:
        """Whether what the answers rest on is `asserted` or `derived`."""
        return "asserted"

    def wording(self, release: Any) -> Wording:
        """How a leaderboard puts its tasks, metrics and forecasts into words."""
        return Wording(release)

    def result_before_format_3(self, result: Any) -> Any:
        """A result record as those pages hold it."""
        return result

    def notes(self, release: Any) -> Sequence[str]:
        """What the reader of a leaderboard should know."""
        return ()

    # Do its entries need a judge?

    def judge(self, release: StrPath, entry: Path, output: Path, **options: Any) -> None:
        """Have a model judge an entry, for a round that names a judge."""
        raise InputError(f"the entries of the protocol {self.name} need no judge")

    def judged_entry(self, folder: Path) -> str | None:
        """The hash of the submission that a folder of judgments is about, if it is one."""
        return None

    # The path that all protocols share.

    @final
    def task_tables(
        self, recipe: Any, entry: Entry, answers: Mapping[str, Any], method: IntervalMethod
    ) -> Iterator[TaskTable]:
        """An entry's table for each task.

        Raises InputError if nothing has an answer, or a forecast is missing that cannot be.
        """
        if answers.keys().isdisjoint(each.id for each in entry.questions):
            raise InputError(
                f"the scope {entry.scope} has no answers in this release; use the one that "
                "resolves it"
            )
        by_task = defaultdict(list)
        for question in entry.questions:
            by_task[self.task_of(question)].append(question)
        given = entry.submission.forecasts
        gives_answers = entry.submission.gives_answers
        for task, questions in sorted(by_task.items()):
            cases = [
                _case(self, recipe, each, answers.get(each.id), given, gives_answers)
                for each in questions
            ]
            yield self.task_table(recipe, task, cases, method)

    @final
    def task_table(
        self, recipe: Any, task: str, cases: Sequence[Case], method: IntervalMethod
    ) -> TaskTable:
        """Score the cases of one task, for the entry and for each baseline."""
        metrics = self.metrics(recipe, task)
        scored = [case for case in cases if case.state in ("given", "filled")]
        ids = [case.question.id for case in scored]
        groups = [self.group_of(case.question) for case in scored]
        found = self.all_values(recipe, task, scored) if scored else None
        if found:
            defined = (each for each in metrics if each.name in found)
            columns = {m.name: Column(m, ids, groups, found[m.name]) for m in defined}
        else:
            own = _values_of(self, recipe, scored, (case.forecast for case in scored))
            columns = tabulate(metrics, zip(ids, groups, own, strict=True))
        compared = [m for m in metrics if m.name in columns and m.name not in self.unranked_metrics]
        baselines = {}
        for name, values in self.baseline_values(recipe, scored).items():
            if guessed := tabulate(compared, zip(ids, groups, values, strict=True)):
                baselines[name] = guessed
        return TaskTable(
            task, metrics, self.unranked_metrics, cases, scored, columns, baselines, method, found
        )


def _case(
    scoring: Scoring,
    recipe: Any,
    question: Any,
    answer: Any,
    given: Mapping[str, Any],
    gives_answers: bool,
) -> Case:
    if answer is None:
        return Case(question, None, None, "open")
    if not scoring.is_scored(answer):
        return Case(question, answer, None, "void")
    if question.id in given:
        return Case(question, answer, given[question.id])
    if scoring.may_skip(recipe):
        return Case(question, answer, None, "skipped")
    if (guess := scoring.if_missing(recipe, question, gives_answers)) is None:
        raise InputError(f"{question.id} has no forecast, and no no-skill one can stand in; add it")
    return Case(question, answer, guess, "filled")


def _values_of(
    scoring: Scoring, recipe: Any, cases: Sequence[Case], forecasts: Iterable[Any]
) -> Iterator[Values]:
    for case, forecast in zip(cases, forecasts, strict=True):
        if forecast is None:
            yield {}
        else:
            yield scoring.values(recipe, case.question, case.answer, forecast)


@cache
def _result_kind(*metrics: str) -> Any:
    return msgspec.defstruct("Result", metrics, bases=(MetricsResult,), frozen=True)
