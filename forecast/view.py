"""What a forecaster is given of a corpus: the documents before a cutoff."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import cached_property
from typing import Any, Protocol

from foreseal.forecast.documents import DatedDocument
from foreseal.forecast.search.bm25 import FastEngine, Hit
from foreseal.forecast.search.shelf import Shelf, as_shelf
from foreseal.schemas.times import Window
from foreseal.support.errors import InputError

# What a forecaster returns for one question. Each protocol says what that is.
Prediction = float | Mapping[Any, float] | Sequence[Mapping[str, Any]]


class UndatedText(InputError):
    """Some documents may have been rewritten after the cutoff, and nothing tells which."""


class View:
    """The papers or documents before a cutoff. None of its methods can reach a later one."""

    def __init__(
        self, field: str, cutoff: date, papers: Iterable[DatedDocument], refusal: Sequence[str] = ()
    ) -> None:
        self.field = field
        self.cutoff = cutoff
        self._refusal = refusal
        self._documents: Sequence[DatedDocument] = (
            papers  # a shelf on disk ends at its cutoff, and is too large to go through
            if isinstance(papers, Shelf)
            else tuple(paper for paper in papers if paper.date < cutoff)
        )

    @property
    def documents(self) -> Sequence[Any]:
        """Each is a `foreseal.CorpusDocument`, or a `foreseal.Paper`. The oldest come first.

        Raises InputError if their text may be from after the cutoff.
        """
        if self._refusal:
            raise UndatedText(*self._refusal)
        return self._documents

    @property
    def papers(self) -> Sequence[Any]:
        """The `documents` of a release of papers."""
        return self.documents

    def search(
        self, query: str, k: int = 10, *, start: date | None = None, end: date | None = None
    ) -> list[Hit]:
        """The best matches, optionally of the days from `start` up to before `end`."""
        return self._engine.search(
            query, self.cutoff, k, Window(start or date.min, end or self.cutoff)
        )

    def document(self, id: str) -> Any:
        """The whole of one that a search found. Raises KeyError for any id that is not here."""
        if (found := self._shelf.with_id(id)) is None:
            raise KeyError(id)
        return found

    def first_day(self) -> date:
        """The date of the oldest, or the cutoff if there is none."""
        return date.fromordinal(self._shelf.days.min(initial=self.cutoff.toordinal()))

    def share_since(self, day: date) -> float | None:
        """The part of them that is dated from a day on, if there are any."""
        days = self._shelf.days
        return float((days >= day.toordinal()).mean()) if len(days) else None

    @cached_property
    def _shelf(self) -> Shelf:
        return as_shelf(self.documents)

    @cached_property
    def _engine(self) -> FastEngine:
        return FastEngine(self._shelf)


class Forecaster(Protocol):
    """Your own forecaster, as a class. `run` makes a new instance for each cutoff."""

    def forecast(self, question: Any, view: View) -> Prediction:
        """Answer one question, which comes as its protocol renders it."""
