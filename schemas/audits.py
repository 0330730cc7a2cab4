"""An auditor's statement: the answers that their own sources give, and how a release differs."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Final, Literal

from foreseal.schemas.base import Count, Digest, Line, Record

FORMAT: Final = 2
STATEMENT = "audit.json"
SIGNATURE = "audit.json.sig"


class Redated(Record, frozen=True):
    id: str
    released: dt.date
    audited: dt.date


class PaperDifferences(Record, frozen=True):
    """Ids of papers. The release lacks those `omitted`, and the auditor's sources those `added`.

    `late` are omitted too, but the release declares that they arrived after their period.
    """

    released: Count
    audited: Count
    omitted: tuple[str, ...]
    late: tuple[str, ...]
    added: tuple[str, ...]
    redated: tuple[Redated, ...]
    other_text: tuple[str, ...]


class AnswerDifference(Record, frozen=True):
    """Both answers in full. Unless `changes_outcome`, they differ only in what no ranking uses."""

    id: str
    changes_outcome: bool
    released: dict[str, Any]
    audited: dict[str, Any]


class Statement(Record, frozen=True):
    """`checked` counts the answers that were compared, and `unchecked` the release's others.

    `answers` are those that differ. Since format 2, `audited` holds all of the auditor's answers,
    and `unanswered` the ids of those for which the release has none, or one that it voided.
    """

    format: Literal[1, 2]
    release: Digest
    tool_version: Line
    papers: PaperDifferences | None
    checked: Count
    unchecked: Count
    answers: tuple[AnswerDifference, ...]
    unanswered: tuple[str, ...] = ()
    audited: tuple[dict[str, Any], ...] = ()


@dataclass(frozen=True)
class Recount:
    """What a protocol finds for an auditor: answers to the release's own questions, by id."""

    answers: Mapping[str, Any]
    papers: PaperDifferences | None = None
