"""Papers and their labels, and the normal form of ids and text."""

import datetime as dt
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Annotated

from msgspec import Meta

from foreseal.schemas.base import Count, Line, Name, Record, Sha256
from foreseal.support.errors import excerpt

_ARXIV_ID = re.compile(
    r"(?:(?:https?://)?(?:[a-z]+\.)?arxiv\.org/(?:abs|pdf|html)/|(?:oai:arxiv\.org|arxiv): ?"
    r"|abs/|(?:https?://doi\.org/)?10\.48550/arxiv\.)?"
    r"(?P<id>\d{4}\.\d{1,5}|[a-z-]+(?:\.[a-z]{2})?/\d{7})(?:v(?P<version>\d{1,4}))?"
    r"(?:\.pdf)?/?(?:[?#].*)?",
    re.ASCII | re.IGNORECASE,
)
# A number with separators, or the month of an id with its decimals dropped or run together.
_CUT_ID = re.compile(
    r"\d+[.,][\d.,]+(?:E\+\d+)?|(?:1[5-9]|[23]\d)(?:0[1-9]|1[0-2])(?:\d{4,5})?", re.ASCII
)
_PLAIN_ID = re.compile(r"[0-9]{4}\.[0-9]{5}").fullmatch
_SPACES = re.compile(r"[ \t\n\r\f\v]+")


class Paper(Record, frozen=True, gc=False):
    """`date` is the first submission; `text_date` that of the version whose text this is."""

    id: Annotated[str, Meta(min_length=1)]
    date: dt.date
    title: Annotated[str, Meta(min_length=1)]
    abstract: str
    categories: tuple[str, ...]
    text_date: dt.date | None

    @property
    def text(self) -> str:
        return f"{self.title} {self.abstract}"

    @property
    def searched_text(self) -> str:
        return self.text

    @property
    def public_since(self) -> dt.date:
        """The earliest day on which this text can have been public, by its date and the paper's id."""
        return max(self.text_date or dt.date.min, id_month(self.id) or dt.date.min)

    def is_revised_since(self, day: dt.date) -> bool:
        return self.public_since >= day


class Membership(Record, frozen=True, gc=False):
    """The directions of one paper within one field."""

    id: str
    date: dt.date
    directions: Annotated[tuple[Name, ...], Meta(min_length=1)]


class Label(Record, frozen=True, forbid_unknown_fields=False, omit_defaults=True):
    """One row of an imported memberships file. `failed` marks one that its labeller could not judge."""

    id: str
    field: str
    directions: tuple[str, ...]
    failed: bool = False


def id_month(id: str) -> dt.date | None:
    """The first day of the month in which arXiv issued an id, which it does when it announces a paper."""
    return month_of_number(id.rpartition("/")[2][:5], "/" in id)


@lru_cache(maxsize=4096)
def month_of_number(start: str, old_style: bool) -> dt.date | None:
    """The month that the first five characters of an id's number spell: `2501.`, or `03091`."""
    ending = r"\d" if old_style else r"\."
    match = re.fullmatch(r"(\d\d)(0[1-9]|1[0-2])" + ending, start, re.ASCII)
    if not match:
        return None
    century = 1900 if old_style and match[1] > "90" else 2000
    return dt.date(century + int(match[1]), int(match[2]), 1)


def normal_text(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
    # Most text is already clean, and these searches are far cheaper than the substitution.
    if "  " in text or "\n" in text or "\t" in text or "\r" in text or "\f" in text or "\v" in text:
        text = _SPACES.sub(" ", text)
    return text.strip(" ")


def split_id(value: object) -> tuple[str, int | None]:
    """A bare id, and the version that it named. Raises ValueError with the cause."""
    if not isinstance(value, str):
        raise ValueError(
            f"the id {excerpt(value)} is not a string, and as a number it may have lost zeros; "
            "export ids as text"
        )
    if _PLAIN_ID(value):
        return value, None
    text = value.strip()
    if text.startswith(("'", '="')):  # how spreadsheets mark a number as text
        text = text.strip("'=\"")
    if match := _ARXIV_ID.fullmatch(text):
        bare, version = match.groups()
        # arXiv numbered papers with four digits until 2014, and with five since.
        if bare[0].isdigit() and len(bare) < (10 if bare >= "15" else 9):
            raise _cut(value)
        if "/" in bare:
            bare = re.sub(r"\.\w\w/", "/", bare)  # math.GT/0309136 is math/0309136
        return bare, int(version) if version else None
    if _CUT_ID.fullmatch(text):
        raise _cut(value)
    if not text or " " in text or not text.isprintable() or len(text) > 200:
        raise ValueError(f"the id {excerpt(value)} is not one word of 1 to 200 characters")
    return normal_text(text), None


def _cut(value: str) -> ValueError:
    return ValueError(
        f"the id {value!r} looks like an arXiv id that a spreadsheet cut as a number; "
        "export ids as text"
    )


class DirectionEntry(Record, frozen=True):
    id: Name
    name: Line
    scope: str


class FieldEntry(Record, frozen=True):
    """`codebooks/<field>.json`: names and scopes, without the terms."""

    id: Name
    name: Line
    core: bool
    selected: tuple[Name, ...]
    directions: tuple[DirectionEntry, ...]


# The directions of each paper of one field's corpus, by its date and id.
Placed = dict[tuple[dt.date, str], tuple[str, ...]]


def directions_by_paper(papers: Iterable[Paper], memberships: Iterable[Membership]) -> Placed:
    uncovered: Placed = {(each.date, each.id): () for each in papers}
    return uncovered | {(each.date, each.id): each.directions for each in memberships}


class CorpusEntry(Record, frozen=True):
    field: Name
    path: str
    records: Count
    bytes: Count
    sha256: Sha256


class CorpusManifest(Record, frozen=True):
    corpora: tuple[CorpusEntry, ...]


class LatePaper(Record, frozen=True):
    """A paper that belongs before an ancestor's `until`, but arrived after that was released."""

    id: str
    date: dt.date
