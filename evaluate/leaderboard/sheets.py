"""One entry's scores on one task, question by question, in a form that both protocols share."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from foreseal.evaluate.entries import Entry
from foreseal.evaluate.intervals import IntervalMethod
from foreseal.evaluate.leaderboard.records import Credit, Score
from foreseal.protocols.attention.metrics import METRICS
from foreseal.protocols.attention.results import Case, task_result
from foreseal.protocols.attention.scoring import cases_by_task
from foreseal.protocols.ideas.judge.read_sealed import Judgments, round_warnings
from foreseal.protocols.ideas.results import episode_values, ideas_result
from foreseal.protocols.ideas.scoring import outcomes_of
from foreseal.release.checksums import sha256
from foreseal.release.reader import Release
from foreseal.support import canonical

_BINS = 10


@dataclass(frozen=True)
class Sheet:
    """`values` has each question's score, for each metric on which entries are compared."""

    task: str
    result: Any
    scores: dict[str, Score]
    values: dict[str, dict[Any, float]]
    baselines: dict[str, dict[str, float]] = field(default_factory=dict)
    calibration: tuple[tuple[float, float, int], ...] = ()
    credits: tuple[Credit, ...] = ()
    judge: str | None = None
    may_rank: bool = True


def attention_sheets(release: Release, entry: Entry, method: IntervalMethod) -> Iterator[Sheet]:
    for task, cases in cases_by_task(release, entry).items():
        result, scored = (
            task_result(cases, method),
            [case for case in cases if not case.answer.unscored],
        )
        values = {
            metric.name: {
                case.question: metric.value(case.forecast, target)
                for case in scored
                if (target := metric.target(case.question, case.answer))
            }
            for metric in METRICS[cases[0].question.task]
        }
        if scored:
            yield Sheet(
                task=task,
                result=result,
                scores={
                    name: Score(getattr(result, name), span)
                    for name, span in result.intervals.items()
                },
                values={name: each for name, each in values.items() if each},
                baselines={"uniform": result.uniform, "best constant": result.best_constant},
                calibration=_calibration(scored),
            )


def _calibration(cases: Sequence[Case]) -> tuple[tuple[float, float, int], ...]:
    """For each tenth of probability: the mean forecast, how often it came true, and the count."""
    bins = defaultdict(list)
    for case in cases:
        if len(case.answer.accepted) == 1:
            options = case.question.options[: 1 if case.question.task == "trend" else None]
            for option, chance in zip(options, case.forecast, strict=False):
                bins[min(int(chance * _BINS), _BINS - 1)].append(
                    (chance, option in case.answer.accepted)
                )
    return tuple(
        (fmean(p for p, _ in pairs), fmean(true for _, true in pairs), len(pairs))
        for _, pairs in sorted(bins.items())
    )


def ideas_sheet(
    release: Release,
    entry: Entry,
    judgments: Judgments,
    method: IntervalMethod,
    title: Callable[[str, str], str | None],
) -> Iterator[Sheet]:
    if not (outcomes := outcomes_of(release, entry, judgments)):
        return
    result = ideas_result(outcomes, len(entry.questions) - len(outcomes), method, None)
    scores = {name: Score(getattr(result, name), span) for name, span in result.intervals.items()}
    for name, part in {
        "strict_hit": result.strict,
        "past_hit": result.past,
        "hit_less_past": result.over_past,
    }.items():
        if part:
            scores[name] = Score(part.means["hit"], part.intervals["hit"])
    if result.generality is not None:
        scores["generality"] = Score(result.generality)
    credits = tuple(
        Credit(
            each.episode.id,
            idea.text,
            paper.id if paper else None,
            title(each.episode.field, paper.id) if paper else None,
        )
        for each in outcomes
        for idea, paper in zip(each.ideas, each.credited(), strict=True)
    )
    manifest = judgments.manifest
    # Judges are the same only if all that could sway them is.
    setup = (manifest.usage.served, manifest.embedder, manifest.prompts, manifest.overrides)
    yield Sheet(
        task="forecast/ideas",
        result=result,
        scores=scores,
        values={"hit": {each.episode: episode_values(each)["hit"] for each in outcomes}},
        credits=credits,
        judge=f"{manifest.judge} (setup {sha256(canonical.row(setup))[:8]})",
        may_rank=judgments.is_signed and not round_warnings(release, entry, manifest),
    )
