"""A frozen corpus of dated documents, which any question set may have."""

import datetime as dt
from typing import Annotated

from msgspec import Meta, field

from foreseal.schemas.base import Count, Line, Record, Sha256
from foreseal.support import limits

# What `search` and `export` call the one collection that such a release has.
FIELD = "documents"
PARTS_PATTERN = f"corpora/{FIELD}-*.jsonl"
_OPENING = 1_000  # characters


class CorpusDocument(Record, frozen=True, gc=False):
    """One document. `date` is the day of its publication, and `text_date` that of this very text."""

    id: Annotated[str, Meta(min_length=1, max_length=limits.DOCUMENT_ID_CHARACTERS)]
    date: dt.date
    title: str
    text: Annotated[str, Meta(min_length=1)]
    url: str | None
    text_date: dt.date | None

    @property
    def abstract(self) -> str:
        """How it opens, on one line."""
        return " ".join(self.text[:_OPENING].split())

    @property
    def searched_text(self) -> str:
        return f"{self.title} {self.text}"

    def is_revised_since(self, day: dt.date) -> bool:
        return self.text_date is not None and self.text_date >= day


class CorpusPart(Record, frozen=True):
    """The documents that one version added, which are one file.

    Questions with cutoffs up to `unseen_until` had been answered by then. They never see this part,
    so that what a forecaster could find for them stays as it was.
    """

    unseen_until: dt.date | None


class CorpusRules(Record, frozen=True):
    """`documents` in `recipe.json`. `columns` are the maintainer's own names for our keys."""

    columns: dict[str, str]
    parts: Annotated[tuple[CorpusPart, ...], Meta(max_length=limits.CORPUS_PARTS)]

    @property
    def paths(self) -> list[str]:
        return [part_path(number) for number in range(len(self.parts))]


class DocumentsTable(Record, frozen=True):
    """`[documents]`."""

    sources: tuple[str, ...] = ()
    columns: dict[str, str] = field(default_factory=dict)
    encoding: Line | None = None


class WithdrawnRow(Record, frozen=True):
    """What is kept of a document whose text is gone. `sha256` is of its row, with the line's end."""

    id: str
    date: dt.date
    sha256: Sha256


class PartEntry(Record, frozen=True):
    """What one part holds. `first_undated` is the earliest date of a document without `text_date`."""

    path: str
    records: Count
    bytes: Count
    sha256: Sha256
    first_undated: dt.date | None
    withdrawn: tuple[WithdrawnRow, ...]


class DocumentsManifest(Record, frozen=True):
    """`corpus_manifest.json` of a question set."""

    corpora: tuple[PartEntry, ...]


def part_path(number: int) -> str:
    return PARTS_PATTERN.replace("*", f"{number:04}")
