"""Scoring attention forecasts against the published answers, beside forecasts that need no skill."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations
from statistics import fmean
from typing import Any, cast, get_args

from foreseal.evaluate.entries import Entry
from foreseal.evaluate.intervals import IntervalMethod
from foreseal.evaluate.leaderboard.wording import Wording
from foreseal.evaluate.scoring import Values
from foreseal.evaluate.sheets import Scorecard, Sheet, calibration
from foreseal.evaluate.task_table import Case, TaskTable
from foreseal.protocols.papers.attention.metrics import DECISIVE_ACCURACY, RULES, Target
from foreseal.protocols.papers.attention.records import (
    AttentionAnswer,
    AttentionQuestion,
    Covered,
    Task,
)
from foreseal.protocols.papers.attention.rules import AttentionRules
from foreseal.protocols.papers.attention.submissions import Forecast, uniform
from foreseal.protocols.papers.rules.release import PaperRelease
from foreseal.protocols.papers.scoring import PaperScoring
from foreseal.release import layout
from foreseal.release.sealed import Broken
from foreseal.schemas.base import Record
from foreseal.schemas.findings import Finding
from foreseal.schemas.metrics import Interval, Lead, Metric

_UNIFORM = "uniform"
_BEST_CONSTANT = "best constant"
_NOTES = (
    "The best constant gives one forecast to every question, and is chosen in hindsight.",
    "Decisive accuracy counts only the changes beyond sampling noise. "
    "It selects on the outcome, so it is never ranked.",
    "A privileged entry saw exact memberships, which on state questions are the answer.",
)


class TaskResult(Record, frozen=True):
    """One task's scores. A metric that no question defines is null, and in none of the maps.

    `thin` names the metrics whose intervals rest on too little.
    """

    accuracy: float | None
    brier: float | None
    spearman: float | None
    scored: int
    unscored: int
    brier_scored: int
    decisive: int
    decisive_accuracy: float | None
    intervals: dict[str, Interval | None]
    uniform: dict[str, float]
    best_constant: dict[str, float]
    lead: dict[str, Lead]
    thin: tuple[str, ...] = ()


class AttentionScoring(AttentionRules, PaperScoring):
    unranked_metrics = (DECISIVE_ACCURACY.name,)

    def metrics(self, recipe: Any, task: str) -> Sequence[Metric]:
        return [rule.metric for rule in RULES[cast(Task, task.partition("/")[2])]]

    def values(
        self, recipe: Any, question: AttentionQuestion, answer: AttentionAnswer, forecast: Forecast
    ) -> Values:
        values = {}
        for rule in RULES[question.task]:
            if target := rule.target(question, answer):
                values[rule.metric.name] = rule.value(forecast, target)
        return values

    def outcomes(
        self, question: AttentionQuestion, forecasts: Sequence[Forecast]
    ) -> list[AttentionAnswer] | None:
        if question.task == "shares":
            return None
        options = question.options
        most = 1 if question.task == "trend" else len(options)  # directions may tie
        winners = (each for size in range(most) for each in combinations(options, size + 1))
        return [
            AttentionAnswer(question.id, each, None, False, Covered(0, 0), ()) for each in winners
        ]

    def no_skill(self, recipe: Any, question: AttentionQuestion) -> Forecast:
        return uniform(question)

    def baseline_values(self, recipe: Any, cases: Sequence[Case]) -> Mapping[str, Iterable[Values]]:
        of_uniform: list[dict[str, float]] = [{} for _ in cases]
        of_constant: list[dict[str, float]] = [{} for _ in cases]
        for rule in RULES[cases[0].question.task] if cases else ():
            if (name := rule.metric.name) in self.unranked_metrics:
                continue
            targets = [rule.target(case.question, case.answer) for case in cases]
            best = _best_constant(filter(None, targets))
            value = cache(rule.value)  # few outcomes differ
            for place, target in enumerate(targets):
                if target:
                    of_uniform[place][name] = value(uniform(cases[place].question), target)
                    of_constant[place][name] = value(best[len(target)], target)
        return {_UNIFORM: of_uniform, _BEST_CONSTANT: of_constant}

    def score(self, release: PaperRelease, entry: Entry, method: IntervalMethod) -> Scorecard:
        for question in entry.questions:
            if not _fits(question, release.answers.get(question.id)):
                message = f"{question.id} has no answer that fits it; run `foreseal verify`"
                raise Broken(Finding("schema", layout.ANSWERS, message))
        tables = self.task_tables(release.recipe, entry, release.answers, method)
        return Scorecard([_sheet(table) for table in tables], {"labels": release.recipe.labels})

    def task_order(self, task: str) -> tuple[Any, ...]:
        setting, name = task.split("/")
        return setting, get_args(Task).index(name)

    def privilege_is_answer(self, task: str) -> bool:
        return task.startswith("state/")

    def wording(self, release: PaperRelease) -> Wording:
        from foreseal.protocols.papers.attention.page import AttentionWording

        return AttentionWording(release)

    def notes(self, release: PaperRelease) -> Sequence[str]:
        return (*_NOTES, *super().notes(release))


def _fits(question: AttentionQuestion, answer: AttentionAnswer | None) -> bool:
    if answer is None:
        return False
    has_its_directions = tuple(share.direction for share in answer.shares) == question.directions
    accepts_only_options = set(answer.accepted) <= set(question.options)
    needs_a_winner = question.task != "shares" and not answer.unscored
    return has_its_directions and accepts_only_options and bool(answer.accepted) == needs_a_winner


def _best_constant(targets: Iterable[Target]) -> Mapping[int, Forecast]:
    """For each number of options, the mean outcome by position.

    It has the lowest Brier score of any constant, its largest entry is the position that is most
    often right, and its order is the best fixed ranking.
    """
    by_size = defaultdict(list)
    for target in targets:
        by_size[len(target)].append(target)
    return {size: tuple(map(fmean, zip(*each, strict=True))) for size, each in by_size.items()}


def _sheet(table: TaskTable) -> Sheet:
    means = table.means
    result = TaskResult(
        accuracy=means.get("accuracy"),
        brier=means.get("brier"),
        spearman=means.get("spearman"),
        scored=len(table.scored),
        unscored=len(table.cases) - len(table.scored),
        brier_scored=table.counts.get("brier", 0),
        decisive=table.counts.get(DECISIVE_ACCURACY.name, 0),
        decisive_accuracy=means.get(DECISIVE_ACCURACY.name),
        intervals=table.intervals,
        uniform=table.baseline_means(_UNIFORM),
        best_constant=table.baseline_means(_BEST_CONSTANT),
        lead=table.leads,
        thin=table.thin,
    )
    scored = table.scored
    return table.sheet(result, calibration=lambda: calibration(_chances(scored)))


def _chances(cases: Sequence[Case]) -> Iterator[tuple[float, bool]]:
    for case in cases:
        if len(case.answer.accepted) == 1:
            question = case.question
            options = question.options[:1] if question.task == "trend" else question.options
            for chance, option in zip(case.forecast, options, strict=False):
                yield chance, option in case.answer.accepted


PART = AttentionScoring()
