"""What a build tells its maintainer. What depends on the source files is not released."""

from datetime import date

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


class BuildReport(Record, frozen=True, kw_only=True):
    """What `build` or `resolve` made. Without a corpus, the figures about papers are 0 or null."""

    digest: str
    name: str
    version: str
    synthetic: bool
    fields: int = 0
    papers: int = 0
    records: int = 0
    questions: int
    scopes: dict[str, int]
    intake: Intake | None = None
    quality: Quality | None = None
    warnings: tuple[str, ...]
