"""What `build` and `diff` report of a release's papers."""

from datetime import date

from foreseal.builders.report import BuildReport, DiffReport
from foreseal.schemas.amendments import Changes
from foreseal.schemas.base import Record


class Intake(Record, frozen=True):
    """What became of the source records: read = merged + left out + the release's new papers."""

    read: int
    merged: int
    left_out: dict[str, int]
    invalid: tuple[str, ...]


class Coverage(Record, frozen=True):
    """`covered` is null for a protocol without directions."""

    papers: int
    covered: int | None


class ThinWindow(Record, frozen=True):
    field: str
    period: str
    covered: int


class Revisions(Record, frozen=True):
    """Of the papers before a cutoff, those whose text is from on or after it, or of unknown date.

    `unannounced` ones got their arXiv id only from the cutoff on, so they were not yet public.
    """

    cutoff: date
    papers: int
    revised: int
    unknown: int
    unannounced: int = 0


class Quality(Record, frozen=True):
    """It follows from the published files, so the card shows it too."""

    months: dict[str, int]
    coverage: dict[str, Coverage]
    thin: tuple[ThinWindow, ...]
    revised: tuple[Revisions, ...]
    warnings: tuple[str, ...]


class PaperBuildReport(BuildReport, frozen=True, kw_only=True):
    """`papers` are distinct, and `records` count a paper once for each of its fields.

    An amendment has no `intake`, which would count the parent's own papers.
    """

    fields: int
    papers: int
    records: int
    intake: Intake | None
    quality: Quality


class PaperDiffReport(DiffReport, frozen=True):
    """`papers` is null where a corpus that differs is absent.

    `late` are the added or removed papers that one release declares to have arrived too late.
    `omitted` are the other added papers that fall within the old release's dates, but for those
    that it has `withdrawn`.
    """

    papers: Changes | None = None
    late: tuple[str, ...] = ()
    omitted: tuple[str, ...] = ()
    withdrawn: tuple[str, ...] = ()
