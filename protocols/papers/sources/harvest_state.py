"""`harvest.json`: how far a harvest has come."""

from datetime import date, datetime
from typing import Literal

from foreseal.schemas.base import Count, Record


class Pass(Record, frozen=True):
    """A walk through the server's list that has not reached its end.

    `token` asks for the next page, until it `expires`. That and `began` are by the server's clock.
    """

    began: date | None = None
    token: str | None = None
    pages: Count = 0
    expires: datetime | None = None


class HarvestState(Record, frozen=True):
    """What a harvest's folder holds.

    The first `pages` pages hold every record that changed from `since` up to before `as_of`.
    """

    format: Literal[1]
    url: str
    set: str
    since: date | None
    as_of: date | None
    pages: Count
    unfinished: Pass | None
