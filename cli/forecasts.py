"""The commands that make forecasts, and their reports in words."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import Any

import foreseal
from foreseal.models import cost_wording
from foreseal.schemas.runs import RunManifest
from foreseal.support.commands import Command, Flag
from foreseal.support.reports import advantages, section, synthetic
from foreseal.support.wording import counted


def search() -> Command:
    return Command(foreseal.search, _found, {"k": Flag("-k", min=1)})


def _found(report: foreseal.SearchReport) -> Iterator[str]:
    yield from synthetic(report.synthetic)
    for hit in report.results:
        yield f"{hit.score:6.2f}  {hit.id}  {hit.date}  {hit.title or hit.abstract[:60]}"
    if not report.results:
        yield "Nothing before the cutoff holds a word of the query."
    yield from section("Warnings", report.warnings)


def run() -> Command:
    flags = {
        "forecaster": Flag("--forecaster", metavar="NAME"),
        "questions": Flag("--question", metavar="ID"),
        "shard": Flag(metavar="I/N"),
        "without": Flag(metavar="PART"),
    }
    return Command(foreseal.run, _ran, flags, call=_run)


def _run(**keywords: Any) -> foreseal.RunReport:
    with redirect_stdout(sys.stderr):  # what a user's forecaster prints is not our result
        return foreseal.run(**keywords)


def _ran(report: foreseal.RunReport) -> Iterator[str]:
    if report.estimate is not None:
        yield f"Dry run: {report.forecaster} would be asked {counted(report.questions, 'question')}"
        yield from cost_wording.estimate(report.estimate)
    else:
        written = report.questions - len(report.manifest.missing if report.manifest else ())
        noun = "answer" if report.gives_answers else "forecast"
        yield f"Wrote {counted(written, noun)} by {report.forecaster} to {report.output}"
    yield from synthetic(report.synthetic)
    yield from advantages(report.privileged, report.later_text)
    if report.manifest:
        yield from cost_wording.usage(report.manifest.usage, report.paid_calls)
    if report.manifest and not report.gives_answers:
        yield from _outcome(report.manifest)
    yield from section("Warnings", report.warnings)


def _outcome(manifest: RunManifest) -> Iterator[str]:
    yield f"{counted(manifest.searches, 'search', 'searches')} by the model"
    if recency := manifest.recency:
        yield f"  {recency.papers:,} retrieved, with a median age of {recency.median_age_days:,.0f} days"
        yield (
            f"  {recency.recent_share:.0%} were from the last six months, as were "
            f"{recency.recent_share_by_chance:.0%} of those that could be found"
        )
    yield from section("Missing, for want of a valid reply", manifest.missing)


def merge() -> Command:
    return Command(foreseal.merge, _merged, {"shards": Flag(metavar="SUBMISSION")})


def _merged(report: foreseal.MergeReport) -> Iterator[str]:
    yield f"Wrote {counted(report.forecasts, 'forecast')} to {report.output}"
    if report.manifest:
        yield from _outcome(report.manifest)


def ensemble() -> Command:
    flags = {"submissions": Flag(metavar="SUBMISSION"), "weights": Flag("--weight")}
    return Command(foreseal.ensemble, _pooled, flags)


def _pooled(report: foreseal.EnsembleReport) -> Iterator[str]:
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
