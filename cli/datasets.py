"""The commands that seal and compare any folders, and their reports in words."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import foreseal
from foreseal.cli.families import wording_of_record
from foreseal.support.commands import Command, Flag
from foreseal.support.errors import excerpt
from foreseal.support.reports import section, synthetic
from foreseal.support.wording import counted

if TYPE_CHECKING:
    from foreseal.builders.report import RowChange
    from foreseal.schemas.amendments import Changes


def seal() -> Command:
    return Command(foreseal.seal, _sealed, {"parent": Flag(metavar="OLD", kind=str)})


def _sealed(report: foreseal.SealReport) -> Iterator[str]:
    as_version = f" as {report.name} {report.version}" if report.version else ""
    yield f"Sealed {counted(report.files, 'file')}{as_version}"
    yield report.digest
    if report.parent:
        yield f"It follows {report.parent}"
    if report.replaced:
        yield f"This replaces a different seal, {report.replaced}"
    for table in report.tables or ():
        yield f"  {table}: {counted(table.rows, 'row')}, {counted(len(table.columns), 'column')}"
    if report.version and not report.tables:
        yield "It has no table of Parquet, Arrow, JSON or CSV, so only its files' hashes are kept."
    for each in report.overlaps or ():
        are = "is" if each.rows == 1 else "are"
        yield (
            f"Warning: {counted(each.rows, 'row')} of {each.config}/{each.split} {are} also in "
            f"{each.other} (the same {', '.join(each.columns)})"
        )


def diff() -> Command:
    flags = {"old": Flag(kind=str), "new": Flag(kind=str), "key": Flag(metavar="COLUMN")}
    return Command(foreseal.diff, _compared, flags)


def _compared(report: foreseal.DiffReport) -> Iterator[str]:
    yield report.summary
    yield from synthetic(report.synthetic)
    if report.kind == "release":
        yield from _of_releases(report)
    elif report.tables:
        yield from _of_tables(report)
    else:
        yield from _listed({"Files": report.files})
        yield from section("Warnings", report.warnings)


def _of_releases(report: foreseal.DiffReport) -> Iterator[str]:
    own = wording_of_record(report)
    yield f"old {report.old}"
    yield f"new {report.new}"
    yield from section("Amendments", [str(each) for each in report.amendments])
    if own:
        yield from own.withdrawals(report)
    yield from section("Rules", report.rules)
    yield from section("Answers that flipped", report.flipped)
    own_changes = {}
    if own:
        yield from own.gaps(report)
        own_changes = own.changes(report)
    changes = {"Questions": report.questions, **own_changes}
    # Where the data behind derived answers has changed, most answers' details move with it.
    if report.answers and not any(own_changes.values()):
        changes["Answers"] = report.answers
    if not report.rules and not any(changes.values()):
        changes["Files"] = report.files
    yield from _listed(changes)


def _of_tables(report: foreseal.DiffReport) -> Iterator[str]:
    from foreseal.builders.release_notes import in_words

    for table in report.tables:
        yield f"{table}: {in_words(table)}"
        yield from (f"  {_example(each)}" for each in table.examples)
        if table.added and table.removed and not table.key:
            yield "  No column pairs these rows, so a changed row counts as one removed and one added."
    yield from _listed({"Files": report.other_files})
    yield from section("Warnings", report.warnings)
    if report.files:
        yield from ("", "Release notes:", "", *report.release_notes)


def _example(row: RowChange) -> str:
    if row.old is None or row.new is None:
        return f"{row.change}: {_cells(row.old or row.new or {})}"
    steps = (
        f"{name} from {excerpt(old)} to {excerpt(row.new[name])}" for name, old in row.old.items()
    )
    return f"changed, where {_cells(row.key)}: {', '.join(steps)}"


def _cells(values: Mapping[str, str | None]) -> str:
    shown = [f"{name} = {excerpt(value)}" for name, value in values.items()]
    return ", ".join(shown[:4]) + (", ..." if len(shown) > 4 else "")


def _listed(changes: Mapping[str, Changes | None]) -> Iterator[str]:
    for kind, changed in changes.items():
        if changed:
            yield from section(f"{kind} added", changed.added)
            yield from section(f"{kind} removed", changed.removed)
            yield from section(f"{kind} changed", changed.changed)
