"""The demo command."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import foreseal
from foreseal.cli import advance, describe, describe_forecasts, describe_rounds, options
from foreseal.cli.describe import VERDICTS
from foreseal.cli.terminal import fitted, say, show

app = Typer()


@app.command()
def demo(
    folder: Annotated[
        Path | None, Argument(metavar="[DIR]", help="A new folder in which to keep the files.")
    ] = None,
    verbose: Annotated[bool, Option("--verbose", help="Print each step's full report.")] = False,
    as_json: options.Json = False,
) -> None:
    """Try everything on a small synthetic release."""
    report = foreseal.demo(folder)
    show(report, as_json, _narrate if verbose else _story)
    if not as_json:
        say("", f"Open the leaderboard: {report.page}")
        say(
            f"The other files are in {folder}."
            if folder
            else "To keep the files: foreseal demo DIR"
        )
        if not verbose:
            say("To see every report: foreseal demo --verbose")


@fitted
def _story(report: "foreseal.DemoReport") -> Iterator[str]:
    yield from ("All data here is SYNTHETIC: it says nothing about the real world.", "")
    for number, step in enumerate(_steps(report), 1):
        yield f"{number}. {step}"
    if report.round:
        yield ""
        yield "The demo runs its own timestamps and time-lock, which proves nothing to others."


def _steps(report: "foreseal.DemoReport") -> Iterator[str]:
    built, trend = report.build, report.score.results["forecast/trend"]
    yield f"Built a benchmark of {built.questions:,} questions from {built.papers:,} papers."  # type: ignore[attr-defined]
    yield f"Checked every hash, and derived every answer again: {VERDICTS[report.verify.verdict]}."
    yield (
        f"Scored a simple forecaster: {trend.accuracy:.0%} right, against "
        f"{trend.best_constant['accuracy']:.0%} for one fixed guess."
    )
    caught = VERDICTS[report.forgery.verdict]
    yield f"Forged one answer and renewed every hash. The check caught it: {caught}."
    if round := report.round:
        yield f"Opened a round, and {len(round.submits)} teams handed in time-locked forecasts."
        yield f"Unlocked one without its team, and proved that it came first: {round.score.timing.upper()}."
        yield f"Checked its receipt without trusting our timestamps: {str(round.to_others.timing).upper()}."
    else:
        yield f"The round is skipped: {report.round_skipped}."
    if own := report.questions:
        yield f"Released {own.build.questions:,} questions of our own, with the test answers withheld."
        yield f"Published those answers, and proved them unchanged: {VERDICTS[own.verify.verdict]}."


def _narrate(report: "foreseal.DemoReport") -> Iterator[str]:
    yield from _papers(report)
    if own := report.questions:
        yield from ("", "== Your own questions: build a set whose test answers are withheld")
        yield from describe.build(own.build)
        yield from ("", "== Reveal them in the next release, and verify that they did not change")
        yield from describe.verify(own.verify)
        yield from ("", *describe_forecasts.score(own.score))


def _papers(report: "foreseal.DemoReport") -> Iterator[str]:
    yield "== 1. Build a release from generated papers"
    yield from describe.build(report.build)
    yield from ("", "== 2. Verify it: check the hashes, and derive every answer again")
    yield from describe.verify(report.verify)
    yield from ("", "== 3. Run the momentum baseline, and score it")
    yield from describe_forecasts.score(report.score)
    yield from ("", "== 4. Reverse one answer in a copy, renew every checksum, and verify the copy")
    yield from describe.verify(report.forgery)
    yield "The forgery was caught, although all its hashes match."
    if (round := report.round) is None:
        yield from ("", f"== 5. The prospective round is skipped: {report.round_skipped}")
        return
    opening, closing, resolving = map(advance.narrate, round.advances)
    yield from ("", "== 5. Run a round: the maintainer runs only `advance`, and two teams `submit`")
    yield "The timestamps come from an authority that this demo made, which proves nothing to others."
    yield "The same goes for its time-lock chain, whose key it holds. The days pass at once."
    yield from ("", *opening)
    for each in round.submits:
        yield from ("", *describe_rounds.submit(each))
    yield from ("", "After the deadline:", *closing)
    yield from ("", "== 6. The teams have deleted their receipts, and are scored all the same")
    yield from resolving
    yield from ("", *describe_forecasts.score(round.score))
    yield from ("", "== 7. The same receipt, to someone who does not trust the demo's authority")
    yield from describe_rounds.forecast(round.to_others)
