"""The leaderboard command."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option, Typer

import foreseal
from foreseal.cli import describe, options
from foreseal.cli.terminal import fitted, say, show
from foreseal.support.wording import counted

app = Typer()


@app.command()
def leaderboard(
    release: options.Release,
    entries: Annotated[list[Path], Argument(metavar="SUBMISSION_OR_RECEIPT...")],
    output: options.Output,
    scope: options.Scope = None,
    allow_missing: options.AllowMissing = False,
    rank_by: Annotated[
        str | None,
        Option(metavar="METRIC", help="Rank by this, such as brier, where a task has it."),
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="NAME", help="State relative skill against this entry.")
    ] = None,
    pairs: Annotated[
        Literal["all", "leader"],
        Option(metavar="WHICH", help="The differences in results.json: all, or leader."),
    ] = "all",
    interval: options.Interval = "t",
    judgments: options.Judgments = None,
    audit: Annotated[
        list[Path] | None, Option(metavar="DIR", help="An auditor's statement. Repeatable.")
    ] = None,
    signers: options.Signers = None,
    trust: options.Trust = None,
    digest: options.Digest = None,
    as_json: options.Json = False,
) -> None:
    """Write one page that ranks submissions and receipts."""
    page = foreseal.leaderboard(
        release,
        entries,
        output,
        scope=scope,
        allow_missing=allow_missing,
        interval=interval,
        judgments=judgments or (),
        signers=signers,
        trust=trust or (),
        audits=audit or (),
        rank_by=rank_by,
        baseline=baseline,
        pairs=pairs,
        digest=digest,
    )
    show(page, as_json, _summary)
    if not as_json:
        say("The folder holds each entry's scored rows.", f"Open {output / 'index.html'}")
    raise Exit(page.exit_code)


def _summary(page: "foreseal.Leaderboard") -> Iterator[str]:
    refused = [f"  refused {each.name}: {each.refused}" for each in page.entries if each.refused]
    total = counted(len(page.entries), "entry", "entries")
    yield f"Scored {len(page.entries) - len(refused):,} of {total}"
    yield from describe.synthetic(page.synthetic)
    yield from refused
    for period, teams in page.unrevealed.items():
        yield f"  not revealed in {period}: {', '.join(teams)}"
    if later := sorted({each.name for each in page.entries if each.later_text is True}):
        yield f"  may have seen text from after the cutoff: {', '.join(later)}"
    for each in page.audits:
        yield f"  the ranking under {each.file}: {each.ranking}"
    yield from describe.section("Not final", page.unsettled)
    yield from _verdicts(page)


@fitted
def _verdicts(page: "foreseal.Leaderboard") -> Iterator[str]:
    for contest in page.overall:
        yield f"{contest.task}, {contest.group}: {' '.join(contest.verdict)}"
