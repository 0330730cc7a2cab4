"""The config of `advance`, as a maintainer writes it."""

from typing import Annotated

from msgspec import Meta, field

from foreseal.schemas.base import Line, Record
from foreseal.schemas.recipe import RoundName, RoundTable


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
    rounds: dict[RoundName, RoundTable] = field(default_factory=dict)
