"""The demo's prospective round: two teams `submit`, and the maintainer runs only `advance`."""

import os
import shutil
import subprocess
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

from msgspec.structs import asdict, replace

from foreseal.builders.report import BuildReport
from foreseal.evaluate.score import ScoreReport, score
from foreseal.forecast.run import run
from foreseal.protocols.papers.rules.paper import Paper
from foreseal.protocols.papers.rules.periods import window
from foreseal.release import layout
from foreseal.release.inbox import RECEIPTS
from foreseal.schemas.base import Record
from foreseal.schemas.rounds import round_scope
from foreseal.schemas.times import midnight, spell_time
from foreseal.support import canonical
from foreseal.support.atomic import write_files
from foreseal.support.errors import CheckError
from foreseal.verify.forecasts import verify_forecast
from foreseal.verify.report import ForecastReport
from foreseal.workflows.advance.advancing import AdvanceReport, advance_at
from foreseal.workflows.demo import authority
from foreseal.workflows.demo.chain import OwnChain
from foreseal.workflows.rounds.close import CloseReport
from foreseal.workflows.rounds.freeze import FreezeReport
from foreseal.workflows.rounds.submit import SubmitReport, submit

_TEAMS = {"demo": "momentum", "absent": "base-rate"}
_CONFIG = """\
key = '{key}'
recipe = "../inputs/round.toml"
releases = "releases"
inbox = "inbox"
page = "page"
tsa = ["{tsa}"]
trust = ["../demo-authority.pem"]
beacon = "beacon.json"
more_rounds = false

[outcome]
sources = ["../inputs/papers.jsonl", "later.jsonl"]
"""


class DemoRound(Record, frozen=True):
    """The reports on the demo's round.

    `advances` are the maintainer's runs: before the deadline, after it, and after the period.
    `to_others` is the receipt as seen by someone who does not trust the demo's authority.
    """

    freeze: FreezeReport
    close: CloseReport
    resolve: BuildReport
    score: ScoreReport
    to_others: ForecastReport
    submits: tuple[SubmitReport, ...]
    advances: tuple[AdvanceReport, ...]


def play_round(root: Path, period: str) -> DemoRound:
    """Play a round under `round/`, and copy its `receipt`, `roster` and `resolved` to `root`."""
    home = root / "round"
    trusted = root / "demo-authority.pem"
    start = midnight(window(period).start)
    end = midnight(window(period).end)
    with TemporaryDirectory() as secrets:  # no key outlives the demo
        keys = {name: _new_key(Path(secrets, name)) for name in ("organiser", *_TEAMS)}
        authority.create(Path(secrets))
        shutil.copy(Path(secrets, "root.pem"), trusted)
        with authority.serve(partial(authority.reply, Path(secrets))) as url:
            _set_up(root, keys["organiser"], url, start + timedelta(days=3), end)
            opening = _advance(home, start - timedelta(days=1))
            submits = tuple(_enter(home, team, keys[team], url, period) for team in _TEAMS)
            closing = _advance(home, start + timedelta(days=1))
            resolving = _advance(home, end + timedelta(days=14))
    resolved = root / "resolved"
    receipt = root / "receipt"
    shutil.copytree(home / str(resolving.release), resolved)
    shutil.copytree(home / "inbox" / layout.roster(period), root / "roster")
    shutil.copytree(home / "inbox" / RECEIPTS / period / "demo", receipt)
    assert submits[0].freeze
    return DemoRound(
        freeze=submits[0].freeze,
        close=closing.closed[0],
        resolve=resolving.built[0],
        score=score(resolved, receipt, trust=[trusted]),
        to_others=verify_forecast(receipt, release=resolved),
        submits=submits,
        advances=(opening, closing, resolving),
    )


def _new_key(path: Path) -> Path:
    subprocess.run(
        ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path], check=True
    )
    return path


def _set_up(root: Path, key: Path, tsa: str, reveals: datetime, end: datetime) -> None:
    chain = OwnChain()
    organiser = key.with_suffix(".pub").read_text().strip()
    rules = f'organiser = "{organiser}"\nreveals = {spell_time(reveals)}\nchain = "../round/chain.json"\n'
    # `advance` takes sources for whole only if they reach past the period's end.
    later = Paper(
        "synthetic-later", end.date(), "A later study", "Generated.", ("synthetic",), end.date()
    )
    files = {
        "inputs/round.toml": (root / "inputs/recipe.toml").read_bytes() + rules.encode(),
        "round/advance.toml": _CONFIG.format(key=key, tsa=tsa).encode(),
        "round/chain.json": canonical.document(chain.info),
        "round/beacon.json": canonical.document(chain.beacon_at(reveals)),
        "round/later.jsonl": canonical.row(later),
    }
    write_files(root, files)


def _advance(home: Path, now: datetime) -> AdvanceReport:
    report = advance_at(home / "advance.toml", now)
    if report.unfinished:
        raise CheckError("the demo's round did not run; this install is broken", *report.unfinished)
    return cast(AdvanceReport, _as_from(home, report))


def _enter(home: Path, team: str, key: Path, tsa: str, period: str) -> SubmitReport:
    """Enter a team, which keeps nothing afterwards, so only its lock can reveal its forecast."""
    release = home / "releases/release-1"
    with TemporaryDirectory() as desk:
        forecast = Path(desk, "forecast.jsonl")
        run(release, _TEAMS[team], forecast, scope=round_scope(period))
        report = submit(
            release,
            forecast,
            Path(desk, "receipt"),
            team=team,
            key=key,
            inbox=home / "inbox",
            tsa=[tsa],
            trust=[home.parent / "demo-authority.pem"],
            chain=home / "chain.json",
        )
    return cast(SubmitReport, _as_from(home, report))


def _as_from(home: Path, value: Any) -> Any:
    """A report with its paths relative to `home`, which is moved or removed when the demo ends."""
    if isinstance(value, str):
        return value.replace(f"{home.absolute()}{os.sep}", "")
    if isinstance(value, tuple):
        return tuple(_as_from(home, each) for each in value)
    if isinstance(value, dict):
        return {_as_from(home, key): _as_from(home, each) for key, each in value.items()}
    if isinstance(value, Record):
        return replace(value, **_as_from(home, asdict(value)))
    return value
