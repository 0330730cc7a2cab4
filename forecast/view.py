"""What a forecaster is given of a corpus: one field's papers before a cutoff."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import cached_property
from typing import Any, Protocol

from foreseal.forecast.documents import DatedDocument
from foreseal.forecast.search.bm25 import FastEngine, Hit
from foreseal.schemas.times import Window
from foreseal.support.errors import InputError

# What a forecaster returns for one question. Each protocol says what that is.
Prediction = float | Mapping[Any, float] | Sequence[Mapping[str, Any]]


class UndatedText(InputError):
    """Some papers may have been rewritten after the cutoff, and nothing tells which."""


class View:
    """A field's papers before a cutoff. It keeps no later paper and no handle on the release."""

    def __init__(
        self, field: str, cutoff: date, papers: Iterable[DatedDocument], refusal: Sequence[str] = ()
    ) -> None:
        self.field = field
        self.cutoff = cutoff
        self._papers = tuple(paper for paper in papers if paper.date < cutoff)
        self._refusal = refusal

    @property
    def papers(self) -> tuple[Any, ...]:
        """Each is a `foreseal.Paper`. Raises InputError if their text may be from after the cutoff."""
        if self._refusal:
            raise UndatedText(*self._refusal)
        return self._papers

    def search(
        self, query: str, k: int = 10, *, start: date | None = None, end: date | None = None
    ) -> list[Hit]:
        """The best matches, optionally of the days from `start` up to before `end`."""
        return self._engine.search(
            query, self.cutoff, k, Window(start or date.min, end or self.cutoff)
        )

    @cached_property
    def _engine(self) -> FastEngine:
        return FastEngine(self.papers)


class Forecaster(Protocol):
    """Your own forecaster, as a class. `run` makes a new instance for each cutoff."""

    def forecast(self, question: Any, view: View) -> Prediction:
        """Answer one question, which comes as its protocol renders it."""
