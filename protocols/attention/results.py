"""One task's scores, beside the forecasts that need no skill."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from statistics import fmean

from foreseal.evaluate.intervals import Interval, IntervalMethod, interval_of
from foreseal.protocols.attention.metrics import ACCURACY, METRICS, Metric, Target
from foreseal.protocols.attention.records import Answer, Question
from foreseal.schemas.base import Record
from foreseal.schemas.submission import Forecast, uniform


class Lead(Record, frozen=True):
    """The paired difference: the submission's score less that of the best constant forecast."""

    difference: float
    interval: Interval | None


class TaskResult(Record, frozen=True):
    """A metric that the task lacks, or that no question defines, is null and in none of the maps."""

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


class Case(Record, frozen=True):
    question: Question
    answer: Answer
    forecast: Forecast


def task_result(cases: Sequence[Case], method: IntervalMethod) -> TaskResult:
    scored = [case for case in cases if not case.answer.unscored]
    means, counts, intervals, uniforms, constants, leads = {}, {}, {}, {}, {}, {}

    def measure(name: str, metric: Metric, judged: Sequence[tuple[Case, Target]]) -> list[float]:
        values = [metric.value(case.forecast, target) for case, target in judged]
        fields = (case.question.field for case, _ in judged)
        means[name], counts[name] = fmean(values), len(values)
        intervals[name] = interval_of(
            zip(fields, values, strict=True), method, metric.lowest, metric.highest
        )
        return values

    for metric in METRICS[cases[0].question.task]:
        judged = [(case, t) for case in scored if (t := metric.target(case.question, case.answer))]
        if not judged:
            continue
        values = measure(metric.name, metric, judged)
        best = _best_constant([target for _, target in judged])
        constant = cache(metric.value)  # few outcomes are distinct
        rivals = [constant(best[len(target)], target) for _, target in judged]
        gaps = [
            (c.question.field, v - r) for (c, _), v, r in zip(judged, values, rivals, strict=True)
        ]
        span = metric.highest - metric.lowest
        uniforms[metric.name] = fmean([constant(uniform(c.question), t) for c, t in judged])
        constants[metric.name] = fmean(rivals)
        leads[metric.name] = Lead(
            fmean([gap for _, gap in gaps]), interval_of(gaps, method, -span, span)
        )
        if metric is ACCURACY and (
            decisive := [pair for pair in judged if pair[0].answer.decisive]
        ):
            measure("decisive_accuracy", metric, decisive)

    return TaskResult(
        accuracy=means.get("accuracy"),
        brier=means.get("brier"),
        spearman=means.get("spearman"),
        scored=len(scored),
        unscored=len(cases) - len(scored),
        brier_scored=counts.get("brier", 0),
        decisive=counts.get("decisive_accuracy", 0),
        decisive_accuracy=means.get("decisive_accuracy"),
        intervals=intervals,
        uniform=uniforms,
        best_constant=constants,
        lead=leads,
    )


def _best_constant(targets: Sequence[Target]) -> Mapping[int, Forecast]:
    """For each number of options, the mean outcome by position.

    It has the lowest Brier score of any constant, its largest entry is the position that is most
    often right, and its order is the best fixed ranking.
    """
    by_size = defaultdict(list)
    for target in targets:
        by_size[len(target)].append(target)
    return {size: tuple(map(fmean, zip(*each, strict=True))) for size, each in by_size.items()}
