"""What the generic commands say of papers. The command line calls each public function by name."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from foreseal.protocols.papers.commands.score_tables import attention_scores, ideas_scores
from foreseal.support.reports import section

if TYPE_CHECKING:
    from foreseal import ScoreReport
    from foreseal.protocols.papers.reports import PaperBuildReport, PaperDiffReport
    from foreseal.schemas.amendments import Changes

_LEFT_OUT = {
    "invalid": "invalid",
    "already_released": "known to an earlier release",
    "too_early": "dated too early",
    "too_late": "dated on or after `until`",
    "no_category": "without any category",
    "other_category": "in other categories",
    "no_field": "in no field",
}


def next_steps(folder: Path, recipe: Path, example: str | None) -> Iterator[str]:
    """What to do after `init`."""
    papers = folder / "papers"
    if example:
        yield "The codebooks are model-written, and no person has checked them."
        yield f"Run `foreseal harvest --set cs:cs:CL -o {papers}`,"
        yield f"then `foreseal terms` and `foreseal build` on {recipe}."
    elif papers.is_dir():
        yield f"Put papers in {papers}, then run `foreseal build` on {recipe}."
    else:
        yield f"Edit them, then run `foreseal build` on {recipe}."


def contents(report: PaperBuildReport) -> Iterator[str]:
    """What a new release holds beside its questions."""
    records = f"{report.records:,} corpus records ({report.papers:,} distinct papers)"
    yield f"{report.fields:,} fields, {records}"


def intake(report: PaperBuildReport) -> Iterator[str]:
    """What became of a new release's sources."""
    if taken := report.intake:
        yield f"Read {taken.read:,} source records, and merged {taken.merged:,} that share an id"
        for reason, count in taken.left_out.items():
            yield f"  left out: {count:,} {_LEFT_OUT[reason]}"
        yield from (f"  skipped {problem}" for problem in taken.invalid)


def withdrawals(report: PaperDiffReport) -> Iterator[str]:
    """What the amendments between two releases took out."""
    return section("Papers withdrawn", report.withdrawn)


def gaps(report: PaperDiffReport) -> Iterator[str]:
    """The other papers that one of two releases lacks."""
    yield from section("Papers that the old release omits from its own dates", report.omitted)
    yield from section("Papers that one release declares late", report.late)
    if report.papers is None:
        yield "The corpora differ, but some are absent, so the papers were not compared."


def changes(report: PaperDiffReport) -> dict[str, Changes]:
    """What `diff` lists as added, removed and changed, beside the questions."""
    return {} if report.papers is None else {"Papers": report.papers}


def stand_in(report: ScoreReport) -> str:
    """What a missing forecast was scored as."""
    return "empty" if report.judges else "uniform"


def scores(report: ScoreReport) -> Iterator[str]:
    return ideas_scores(report) if report.judges else attention_scores(report)
