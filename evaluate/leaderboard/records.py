"""A leaderboard as `results.json` holds it. The page, the CSV and the Markdown show the same."""

from datetime import datetime
from typing import Any, Literal

from foreseal.evaluate.intervals import Interval
from foreseal.evaluate.sheets import Calibration, Credit, Score
from foreseal.schemas.base import Record
from foreseal.schemas.rounds import Timing

Group = Literal["prospective", "not prospective", "self-judged"]


class Entrant(Record, frozen=True):
    """`refused` is the reason why it has no score."""

    name: str
    refused: str | None = None
    sha256: str | None = None
    scope: str | None = None
    timing: Timing | None = None
    authority: str | None = None
    stamped_by: datetime | None = None
    authenticated: bool = False
    privileged: bool = False
    missing: int = 0


class Standing(Record, frozen=True):
    """`result` is what `score` reports. `level_with` are the entries that it cannot be told from."""

    entry: str
    rank: int | None
    privileged: bool
    missing: int
    scores: dict[str, Score]
    level_with: tuple[str, ...]
    by_period: dict[str, float]
    by_field: dict[str, float]
    calibration: Calibration
    credits: tuple[Credit, ...]
    result: Any


class Difference(Record, frozen=True):
    """The first entry's score less the second's, paired by question."""

    metric: str
    entries: tuple[str, str]
    difference: float
    interval: Interval | None

    @property
    def is_clear(self) -> bool:
        return self.interval is not None and not self.interval[0] <= 0 <= self.interval[1]


class Board(Record, frozen=True):
    """Entries that answered the same questions on the same footing. `metric` ranks them."""

    task: str
    scope: str
    group: Group
    judge: str | None
    metric: str
    scored: int
    baselines: dict[str, dict[str, float]]
    standings: tuple[Standing, ...]
    differences: tuple[Difference, ...]

    @property
    def title(self) -> str:
        judge = f", judged by {self.judge}" if self.judge else ""
        return f"{self.task}: {self.scope}, {self.group}{judge}"

    @property
    def columns(self) -> list[str]:
        names = dict.fromkeys(name for each in self.standings for name in each.scores)
        return sorted(names, key="decisive_accuracy".__eq__)


class Leaderboard(Record, frozen=True):
    """`unrevealed` maps a round to the teams of its roster that have no valid receipt here."""

    release: str
    name: str
    version: str
    synthetic: bool
    labels: str
    interval: str
    command: str
    entries: tuple[Entrant, ...]
    unrevealed: dict[str, tuple[str, ...]]
    boards: tuple[Board, ...]
    notes: tuple[str, ...]
