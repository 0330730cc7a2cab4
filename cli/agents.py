"""The commands for forecasters that work outside Foreseal, and their reports in words."""

from __future__ import annotations

import signal
import sys
from collections.abc import Iterator
from typing import Any

import foreseal
from foreseal.cli.terminal import say
from foreseal.support.commands import Command, Flag
from foreseal.support.reports import fitted, section, synthetic
from foreseal.support.wording import counted


def check() -> Command:
    return Command(foreseal.check, _checked)


def _checked(report: foreseal.CheckReport) -> Iterator[str]:
    if report.valid:
        yield "VALID"
    else:
        yield f"INVALID, with {counted(len(report.problems), 'problem')}"
    yield from (f"  {problem}" for problem in report.problems)
    asked = f"{counted(report.questions, 'question')} of the scope {report.scope}"
    noun = "answer" if report.gives_answers else "forecast"
    yield f"{counted(report.forecasts - report.invalid, f'valid {noun}')} for the {asked}"
    if report.slice:
        yield f"Only a slice was checked: {report.slice}"
    if report.ignored:
        yield f"Ignored: {counted(report.ignored, noun)} for other questions"
    yield from synthetic(report.synthetic)
    yield from section("Warnings", report.warnings)


def export() -> Command:
    return Command(foreseal.export, _exported)


@fitted
def _exported(report: foreseal.ExportReport) -> Iterator[str]:
    yield f"Wrote {counted(report.questions, 'question')} and a template to {report.output}"
    for task in report.tasks:
        yield f"For lm-evaluation-harness: --tasks {task} --log_samples"
    if report.cutoff:
        yield f"{counted(report.papers, 'corpus record')} from before {report.cutoff}"
    if report.revised:
        yield f"The text, or the arXiv id, of {report.revised:,} of them is from the cutoff or later."
    yield from synthetic(report.synthetic)
    yield from section("Warnings", report.warnings)


def serve() -> Command:
    return Command(foreseal.serve, flags={"port": Flag(min=1, max=65535)}, call=_serve, json=False)


def _serve(**keywords: Any) -> None:
    # mcp's read of standard input cannot be interrupted, and all is on disk.
    if "port" not in keywords:
        for stop in signal.SIGINT, signal.SIGTERM:
            signal.signal(stop, signal.SIG_DFL)
    report = foreseal.serve(**keywords)
    say(*_served(report), file=sys.stderr)  # standard output belongs to the protocol


def _served(report: foreseal.ServeReport) -> Iterator[str]:
    yield f"{report.answered:,} of {counted(report.questions, 'question')} answered in {report.output}"
    if report.searches:
        yield f"{counted(report.searches, 'search', 'searches')} recorded in {report.record}"
    yield from synthetic(report.synthetic)
    yield from section("Warnings", report.warnings)


def collect() -> Command:
    return Command(foreseal.collect, _collected, {"epoch": Flag(min=1)})


def _collected(report: foreseal.CollectReport) -> Iterator[str]:
    yield f"Wrote {counted(report.forecasts, 'forecast')} by {report.forecaster} to {report.output}"
    yield f"{counted(report.searches, 'search', 'searches')} by the model"
    yield from synthetic(report.synthetic)
    yield from section("Missing", [f"{id}: {cause}" for id, cause in report.missing.items()])
    yield from section("Warnings", report.warnings)
