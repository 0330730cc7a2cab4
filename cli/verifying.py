"""The verify command, and verdicts in words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from typer import BadParameter

import foreseal
from foreseal.support.commands import Command, Flag, Parameter
from foreseal.support.paths import StrPath
from foreseal.support.reports import fitted, section, synthetic, table

VERDICTS = {"ok": "OK", "failed": "FAILED", "incomplete": "INCOMPLETE"}
_MAKERS = {
    None: "maker not identified",
    "digest": "maker identified by the digest",
    "signature": "maker identified by a signature",
}


def verify() -> Command:
    flags = {
        "release": Flag(metavar="PATH", kind=str),
        "parents": Flag("--parent", metavar="RELEASE", kind=list[str]),
        "of_release": Flag("--release"),
    }
    text = (
        "Check that PATH is a sound page, receipt or roster of this release. For a page, "
        "hf://datasets/OWNER/NAME needs no revision."
    )
    of_entries = (
        "For a page on withheld answers: files or folders with its entries. --release is then the "
        "release that reveals the answers."
    )
    extra = [
        Parameter("of_release", str, None, text),
        Parameter("entries", Sequence[StrPath], (), of_entries),
    ]
    return Command(foreseal.verify, verified, flags, call=_verify, extra=extra)


def _verify(
    release: str, of_release: str | None = None, entries: Sequence[StrPath] = (), **keywords: Any
) -> foreseal.VerifyReport:
    if not of_release:
        if entries:
            raise BadParameter("it needs --release", param_hint="--entries")
        return foreseal.verify(release, **keywords)
    if "quick" in keywords or "partial" in keywords:
        raise BadParameter("--release always checks in full", param_hint="--quick or --partial")
    from foreseal.workflows.verify_against import verify_against

    keywords.pop("expect", None)  # what --release names must be a release in any case
    return verify_against(release, of_release, entries=entries or (), **keywords)


def verified(report: foreseal.VerifyReport) -> Iterator[str]:
    yield from _verdict(report)
    if report.next_command:  # never wrapped, so that it can be pasted
        yield "To check its numbers and words, run:"
        yield f"  {report.next_command}"


@fitted
def _verdict(report: foreseal.VerifyReport) -> Iterator[str]:
    yield f"{VERDICTS[report.verdict]}: {_extent(report)}; {_MAKERS[report.identified_by]}"
    yield from synthetic(report.synthetic)
    if report.digest:
        yield report.digest
    yield from table([(f"  {check.name}", check.status) for check in report.checks], left=2)
    yield from findings(report.findings)
    yield from report.notes
    yield from section("Skipped, as absent", report.skipped)
    if report.not_checked:
        yield "Not checked:"
        yield from (f"  {gap}" for gap in report.not_checked)


def _extent(report: foreseal.VerifyReport) -> str:
    ran = {check.name for check in report.checks if check.status != "skipped"}
    is_unsound_page = report.kind == "page" and report.verdict != "ok"
    if report.digest and ran <= {"files", "identity"} and not is_unsound_page:
        return f"{report.kind}, checksums only"
    if report.kind == "folder" and "structure" in ran:
        return "folder, checksums and corpus records only"
    return "dataset version" if "tables" in ran else report.kind


def findings(found: Sequence[foreseal.Finding]) -> Iterator[str]:
    for code in dict.fromkeys(finding.code for finding in found):
        yield from section(code, [str(finding) for finding in found if finding.code == code])
