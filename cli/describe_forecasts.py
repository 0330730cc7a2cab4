"""Reports on searches, runs and scores, in words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from foreseal.cli import amendments, describe_metrics, ideas, models
from foreseal.cli.describe import THIN, section, span, synthetic
from foreseal.cli.describe_breakdown import breakdown
from foreseal.cli.describe_rounds import entry
from foreseal.cli.terminal import fitted, table
from foreseal.support.wording import counted

if TYPE_CHECKING:
    from foreseal import MergeReport, RunReport, ScoreReport, SearchReport, TaskResult
    from foreseal.schemas.runs import RunManifest

_LATER_TEXT = "LATER TEXT: this forecaster was allowed text that may be from after the cutoff."
_PRIVILEGED = "Privileged: it saw exact memberships, which on state questions are the answer."


def search(report: SearchReport) -> Iterator[str]:
    yield from synthetic(report.synthetic)
    for hit in report.results:
        yield f"{hit.score:6.2f}  {hit.id}  {hit.date}  {hit.title}"
    if not report.results:
        yield "No paper before the cutoff holds a word of the query."
    yield from section("Warnings", report.warnings)


def run(report: RunReport) -> Iterator[str]:
    if report.estimate is not None:
        yield f"Dry run: {report.forecaster} would be asked {counted(report.questions, 'question')}"
        yield from models.estimate(report.estimate)
    else:
        written = report.questions - len(report.manifest.missing if report.manifest else ())
        yield f"Wrote {counted(written, 'forecast')} by {report.forecaster} to {report.output}"
    yield from synthetic(report.synthetic)
    if report.privileged:
        yield _PRIVILEGED
    if report.later_text:
        yield _LATER_TEXT
    if report.manifest:
        yield from models.usage(report.manifest.usage, report.paid_calls)
        yield from _outcome(report.manifest)
    yield from section("Warnings", report.warnings)


def merge(report: MergeReport) -> Iterator[str]:
    yield f"Wrote {counted(report.forecasts, 'forecast')} to {report.output}"
    if report.manifest:
        yield from _outcome(report.manifest)


def _outcome(manifest: RunManifest) -> Iterator[str]:
    yield f"{counted(manifest.searches, 'search', 'searches')} by the model"
    if recency := manifest.recency:
        yield f"  {recency.papers:,} retrieved, with a median age of {recency.median_age_days:,.0f} days"
        yield (
            f"  {recency.recent_share:.0%} were from the last six months, as were "
            f"{recency.recent_share_by_chance:.0%} of those that could be found"
        )
    yield from section("Missing, for want of a valid reply", manifest.missing)


@fitted
def score(report: ScoreReport) -> Iterator[str]:
    if report.slice:
        yield f"SLICE: only the questions with {report.slice}. It is not the scope's score."
    yield from _score(report)
    yield from breakdown(report)
    yield from amendments.side_by_side(report)
    yield f"Scored by foreseal {report.tool_version}."


def _score(report: ScoreReport) -> Iterator[str]:
    yield f"{report.timing.upper()} score on the scope {report.scope}"
    yield from synthetic(report.synthetic)
    yield report.release
    yield _answers(report)
    yield from section("Amendments", report.amendments)
    yield from section("Warnings", report.warnings)
    if report.receipt is not None:
        yield from entry(report.receipt)
    if report.privileged:
        yield _PRIVILEGED
    if report.later_text:
        yield _LATER_TEXT
    by_metrics = all(hasattr(result, "no_skill") for result in report.results.values())
    if report.missing and not by_metrics:
        stand_in = "empty" if report.judges else "uniform"
        yield f"Scored {counted(report.missing, 'missing forecast')} as {stand_in}."
    if report.ignored:
        whole = "slice" if report.slice else "scope"
        yield f"Ignored {counted(report.ignored, 'forecast')} outside the {whole}."
    if report.judges:
        yield from ideas.scores(report)
        return
    if by_metrics:
        yield from describe_metrics.scores(report)
        return
    rows: list[tuple[str, ...]] = [
        ("", "n", "score", "95% interval", "uniform", "constant", "against it")
    ]
    headings = {}
    for name, result in report.results.items():
        headings[len(rows)] = name
        rows += _rows(result)
    yield ""
    for place, line in enumerate(
        table(rows)
    ):  # a task's name stands alone, so that it widens no column
        yield from [headings[place], line] if place in headings else [line]
    yield ""
    yield "accuracy: the share right. brier: the squared error of the probabilities; lower is better."
    if any(result.spearman is not None for result in report.results.values()):
        yield "spearman: how well the order of the shares was forecast, from -1 to 1."
    yield "uniform: even odds. constant: the one forecast for every question that is best in hindsight."
    yield "against it: by the paired 95% interval and a sign-flip test."
    if any(result.thin for result in report.results.values()):
        yield THIN
    yield "decisive: accuracy on the changes beyond noise; it selects on the outcome."


def _answers(report: ScoreReport) -> str:
    if report.labels == "asserted":
        verified = "was verified" if report.verified else "was not verified"
        return f"The answers rest on the maintainer's word. The release {verified}."
    if report.verified:
        return "The release was verified, and its answers were derived again."
    return "The answers were not derived again: only their checksums were checked."


def _rows(result: TaskResult) -> Iterator[tuple[str, ...]]:
    def measured(metric: str) -> tuple[str, str]:
        interval = span(result.intervals[metric], metric in result.thin)
        return f"{getattr(result, metric):.3f}", interval

    for metric, lead in result.lead.items():
        count = result.brier_scored if metric == "brier" else result.scored
        standing = "unclear"
        if lead.clear:
            standing = "better" if (lead.difference > 0) != (metric == "brier") else "worse"
        baselines = f"{result.uniform[metric]:.3f}", f"{result.best_constant[metric]:.3f}"
        yield f"  {metric}", f"{count:,}", *measured(metric), *baselines, standing
    if result.decisive:
        yield "  decisive", f"{result.decisive:,}", *measured("decisive_accuracy"), "", "", ""
    if result.unscored:
        yield "  unscored", f"{result.unscored:,}", *[""] * 5
