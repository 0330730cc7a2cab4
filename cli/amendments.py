"""The command that corrects a release, and amendments in words."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

import foreseal
from foreseal.cli import describe, options
from foreseal.cli.terminal import show, table

if TYPE_CHECKING:
    from foreseal import AmendReport, ScoreReport

app = Typer()


@app.command()
def amend(
    release: options.Release,
    version: Annotated[str, Option(metavar="V", help="The new release's version.")],
    reason: Annotated[str, Option(metavar="TEXT", help="Why. It is published.")],
    output: options.Output,
    withdraw: Annotated[
        list[str] | None, Option(metavar="PAPER", help="Remove a paper for good. Repeatable.")
    ] = None,
    void: Annotated[
        list[str] | None,
        Option(metavar="QUESTION", help="Void a question, or an open round. Repeatable."),
    ] = None,
    answers: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Mended answers of a question set. Repeatable."),
    ] = None,
    recipe: Annotated[
        Path | None, Option(metavar="FILE", help="A recipe with mended rules.")
    ] = None,
    sources: Annotated[
        list[str] | None,
        Option("--source", metavar="PATH", help="Papers to add, or mended questions. Repeatable."),
    ] = None,
    columns: options.Columns = None,
    encoding: options.Encoding = None,
    memberships: options.Memberships = None,
    trust: options.Trust = None,
    skip_invalid: options.SkipInvalid = False,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Correct a release in the open, with a record of every change."""
    report = foreseal.amend(
        release,
        output,
        version=version,
        reason=reason,
        withdraw=withdraw or (),
        void=void or (),
        answers=answers or (),
        recipe=recipe,
        sources=sources or (),
        columns=options.pairs(columns),
        encoding=encoding,
        memberships=memberships,
        trust=trust or (),
        skip_invalid=skip_invalid,
        workers=workers,
    )
    show(report, as_json, _amended)


def side_by_side(report: "ScoreReport") -> Iterator[str]:
    """A round's first scores, beside those under today's answers."""
    if report.amended is None:
        return
    rows = [("", "first", "n", "amended", "n")]
    for each in report.amended.comparison:
        first, amended = (
            "-" if value is None else f"{value:.3f}" for value in (each.first, each.amended)
        )
        counts = f"{each.first_scored:,}", f"{each.amended_scored:,}"
        rows.append((f"{each.task} {each.metric}", first, counts[0], amended, counts[1]))
    yield ""
    yield "AMENDED since this round was decided. The first scores rank, and are those above."
    yield from table(rows)
    yield "`foreseal leaderboard` shows whether the amendment would change who is first."


def _amended(report: "AmendReport") -> Iterator[str]:
    record = report.amendment
    yield from describe.build(report.release)
    yield f"It amends {record.parent}: {record.summary}"
    yield from describe.section("Withdrawn", record.withdrawn)
    yield from describe.section("Voided", (*record.voided_rounds, *record.voided_questions))
    yield from describe.section("Rules changed", [str(each) for each in record.rules])
    joined = [f"{each.id} in {each.field}" for each in record.papers if each.old is None]
    yield from describe.section("Papers that join a field", joined)
    yield from describe.section("Questions changed", sorted(record.questions.ids))
    yield from describe.section("Answers changed", sorted(record.answers.ids))
