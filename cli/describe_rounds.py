"""Reports on rounds, signatures and stamps, in words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from foreseal.cli.describe import VERDICTS, findings, section, synthetic

if TYPE_CHECKING:
    from datetime import datetime

    from foreseal import AttestReport, CloseReport, ForecastReport, FreezeReport, StampReport

_TIMINGS = {
    "prospective": "stamped by the deadline, and the team's entry on a timely roster",
    "unregistered": "stamped by the deadline, but no timely roster holds it",
    "late": "stamped after the deadline",
    "unproven": "without a stamp that leads to a trusted root",
}
_UNAUTHENTICATED = "Team names were not authenticated."


def _time(moment: datetime | None) -> str:
    return moment.isoformat().replace("+00:00", "Z") if moment else "-"


def _stamped(report: AttestReport | FreezeReport | CloseReport) -> Iterator[str]:
    yield f"Stamped by {_time(report.stamped_by)}: {', '.join(report.authorities)}"
    if roots := getattr(report, "roots", ()):
        pairs = zip(report.authorities, roots, strict=True)
        yield from (f"  {authority} ({root})" for authority, root in pairs)
    elif root := getattr(report, "root", None):
        yield f"  {root}"


def attest(report: AttestReport) -> Iterator[str]:
    yield from [f"Signed with the key {report.key}"] if report.key else _stamped(report)
    yield from synthetic(report.synthetic)
    yield report.digest
    yield from (f"  wrote {name}" for name in report.files)
    yield from section("Warnings", report.warnings)


def freeze(report: FreezeReport) -> Iterator[str]:
    yield f"Froze {report.questions:,} forecast(s) of {report.team} for {report.period}"
    yield from synthetic(report.synthetic)
    yield f"Commitment {report.commitment}"
    yield from _stamped(report)
    yield from section("Warnings", report.warnings)
    yield f"Hand in public/ by {_time(report.deadline)}. Keep private/ safe until after that."


def close(report: CloseReport) -> Iterator[str]:
    yield f"Closed {report.period} with {len(report.teams):,} team(s): {', '.join(report.teams)}"
    yield from synthetic(report.synthetic)
    yield f"Roster {report.roster}"
    yield from _stamped(report)
    yield from (f"  refused {path}: {reason}" for path, reason in report.refused.items())
    if not report.authenticated:
        yield _UNAUTHENTICATED
    yield from section("Warnings", report.warnings)
    yield "Publish the roster now, so that no other can take its place."


def forecast(report: ForecastReport) -> Iterator[str]:
    if report.timing:
        yield f"{report.timing.upper()}: {_TIMINGS[report.timing]}"
        if report.verdict == "incomplete" and report.timing != "unproven":
            yield f"{VERDICTS[report.verdict]}: its signature could not be checked"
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
        if report.authenticated:
            yield f"Signed with the team's key {report.key}"
        else:
            yield "The team's name was not authenticated."
    yield from section("Warnings", report.warnings)


def stamp(report: StampReport) -> Iterator[str]:
    fact = f"stamped at {_time(report.time)}: {report.authority} ({report.root})"
    yield f"{VERDICTS[report.verdict]}: {report.reason or fact}"
