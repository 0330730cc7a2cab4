"""Reports on checks, exports, sittings and pools, in words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from foreseal.cli.describe import section, synthetic
from foreseal.cli.terminal import fitted
from foreseal.support.wording import counted

if TYPE_CHECKING:
    from foreseal import CheckReport, CollectReport, EnsembleReport, ExportReport, ServeReport


def check(report: CheckReport) -> Iterator[str]:
    verdict = (
        "VALID" if report.valid else f"INVALID, with {counted(len(report.problems), 'problem')}"
    )
    yield verdict
    yield from (f"  {problem}" for problem in report.problems)
    asked = f"{counted(report.questions, 'question')} of the scope {report.scope}"
    yield f"{counted(report.forecasts, 'valid forecast')} for the {asked}"
    if report.slice:
        yield f"Only a slice was checked: {report.slice}"
    if report.ignored:
        yield f"Ignored: {counted(report.ignored, 'forecast')} for other questions"
    yield from synthetic(report.synthetic)
    yield from section("Warnings", report.warnings)


@fitted
def export(report: ExportReport) -> Iterator[str]:
    yield f"Wrote {counted(report.questions, 'question')} and a template to {report.output}"
    if report.cutoff:
        yield f"{counted(report.papers, 'corpus record')} from before {report.cutoff}"
    if report.revised:
        yield f"The text or arXiv id of {report.revised:,} of them is from the cutoff or later."
    yield from synthetic(report.synthetic)
    yield from section("Warnings", report.warnings)


def serve(report: ServeReport) -> Iterator[str]:
    yield f"{report.answered:,} of {counted(report.questions, 'question')} answered in {report.output}"
    if report.searches:
        yield f"{counted(report.searches, 'search', 'searches')} recorded in {report.record}"
    yield from synthetic(report.synthetic)
    yield from section("Warnings", report.warnings)


def collect(report: CollectReport) -> Iterator[str]:
    yield f"Wrote {counted(report.forecasts, 'forecast')} by {report.forecaster} to {report.output}"
    yield f"{counted(report.searches, 'search', 'searches')} by the model"
    yield from synthetic(report.synthetic)
    yield from section("Missing", [f"{id}: {cause}" for id, cause in report.missing.items()])
    yield from section("Warnings", report.warnings)


def ensemble(report: EnsembleReport) -> Iterator[str]:
    pooled = f"pooled from {report.members:,} submissions"
    yield f"Wrote {counted(report.forecasts, 'forecast')}, {pooled}, to {report.output}"
    if report.partial:
        yield f"Only some of them had a forecast for {counted(report.partial, 'question')}."
    if report.privileged:
        yield "Privileged, since one of them is."
    if report.later_text:
        yield "LATER TEXT: one of them was allowed text that may be from after the cutoff."
    yield from synthetic(report.synthetic)
    yield from section("Warnings", report.warnings)
