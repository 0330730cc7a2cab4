"""The commands that train the Mode-Decomposition Forecaster, and their reports in words."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import foreseal
from foreseal.support.commands import Command, Flag, Synopsis
from foreseal.support.reports import fitted, section, synthetic
from foreseal.support.wording import counted


def mdf() -> list[Synopsis]:
    return [
        Synopsis(
            __name__,
            "labels",
            "Have a model extract and check hindsight labels.",
            "release training --until 2024-07-01 --model NAME",
        ),
        Synopsis(
            __name__,
            "rubrics",
            "Have a model write each topic's rubric, and validate it.",
            "release training --model NAME",
        ),
        Synopsis(
            __name__,
            "prior",
            "Tune the prior, from memory to triple.",
            "release training --base OWNER/NAME",
        ),
        Synopsis(
            __name__,
            "realization",
            "Train the realization policy with GRPO.",
            "release training --model NAME",
        ),
        Synopsis(
            __name__,
            "seal",
            "Seal the finished stages as a checkpoint.",
            "release training -o checkpoint",
        ),
    ]


def labels() -> Command:
    return _stage(foreseal.mdf_labels, topics=Flag("--topic"))


def rubrics() -> Command:
    return _stage(foreseal.mdf_rubrics)


def prior() -> Command:
    return _stage(foreseal.mdf_prior)


def realization() -> Command:
    return _stage(foreseal.mdf_realization)


def _stage(function: Callable[..., foreseal.StageReport], **flags: Flag) -> Command:
    def call(**keywords: Any) -> foreseal.StageReport | None:
        report = function(**keywords)
        # Under accelerate, only the first process has the result.
        return report if report.digest else None

    return Command(function, _finished, flags, call=call)


@fitted
def _finished(report: foreseal.StageReport) -> Iterator[str]:
    yield f"{'Already finished' if report.reused else 'Finished'}: {report.stage}"
    yield report.digest
    yield from synthetic(report.synthetic)
    yield f"It saw {counted(report.papers, 'paper')}, the last dated {report.last_paper}"
    for key, value in report.results.items():
        yield f"  {key.replace('_', ' ')}: {_spell(value)}"
    yield from section("Warnings", report.warnings)


def _spell(value: object) -> str:
    if isinstance(value, dict):
        return _spell([f"{key} {_spell(each)}" for key, each in value.items()])
    if isinstance(value, list):
        shown = [*value[:8], "...", *value[-8:]] if len(value) > 17 else value
        return ", ".join(map(_spell, shown)) or "none"
    return f"{value:.3f}" if isinstance(value, float) else str(value)


def seal() -> Command:
    return Command(foreseal.mdf_seal, _sealed)


@fitted
def _sealed(report: foreseal.CheckpointReport) -> Iterator[str]:
    yield f"Sealed: {', '.join(report.stages)}, with {counted(report.memories, 'triple')} in memory"
    yield report.digest
    yield from synthetic(report.synthetic)
    yield f"Training saw {counted(report.papers, 'paper')}. Cutoffs must be after {report.last_paper}."
    yield from section("Warnings", report.warnings)
