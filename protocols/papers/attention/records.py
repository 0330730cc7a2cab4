"""The published records of the attention protocol."""

from datetime import date
from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from foreseal.protocols.papers.rules.periods import Period
from foreseal.schemas.base import Count, Name, Record, whole
from foreseal.schemas.times import Window

SELECTED = 3
SHARES_SHOWN = 8
TREND_OPTIONS = ("gain", "loss")

Task = Literal["trend", "comparison", "shares"]
Setting = Literal["forecast", "state"]
Ratio = Annotated[str, Meta(pattern=whole("[0-9]{1,200}/[1-9][0-9]{0,199}"))]


class AttentionQuestion(Record, frozen=True):
    """`directions` is in displayed order: D1, D2 and so on."""

    id: str
    field: Name
    task: Task
    setting: Setting
    period: Period
    cutoff: date
    earlier: Window
    later: Window
    directions: Annotated[tuple[Name, ...], Meta(min_length=1)]

    @property
    def options(self) -> tuple[str, ...]:
        return TREND_OPTIONS if self.task == "trend" else self.directions


class Covered(Record, frozen=True):
    """How many of the field's papers in each window have any direction."""

    earlier: Count
    later: Count


class Share(Record, frozen=True):
    """A direction's exact share of each window; null where no paper is covered."""

    direction: Name
    earlier: Ratio | None
    later: Ratio | None


class AttentionAnswer(Record, frozen=True):
    id: str
    accepted: tuple[str, ...]
    unscored: Literal["no_change", "empty_window", "void"] | None
    decisive: bool
    covered: Covered
    shares: tuple[Share, ...]

    def voided(self) -> "AttentionAnswer":
        return replace(self, accepted=(), unscored="void", decisive=False)
