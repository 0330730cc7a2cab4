"""The commands that make releases, and their reports in words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import foreseal
from foreseal.cli.families import wording_of_protocol, wording_of_record
from foreseal.cli.flags import pairs
from foreseal.support.commands import Command, Flag
from foreseal.support.reports import section, synthetic
from foreseal.support.wording import counted


def init() -> Command:
    return Command(foreseal.init, _started, {"draft": Flag(metavar="FIELD")}, json=False)


def _started(
    written: list[Path],
    folder: Path,
    protocol: str,
    example: str | None = None,
    draft: str | None = None,
    sources: Sequence[Path] = (),
) -> Iterator[str]:
    yield from (f"Wrote {path}" for path in written)
    if draft:
        yield "It is a model's draft: read and edit it before you build."
    elif own := wording_of_protocol(protocol):
        yield from own.next_steps(folder, written[0], example)
    elif sources and Path(sources[0]).is_dir():
        config = folder / "advance.toml"
        yield f"Give the recipe its licence, then run `foreseal advance {config}` every hour."
    elif sources:
        config = folder / "advance.toml"
        yield f"Set the day and time under [schedule] in {config}, then run `foreseal advance` on it."
    else:
        yield f"Edit them, then run `foreseal build` on {written[0]}."


def convert() -> Command:
    rows = Flag(metavar="COLUMN=A,B", read=_values_by_column)
    flags = {
        "sources": Flag(metavar="PATH"),
        "only": rows,
        "exclude": rows,
        "order": Flag(metavar="A,B,C", kind=str, read=lambda text: _values(text) if text else ()),
    }
    return Command(foreseal.convert, _converted, flags)


def _values_by_column(given: list[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for column, values in pairs(given, "COLUMN=A,B, such as horizon=0,1"):
        found.setdefault(column.strip(), []).extend(_values(values))
    return found


def _values(text: str) -> list[str]:
    return [each.strip() for each in text.split(",")]


def _converted(report: foreseal.ConvertReport) -> Iterator[str]:
    submissions = Path(report.recipe).parent / "submissions"
    yield f"Wrote {report.recipe}"
    yield f"  questions: {report.questions:,}, of which answered: {report.answers:,}"
    yield f"  submissions: {len(report.submissions):,}, in {submissions}"
    yield from section("Warnings", report.warnings)
    yield "Check the recipe's name and licence, then run `foreseal build` on it."


def build() -> Command:
    return Command(foreseal.build, built)


def resolve() -> Command:
    flags = {
        "rosters": Flag("--roster"),
        "open": Flag(metavar="ROUND"),
        "hand_over": Flag(metavar="PUBLIC_KEY"),
        "rules": Flag("--rule", metavar="KEY=VALUE", read=_rules),
    }
    return Command(foreseal.resolve, built, flags)


def _rules(given: list[str]) -> dict[str, str]:
    """A key without a value has the empty one."""
    return dict(each.partition("=")[::2] for each in given)


def built(report: foreseal.BuildReport) -> Iterator[str]:
    own = wording_of_record(report)
    scopes = ", ".join(f"{count:,} {name}" for name, count in report.scopes.items())
    yield f"Built {report.name} {report.version}"
    yield from synthetic(report.synthetic)
    yield report.digest
    if own:
        yield from own.contents(report)
    yield f"{report.questions:,} questions: {scopes}"
    if report.documents is not None:
        yield counted(report.documents, "document")
    if own:
        yield from own.intake(report)
    if report.warnings:
        yield "Warnings (--json has the figures):"
        yield from (f"  {warning}" for warning in report.warnings)


def amend() -> Command:
    flags = {"void": Flag(metavar="QUESTION"), "withdraw": Flag(metavar="ID")}
    return Command(foreseal.amend, _amended, flags)


def _amended(report: foreseal.AmendReport) -> Iterator[str]:
    record = report.amendment
    joined = [f"{each.id} in {each.field}" for each in record.papers if each.old is None]
    yield from built(report.release)
    yield f"It amends {record.parent}: {record.summary}"
    yield from section("Withdrawn", record.withdrawn)
    yield from section("Voided", (*record.voided_rounds, *record.voided_questions))
    yield from section("Rules changed", [str(each) for each in record.rules])
    yield from section("Papers that join a field", joined)
    yield from section("Questions changed", sorted(record.questions.ids))
    yield from section("Answers changed", sorted(record.answers.ids))
