"""Commands that hand in, open and check a round's entries, and audit its outcome."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import foreseal
from foreseal.cli import describe_rounds, options
from foreseal.cli.rounds import Authorities, Chain, Earlier, Include, Round, Team
from foreseal.cli.terminal import show

app = Typer()


@app.command()
def submit(
    release: options.Release,
    submission: Annotated[Path, Argument(metavar="SUBMISSION")],
    team: Team,
    key: Annotated[Path, Option(metavar="SSH_KEY", help="The team's private key.")],
    output: options.Output,
    inbox: Annotated[
        str | None, Option(metavar="DIR", help="Where to hand in. [default: the round's inbox]")
    ] = None,
    round: Round = None,
    tsa: Authorities = None,
    trust: options.Trust = None,
    include: Include = None,
    chain: Chain = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Enter a round: check a forecast, freeze it and hand it in."""
    report = foreseal.submit(
        release,
        submission,
        output,
        team=team,
        key=key,
        inbox=inbox,
        round=round,
        tsa=tsa or (),
        trust=trust or (),
        include=include or (),
        chain=chain,
        encoding=encoding,
    )
    show(report, as_json, describe_rounds.submit)
    raise Exit(report.exit_code)


@app.command()
def reveal(
    release: options.Release,
    roster: Annotated[Path, Argument(metavar="ROSTER")],
    output: options.Output,
    beacon: Annotated[
        str | None,
        Option(metavar="FILE", help="The beacon, or a relay's URL. [default: ask drand]"),
    ] = None,
    trust: options.Trust = None,
    as_json: options.Json = False,
) -> None:
    """Open a roster's time-locked entries."""
    report = foreseal.reveal(release, roster, output, beacon=beacon, trust=trust or ())
    show(report, as_json, describe_rounds.reveal)


@app.command()
def verify_roster(
    rosters: Annotated[list[Path], Argument(metavar="ROSTER...", help="All shown for one round.")],
    release: Annotated[
        str, Option("--release", metavar="RELEASE", help="Its release, or a later one.")
    ],
    inbox: Annotated[
        str | None, Option(metavar="DIR", help="Derive it again from this folder or Hub inbox.")
    ] = None,
    signers: options.Signers = None,
    earlier: Earlier = None,
    trust: options.Trust = None,
    as_json: options.Json = False,
) -> None:
    """Check a roster, and that it leaves nobody off."""
    report = foreseal.verify_roster(
        rosters,
        release=release,
        inbox=inbox,
        signers=signers,
        earlier=earlier or (),
        trust=trust or (),
    )
    show(report, as_json, describe_rounds.roster)
    raise Exit(report.exit_code)


@app.command()
def audit(
    release: options.Release,
    output: options.Output,
    more: Annotated[
        list[str] | None, Argument(metavar="[PATH]...", help="More sources, as a glob gives them.")
    ] = None,
    sources: options.Sources = None,
    answers: Annotated[
        list[str] | None, Option(metavar="FILE", help="Your own answers. Repeatable.")
    ] = None,
    columns: options.Columns = None,
    encoding: options.Encoding = None,
    memberships: options.Memberships = None,
    key: Annotated[Path | None, Option(metavar="SSH_KEY", help="Sign as the auditor.")] = None,
    skip_invalid: options.SkipInvalid = False,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Compare a release with your own sources, in a sealed statement."""
    report = foreseal.audit(
        release,
        output,
        sources=[*(sources or ()), *(more or ())],
        answers=answers or (),
        columns=options.pairs(columns),
        encoding=encoding,
        memberships=memberships,
        key=key,
        skip_invalid=skip_invalid,
        workers=workers,
    )
    show(report, as_json, describe_rounds.audit)
    raise Exit(report.exit_code)
