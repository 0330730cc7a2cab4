"""Dates as people write them. A spelling that could mean two days is refused, never guessed."""

import re
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from foreseal.support.errors import InputError, excerpt

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_TIME = re.compile(
    r"(?:,? |t| at )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?:(?P<sign>[+-])(?P<zh>[01]?\d):?(?P<zm>[0-5]\d)?)?$"
)
_ZONE_NAME = re.compile(r":\d\d(?:\.\d+)? ?(?:[ap]m )?(?![ap]m|utc|gmt)([a-z]{2,5})$")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
# Milliseconds since 1970, as pandas writes a time. From 1980 on, they are like no other spelling.
_EPOCH = re.compile(r"(3[2-9]\d{10}|[4-9]\d{11}|[1-3]\d{12})(?:\.0)?", re.ASCII)
_ISO_DAY = re.compile(r"[12]\d{3}-\d\d-\d\d")
# A year, a month and a day, in some order. dateutil would make up a missing part or a century.
_MONTH_NAME = "|".join(f"{month[:3]}[a-z]*" for month in MONTHS)
_WHOLE_DAY = re.compile(
    rf"""  [12]\d\d\d  (\d\d\d\d | [-/. ] (\d\d?|{_MONTH_NAME}) [-/. ] \d\d?)
    | \d\d? (st|nd|rd|th)? [-/. ]* ({_MONTH_NAME}) [-/., ]*  [12]\d\d\d
    | ({_MONTH_NAME}) [-/. ]+ \d\d? (st|nd|rd|th)? [-/., ]+  [12]\d\d\d
    | (?P<either_order> \d\d? [-/.] \d\d? [-/.]  [12]\d\d\d)""",
    re.ASCII | re.VERBOSE,
)
_REMEMBERED = 16_384  # spellings: a table has few days, and dateutil is slow


def parse_day(value: object) -> date:
    """The UTC day of a date or a time. Raises ValueError with the cause."""
    if type(value) is date:
        return value
    if isinstance(value, str) and len(value) == 10 and value[0] in "12" and value[7] == "-":
        try:
            return date.fromisoformat(value)
        except ValueError:
            pass
    return parse_time(value).date()


def day_given(flag: str, value: object) -> date:
    try:
        return parse_day(value)
    except ValueError as error:
        raise InputError(f"{flag}: {error}") from None


def parse_time(value: object) -> datetime:
    """A time in UTC. One without a zone is taken as UTC, and a bare day as its midnight."""
    text = str(value) if isinstance(value, date) or type(value) in (int, float) else value
    if not isinstance(text, str) or len(text) > 80:
        raise ValueError(f"{excerpt(value)} is not a date; write it as YYYY-MM-DD")
    if epoch := _EPOCH.fullmatch(text.strip()):
        return datetime.fromtimestamp(int(epoch[1]) // 1000, UTC)
    text = _WEEKDAY.sub("", " ".join(text.lower().split()))
    if zone := _ZONE_NAME.search(text):
        raise ValueError(
            f"{value!r} cannot be read ({zone[1].upper()} is a zone's short name, and those are not "
            "unique); write it as YYYY-MM-DD with its offset from UTC, as in 2027-05-03 18:00+02:00"
        )
    # The time of day is not left to dateutil, which takes GMT+3 for three hours behind UTC.
    time = _TIME.search(text)
    try:
        return _at(_midnight(text[: time.start()]), time) if time else _midnight(text)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{value!r} cannot be read ({error}); write it as YYYY-MM-DD") from None


@lru_cache(_REMEMBERED)
def _midnight(text: str) -> datetime:
    if not (shape := _WHOLE_DAY.fullmatch(text)):
        raise ValueError("it is not a whole date with a four-digit year")
    if _ISO_DAY.fullmatch(text):  # so that our own files never need the import
        return datetime.fromisoformat(text).replace(tzinfo=UTC)
    from dateutil.parser import parse

    spaced = " ".join(re.findall(rf"\d+|{_MONTH_NAME}", text))  # or 2024.3 would be a fraction
    day = parse(spaced)
    if shape["either_order"] and day != parse(spaced, dayfirst=True):
        raise ValueError("it is ambiguous: either number could be the month")
    return day.replace(tzinfo=UTC)


def _at(midnight: datetime, time: re.Match[str]) -> datetime:
    hour = int(time["hour"])
    if time["half"]:
        hour = hour % 12 + (12 if time["half"] == "pm" else 0)
    local = midnight.replace(hour=hour, minute=int(time["minute"]), second=int(time["second"] or 0))
    offset = timedelta(hours=int(time["zh"] or 0), minutes=int(time["zm"] or 0))
    return local + offset if time["sign"] == "-" else local - offset


def retry_seconds(header: str) -> float:
    """The wait that a Retry-After header asks for, as a number or a time. 0 if it cannot be read."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", header.strip()):
        return float(header)
    try:
        return max((parse_time(header) - datetime.now(UTC)).total_seconds(), 0)
    except ValueError:
        return 0
