"""An auditor's statement: how a release differs from what the auditor's own sources give."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from foreseal.schemas.base import Count, Digest, Line, Record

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
    """`checked` counts the answers that were compared, and `unchecked` the release's others."""

    format: Literal[1]
    release: Digest
    tool_version: Line
    papers: PaperDifferences | None
    checked: Count
    unchecked: Count
    answers: tuple[AnswerDifference, ...]


@dataclass(frozen=True)
class Recount:
    """What a protocol finds for an auditor: answers to the release's own questions, by id."""

    answers: Mapping[str, Any]
    papers: PaperDifferences | None = None
