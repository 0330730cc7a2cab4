"""The score command, and scores in words."""

from __future__ import annotations

from collections.abc import Iterator

import foreseal
from foreseal.cli import score_tables
from foreseal.cli.families import wording_of_record
from foreseal.cli.proofs import entry
from foreseal.support.commands import Command, Flag
from foreseal.support.reports import advantages, fitted, section, synthetic
from foreseal.support.wording import counted


def score() -> Command:
    text = "Take the release's answers as they stand, unverified."
    flags = {"verify": Flag("--no-verify", help=text), "by": Flag(metavar="KEY")}
    return Command(foreseal.score, scored, flags)


@fitted
def scored(report: foreseal.ScoreReport) -> Iterator[str]:
    if report.slice:
        yield f"SLICE: only the questions with {report.slice}. It is not the scope's score."
    is_plain = report.gives_answers and report.receipt is None
    opening = "Score of a model's answers" if is_plain else f"{report.timing.upper()} score"
    yield f"{opening} on the scope {report.scope}"
    yield from synthetic(report.synthetic)
    yield report.release
    yield _answers(report)
    yield from section("Amendments", report.amendments)
    yield from section("Warnings", report.warnings)
    if report.receipt is not None:
        yield from entry(report.receipt)
    yield from advantages(report.privileged, report.later_text)
    own = wording_of_record(next(iter(report.results.values()), None))
    if own and report.missing:
        yield f"Scored {counted(report.missing, 'missing forecast')} as {own.stand_in(report)}."
    if report.ignored:
        whole = "slice" if report.slice else "scope"
        noun = "answer" if report.gives_answers else "forecast"
        yield f"Ignored {counted(report.ignored, noun)} outside the {whole}."
    yield from own.scores(report) if own else score_tables.by_metric(report)
    yield from score_tables.by_slice(report)
    yield from score_tables.beside_amended(report)
    yield f"Scored by foreseal {report.tool_version}."


def _answers(report: foreseal.ScoreReport) -> str:
    if report.labels == "asserted":
        verified = "was verified" if report.verified else "was not verified"
        return f"The answers rest on the maintainer's word. The release {verified}."
    if report.verified:
        return "The release was verified, and its answers were derived again."
    return "The answers were not derived again: only their checksums were checked."
