"""The config of `advance`, as a maintainer writes it."""

from datetime import date
from typing import Annotated

from msgspec import Meta, field

from foreseal.schemas.base import Line, Name, Record, whole
from foreseal.schemas.recipe import RoundName, RoundTable, ZoneName

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_DAY_NAMES = "|".join(f"[{day[0].upper()}{day[0]}]{day[1:3]}(?:{day[3:]})?" for day in WEEKDAYS)
Weekday = Annotated[str, Meta(pattern=whole(_DAY_NAMES), description="a day such as Friday")]
TimeOfDay = Annotated[
    str,
    Meta(
        pattern=whole("(?:[01]?[0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9])?"),
        description="a time of day such as 18:00",
    ),
]
Period = Annotated[
    str,
    Meta(
        pattern=whole("day|daily|week(?:ly)?|month(?:ly)?|[1-9][0-9]? (?:day|week)s?"),
        description="a period such as day, week, 2 weeks or month",
    ),
]
Span = Annotated[
    str,
    Meta(
        pattern=whole("[1-9][0-9]{0,3} ?(?:minute|hour|day|week)s?"),
        description="a span of time such as 90 minutes, 6 hours or 2 days",
    ),
]


class Outcome(Record, frozen=True):
    """Where `resolve` finds what is new. `fetch` is a command that brings those files up to date."""

    fetch: tuple[Line, ...] = ()
    sources: tuple[Line, ...] = ()
    memberships: Line | None = None
    questions: tuple[Line, ...] = ()
    answers: tuple[Line, ...] = ()
    documents: tuple[Line, ...] = ()
    columns: dict[str, Line] = field(default_factory=dict)
    encoding: Line | None = None
    skip_invalid: bool = False


class Schedule(Record, frozen=True):
    """Rounds that recur. A deadline falls on the `weekday` at the `time`, once in each `period`.

    `first` is the day of the first deadline. The two spans are counted from the deadline, and the
    other keys are those of each round.
    """

    time: TimeOfDay
    period: Period = "week"
    weekday: Weekday | None = None
    timezone: ZoneName = "UTC"
    first: date | None = None
    closes_after: Span = "6 hours"
    known_after: Span | None = None
    plain: bool | None = None
    reveals: bool = True
    inbox: Line | None = None
    chain: Line | None = None
    baseline: Name | None = None


class HubSource(Record, frozen=True):
    """A forecast hub's checkout, which gives the rounds, the questions, the entries and the answers.

    Two of the spans are counted from a deadline, and `final_after` from an observation's date.
    `columns` has the observations' own names for some task columns.
    """

    folder: Line
    closes_after: Span = "6 hours"
    known_after: Span | None = None
    final_after: Span | None = None
    columns: dict[str, Line] = field(default_factory=dict)


class JudgeServer(Record, frozen=True):
    """Where the models that a round names are served, and the key that signs their judgments."""

    base_url: Line | None = None
    embed_url: Line | None = None
    key: Line | None = None


class Config(Record, frozen=True):
    """`releases`, `inbox` and `page` are each a folder or a Hub address."""

    releases: Line
    key: Line
    recipe: Line | None = None
    inbox: Line | None = None
    page: Line | None = None
    entries: tuple[Line, ...] = ()
    forms: tuple[Line, ...] = ()
    audits: tuple[Line, ...] = ()
    auditors: Line | None = None
    signers: Line | None = None
    tsa: tuple[Line, ...] = ()
    trust: tuple[Line, ...] = ()
    beacon: Line | None = None
    notice_days: Annotated[int, Meta(ge=1, le=366)] = 14
    more_rounds: bool = True
    outcome: Outcome = field(default_factory=Outcome)
    judge: JudgeServer | None = None
    schedule: Schedule | None = None
    hub: HubSource | None = None
    rounds: dict[RoundName, RoundTable] = field(default_factory=dict)
