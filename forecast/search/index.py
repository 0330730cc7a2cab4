"""Which texts hold each word, and how often.

Texts are indexed a few thousand at a time, on threads. Such a segment's arrays fit the processor's
cache, and neither numpy nor Arrow holds Python's lock. An entry is one word of one segment, and a
posting is one text of an entry. The postings of all the segments lie end to end.
"""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foreseal.forecast.search.arrays import Arrays, ArrayStore, Ints, SortedTexts
from foreseal.release.folder import worker_count
from foreseal.support import limits
from foreseal.support.letters import BORDER, SPACE, TEXTS_AT_ONCE, letters_of

SEGMENT = 4096
_SEGMENT_CHARACTERS = 8 * limits.MIB


class _Segment(NamedTuple):
    """The postings of its word n are those from `bounds[n]` up to `bounds[n + 1]`."""

    lengths: Ints
    words: Any
    bounds: Ints
    texts: Ints
    counts: Ints


class Index:
    """It reads the arrays that `write_index` made. A word goes by its place in the vocabulary."""

    def __init__(self, arrays: Arrays) -> None:
        self.lengths = arrays["lengths"]
        self._vocabulary = SortedTexts(arrays["word_letters"], arrays["word_bounds"])
        # For each segment, and once more for the end.
        self._first_texts = arrays["first_texts"]
        self._first_entries = arrays["first_entries"]
        # For each entry, its word and its first posting.
        self._words = arrays["entry_words"]
        self._first_postings = arrays["first_postings"]
        # The entries again, by their words.
        self._by_word = arrays["by_word"]
        self._first_of_word = arrays["first_of_word"]
        # For each posting, the text's place within its segment, and how often it has the word.
        self._texts = arrays["texts"]
        self._counts = arrays["counts"]

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Index":
        write_index(texts, store := ArrayStore())
        return cls(store.arrays())

    def word(self, token: bytes) -> int | None:
        return self._vocabulary.find(b" " + token)

    def frequencies(self, size: int) -> Ints:
        """For each word, how many of the first `size` texts hold it."""
        total = np.zeros(len(self._vocabulary), np.int32)
        for number in range(np.searchsorted(self._first_texts[:-1], size)):
            start, end = self._first_entries[number : number + 2]
            bounds = self._first_postings[start : end + 1]
            if size < self._first_texts[number + 1]:
                is_early = self._texts[bounds[0] : bounds[-1]] < size - self._first_texts[number]
                bounds = np.concatenate([[0], np.cumsum(is_early)])[bounds - bounds[0]]
            total[self._words[start:end]] += np.diff(bounds)
        return total

    def postings(self, word: int) -> tuple[Ints, Ints]:
        """The texts that hold a word, in order, and how often each does."""
        entries = self._by_word[self._first_of_word[word] : self._first_of_word[word + 1]]
        starts = self._first_postings[entries]
        ends = self._first_postings[entries + 1]
        runs = list(map(slice, starts.tolist(), ends.tolist()))
        firsts = self._first_texts[np.searchsorted(self._first_entries, entries, "right") - 1]
        within = np.concatenate([self._texts[run] for run in runs])
        counts = np.concatenate([self._counts[run] for run in runs])
        return np.repeat(firsts, ends - starts) + within, counts


def write_index(texts: Iterable[str], store: ArrayStore) -> None:
    """Memory holds a few segments at a time, and the words of all."""
    words = []
    sizes = [0]
    postings = 0
    for segment in _segments(texts):
        store.add(
            lengths=segment.lengths,
            first_postings=postings + segment.bounds[:-1],
            texts=segment.texts,
            counts=segment.counts,
        )
        words.append(segment.words)
        sizes.append(len(segment.lengths))
        postings += len(segment.texts)
    first_entries = np.cumsum([0, *map(len, words)])
    coded = pc.dictionary_encode(pa.concat_arrays(words))
    vocabulary, places = SortedTexts.of(coded.dictionary)
    entries = places[cast(Ints, np.from_dlpack(coded.indices))]
    del words, coded  # the sort below needs their memory
    store.add(
        first_postings=np.array([postings], np.int64),
        first_texts=np.cumsum(sizes),
        first_entries=first_entries,
        entry_words=entries,
        by_word=np.argsort(entries, kind="stable"),
        first_of_word=np.concatenate([[0], np.cumsum(np.bincount(entries))]),
        word_letters=vocabulary.letters,
        word_bounds=vocabulary.bounds,
    )


def _segments(texts: Iterable[str]) -> Iterator[_Segment]:
    from foreseal.support.parallel import in_order  # slow to import, and no search needs it

    workers = worker_count(None)
    with ThreadPoolExecutor(workers) as pool:
        yield from in_order(pool, _segment, _batches(texts), workers + 1)


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    """There is one at least, which is empty if there is no text."""
    batch: list[str] = []
    size = 0
    for text in texts:
        if len(batch) == SEGMENT or size > _SEGMENT_CHARACTERS:
            yield batch
            batch = []
            size = 0
        batch.append(text)
        size += len(text)
    yield batch


def _segment(texts: Sequence[str]) -> _Segment:
    words, numbers, lengths = _tokenise(texts)
    kind: Any = np.int32 if (len(words) + 1) * SEGMENT < 2**31 else np.int64  # which sorts slower
    pairs = numbers.astype(kind) * SEGMENT + np.repeat(np.arange(len(lengths), dtype=kind), lengths)
    pairs, counts = np.unique(pairs, return_counts=True)
    bounds = np.searchsorted(pairs, np.arange(len(words) + 1, dtype=kind) * SEGMENT)
    places = (pairs % SEGMENT).astype(np.uint16)
    # Two bytes will do: long before a word is that frequent, more of it adds nothing to a score.
    return _Segment(lengths, words, bounds, places, np.minimum(counts, 65_535).astype(np.uint16))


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
