"""The demo's prospective round, from the freeze to the score."""

import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from foreseal.builders.report import BuildReport
from foreseal.evaluate.score import ScoreReport, score
from foreseal.forecast.run import run
from foreseal.schemas.base import Record
from foreseal.schemas.periods import window
from foreseal.schemas.rounds import round_scope
from foreseal.verify.forecasts import verify_forecast
from foreseal.verify.report import ForecastReport
from foreseal.workflows.demo import authority
from foreseal.workflows.rounds.close import CloseReport, close
from foreseal.workflows.rounds.freeze import FreezeReport, freeze
from foreseal.workflows.rounds.resolve import resolve


class DemoRound(Record, frozen=True):
    """`to_others` is the receipt as seen by someone who does not trust the demo's authority."""

    freeze: FreezeReport
    close: CloseReport
    resolve: BuildReport
    score: ScoreReport
    to_others: ForecastReport


def play_round(root: Path, release: Path, papers: Path, period: str) -> DemoRound:
    submission, receipt, roster = root / "round.jsonl", root / "receipt", root / "roster"
    resolved, trust = root / "resolved", [root / "demo-authority.pem"]
    run(release, "momentum", submission, scope=round_scope(period))
    with TemporaryDirectory() as home:  # the authority's key does not outlive the demo
        authority.create(Path(home))
        shutil.copy(Path(home) / "root.pem", trust[0])
        with authority.serve(partial(authority.reply, Path(home))) as url:
            frozen = freeze(release, submission, receipt, team="demo", tsa=[url], trust=trust)
            closed = close(release, [receipt / "public"], roster, tsa=[url], trust=trust)
    until = window(period).end
    built = resolve(
        release, resolved, sources=[papers], until=until, version="2", rosters=[roster], trust=trust
    )
    scored = score(resolved, receipt, trust=trust)
    return DemoRound(frozen, closed, built, scored, verify_forecast(receipt, release=resolved))
