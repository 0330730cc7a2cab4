"""The records of prospective rounds: commitments, their provenance, and rosters."""

import datetime as dt
from typing import Any, Literal

from foreseal.schemas.base import Digest, Line, Name, Record, Sha256
from foreseal.schemas.recipe import RoundName, Time

Timing = Literal["prospective", "unregistered", "late", "unproven", "retrospective"]

COMMITMENT = "commitment.json"
SIGNATURE = "commitment.json.sig"
STAMPS = "stamps"
FORECAST = "forecast.jsonl"
PROVENANCE = "provenance.json"
SALT = "salt"
ROSTER = "roster.json"
ENTRIES = "commitments"


class Commitment(Record, frozen=True):
    """What is stamped and handed in. `private` is the hash of private/SHA256SUMS.

    `made` is the team's own clock. It proves nothing, and only orders that team's signed
    commitments. Stamps cannot do that, since anyone can stamp a withdrawn one again.
    """

    format: Literal[1]
    release: Digest
    period: RoundName
    team: Name
    private: Sha256
    made: Time


class Provenance(Record, frozen=True):
    """It repeats whose commitment it belongs to, so that no other team can reveal these files."""

    format: Literal[1]
    release: Digest
    period: RoundName
    team: Name
    tool_version: Line
    settings: dict[str, Any]
    included: dict[str, Sha256]


class RosterEntry(Record, frozen=True):
    """`key` is the fingerprint of the team's key, where names were authenticated."""

    team: Name
    commitment: Sha256
    key: str | None


class Refusal(Record, frozen=True):
    team: Name | None
    commitment: Sha256 | None
    reason: str


class Roster(Record, frozen=True):
    format: Literal[1]
    release: Digest
    period: RoundName
    authenticated: bool
    entries: tuple[RosterEntry, ...]
    refused: tuple[Refusal, ...]


class LatePaper(Record, frozen=True):
    """A paper that belongs before an ancestor's `until`, but arrived after that was released."""

    id: str
    date: dt.date


def round_scope(period: str) -> str:
    return f"round-{period}"
