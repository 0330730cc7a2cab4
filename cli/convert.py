"""The command that converts other projects' files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option, Typer

import foreseal
from foreseal.cli import describe, options
from foreseal.cli.terminal import show

app = Typer()


@app.command()
def convert(
    format: Annotated[str, Argument(metavar="FORMAT", help="hubverse, or forecastbench.")],
    sources: Annotated[
        list[Path], Argument(metavar="PATH...", help="The project's files, or its folder.")
    ],
    output: options.Output,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The data set's name.")
    ] = None,
    license: Annotated[str | None, Option(metavar="ID", help="Its licence.")] = None,
    truth: Annotated[Path | None, Option(metavar="FILE", help="A hub's observations.")] = None,
    tasks: Annotated[Path | None, Option(metavar="FILE", help="A hub's tasks.json.")] = None,
    only: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=A,B", help="Keep only the rows with these values. Repeatable."),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=A,B", help="Leave out the rows with these values. Repeatable."),
    ] = None,
    order: Annotated[
        str | None, Option(metavar="A,B,C", help="A hub's ordered categories, lowest first.")
    ] = None,
    provisional: Annotated[
        bool, Option("--provisional", help="Mark a hub's answers as ones that may change.")
    ] = False,
    skip_invalid: options.SkipInvalid = False,
    as_json: options.Json = False,
) -> None:
    """Turn a forecast hub or ForecastBench into a recipe and submissions."""
    report = foreseal.convert(
        format,
        sources,
        output,
        name=name,
        license=license,
        truth=truth,
        tasks=tasks,
        only=_filter(only),
        exclude=_filter(exclude),
        order=_values(order) if order else (),
        provisional=provisional,
        skip_invalid=skip_invalid,
    )
    show(report, as_json, _converted)


def _filter(given: list[str] | None) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for column, equals, values in (each.partition("=") for each in given or ()):
        if not equals:
            raise BadParameter("write it as COLUMN=A,B, such as horizon=0,1")
        found.setdefault(column.strip(), []).extend(_values(values))
    return found


def _values(text: str) -> list[str]:
    return [each.strip() for each in text.split(",")]


def _converted(report: "foreseal.ConvertReport") -> Iterator[str]:
    yield f"Wrote {report.recipe}"
    yield f"  questions: {report.questions:,}, of which answered: {report.answers:,}"
    yield f"  submissions: {len(report.submissions):,}, in {Path(report.recipe).parent / 'submissions'}"
    yield from describe.section("Warnings", report.warnings)
    yield "Check the recipe's name and licence, then run `foreseal build` on it."
