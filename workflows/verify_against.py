"""Decides `verify PATH --release RELEASE`: the worse of the verdicts on PATH and its release."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from foreseal.evaluate.leaderboard.check import verify_page
from foreseal.release.folder import LocalFolder
from foreseal.release.reader import is_remote
from foreseal.support.errors import InputError, public
from foreseal.support.paths import StrPath
from foreseal.verify.forecasts import verify_forecast
from foreseal.verify.kinds import is_packed_receipt, kind_of
from foreseal.verify.page_copies import is_page_copy
from foreseal.verify.report import Check, ForecastReport, Kind, VerifyReport
from foreseal.verify.rosters import RosterReport, verify_roster
from foreseal.verify.steps import verify
from foreseal.verify.verdict import worst


@public
def verify_against(
    path: StrPath,
    release: StrPath,
    *,
    digest: str | None = None,
    signers: StrPath | None = None,
    parents: Sequence[StrPath] = (),
    trust: Sequence[StrPath] = (),
    workers: int | None = None,
    entries: Sequence[StrPath] = (),
) -> VerifyReport:
    """Verify a release, and a page, receipt or roster of it. Only a page has a digest of its own."""
    if (kind := _kind(path)) == "release":
        raise InputError(f"{path}: this is a release itself, so leave out --release")
    if kind not in ("receipt", "roster"):
        return verify_page(
            path,
            release=release,
            digest=digest,
            signers=signers,
            parents=parents,
            trust=trust,
            workers=workers,
            entries=entries,
        )
    if entries:
        raise InputError(f"--entries is for a page on withheld answers, and {path} is a {kind}")
    base = verify(
        release, digest=digest, expect="release", parents=parents, trust=trust, workers=workers
    )
    report = replace(
        base,
        kind=kind,
        digest=None,
        checks=(Check("release", base.verdict),),
        findings=tuple(replace(each, path=f"the release/{each.path}") for each in base.findings),
        notes=(f"Checked against the release {base.digest}",),
        not_checked=tuple(f"Of the release: {each}" for each in base.not_checked),
        excused=(),
        identified_by=None,
    )
    if base.findings:
        return report
    if kind == "receipt":
        receipt = verify_forecast(path, release=release, signers=signers, trust=trust)
        return _with_receipt(report, receipt, has_signers=bool(signers))
    return _with_roster(
        report, verify_roster([path], release=release, signers=signers, trust=trust)
    )


def _kind(path: StrPath) -> Kind:
    if is_remote(path) or is_page_copy(path):
        return "page"
    if is_packed_receipt(path):
        return "receipt"
    return kind_of(LocalFolder(Path(path)))


def _with_receipt(report: VerifyReport, own: ForecastReport, has_signers: bool) -> VerifyReport:
    notes = [f"Warning: {each}" for each in own.warnings]
    if own.team:
        timing = own.timing or f"{own.commitment_timing}, but its forecast is not here"
        notes.insert(0, f"The entry of {own.team} for {own.period} is {timing}")
    if own.root:
        notes.append(f"Stamped by {own.authority} ({own.root})")
    return replace(
        report,
        verdict=worst(report.verdict, own.verdict),
        checks=(*report.checks, Check("receipt", own.verdict)),
        findings=own.findings,
        notes=(*report.notes, *notes),
        identified_by="signature" if has_signers and own.authenticated else None,
    )


def _with_roster(report: VerifyReport, own: RosterReport) -> VerifyReport:
    names = ", ".join(own.teams) or "nobody"
    teams = [f"The roster of {own.period} lists {names}"] if own.period else []
    return replace(
        report,
        verdict=worst(report.verdict, own.verdict),
        checks=(*report.checks, Check("roster", own.verdict)),
        findings=own.findings,
        notes=(*report.notes, *teams),
        not_checked=(*own.not_checked, *report.not_checked),
    )
