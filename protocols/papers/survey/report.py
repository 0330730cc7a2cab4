"""The report of `terms`. Every count is of papers, however often a paper uses a word."""

from datetime import date
from typing import Literal

from foreseal.schemas.base import Record

Kind = Literal[
    "empty",
    "misspelt",
    "other_sense",
    "unlike_words",
    "missed_spellings",
    "overlap",
    "elsewhere",
    "unseen",
    "idle_not_term",
]


class Phrase(Record, frozen=True):
    text: str
    papers: int


class Excerpt(Record, frozen=True):
    """A match in its context."""

    id: str
    before: str
    match: str
    after: str


class Title(Record, frozen=True):
    id: str
    title: str


class TermSurvey(Record, frozen=True):
    """One term: the `papers` that it brings, and those that it `alone` does. A not-term keeps them out.

    `words` are what its `*` stood for, and `phrases` its commonest company. Those that stand `apart`
    hardly ever meet the other terms, though the term often does. `missed` are spellings with other
    accents, which no term of its owner matches. A term without papers has the number that it
    matches `elsewhere`, or else the `nearest` spelling that occurs, if it may be a slip for one.
    """

    term: str
    papers: int
    alone: int
    words: tuple[Phrase, ...]
    phrases: tuple[Phrase, ...]
    apart: tuple[Phrase, ...]
    samples: tuple[Excerpt, ...]
    missed: tuple[Phrase, ...]
    nearest: Phrase | None
    elsewhere: int


class RuleSurvey(Record, frozen=True):
    """The terms of a direction, or a field's own."""

    id: str
    name: str
    papers: int
    terms: tuple[TermSurvey, ...]
    not_terms: tuple[TermSurvey, ...]


class Overlap(Record, frozen=True):
    """`share` is the part of the `smaller` direction's papers that the `larger` has too."""

    smaller: str
    larger: str
    papers: int
    share: float


class FieldSurvey(RuleSurvey, frozen=True):
    """`uncovered` papers have no direction, which holds for every paper of a topic.

    `samples` are some of them, and `phrases` are frequent in them and hold none of the field's terms.
    """

    directions: tuple[RuleSurvey, ...]
    overlaps: tuple[Overlap, ...]
    uncovered: int
    samples: tuple[Title, ...]
    phrases: tuple[Phrase, ...]


class Concern(Record, frozen=True):
    """A likely fault of its `owner`, a field or `field/direction`, at an `anchor` of the page."""

    kind: Kind
    owner: str
    anchor: str
    text: str
    remedy: str

    @property
    def warning(self) -> str:
        return f"{self.owner}: {self.text}"


class TermsReport(Record, frozen=True):
    """It covers the `papers` from `start` to before `until`, less those that were `revised` since.

    `warnings` has a line for each fault in reading the papers, and then for each of the `concerns`.
    """

    name: str
    synthetic: bool
    start: date
    until: date
    papers: int
    revised: int
    fields: tuple[FieldSurvey, ...]
    warnings: tuple[str, ...]
    concerns: tuple[Concern, ...]

    @property
    def reading_warnings(self) -> tuple[str, ...]:
        return self.warnings[: len(self.warnings) - len(self.concerns)]
