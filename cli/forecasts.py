"""Commands that make and score forecasts."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import foreseal
from foreseal.cli import describe_forecasts as describe
from foreseal.cli import options, slices
from foreseal.cli.models import takes_model
from foreseal.cli.terminal import show

app = Typer()


@app.command()
def search(
    release: options.Release,
    query: Annotated[str, Argument(metavar="QUERY")],
    field: Annotated[str, Option(metavar="F", help="The field to search.")],
    cutoff: Annotated[str, Option(metavar="DATE", help="Only papers before this day count.")],
    k: Annotated[int, Option("-k", min=1, metavar="N", help="How many results.")] = 10,
    start_date: Annotated[
        str | None, Option(metavar="DATE", help="The results' first day.")
    ] = None,
    end_date: Annotated[str | None, Option(metavar="DATE", help="The results' last day.")] = None,
    engine: Annotated[str, Option(metavar="NAME", help="fast, or reference (rank-bm25).")] = "fast",
    allow_later_text: options.AllowLaterText = False,
    as_json: options.Json = False,
) -> None:
    """Search a field's papers as they stood before a cutoff."""
    found = foreseal.search(
        release,
        query,
        field=field,
        cutoff=cutoff,
        k=k,
        start_date=start_date,
        end_date=end_date,
        engine=engine,
        allow_later_text=allow_later_text,
    )
    show(found, as_json, describe.search)


@app.command()
@takes_model
def run(
    release: options.Release,
    forecaster: Annotated[
        str,
        Option(
            metavar="NAME",
            help="For attention: uniform, base-rate, momentum, ewma, trend-model, search-count, agent. "
            "For ideas: direct, retrieval, summary, topic-trend, memory, mdf. For questions: no-skill. "
            "Or package.module:name.",
        ),
    ],
    output: options.OptionalOutput = None,
    scope: options.Scope = None,
    question: Annotated[
        list[str] | None, Option(metavar="ID", help="Ask only this question. Repeatable.")
    ] = None,
    from_cutoff: slices.FromCutoff = None,
    limit: options.Limit = None,
    shard: Annotated[
        str | None, Option(metavar="I/N", help="Ask only part I of N, from 1.")
    ] = None,
    dry_run: options.DryRun = False,
    allow_later_text: options.AllowLaterText = False,
    keys: options.Show = None,
    evidence: Annotated[
        str, Option(metavar="NAME", help="What the agent may search: closed, window or history.")
    ] = "history",
    search_budget: Annotated[int, Option(metavar="N", help="The agent's searches a question.")] = 5,
    carry_forward: Annotated[
        bool, Option("--carry-forward", help="Have the agent estimate the recent state first.")
    ] = False,
    embedder: options.Embedder = None,
    embed_url: options.EmbedUrl = None,
    checkpoint: Annotated[Path | None, Option(metavar="DIR", help="What `mdf seal` wrote.")] = None,
    without: Annotated[
        list[str] | None,
        Option(metavar="PART", help="Turn off mdf's memory, prior or reinforcement. Repeatable."),
    ] = None,
    base: options.BaseHome = None,
    as_json: options.Json = False,
    model: "foreseal.Model | None" = None,
) -> None:
    """Run a forecaster and write its submission."""
    with redirect_stdout(sys.stderr):  # what a user's forecaster prints is not our result
        report = foreseal.run(
            release,
            forecaster,
            output,
            scope=scope,
            questions=question or (),
            from_cutoff=from_cutoff,
            limit=limit,
            shard=shard,
            dry_run=dry_run,
            allow_later_text=allow_later_text,
            show=keys or (),
            model=model,
            evidence=evidence,
            search_budget=search_budget,
            carry_forward=carry_forward,
            embedder=embedder,
            embed_url=embed_url,
            checkpoint=checkpoint,
            without=without or (),
            base=base,
        )
    show(report, as_json, describe.run)


@app.command()
def merge(
    shards: Annotated[list[Path], Argument(metavar="SUBMISSION...")],
    output: options.Output,
    as_json: options.Json = False,
) -> None:
    """Join the shards of a run."""
    show(foreseal.merge(shards, output), as_json, describe.merge)


@app.command()
def score(
    release: options.Release,
    submission: Annotated[
        Path, Argument(metavar="SUBMISSION", help="A table of forecasts, or a receipt.")
    ],
    scope: options.Scope = None,
    allow_missing: options.AllowMissing = False,
    encoding: options.Encoding = None,
    interval: options.Interval = "t",
    trust: options.Trust = None,
    judgments: options.Judgments = None,
    signers: options.Signers = None,
    knowledge_date: Annotated[
        str | None, Option(metavar="DATE", help="Compare the episodes before and from this day.")
    ] = None,
    private: options.Private = None,
    digest: options.Digest = None,
    no_verify: Annotated[
        bool, Option("--no-verify", help="Take the release's answers as they stand, unverified.")
    ] = False,
    setting: slices.Setting = None,
    period: slices.Period = None,
    field: slices.Field = None,
    cutoff: slices.Cutoff = None,
    from_cutoff: slices.FromCutoff = None,
    where: slices.Where = None,
    by: Annotated[
        list[str] | None,
        Option(metavar="KEY", help="Also score each value of a key, such as period. Repeatable."),
    ] = None,
    per_question: Annotated[
        Path | None, Option(metavar="FILE", help="Write each question's values, as .csv or .jsonl.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Score a submission against the published answers."""
    report = foreseal.score(
        release,
        submission,
        scope=scope,
        allow_missing=allow_missing,
        encoding=encoding,
        interval=interval,
        trust=trust or (),
        judgments=judgments or (),
        signers=signers,
        knowledge_date=knowledge_date,
        private=private,
        digest=digest,
        verify=False if no_verify else None,
        setting=setting or (),
        period=period or (),
        field=field or (),
        cutoff=cutoff,
        from_cutoff=from_cutoff,
        where=slices.values_by_key(where),
        by=by or (),
        per_question=per_question,
    )
    show(report, as_json, describe.score)
    raise Exit(report.exit_code)
