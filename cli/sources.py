"""Commands that gather papers and label them."""

from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Option, Typer

import foreseal
from foreseal.cli import describe, models, options
from foreseal.cli.terminal import show
from foreseal.support.wording import counted

app = Typer()


@app.command()
def harvest(
    set: Annotated[str, Option("--set", metavar="SET", help="An arXiv set, such as cs:cs:CL.")],
    output: options.Output,
    since: Annotated[
        str | None,
        Option("--from", metavar="DATE", help="Skip records last changed before this day."),
    ] = None,
    url: Annotated[
        str | None, Option("--url", metavar="URL", help="The OAI-PMH endpoint. [default: arXiv's]")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Fetch papers from arXiv, or resume or update a harvest."""
    show(foreseal.harvest(output, set=set, since=since, url=url), as_json, _harvested)


@app.command()
@models.takes_model
def label(
    recipe: Annotated[str, Argument(metavar="RECIPE", help="A recipe; with --until, a release.")],
    output: options.OptionalOutput = None,
    sources: options.Sources = None,
    columns: options.Columns = None,
    encoding: options.Encoding = None,
    until: Annotated[
        str | None,
        Option(metavar="DATE", help="Label a release's new papers, up to before this day."),
    ] = None,
    limit: options.Limit = None,
    dry_run: options.DryRun = False,
    skip_invalid: options.SkipInvalid = False,
    as_json: options.Json = False,
    model: "foreseal.Model | None" = None,
) -> None:
    """Have a model label the papers' directions."""
    report = foreseal.label(
        recipe,
        output,
        model=model or "",
        sources=sources or (),
        columns=options.pairs(columns),
        encoding=encoding,
        until=until,
        limit=limit,
        dry_run=dry_run,
        skip_invalid=skip_invalid,
    )
    show(report, as_json, _labelled)


def _labelled(report: "foreseal.LabelReport") -> Iterator[str]:
    if report.estimate is not None:
        yield f"Dry run: {counted(report.rows, 'corpus record')} would be labelled"
        yield from models.estimate(report.estimate)
    if report.usage is not None:
        yield f"Wrote {counted(report.rows, 'model-labelled row')}, {report.digest}"
        yield from models.usage(report.usage, report.paid_calls)
    yield from describe.synthetic(report.synthetic)
    if report.failed:
        yield f"{counted(report.failed, 'row')} got no valid reply: marked failed, with no direction"
    if both := report.agreement:
        kappa = "undefined" if both.kappa is None else f"{both.kappa:.2f}"
        yield f"Agreement with the term rules, which is not correctness: kappa {kappa}"
        yield f"  by both {both.both:,}, model only {both.model_only:,}, terms only {both.terms_only:,}"


def _harvested(report: "foreseal.HarvestReport") -> Iterator[str]:
    yield f"Fetched {counted(report.records, 'record')} of {report.set}"
    yield f"Fetched the first version of {counted(report.first_versions, 'revised paper')}"
    yield from describe.section(
        "No first version was given, so run this again later", report.without_first_version
    )
    yield f"{report.output} holds {counted(report.pages, 'page')}, and is complete as of {report.as_of}"
