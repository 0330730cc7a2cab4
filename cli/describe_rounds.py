"""Reports on rounds, signatures and stamps, in words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from foreseal.cli.describe import VERDICTS, findings, section, synthetic
from foreseal.cli.terminal import few, fitted
from foreseal.support.wording import counted

if TYPE_CHECKING:
    from datetime import datetime

    from foreseal import (
        AttestReport,
        AuditReport,
        CloseReport,
        ForecastReport,
        FreezeReport,
        RevealReport,
        RosterReport,
        StampReport,
        SubmitReport,
    )

_TIMINGS = {
    "prospective": "stamped by the deadline, and the team's entry on a timely roster",
    "unregistered": "stamped by the deadline, but no timely roster holds it",
    "late": "stamped after the deadline",
    "unproven": "without a stamp that leads to a trusted root",
}


def _time(moment: datetime | None) -> str:
    return moment.isoformat().replace("+00:00", "Z") if moment else "-"


def _stamped(report: AttestReport | FreezeReport | CloseReport) -> Iterator[str]:
    yield f"Stamped by {_time(report.stamped_by)}:"
    for authority, root in zip(report.authorities, report.roots, strict=True):
        yield f"  {authority} ({root})"


@fitted
def attest(report: AttestReport) -> Iterator[str]:
    yield from [f"Signed with the key {report.key}"] if report.key else _stamped(report)
    yield from synthetic(report.synthetic)
    yield report.digest
    yield from (f"  wrote {name}" for name in report.files)
    yield from section("Warnings", report.warnings)


def _frozen(report: FreezeReport) -> Iterator[str]:
    yield f"Froze {counted(report.questions, 'forecast')} of {report.team} for {report.period}"
    yield from synthetic(report.synthetic)
    yield f"Commitment {report.commitment}"
    yield from _stamped(report)
    if report.reveals:
        yield f"Time-locked until {_time(report.reveals)}, when anyone can open it."
    yield from section("Warnings", report.warnings)


@fitted
def freeze(report: FreezeReport) -> Iterator[str]:
    yield from _frozen(report)
    yield f"Hand in public/ by {_time(report.deadline)}. Keep private/ safe until after that."


@fitted
def submit(report: SubmitReport) -> Iterator[str]:
    if report.freeze:
        yield from _frozen(report.freeze)
    else:
        yield f"The receipt of {report.team} for {report.period} was frozen already"
        yield from synthetic(report.synthetic)
        yield f"Commitment {report.commitment}"
    yield f"Handed in: {report.handed_in}"
    yield from section("Warnings", report.warnings)
    if report.freeze and not report.freeze.reveals:
        yield "This round has no time-lock: keep private/ safe, and reveal it after the deadline."


@fitted
def close(report: CloseReport) -> Iterator[str]:
    yield f"Closed {report.period} with {counted(len(report.teams), 'team')}: {', '.join(report.teams)}"
    yield from synthetic(report.synthetic)
    yield f"Roster {report.roster}"
    yield from [f"Signed with the key {report.key}"] if report.key else []
    yield from _stamped(report)
    yield from (f"  refused {path}: {reason}" for path, reason in report.refused.items())
    if report.keyless:
        yield f"These names are not authenticated, as no key holds them: {', '.join(report.keyless)}"
    yield from section("Warnings", report.warnings)
    yield "Make the roster public now, so that no other can take its place."


@fitted
def reveal(report: RevealReport) -> Iterator[str]:
    teams = counted(len(report.opened), "team")
    yield f"Beacon {report.beacon} opened {teams} of {report.period}: {', '.join(report.opened)}"
    yield from synthetic(report.synthetic)
    yield f"Roster {report.roster}"
    yield from (f"  forfeited {team}: {reason}" for team, reason in report.forfeited.items())
    yield from section("Warnings", report.warnings)


@fitted
def roster(report: RosterReport) -> Iterator[str]:
    yield f"{VERDICTS[report.verdict]}: roster" + (f" of {report.period}" if report.period else "")
    yield from synthetic(report.synthetic)
    yield from findings(report.findings)
    if report.roster:
        yield f"Roster {report.roster}, " + (
            f"signed with {report.key}" if report.key else "unsigned"
        )
        yield f"{counted(len(report.teams), 'team')}: {', '.join(report.teams)}"
    yield from section("Not checked", report.not_checked)
    if report.roster and not report.derived:
        yield "Whether it leaves anyone off was not checked; pass --inbox."


@fitted
def audit(report: AuditReport) -> Iterator[str]:
    statement = report.statement
    yield f"Audited {statement.release}"
    yield from synthetic(report.synthetic)
    if papers := statement.papers:
        yield f"The release has {counted(papers.released, 'paper')}, and your sources give {papers.audited:,}"
        yield from section("Omitted from the release", papers.omitted)
        yield from section("Omitted, and declared to have arrived late", papers.late)
        yield from section("In the release, but not in your sources", papers.added)
        dates = [f"{each.id}: {each.released}, not {each.audited}" for each in papers.redated]
        yield from section("Dated otherwise", dates)
        yield from section("With other text", papers.other_text)
    changed = [each.id for each in statement.answers if each.changes_outcome]
    yield f"Compared {counted(statement.checked, 'answer')}: {len(changed):,} with another outcome"
    yield from few(changed)
    if others := len(statement.answers) - len(changed):
        yield f"With the same outcome, but other details: {others:,}"
    if statement.unchecked:
        yield f"Not compared, as your sources do not answer the same question: {statement.unchecked:,}"
    yield f"Statement {report.digest}"
    yield (
        f"Signed with the key {report.key}" if report.key else "Unsigned, so it counts as nobody's."
    )


def forecast(report: ForecastReport) -> Iterator[str]:
    if report.revealed == "forfeited":
        yield "FORFEITED: its lock does not open to a valid forecast that the team committed to"
    elif report.timing:
        yield f"{report.timing.upper()}: {_TIMINGS[report.timing]}"
        if report.verdict == "incomplete" and report.timing == "prospective":
            lacking = "time-lock" if report.revealed == "hand" else "signature"
            yield f"{VERDICTS[report.verdict]}: its {lacking} could not be checked"
    elif timing := report.commitment_timing:
        yield f"{VERDICTS[report.verdict]}: private/ is absent, so no forecast was checked"
        yield f"The commitment alone is {_TIMINGS[timing]}."
    elif all(each.code == "line-endings" for each in report.findings):
        yield "FAILED: line ends were changed on the way here; mend that, and check again"
    else:
        yield "FAILED: this receipt proves nothing"
    yield from synthetic(report.synthetic)
    yield from findings(report.findings)
    yield from entry(report)


def entry(report: ForecastReport) -> Iterator[str]:
    if report.team:
        yield f"Team {report.team}, round {report.period}, deadline {_time(report.deadline)}"
        if report.authority:
            yield f"Stamped by {_time(report.stamped_by)}: {report.authority} ({report.root})"
        if report.roster:
            yield f"Roster {report.roster} ({report.roster_root or 'no trusted root'})"
        if report.revealed == "lock":
            yield "Its time-lock opens to this very forecast."
        if report.authenticated:
            yield f"Signed with the team's key {report.key}"
        else:
            yield "The team's name was not authenticated."
    yield from section("Warnings", report.warnings)


def stamp(report: StampReport) -> Iterator[str]:
    fact = f"stamped at {_time(report.time)}: {report.authority} ({report.root})"
    yield f"{VERDICTS[report.verdict]}: {report.reason or fact}"
