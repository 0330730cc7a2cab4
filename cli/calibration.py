"""The sample and calibrate commands."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

import foreseal
from foreseal.cli import describe, options
from foreseal.cli.terminal import fitted, show, table
from foreseal.support.wording import counted

app = Typer()

Submission = Annotated[Path | None, Option(metavar="PATH", help="For a judge: the judged ideas.")]
Judgments = Annotated[Path | None, Option(metavar="DIR", help="For a judge: its judgments.")]


@app.command()
def sample(
    release: options.Release,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="A new .xlsx or .csv.")],
    size: Annotated[int, Option(metavar="N", help="How many rows.")] = 200,
    seed: Annotated[int, Option(metavar="N", help="Another seed draws other rows.")] = 0,
    fields: Annotated[bool, Option("--fields", help="Ask about fields, not directions.")] = False,
    submission: Submission = None,
    judgments: Judgments = None,
    scope: options.Scope = None,
    trust: options.Trust = None,
    as_json: options.Json = False,
) -> None:
    """Draw a blind sheet on which people check labels or a judge."""
    report = foreseal.sample(
        release,
        output,
        size=size,
        seed=seed,
        fields=fields,
        submission=submission,
        judgments=judgments,
        scope=scope,
        trust=trust or (),
    )
    show(report, as_json, fitted(lambda drawn: _drawn(drawn, output)))


def _drawn(report: "foreseal.SampleReport", sheet: Path) -> Iterator[str]:
    yield f"Wrote {sheet}: {report.rows:,} of {counted(report.pairs, 'pair')}, to check the {report.subject}"
    yield from describe.synthetic(report.synthetic)
    yield (
        f"Have someone fill in {', '.join(report.columns)} with {'/'.join(report.choices)}, or ? if "
        "unsure. Then run `foreseal calibrate` on it."
    )


@app.command()
def calibrate(
    release: options.Release,
    sheet: Annotated[Path, Argument(metavar="SHEET", help="The filled-in sheet.")],
    by: Annotated[str, Option(metavar="NAME", help="Who or what filled it in.")],
    kind: Annotated[Literal["people", "model", "other"], Option(help="What they are.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Save the calibration.")
    ] = None,
    submission: Submission = None,
    judgments: Judgments = None,
    scope: options.Scope = None,
    copy_to: Annotated[
        Path | None, Option(metavar="DIR", help="Copy the judgments, with the calibration in them.")
    ] = None,
    key: Annotated[Path | None, Option(metavar="SSH_KEY", help="Sign that copy.")] = None,
    trust: options.Trust = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Estimate from a filled-in sheet how good labels or a judge are."""
    report = foreseal.calibrate(
        release,
        sheet,
        output,
        by=by,
        kind=kind,
        submission=submission,
        judgments=judgments,
        scope=scope,
        copy_to=copy_to,
        key=key,
        trust=trust or (),
        encoding=encoding,
    )
    show(report, as_json, fitted(lambda found: _calibrated(found, output)))


def _calibrated(report: "foreseal.CalibrationReport", saved: Path | None) -> Iterator[str]:
    from foreseal.protocols.papers.calibration.figures import origin, spelled

    yield origin(report.calibration)
    yield from describe.synthetic(report.synthetic)
    yield from table([("", "estimate", "95% interval"), *spelled(report.figures)])
    yield from describe.section("Warnings", report.warnings)
    if report.copy:
        yield f"Copied the judgments, {report.copy}"
    if saved and report.calibration.subject == "judge":
        yield f"Wrote {saved}. Later judgments carry it if you pass it to `judge --calibration`."
    elif saved:
        yield f"Wrote {saved}. To publish it, list it under corpus.calibrations, and build again."
