"""Scoring attention forecasts against the published answers, beside forecasts that need no skill."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from statistics import fmean
from typing import Any, NamedTuple, get_args

from foreseal.evaluate.entries import Entry
from foreseal.evaluate.intervals import Interval, IntervalMethod
from foreseal.evaluate.leaderboard.wording import Wording
from foreseal.evaluate.sheets import Column, Lead, Scorecard, Sheet, calibration
from foreseal.protocols.papers.attention.metrics import RULES, ScoringRule, Target
from foreseal.protocols.papers.attention.records import Answer, Question, Task
from foreseal.protocols.papers.attention.rules import AttentionRules
from foreseal.protocols.papers.attention.submissions import Forecast, uniform
from foreseal.protocols.papers.rules.release import PaperRelease
from foreseal.protocols.papers.scoring import PaperScoring
from foreseal.release import layout
from foreseal.release.reader import Release
from foreseal.release.sealed import Broken
from foreseal.schemas.base import Record
from foreseal.schemas.findings import Finding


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


_MEANS = ("accuracy", "brier", "spearman", "decisive_accuracy")


class _Case(NamedTuple):
    question: Question
    answer: Answer
    forecast: Forecast


def attention_sheets(release: Release, entry: Entry, method: IntervalMethod) -> list[Sheet]:
    cases = defaultdict(list)
    for question in entry.questions:
        forecast = entry.submission.forecasts.get(question.id) or uniform(question)
        cases[release.protocol.task_of(question)].append(
            _Case(question, _answer(release, question), forecast)
        )
    return [_sheet(task, each, method) for task, each in sorted(cases.items())]


def _sheet(task: str, cases: Sequence[_Case], method: IntervalMethod) -> Sheet:
    scored = [case for case in cases if not case.answer.unscored]
    columns, uniforms, guess, leads = {}, {}, {}, {}
    for rule in RULES[cases[0].question.task]:
        if found := _columns(rule, scored):
            ours, even, constant = found
            name = rule.metric.name
            columns[name], uniforms[name], guess[name] = ours, even.mean, constant
            leads[name] = ours.lead_over(constant, method)
    constants = {name: column.mean for name, column in guess.items()}
    shown = dict(columns)
    if decisive := {case.question.id for case in scored if case.answer.decisive}:
        shown = {
            "accuracy": columns["accuracy"],
            "decisive_accuracy": columns["accuracy"].only(decisive),
        } | columns
    scores = {name: column.score(method) for name, column in shown.items()}
    means = {name: scores[name].value if name in scores else None for name in _MEANS}
    result = TaskResult(
        **means,
        scored=len(scored),
        unscored=len(cases) - len(scored),
        brier_scored=len(columns["brier"].ids) if "brier" in columns else 0,
        decisive=len(decisive),
        intervals={name: score.interval for name, score in scores.items()},
        uniform=uniforms,
        best_constant=constants,
        lead=leads,
        thin=tuple(name for name, score in scores.items() if score.thin),
    )
    baselines = {"uniform": uniforms, "best constant": constants}
    return Sheet(
        task,
        result,
        columns,
        scores,
        baselines,
        calibration=lambda: calibration(_chances(scored)),
        asides={name: column for name, column in shown.items() if name not in columns},
        guess=guess,
    )


def _columns(rule: ScoringRule, cases: Sequence[_Case]) -> tuple[Column, ...]:
    """The values of the entry, of the uniform forecast and of the best constant, if there are any."""
    judged = [
        (case, target) for case in cases if (target := rule.target(case.question, case.answer))
    ]
    best, value = (
        _best_constant([target for _, target in judged]),
        cache(rule.value),
    )  # few outcomes differ
    ids, fields = (
        [case.question.id for case, _ in judged],
        [case.question.field for case, _ in judged],
    )
    values = (
        [rule.value(case.forecast, target) for case, target in judged],
        [value(uniform(case.question), target) for case, target in judged],
        [value(best[len(target)], target) for _, target in judged],
    )
    return tuple(Column(rule.metric, ids, fields, each) for each in values if each)


def _best_constant(targets: Sequence[Target]) -> Mapping[int, Forecast]:
    """For each number of options, the mean outcome by position.

    It has the lowest Brier score of any constant, its largest entry is the position that is most
    often right, and its order is the best fixed ranking.
    """
    by_size = defaultdict(list)
    for target in targets:
        by_size[len(target)].append(target)
    return {size: tuple(map(fmean, zip(*each, strict=True))) for size, each in by_size.items()}


def _chances(cases: Sequence[_Case]) -> Iterator[tuple[float, bool]]:
    for question, answer, forecast in cases:
        if len(answer.accepted) == 1:
            options = question.options[:1] if question.task == "trend" else question.options
            yield from zip(
                forecast, (option in answer.accepted for option in options), strict=False
            )


def _answer(release: Release, question: Question) -> Answer:
    answer: Answer | None = release.answers.get(question.id)
    if (
        answer is None
        or tuple(share.direction for share in answer.shares) != question.directions
        or not set(answer.accepted) <= set(question.options)
        or bool(answer.accepted) != (question.task != "shares" and not answer.unscored)
    ):
        message = f"{question.id} has no answer that fits it; run `foreseal verify`"
        raise Broken(Finding("schema", layout.ANSWERS, message))
    return answer


_NOTES = (
    "The best constant gives one forecast to every question, and is chosen in hindsight.",
    "Decisive accuracy counts only the changes beyond sampling noise. "
    "It selects on the outcome, so it is never ranked.",
    "A privileged entry saw exact memberships, which on state questions are the answer.",
)


class AttentionScoring(AttentionRules, PaperScoring):
    def privilege_is_answer(self, task: str) -> bool:
        return task.startswith("state/")

    def task_order(self, task: str) -> tuple[Any, ...]:
        setting, name = task.split("/")
        return setting, get_args(Task).index(name)

    def score(self, release: PaperRelease, entry: Entry, method: IntervalMethod) -> Scorecard:
        return Scorecard(
            attention_sheets(release, entry, method), {"labels": release.recipe.labels}
        )

    def wording(self, release: PaperRelease) -> Wording:
        from foreseal.protocols.papers.attention.page import AttentionWording

        return AttentionWording(release)

    def notes(self, release: PaperRelease) -> Sequence[str]:
        return (*_NOTES, *super().notes(release))


PART = AttentionScoring()
