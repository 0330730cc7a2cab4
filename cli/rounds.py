"""Commands for prospective rounds, signatures and timestamps."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import foreseal
from foreseal.cli import describe, describe_rounds, options
from foreseal.cli.terminal import show

app = Typer()

Round = Annotated[
    str | None, Option(metavar="PERIOD", help="The round, if several could be meant.")
]
Authorities = Annotated[
    list[str] | None,
    Option(metavar="URL", help="An RFC 3161 authority. Repeatable. [default: DigiCert, Sigstore]"),
]
Team = Annotated[str, Option(metavar="NAME", help="Lower-case letters, digits, - and _.")]
Include = Annotated[
    list[Path] | None, Option(metavar="PATH", help="Commit to these files too. Repeatable.")
]
Chain = Annotated[Path | None, Option(metavar="FILE", help="A drand chain other than quicknet.")]
Earlier = Annotated[
    list[Path] | None,
    Option(metavar="ROSTER", help="An earlier round's roster, whose teams hold their names."),
]


@app.command()
def sign(
    release: options.Folder,
    key: Annotated[Path, Option(metavar="SSH_KEY", help="The private key.")],
    as_json: options.Json = False,
) -> None:
    """Sign a release with an SSH key."""
    show(foreseal.sign(release, key=key), as_json, describe_rounds.attest)


@app.command()
def stamp(
    release: options.Folder,
    tsa: Authorities = None,
    trust: options.Trust = None,
    as_json: options.Json = False,
) -> None:
    """Have a release timestamped."""
    show(foreseal.stamp(release, tsa=tsa or (), trust=trust or ()), as_json, describe_rounds.attest)


@app.command()
def freeze(
    release: options.Release,
    submission: Annotated[Path, Argument(metavar="SUBMISSION")],
    team: Team,
    output: options.Output,
    round: Round = None,
    tsa: Authorities = None,
    trust: options.Trust = None,
    include: Include = None,
    key: Annotated[Path | None, Option(metavar="SSH_KEY", help="Sign as the team.")] = None,
    chain: Chain = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Commit to a forecast and have it timestamped."""
    report = foreseal.freeze(
        release,
        submission,
        output,
        team=team,
        round=round,
        tsa=tsa or (),
        trust=trust or (),
        include=include or (),
        key=key,
        chain=chain,
        encoding=encoding,
    )
    show(report, as_json, describe_rounds.freeze)


@app.command()
def close(
    release: options.Release,
    output: options.Output,
    receipts: Annotated[
        list[Path] | None, Argument(metavar="[RECEIPT]...", help="Receipts or public parts.")
    ] = None,
    inbox: Annotated[
        str | None, Option(metavar="DIR", help="Read a folder or Hub inbox instead.")
    ] = None,
    key: Annotated[Path | None, Option(metavar="SSH_KEY", help="Sign as the organiser.")] = None,
    earlier: Earlier = None,
    round: Round = None,
    tsa: Authorities = None,
    trust: options.Trust = None,
    signers: options.Signers = None,
    as_json: options.Json = False,
) -> None:
    """Fix one commitment per team in a stamped roster."""
    report = foreseal.close(
        release,
        receipts or (),
        output,
        round=round,
        tsa=tsa or (),
        trust=trust or (),
        signers=signers,
        key=key,
        inbox=inbox,
        earlier=earlier or (),
    )
    show(report, as_json, describe_rounds.close)


@app.command()
def resolve(
    release: options.Release,
    version: Annotated[str, Option(metavar="V", help="The new release's version.")],
    output: options.Output,
    sources: options.Sources = None,
    until: Annotated[
        str | None, Option(metavar="DATE", help="The papers are complete before this day.")
    ] = None,
    roster: Annotated[
        list[Path] | None, Option(metavar="DIR", help="A roster. Repeatable.")
    ] = None,
    columns: options.Columns = None,
    encoding: options.Encoding = None,
    memberships: options.Memberships = None,
    questions: options.Questions = None,
    answers: options.Answers = None,
    private: options.Private = None,
    open: Annotated[str | None, Option(metavar="PERIOD", help="Open a round.")] = None,
    deadline: Annotated[str | None, Option(metavar="TIME", help="[papers: its start]")] = None,
    closes: Annotated[
        str | None, Option(metavar="TIME", help="[default: +6 hours; papers: +3 days]")
    ] = None,
    judge: Annotated[str | None, Option(metavar="M", help="The judge of a round of ideas.")] = None,
    embedder: options.Embedder = None,
    rule: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="Another key of its [rounds] table. Repeatable."),
    ] = None,
    trust: options.Trust = None,
    skip_invalid: options.SkipInvalid = False,
    allow_recent: options.AllowRecent = False,
    allow_gaps: Annotated[
        bool, Option("--allow-gaps", help="Accept sources that have no paper for weeks.")
    ] = False,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Build the next release, answering the rounds that have ended."""
    report = foreseal.resolve(
        release,
        output,
        sources=sources or (),
        until=until,
        version=version,
        rosters=roster or (),
        columns=options.pairs(columns),
        encoding=encoding,
        memberships=memberships,
        questions=questions or (),
        answers=answers or (),
        private=private,
        open=open,
        deadline=deadline,
        closes=closes,
        judge=judge,
        embedder=embedder,
        rules=dict(each.partition("=")[::2] for each in rule or ()),
        trust=trust or (),
        skip_invalid=skip_invalid,
        allow_recent=allow_recent,
        allow_gaps=allow_gaps,
        workers=workers,
    )
    show(report, as_json, describe.build)


@app.command()
def verify_forecast(
    receipt: Annotated[Path, Argument(metavar="RECEIPT")],
    release: Annotated[
        str, Option("--release", metavar="RELEASE", help="Its release, or a later one.")
    ],
    roster: Annotated[Path | None, Option(metavar="DIR", help="The maintainer's roster.")] = None,
    beacon: Annotated[
        Path | None, Option(metavar="FILE", help="The beacon that opens its time-lock.")
    ] = None,
    signers: options.Signers = None,
    trust: options.Trust = None,
    as_json: options.Json = False,
) -> None:
    """Check that a forecast came before its outcome."""
    report = foreseal.verify_forecast(
        receipt, release=release, roster=roster, signers=signers, trust=trust or (), beacon=beacon
    )
    show(report, as_json, describe_rounds.forecast)
    raise Exit(report.exit_code)


@app.command()
def verify_stamp(
    file: Annotated[Path, Argument(metavar="FILE")],
    token: Annotated[Path, Argument(metavar="TOKEN")],
    trust: options.Trust = None,
    as_json: options.Json = False,
) -> None:
    """Check one RFC 3161 timestamp of one file."""
    report = foreseal.verify_stamp(file, token, trust=trust or ())
    show(report, as_json, describe_rounds.stamp)
    raise Exit(report.exit_code)
