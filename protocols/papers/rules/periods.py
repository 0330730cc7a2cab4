"""Half-years and months, which are the periods of a release of papers."""

from datetime import date, timedelta
from functools import lru_cache
from typing import Annotated

from msgspec import Meta

from foreseal.schemas.base import whole
from foreseal.schemas.times import Window

Period = Annotated[
    str, Meta(pattern=whole("[12][0-9]{3}H[12]"), description="a half-year such as 2024H1")
]
_MONTH = "[12][0-9]{3}-(?:0[1-9]|1[0-2])"
Month = Annotated[str, Meta(pattern=whole(_MONTH), description="a month such as 2024-07")]


@lru_cache(maxsize=4096)
def period_of(day: date) -> str:
    return f"{day.year}H{1 if day.month <= 6 else 2}"


@lru_cache(maxsize=4096)
def shift(period: str, steps: int) -> str:
    year, half = divmod(int(period[:-2]) * 2 + int(period[-1]) - 1 + steps, 2)
    return f"{year}H{half + 1}"


@lru_cache(maxsize=4096)
def window(period: str) -> Window:
    return Window(_first_day(period), _first_day(shift(period, 1)))


def month_of(day: date) -> str:
    return f"{day.year:04}-{day.month:02}"


def month_start(month: str) -> date:
    return date.fromisoformat(f"{month}-01")


def months_between(first: date, last: date) -> int:
    """How many months `last`'s own is after `first`'s."""
    return (last.year - first.year) * 12 + last.month - first.month


def _first_day(period: str) -> date:
    return date(int(period[:-2]), 1 if period.endswith("1") else 7, 1)


SETTLING_TIME = timedelta(days=14)  # arXiv serves a paper only once it is announced
