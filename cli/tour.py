"""The demo command."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

import foreseal
from foreseal.cli import advance, describe, describe_forecasts, describe_rounds, options
from foreseal.cli.terminal import say, show

app = Typer()


@app.command()
def demo(
    folder: Annotated[
        Path | None, Argument(metavar="[DIR]", help="A new folder in which to keep the files.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Try everything on a small synthetic release."""
    report = foreseal.demo(folder)
    show(report, as_json, _narrate)
    if not as_json:
        say("", "== Last, a leaderboard of all the baselines", f"Open {report.page}")
        say(
            f"The other files are in {folder}."
            if folder
            else "To keep the other files: foreseal demo DIR"
        )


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
