"""Commands for forecasters that work outside Foreseal, and for what they hand in."""

import signal
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import foreseal
from foreseal.cli import describe_agents as describe
from foreseal.cli import options, slices
from foreseal.cli.terminal import say, show

app = Typer()

AnyScope = Annotated[str | None, Option(metavar="S", help="Only the questions of this scope.")]


@app.command()
def check(
    release: options.Release,
    submission: Annotated[Path, Argument(metavar="SUBMISSION", help="A file of forecasts.")],
    scope: Annotated[
        str | None,
        Option(metavar="S", help="[default: the main scope or the round that the file is for]"),
    ] = None,
    setting: slices.Setting = None,
    period: slices.Period = None,
    field: slices.Field = None,
    cutoff: slices.Cutoff = None,
    from_cutoff: slices.FromCutoff = None,
    where: slices.Where = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """List every problem of a submission, for an open round too."""
    report = foreseal.check(
        release,
        submission,
        scope=scope,
        setting=setting or (),
        period=period or (),
        field=field or (),
        cutoff=cutoff,
        from_cutoff=from_cutoff,
        where=slices.values_by_key(where),
        encoding=encoding,
    )
    show(report, as_json, describe.check)
    raise Exit(report.exit_code)


@app.command()
def export(
    release: options.Release,
    output: options.Output,
    cutoff: slices.Cutoff = None,
    scope: AnyScope = None,
    where: slices.Where = None,
    allow_later_text: options.AllowLaterText = False,
    keys: options.Show = None,
    as_json: options.Json = False,
) -> None:
    """Write one cutoff's questions and papers, for any agent."""
    report = foreseal.export(
        release,
        output,
        cutoff=cutoff,
        scope=scope,
        where=slices.values_by_key(where),
        allow_later_text=allow_later_text,
        show=keys or (),
    )
    show(report, as_json, describe.export)


@app.command()
def serve(
    release: options.Release,
    output: options.Output,
    cutoff: slices.Cutoff = None,
    scope: AnyScope = None,
    where: slices.Where = None,
    search_budget: Annotated[int, Option(metavar="N", help="The searches for each question.")] = 5,
    allow_later_text: options.AllowLaterText = False,
    keys: options.Show = None,
    name: Annotated[
        str, Option("--name", metavar="NAME", help="The forecaster's name in the submission.")
    ] = "mcp",
    port: Annotated[
        int | None,
        Option(min=1, max=65535, metavar="N", help="Listen at http://127.0.0.1:N/mcp."),
    ] = None,
) -> None:
    """Put one cutoff's questions to an agent over MCP."""
    if port is None:  # mcp's read of standard input cannot be interrupted, and all is on disk
        for stop in signal.SIGINT, signal.SIGTERM:
            signal.signal(stop, signal.SIG_DFL)
    report = foreseal.serve(
        release,
        output,
        cutoff=cutoff,
        scope=scope,
        where=slices.values_by_key(where),
        search_budget=search_budget,
        allow_later_text=allow_later_text,
        show=keys or (),
        name=name,
        port=port,
    )
    say(*describe.serve(report), file=sys.stderr)  # standard output belongs to the protocol


@app.command()
def collect(
    release: options.Release,
    log: Annotated[Path, Argument(metavar="LOG", help="A log of the task foreseal/forecast.")],
    output: options.Output,
    epoch: Annotated[int | None, Option(min=1, metavar="N", help="The epoch to take.")] = None,
    as_json: options.Json = False,
) -> None:
    """Turn a log of Inspect into a submission."""
    show(foreseal.collect(release, log, output, epoch=epoch), as_json, describe.collect)


@app.command()
def ensemble(
    release: options.Release,
    submissions: Annotated[list[Path], Argument(metavar="SUBMISSION...")],
    output: options.Output,
    weight: Annotated[
        list[float] | None, Option(metavar="W", help="One for each submission, in their order.")
    ] = None,
    allow_missing: Annotated[
        bool, Option("--allow-missing", help="Where only some have a forecast, pool those.")
    ] = False,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Pool submissions by their mean."""
    report = foreseal.ensemble(
        release,
        submissions,
        output,
        weights=weight or (),
        allow_missing=allow_missing,
        encoding=encoding,
    )
    show(report, as_json, describe.ensemble)
