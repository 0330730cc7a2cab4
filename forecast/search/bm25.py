"""BM25 over the papers before a cutoff, with statistics from those papers and no others.

rank-bm25's `BM25Okapi`, with its defaults, defines the scores. Filtering the results of a larger
index would leak: later papers change the weights of words, and so the ranking.
"""

import datetime as dt
import sys
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foreseal.forecast.documents import DatedDocument
from foreseal.schemas.base import Record
from foreseal.schemas.times import Window
from foreseal.support.errors import InputError
from foreseal.support.tokens import tokens

K1 = 1.5
B = 0.75
EPSILON = 0.25
NO_MATCH = -np.inf

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]


class Hit(Record, frozen=True):
    """A paper that a search found, with its BM25 score."""

    id: str
    date: dt.date
    title: str
    abstract: str
    score: float


class Engine:
    """Subclasses score; the cutoff and the ranking are the same for all."""

    def __init__(self, papers: Sequence[DatedDocument]) -> None:
        self._papers = sorted(papers, key=lambda paper: (paper.date, paper.id))
        self._days = [paper.date for paper in self._papers]

    def search(
        self, query: str, cutoff: dt.date, k: int, within: Window | None = None
    ) -> list[Hit]:
        """`within` narrows the results; the statistics stay those of all papers before the cutoff."""
        if k < 1:
            raise InputError(f"the number of results must be at least 1, not {k}")
        size = self._count_before(cutoff)
        if not size:
            return []
        scores = self._score(tokens(query), size)
        if within:
            scores[: self._count_before(within.start)] = NO_MATCH
            scores[self._count_before(within.end) :] = NO_MATCH
        places = _contenders(scores, k)
        papers = map(self._papers.__getitem__, places.tolist())
        found = zip(papers, scores[places].tolist(), strict=True)
        ranked = sorted(found, key=lambda pair: (-round(pair[1], 9), pair[0].id))
        return [Hit(p.id, p.date, p.title, p.abstract, score) for p, score in ranked[:k]]

    def _count_before(self, day: dt.date) -> int:
        return bisect_left(self._days, day)

    def _score(self, query: list[bytes], size: int) -> Floats:
        """The scores of the first `size` papers, with NO_MATCH for those that hold no query token."""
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

        texts = [tokens(paper.text) for paper in self._papers[:size]]
        holds = [not set(query).isdisjoint(text) for text in texts]
        return np.where(holds, BM25Okapi(texts).get_scores(query), NO_MATCH)


@dataclass(frozen=True)
class _Statistics:
    frequencies: Ints
    weights: Floats
    norms: Floats
    # For each word that was asked for, the papers that hold it and what it adds to their scores.
    parts: dict[int, tuple[Ints, Floats]] = field(default_factory=dict)


class FastEngine(Engine):
    """One index for every cutoff: in date order, a cutoff is a prefix of each posting list."""

    def __init__(self, papers: Sequence[DatedDocument]) -> None:
        from foreseal.forecast.search.index import Index  # Arrow takes long to import

        super().__init__(papers)
        self._index = Index(self._papers)
        self._postings = cache(self._index.postings)
        self._statistics: dict[int, _Statistics] = {}

    def _at(self, size: int) -> _Statistics:
        if size not in self._statistics:
            frequencies = self._index.frequencies(size)
            weights = np.log(size - frequencies + 0.5) - np.log(frequencies + 0.5)
            weights[weights < 0] = EPSILON * weights[frequencies > 0].mean()
            lengths = self._index.lengths[:size]
            norms = K1 * (1 - B + B * lengths / (lengths.sum() / size))
            self._statistics[size] = _Statistics(frequencies, weights, norms)
        return self._statistics[size]

    def _score(self, query: list[bytes], size: int) -> Floats:
        vocabulary = self._index.vocabulary
        scores = np.zeros(size)
        lacks = np.ones(size, bool)
        for word in (vocabulary[token] for token in query if token in vocabulary):
            places, part = self._part(word, self._at(size))
            np.add.at(scores, places, part)
            lacks[places] = False
        scores[lacks] = NO_MATCH
        return scores

    def _part(self, word: int, statistics: _Statistics) -> tuple[Ints, Floats]:
        if word not in statistics.parts:
            places, counts = (each[: statistics.frequencies[word]] for each in self._postings(word))
            saturation = counts * (K1 + 1) / (counts + statistics.norms[places])
            statistics.parts[word] = places, statistics.weights[word] * saturation
        return statistics.parts[word]


ENGINES: dict[str, type[Engine]] = {"fast": FastEngine, "reference": ReferenceEngine}
