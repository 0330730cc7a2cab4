"""BM25 over the documents before a cutoff, with statistics from those and no others.

rank-bm25's `BM25Okapi`, with its defaults, defines the scores. Filtering the results of a larger
index would leak: later documents change the weights of words, and so the ranking.
"""

import datetime as dt
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foreseal.forecast.documents import DatedDocument
from foreseal.forecast.search.shelf import as_shelf
from foreseal.schemas.base import Record
from foreseal.schemas.times import Window
from foreseal.support.errors import InputError
from foreseal.support.tokens import tokens

K1 = 1.5
B = 0.75
EPSILON = 0.25
NO_MATCH = -np.inf
_POSTINGS_KEPT = 32_000_000  # at most, of the words that were last asked for

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]


class Hit(Record, frozen=True):
    """A paper or document that a search found, with its BM25 score. `abstract` is how it opens."""

    id: str
    date: dt.date
    title: str
    abstract: str
    score: float


class Engine:
    """Subclasses score; the cutoff and the ranking are the same for all."""

    def __init__(self, documents: Sequence[DatedDocument]) -> None:
        self._shelf = as_shelf(documents)

    def search(
        self, query: str, cutoff: dt.date, k: int, within: Window | None = None
    ) -> list[Hit]:
        """`within` narrows the results; the statistics stay those of all before the cutoff."""
        if k < 1:
            raise InputError(f"the number of results must be at least 1, not {k}")
        shelf = self._shelf
        size = shelf.count_before(cutoff)
        if not size:
            return []
        scores = self._score(tokens(query), size)
        if within:
            days = shelf.days[:size]
            scores[(days < within.start.toordinal()) | (days >= within.end.toordinal())] = NO_MATCH
        places = _contenders(scores, k)
        found = zip(places.tolist(), scores[places].tolist(), strict=True)
        ranked = sorted(found, key=lambda pair: (-round(pair[1], 9), shelf.id_order(pair[0])))
        best = ((shelf.at(place), score) for place, score in ranked[:k])
        return [Hit(each.id, each.date, each.title, each.abstract, score) for each, score in best]

    def _score(self, query: list[bytes], size: int) -> Floats:
        """The scores of the first `size` texts, with NO_MATCH for those that hold no query token."""
        raise NotImplementedError


def _contenders(scores: Floats, k: int) -> Ints:
    """The places of the best k scores, and of all that could round to the last of them."""

    def floor(some: Floats) -> float:
        kth = np.partition(some, -k)[-k] if len(some) > k else NO_MATCH
        return max(float(kth) - 2e-9, -sys.float_info.max)

    # The best k of a sample are no better than the best k of all, and far quicker to find.
    places = np.flatnonzero(scores >= floor(scores[::16]))
    return places[scores[places] >= floor(scores[places])]


class ReferenceEngine(Engine):
    def _score(self, query: list[bytes], size: int) -> Floats:
        from rank_bm25 import BM25Okapi

        texts = [tokens(each.searched_text) for each in self._shelf[:size]]
        holds = [not set(query).isdisjoint(text) for text in texts]
        return np.where(holds, BM25Okapi(texts).get_scores(query), NO_MATCH)


@dataclass(frozen=True)
class _Statistics:
    """Of the first so many texts. `least_weight` stands in for a word that most of them hold."""

    frequencies: Ints
    least_weight: float
    norms: Floats


class FastEngine(Engine):
    """One index for every cutoff: in the shelf's order, a cutoff is a prefix of each posting list."""

    def __init__(self, documents: Sequence[DatedDocument]) -> None:
        super().__init__(documents)
        self._index = self._shelf.words
        self._word = cache(self._index.word)
        self._statistics = cache(self._statistics_of)
        self._part = lru_cache(_POSTINGS_KEPT // (len(self._shelf) + 1))(self._part_of)

    def _statistics_of(self, size: int) -> _Statistics:
        frequencies = self._index.frequencies(size)
        # Summed by frequency, so that not even the rounding depends on what later texts hold.
        words = np.bincount(frequencies)[1:]
        weights = _weight(np.arange(1, len(words) + 1), size)
        least = EPSILON * (words * weights).sum() / max(words.sum(), 1)
        lengths = self._index.lengths[:size]
        norms = K1 * (1 - B + B * lengths / (max(lengths.sum(), 1) / size))
        return _Statistics(frequencies, least, norms)

    def _score(self, query: list[bytes], size: int) -> Floats:
        scores = np.zeros(size)
        lacks = np.ones(size, bool)
        for word in (each for each in map(self._word, query) if each is not None):
            places, part = self._part(word, size)
            np.add.at(scores, places, part)
            lacks[places] = False
        scores[lacks] = NO_MATCH
        return scores

    def _part_of(self, word: int, size: int) -> tuple[Ints, Floats]:
        """The texts that hold a word, and what it adds to their scores."""
        statistics = self._statistics(size)
        frequency = statistics.frequencies[word]
        places, counts = (each[:frequency] for each in self._index.postings(word))
        weight = _weight(frequency, size)
        saturation = counts * (K1 + 1) / (counts + statistics.norms[places])
        return places, (statistics.least_weight if weight < 0 else weight) * saturation


def _weight(frequency: Any, size: int) -> Any:
    return np.log(size - frequency + 0.5) - np.log(frequency + 0.5)


ENGINES: dict[str, type[Engine]] = {"fast": FastEngine, "reference": ReferenceEngine}
