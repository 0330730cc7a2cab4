"""The deadlines of a `[schedule]`, and which of them is each round's.

A round's deadline follows from its name or its questions, and never from the clock. Otherwise a week
whose questions came late would get the next week's deadline, which is after its outcome.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import count, islice

from msgspec.structs import asdict, replace

from foreseal.schemas.advance import WEEKDAYS, Schedule
from foreseal.schemas.recipe import Flaw, RoundTable
from foreseal.schemas.times import add_months, zone_named

_DAY = re.compile(r"(?<!\d)(2\d\d\d)([-._]?)(\d\d)\2(\d\d)(?!\d)")
_WEEK = re.compile(r"(?<!\d)(2\d\d\d)-?[Ww](\d\d)(?!\d)")
_MONTH = re.compile(r"(2\d\d\d)-(\d\d)")
_NUMBER = re.compile(r"\D*([1-9]\d{0,2}|0[1-9])")
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_ONE_DAY = timedelta(days=1)


def span_of(words: str) -> timedelta:
    """Such as "6 hours", "week" or "daily"."""
    number = words.rstrip("abcdefghijklmnopqrstuvwxyz ")
    unit = words.removeprefix(number).strip()[0]
    return timedelta(**{_UNITS[unit]: int(number or 1)})


def with_own_keys(usual: RoundTable, own: RoundTable) -> RoundTable:
    return replace(usual, **{key: each for key, each in asdict(own).items() if each is not None})


@dataclass(frozen=True)
class Calendar:
    schedule: Schedule

    def flaws(self) -> Iterator[Flaw]:
        schedule = self.schedule
        try:
            zone_named(schedule.timezone)
        except ValueError as error:
            yield ("schedule", "timezone"), str(error)
        if self._days not in (None, 1, 7) and not schedule.first:
            yield ("schedule",), "this period needs `first`, the day of the first deadline"
        elif self._days != 1 and not schedule.weekday and not schedule.first:
            yield ("schedule",), "it needs the deadline's `weekday`, such as Friday"
        elif schedule.first and not self._has_a_deadline(schedule.first):
            yield ("schedule", "first"), "the period and the weekday put no deadline on this day"

    def deadline_of(self, name: str, known_from: datetime | None) -> datetime | None:
        """By a date in a round's name, or when its outcome may be known, or its number."""
        if day := self._day_in(name):
            return next(self._deadlines(day, -_ONE_DAY))
        if known_from:
            earlier = self._deadlines(known_from.date() + _ONE_DAY, -_ONE_DAY)
            return next(each for each in earlier if each < known_from)
        if self.schedule.first and (number := _NUMBER.fullmatch(name)):
            later = self._deadlines(self.schedule.first, _ONE_DAY)
            return next(islice(later, int(number[1]) - 1, None))
        return None

    def after(self, moment: datetime) -> datetime:
        start = max(moment.date() - _ONE_DAY, self.schedule.first or date.min)
        return next(each for each in self._deadlines(start, _ONE_DAY) if each > moment)

    def name_for(self, deadline: datetime) -> str:
        return deadline.astimezone(zone_named(self.schedule.timezone)).date().isoformat()

    def round(self, deadline: datetime, known_from: datetime | None, own: RoundTable) -> RoundTable:
        """A round's rules. `known_from` is its questions', and the keys in its `own` table go first."""
        schedule = self.schedule
        usual = deadline + span_of(schedule.known_after) if schedule.known_after else None
        known = known_from or own.known_from or usual
        closes = deadline + span_of(schedule.closes_after)
        closes = own.closes or max(deadline, min(closes, known or closes))
        is_locked = schedule.reveals if own.reveals is None else bool(own.reveals)
        table = RoundTable(
            deadline=deadline,
            closes=closes,
            inbox=schedule.inbox,
            reveals=max(closes, known or closes) if is_locked else False,
            chain=schedule.chain if is_locked else None,
            known_from=known,
            baseline=schedule.baseline,
            plain=schedule.plain,
            timezone=schedule.timezone,
        )
        return with_own_keys(table, own)

    @property
    def _days(self) -> int | None:
        """The length of the period, unless that is a month."""
        period = self.schedule.period
        return None if period.startswith("month") else span_of(period).days

    def _has_a_deadline(self, day: date) -> bool:
        schedule = self.schedule
        first = schedule.first or day
        weekday = schedule.weekday or WEEKDAYS[first.weekday()]
        is_the_weekday = WEEKDAYS[day.weekday()].startswith(weekday.lower())
        if self._days is None:  # the first such weekday of each month
            return is_the_weekday and day.day <= 7
        is_in_step = (day - first).days % self._days == 0
        return is_in_step and (is_the_weekday or self._days % 7 != 0)

    def _deadlines(self, start: date, step: timedelta) -> Iterator[datetime]:
        hour, minute, *second = map(int, self.schedule.time.split(":"))
        clock = time(hour, minute, sum(second), tzinfo=zone_named(self.schedule.timezone))
        for day in filter(self._has_a_deadline, (start + number * step for number in count())):
            yield datetime.combine(day, clock).astimezone(UTC)

    def _day_in(self, name: str) -> date | None:
        """The last day that a name stands for."""
        try:
            if day := _DAY.search(name):
                return date(int(day[1]), int(day[3]), int(day[4]))
            if week := _WEEK.search(name):
                return date.fromisocalendar(int(week[1]), int(week[2]), 7)
            if self._days is None and (month := _MONTH.fullmatch(name)):
                return add_months(date(int(month[1]), int(month[2]), 1), 1) - _ONE_DAY
        except ValueError:
            return None
        return None
