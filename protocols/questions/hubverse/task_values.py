"""What a forecast is about, such as a date, a horizon and a place. Those are compared by value.

A hub calls one such combination a task. `0.0` is the horizon 0, and `1/16/2027` the date 2027-01-16.
A place is text, so `6` is not `06`.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Literal

from foreseal.protocols.questions import cells
from foreseal.support.dates import parse_day
from foreseal.support.errors import excerpt
from foreseal.support.tables import column_key

# The columns by which a hub's table of forecasts is known.
HUB_OUTPUT = ("output_type", "output_type_id", "value")
NA = "NA"
TARGET = "target"
PLACE = "location"
HORIZON = "horizon"
# The column that we add where a round's id is only in the names of its files.
ROUND_ID = "round_id"

Kind = Literal["date", "number", "text"]
# The columns that have a value, by name, with those values.
Task = tuple[tuple[str, str], ...]

_WHOLE_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.0+)?")
_THREE_PARTS = re.compile(r"\w{1,4}[-/.]\w{1,9}[-/.]\d{1,4}\b")
# What pandas and R call a column of row numbers.
_INDEX = re.compile(r"unnamed\d+|indexlevel\d+")


def is_hub_header(keys: Sequence[str], named: Mapping[str, str]) -> bool:
    """`named` has the user's own names for some of a hub's columns."""
    return all(
        column_key(each) in keys or column_key(named.get(each, each)) in keys for each in HUB_OUTPUT
    )


def hub_names(written: Iterable[str], named: Mapping[str, str]) -> dict[str, str]:
    """A file's name for each of the hub's columns. `named` are those that the user gave."""
    mapped = {column_key(own): name for name, own in named.items()}
    found = {}
    for each in written:
        key = column_key(each)
        if key in mapped:
            found[mapped[key]] = each
        elif not _INDEX.fullmatch(key):
            found.setdefault("_".join(each.lower().split()), each)
    return found


def spelt(cell: object) -> str:
    """R writes a missing value as NA in CSV, and as null in Parquet."""
    if type(cell) is str and cell.isascii():  # nearly all are, and this is far quicker
        return " ".join(cell.split()) or NA
    return NA if cells.is_blank(cell) else " ".join(cells.text(cell).split())


def kind_of(values: Collection[str]) -> Kind:
    """That of a column with these values, as they are spelt."""
    given = [each for each in values if each != NA]
    if any(map(_is_a_date, given)):
        return "date"
    return "number" if given and all(map(_WHOLE_NUMBER.fullmatch, given)) else "text"


@lru_cache(maxsize=16_384)
def by_value(column: str, kind: Kind, value: str) -> str:
    """A value in its one spelling. Raises ValueError if it is not of its column's kind."""
    if value == NA or kind == "text":
        return value
    try:
        return str(parse_day(value)) if kind == "date" else cells.decimal(value)
    except ValueError as error:
        raise ValueError(f"{column}: {error}") from None


def look_alike(value: str, known: Iterable[str]) -> str | None:
    """The known value that a spreadsheet may have turned into this one, or the other way round."""
    return next((each for each in known if each != value and _shape(each) == _shape(value)), None)


def unmatched_place(value: str, known: Collection[str], among: str) -> str:
    alike = look_alike(value, known)
    hint = f"; did you mean {alike!r}? Save the column as text, so that it keeps its zeros"
    if alike and not alike.isdigit():
        hint = f"; did you mean {alike!r}?"
    return f"the {PLACE} {excerpt(value)} matches none {among}{hint if alike else ''}"


def _shape(value: str) -> str:
    return value.casefold().removesuffix(".0").lstrip("0")


def _is_a_date(value: str) -> bool:
    with suppress(ValueError):
        return bool(_THREE_PARTS.match(value) and parse_day(value))
    return False
