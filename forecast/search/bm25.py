"""BM25 over the papers before a cutoff, with statistics from those papers and no others.

rank-bm25's `BM25Okapi`, with its defaults, defines the scores. Filtering the results of a larger
index would leak: later papers change the weights of words, and so the ranking.
"""

import datetime as dt
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foreseal.builders.corpus.letters import BORDER, SPACE, letters_of
from foreseal.schemas.base import Record
from foreseal.schemas.papers import Paper
from foreseal.schemas.periods import Window
from foreseal.support.errors import InputError
from foreseal.support.tokens import tokens

K1, B, EPSILON = 1.5, 0.75, 0.25

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


class Hit(Record, frozen=True):
    id: str
    date: dt.date
    title: str
    abstract: str
    score: float


class Engine:
    """Subclasses score; the cutoff and the ranking are the same for all."""

    def __init__(self, papers: Sequence[Paper]) -> None:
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
        places, scores = self._score(tokens(query), size)
        if within:
            inside = (places >= self._count_before(within.start)) & (
                places < self._count_before(within.end)
            )
            places, scores = places[inside], scores[inside]
        if len(scores) > k:  # keep all that could round to the k-th score
            near = scores >= np.partition(scores, -k)[-k] - 2e-9
            places, scores = places[near], scores[near]
        found = zip(map(self._papers.__getitem__, places.tolist()), scores.tolist(), strict=True)
        ranked = sorted(found, key=lambda pair: (-round(pair[1], 9), pair[0].id))
        return [Hit(p.id, p.date, p.title, p.abstract, score) for p, score in ranked[:k]]

    def _count_before(self, day: dt.date) -> int:
        return bisect_left(self._days, day)

    def _score(self, query: list[bytes], size: int) -> tuple[Ints, Floats]:
        """Which of the first `size` papers hold a query token, and their scores."""
        raise NotImplementedError


class ReferenceEngine(Engine):
    def _score(self, query: list[bytes], size: int) -> tuple[Ints, Floats]:
        from rank_bm25 import BM25Okapi

        texts = [tokens(paper.text) for paper in self._papers[:size]]
        places = np.flatnonzero([not set(query).isdisjoint(text) for text in texts])
        return places, BM25Okapi(texts).get_scores(query)[places]


@dataclass(frozen=True)
class _Statistics:
    frequencies: Ints
    weights: Floats
    norms: Floats
    # For each word that was asked for, the papers that hold it and what it adds to their scores.
    parts: dict[int, tuple[Ints, Floats]] = field(default_factory=dict)


class FastEngine(Engine):
    """One index for every cutoff: in date order, a cutoff is a prefix of each posting list."""

    def __init__(self, papers: Sequence[Paper]) -> None:
        super().__init__(papers)
        self._vocabulary, words, self._lengths = _tokenise(self._papers)
        stride = len(self._papers) + 1
        fits_32_bits = (len(self._vocabulary) + 1) * stride < 2**31  # and then sorts faster
        kind: Any = np.int32 if fits_32_bits else np.int64
        papers_of_words = np.repeat(np.arange(len(self._papers), dtype=kind), self._lengths)
        pairs = words.astype(kind) * stride + papers_of_words
        # Postings, sorted by word and then by paper.
        self._postings, self._counts = np.unique(pairs, return_counts=True)
        self._word_keys = np.arange(len(self._vocabulary), dtype=kind) * stride
        self._starts = np.searchsorted(self._postings, self._word_keys)
        self._statistics: dict[int, _Statistics] = {}

    def _at(self, size: int) -> _Statistics:
        if size not in self._statistics:
            frequencies = np.searchsorted(self._postings, self._word_keys + size) - self._starts
            weights = np.log(size - frequencies + 0.5) - np.log(frequencies + 0.5)
            weights[weights < 0] = EPSILON * weights[frequencies > 0].mean()
            lengths = self._lengths[:size]
            norms = K1 * (1 - B + B * lengths / (lengths.sum() / size))
            self._statistics[size] = _Statistics(frequencies, weights, norms)
        return self._statistics[size]

    def _score(self, query: list[bytes], size: int) -> tuple[Ints, Floats]:
        words = [self._vocabulary[token] for token in query if token in self._vocabulary]
        scores, holds = np.zeros(size), np.zeros(size, bool)
        for word in words:
            places, part = self._part(word, self._at(size))
            np.add.at(scores, places, part)
            holds[places] = True
        places = np.flatnonzero(holds)
        return places, scores[places]

    def _part(self, word: int, statistics: _Statistics) -> tuple[Ints, Floats]:
        if word not in statistics.parts:
            postings = slice(self._starts[word], self._starts[word] + statistics.frequencies[word])
            places = (self._postings[postings] - self._word_keys[word]).astype(np.int64)
            counts = self._counts[postings]
            saturation = counts * (K1 + 1) / (counts + statistics.norms[places])
            statistics.parts[word] = places, statistics.weights[word] * saturation
        return statistics.parts[word]


def _tokenise(papers: Sequence[Paper]) -> tuple[dict[bytes, int], Ints, Ints]:
    """A number for each token, those numbers for all the texts in a row, and each text's length."""
    import pyarrow as pa
    import pyarrow.compute as pc

    texts = [paper.text for paper in papers]
    pieces = [letters_of(texts[at : at + 128])[:-1] for at in range(0, len(texts), 128)]
    letters = np.concatenate([*pieces, np.array([SPACE], np.uint8)])
    starts = np.flatnonzero(letters == SPACE)
    # Arrow is given bare buffers, since any of its conversions would import pandas.
    buffers = [None, pa.py_buffer(starts), pa.py_buffer(letters)]
    coded = pc.dictionary_encode(pa.Array.from_buffers(pa.large_binary(), len(starts) - 1, buffers))
    vocabulary = {token[1:]: number for number, token in enumerate(coded.dictionary.to_pylist())}
    words = np.from_dlpack(coded.indices)
    is_border = words == vocabulary.get(bytes([BORDER]))
    return vocabulary, words[~is_border], np.diff(np.flatnonzero(is_border), prepend=-1) - 1


ENGINES: dict[str, type[Engine]] = {"fast": FastEngine, "reference": ReferenceEngine}
