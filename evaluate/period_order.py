"""The order in time of rounds that have only a name, such as `week2`, `02-11-2024` or `Nov 2024`."""

import re
from collections.abc import Collection
from typing import Any

from foreseal.support.dates import MONTHS


def in_order(names: Collection[str]) -> list[str]:
    """As dates, if each name has a year or a month. Otherwise by name, with week2 before week10."""
    by_name = sorted(names, key=natural)
    dates = {name: _date_parts(name) for name in names}
    if not all(year or month for year, month, _ in dates.values()):
        return by_name
    # Before a year, two numbers are the day and the month, in that order unless some name says not.
    is_day_first = all(rest[1] <= 12 for _, _, rest in dates.values() if len(rest) == 2)

    def key(name: str) -> list[int]:
        year, month, rest = dates[name]
        is_reversed = is_day_first and len(rest) == 2 and name.endswith(str(year))
        return [year, month, *(rest[::-1] if is_reversed else rest)]

    return sorted(by_name, key=key)


def natural(name: str) -> tuple[list[Any], str]:
    """A key that sorts week2 before week10."""
    parts = re.split("([0-9]+)", name)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], name


def _date_parts(name: str) -> tuple[int, int, list[int]]:
    """The year and the month that is spelt out, each 0 if there is none, and the other numbers."""
    numbers = [int(each) for each in re.findall("[0-9]+", name)]
    words = re.findall("[a-z]{3,}", name.lower())
    months = (n for n, month in enumerate(MONTHS, 1) if any(map(month.startswith, words)))
    if year := next((each for each in numbers if 1900 <= each <= 2199), 0):
        numbers.remove(year)
    return year, next(months, 0), numbers
