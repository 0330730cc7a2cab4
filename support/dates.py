"""Dates as people write them. A spelling that could mean two days is refused, never guessed."""

import re
from datetime import UTC, date, datetime, timedelta

from foreseal.support.errors import InputError, excerpt

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_TIME = re.compile(
    r"(?:,? |t| at )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?:(?P<sign>[+-])(?P<zh>[01]\d):?(?P<zm>[0-5]\d)?)?$"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
# Milliseconds since 1970, as pandas writes a time. From 1980 on, they are like no other spelling.
_EPOCH = re.compile(r"(3[2-9]\d{10}|[4-9]\d{11}|[1-3]\d{12})(?:\.0)?", re.ASCII)
_SPELLINGS = [
    re.compile(spelling, re.ASCII)
    for spelling in (
        r"(?P<year>\d{4})[-/. ](?P<month>\d\d?|[a-z]{3,9})[-/. ](?P<day>\d\d?)",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?P<month>[a-z]{3,9})[-/., ]*(?P<year>\d{4})",
        r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
        r"(?P<one>\d\d?)[-/.](?P<other>\d\d?)[-/.](?P<year>\d{4})",
    )
]


def parse_day(value: object) -> date:
    """The UTC day of a date or a time. Raises ValueError with the cause."""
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
    time = _TIME.search(text)
    try:
        moment = _midnight(text[: time.start()] if time else text)
        return _at(moment, time) if time else moment
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{value!r} cannot be read ({error}); write it as YYYY-MM-DD") from None


def _midnight(text: str) -> datetime:
    parts = next((m.groupdict() for s in _SPELLINGS if (m := s.fullmatch(text))), None)
    if parts is None:
        raise ValueError("it is not a whole date with a four-digit year")
    if "one" in parts:
        month, day = sorted((int(parts["one"]), int(parts["other"])))
        if month != day and day <= 12:
            raise ValueError("it is ambiguous: either number could be the month")
    else:
        month, day = _month(parts["month"]), int(parts["day"])
    if parts["year"][0] not in "12":
        raise ValueError("its year is out of range")
    return datetime(int(parts["year"]), month, day, tzinfo=UTC)


def _month(word: str) -> int:
    if word.isdigit():
        return int(word)
    for number, name in enumerate(MONTHS, 1):
        if name.startswith(word):
            return number
    raise ValueError(f"{word!r} is not an English month")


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
