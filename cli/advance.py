"""The advance command."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import foreseal
from foreseal.cli import options
from foreseal.cli.terminal import show

app = Typer()

_STEPS = {
    "release": ("Published", "Would publish a release"),
    "answer": ("Answered", "Would answer"),
    "close": ("Closed", "Would close"),
    "reveal": ("Revealed", "Would reveal"),
    "judge": ("Judged", "Would judge"),
    "page": ("Published the page", "Would publish the page"),
}


@app.command()
def advance(
    config: Annotated[Path, Argument(metavar="CONFIG", help="Such as the advance.toml from init.")],
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what is due.")] = False,
    as_json: options.Json = False,
) -> None:
    """Do whatever is due in the rounds, from the entries to the page."""
    report = foreseal.advance(config, dry_run=dry_run)
    show(report, as_json, narrate)
    raise Exit(report.exit_code)


def narrate(report: "foreseal.AdvanceReport") -> Iterator[str]:
    for step in report.steps:
        subject = f" {step.round}" if step.round else ""
        yield f"{_STEPS[step.kind][report.dry_run]}{subject}: {step.detail}"
    if not report.steps and not report.exit_code:
        yield "Nothing is due."
    for name, deadline in report.open.items():
        yield f"{name} is open until {deadline.isoformat().replace('+00:00', 'Z')}, in {report.release}"
    yield from (f"Warning: {each}" for each in report.warnings)
    if report.unfinished:
        yield "UNFINISHED: nothing is lost, and the next run takes this up"
        yield from (f"  {each}" for each in report.unfinished)
