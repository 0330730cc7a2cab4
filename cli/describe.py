"""Reports on releases, in words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from foreseal.cli.terminal import few, fitted, table
from foreseal.protocols.papers.reports import PaperBuildReport
from foreseal.support.wording import counted

if TYPE_CHECKING:
    from foreseal import BuildReport, Finding, SealReport, VerifyReport

_LEFT_OUT = {
    "invalid": "invalid",
    "already_released": "known to an earlier release",
    "too_early": "dated too early",
    "too_late": "dated on or after `until`",
    "no_category": "without any category",
    "other_category": "in other categories",
    "no_field": "in no field",
}
THIN = "*: too few groups of questions, or no spread among them, to take this interval at its word."
VERDICTS = {"ok": "OK", "failed": "FAILED", "incomplete": "INCOMPLETE"}
_MAKERS = {
    None: "maker not identified",
    "digest": "maker identified by the digest",
    "signature": "maker identified by a signature",
}


def synthetic(report_is_synthetic: bool) -> list[str]:
    return ["SYNTHETIC data: it says nothing about the real world."] if report_is_synthetic else []


def build(report: BuildReport) -> Iterator[str]:
    scopes = ", ".join(f"{count:,} {name}" for name, count in report.scopes.items())
    yield f"Built {report.name} {report.version}"
    yield from synthetic(report.synthetic)
    yield report.digest
    if isinstance(report, PaperBuildReport):
        records = f"{report.records:,} corpus records ({report.papers:,} distinct papers)"
        yield f"{report.fields:,} fields, {records}"
    yield f"{report.questions:,} questions: {scopes}"
    if isinstance(report, PaperBuildReport) and (intake := report.intake):
        yield f"Read {intake.read:,} source records, and merged {intake.merged:,} that share an id"
        for reason, count in intake.left_out.items():
            yield f"  left out: {count:,} {_LEFT_OUT[reason]}"
        yield from (f"  skipped {problem}" for problem in intake.invalid)
    if report.warnings:
        yield "Warnings (--json has the figures):"
        yield from (f"  {warning}" for warning in report.warnings)


def seal(report: SealReport) -> Iterator[str]:
    yield f"Sealed {counted(report.files, 'file')}"
    yield report.digest
    if report.replaced:
        yield f"This replaces a different seal, {report.replaced}"


@fitted
def verify(report: VerifyReport) -> Iterator[str]:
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


def _extent(report: VerifyReport) -> str:
    ran = {check.name for check in report.checks if check.status != "skipped"}
    is_unsound_page = report.kind == "page" and report.verdict != "ok"
    if report.digest and ran <= {"files", "identity"} and not is_unsound_page:
        return f"{report.kind}, checksums only"
    if report.kind == "folder" and "structure" in ran:
        return "folder, checksums and corpus records only"
    return report.kind


def findings(found: Sequence[Finding]) -> Iterator[str]:
    for code in dict.fromkeys(finding.code for finding in found):
        yield from section(code, [str(finding) for finding in found if finding.code == code])


def section(title: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield f"{title} ({len(lines):,}):"
        yield from few(lines)


def span(interval: tuple[float, float] | None, thin: bool = False) -> str:
    """A 95% interval, with the mark that THIN explains."""
    if interval is None:
        return "-"
    low, high = interval
    return f"{low:.3f} to {high:.3f}{'*' if thin or low == high else ''}"
