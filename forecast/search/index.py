"""Which texts hold each word, and how often.

Texts are indexed a few thousand at a time, on threads. Such a segment's arrays fit the processor's
cache, and neither numpy nor Arrow holds Python's lock.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from foreseal.forecast.documents import DatedDocument
from foreseal.release.folder import worker_count
from foreseal.support.letters import BORDER, SPACE, TEXTS_AT_ONCE, letters_of

Ints = NDArray[np.integer[Any]]

SEGMENT = 4096


class _Segment(NamedTuple):
    """The postings of its word n are those from `bounds[n]` up to `bounds[n + 1]`."""

    first: int
    lengths: Ints
    words: Any
    bounds: Ints
    texts: Ints
    counts: Ints

    def frequencies(self, size: int) -> Ints:
        """For each of its words, how many of the index's first `size` texts hold it."""
        if size >= self.first + len(self.lengths):
            return np.diff(self.bounds)
        running = np.concatenate([[0], np.cumsum(self.texts < size)])
        return np.diff(running[self.bounds])


class Index:
    def __init__(self, papers: Sequence[DatedDocument]) -> None:
        with ThreadPoolExecutor(worker_count(None)) as pool:
            starts = range(0, len(papers) or 1, SEGMENT)
            self._segments = list(pool.map(lambda at: _segment(papers, at), starts))
        self.lengths = np.concatenate([each.lengths for each in self._segments])
        coded = pc.dictionary_encode(pa.concat_arrays([each.words for each in self._segments]))
        self.vocabulary = {word[1:]: n for n, word in enumerate(coded.dictionary.to_pylist())}
        # An entry is one word of one segment. This is its word's number in the whole vocabulary.
        entries = np.from_dlpack(coded.indices)
        self._first_entries = np.cumsum([0, *(len(each.words) for each in self._segments)])
        self._numbers = np.split(entries, self._first_entries[1:-1])
        self._by_word = np.argsort(entries)
        self._word_bounds = np.concatenate([[0], np.cumsum(np.bincount(entries))])

    def frequencies(self, size: int) -> Ints:
        """For each word, how many of the first `size` texts hold it."""
        total = np.zeros(len(self.vocabulary), np.int64)
        for segment, numbers in zip(self._segments, self._numbers, strict=True):
            if segment.first < size:
                total[numbers] += segment.frequencies(size)
        return total

    def postings(self, word: int) -> tuple[Ints, Ints]:
        """The texts that hold a word, in order, and how often each does."""
        entries = np.sort(self._by_word[self._word_bounds[word] : self._word_bounds[word + 1]])
        holders = np.searchsorted(self._first_entries, entries, "right") - 1
        texts = []
        counts = []
        for holder, own in zip(holders, entries - self._first_entries[holders], strict=True):
            segment = self._segments[holder]
            postings = slice(segment.bounds[own], segment.bounds[own + 1])
            texts.append(segment.texts[postings])
            counts.append(segment.counts[postings])
        return np.concatenate(texts, dtype=np.intp), np.concatenate(counts)


def _segment(papers: Sequence[DatedDocument], first: int) -> _Segment:
    words, numbers, lengths = _tokenise([paper.text for paper in papers[first : first + SEGMENT]])
    kind: Any = np.int32 if (len(words) + 1) * SEGMENT < 2**31 else np.int64  # which sorts slower
    pairs = numbers.astype(kind) * SEGMENT + np.repeat(np.arange(len(lengths), dtype=kind), lengths)
    pairs, counts = np.unique(pairs, return_counts=True)
    bounds = np.searchsorted(pairs, np.arange(len(words) + 1, dtype=kind) * SEGMENT)
    return _Segment(first, lengths, words, bounds, first + pairs % SEGMENT, counts.astype(np.int32))


def _tokenise(texts: Sequence[str]) -> tuple[Any, Ints, Ints]:
    """The distinct words, each after a space; their numbers through all the texts; and each text's length."""
    starts = range(0, len(texts), TEXTS_AT_ONCE)
    pieces = [letters_of(texts[at : at + TEXTS_AT_ONCE])[:-1] for at in starts]
    # A border goes first, so that it gets the number 0.
    border = np.array([SPACE, BORDER], np.uint8)
    space = np.array([SPACE], np.uint8)
    letters = np.concatenate([border, *pieces, space])
    spaces = np.flatnonzero(letters == SPACE)
    # Arrow is given bare buffers, since any of its conversions would import pandas.
    buffers = [None, pa.py_buffer(spaces), pa.py_buffer(letters)]
    coded = pc.dictionary_encode(pa.Array.from_buffers(pa.large_binary(), len(spaces) - 1, buffers))
    numbers: Any = np.from_dlpack(coded.indices)
    return coded.dictionary, numbers[numbers > 0], np.diff(np.flatnonzero(numbers == 0)) - 1
