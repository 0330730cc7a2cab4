"""Text, lists and numbers as people save them. Each reader raises ValueError with the cause."""

import math
import re
import unicodedata
from collections.abc import Sequence
from datetime import date, datetime, time
from decimal import Decimal
from numbers import Real

import msgspec

from foreseal.support import limits
from foreseal.support.errors import excerpt, suggest
from foreseal.support.spreadsheets import as_written
from foreseal.support.tables import nested

_TRUTHS = {
    **dict.fromkeys(("yes", "y", "true", "1", "1.0"), True),
    **dict.fromkeys(("no", "n", "false", "0", "0.0"), False),
}
_PLAIN = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?", re.ASCII)
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([,. '])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?", re.ASCII)
_WHOLE_WITH_ZEROS = re.compile(r"^(-?[0-9]+)\.0+$")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}", re.ASCII)


def is_blank(value: object) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or (isinstance(value, float) and math.isnan(value))


def text(value: object) -> str:
    """A cell as text. A sheet's day is `2027-01-16`, and its whole number has no `.0`."""
    if isinstance(value, str):
        if not value.isascii():
            value = unicodedata.normalize("NFC", value.encode().decode())
        return value.strip().replace("\r\n", "\n")
    if isinstance(value, datetime) and value.time() == time.min:
        return value.date().isoformat()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return str(value) if isinstance(value, Decimal) else msgspec.json.encode(value).decode()


def after(markers: Sequence[str], whole: str) -> str:
    """The rest of the line after the last marker, or the whole text if it has none."""
    ends = [whole.rfind(marker) + len(marker) for marker in markers if marker in whole]
    return whole[max(ends) :].partition("\n")[0].strip() if ends else whole


def texts(cell: object) -> object:
    """The list of texts, or the Hub's object of them, that a table's cell spells. Else the cell."""
    value = nested(cell)
    items = value.get("text") if isinstance(value, dict) else value
    if isinstance(items, list) and all(isinstance(each, str) for each in items):
        return value
    if isinstance(value, str) and value.startswith(("['", "{'text':")):
        raise ValueError(f'{excerpt(cell)} is not a JSON list; write ["a", "b"], or save as JSON')
    return cell


def name(value: object) -> str:
    """A cell that identifies something, and so may not have been turned into a fraction."""
    spelt = text(value)
    is_lossy = isinstance(value, float) and not spelt.lstrip("-").isdigit()
    if is_lossy or isinstance(value, bool | list | dict):
        raise ValueError(f"{excerpt(value)} is not text; save it as text, or in quotes")
    return spelt


def truth(value: object) -> bool | None:
    """None if the cell is neither yes nor no."""
    return _TRUTHS.get(text(value).lower())


def listed(value: object) -> tuple[str, ...]:
    """A list, or a cell with a JSON list or with values separated by `|`."""
    if isinstance(items := nested(value), str) and items.startswith(('["', "['")):
        raise ValueError(f'{excerpt(value)} is not a JSON list; write ["a", "b"], or a|b')
    if isinstance(items, dict) and isinstance(items.get("text"), list):  # as the Hub has options
        items = items["text"]
    if not isinstance(items, list):
        items = text(value).split("|")
    if any(is_blank(item) or isinstance(item, list | dict) for item in items):
        raise ValueError(f"{excerpt(value)} has a value that is empty, or is not text")
    return tuple(map(text, items))


def option(value: object, options: tuple[str, ...]) -> str:
    """The option that a cell names. Case is ignored where it tells no two options apart."""
    if value in options:
        return str(value)
    if (spelt := text(value)) in options:
        return spelt
    if as_written(spelt) in options:
        return as_written(spelt)
    alike = {each for each in options if _folded(each) == _folded(spelt)}
    if len(alike) != 1:
        raise ValueError(f"{excerpt(value)} is not an option{suggest(spelt[:300], options)}")
    return alike.pop()


def _folded(name: str) -> str:
    """A list or a sheet keeps 1.0 as 1."""
    return _WHOLE_WITH_ZEROS.sub(r"\1", name.casefold())


def number(value: object) -> float:
    return float(_digits(value))


def decimal(value: object) -> str:
    """A number in its one stored spelling: no exponent, and no zero that it does not need."""
    spelt = format(Decimal(_digits(value)), "f")
    spelt = spelt.rstrip("0").removesuffix(".") if "." in spelt else spelt
    return "0" if spelt == "-0" else spelt


def _digits(value: object) -> str:
    digits = str(value)[:1200].strip() if isinstance(value, str | Real | Decimal) else ""
    if not _PLAIN.fullmatch(digits):
        digits = _without_separators(" ".join(digits.split()).replace("\u2212", "-"))
    if len(digits) >= 1200 or not _PLAIN.fullmatch(digits):
        raise ValueError(f"{excerpt(value)} is not a finite number")
    if abs(float(digits)) > limits.MAGNITUDE:
        raise ValueError(f"{excerpt(value)} is beyond the limit of {limits.MAGNITUDE:g}")
    return digits


def _without_separators(digits: str) -> str:
    if _EITHER.fullmatch(digits):
        whole = digits.replace(",", "")
        part = digits.replace(",", ".")
        raise ValueError(f"{digits!r} is ambiguous; write {whole} or {part}")
    if grouped := _GROUPED.fullmatch(digits):
        return f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or ''}"
    return digits.replace(",", ".")
