"""Finding thousands of patterns in many texts at once.

An automaton for so many patterns outgrows the processor's cache, and waits for memory at most
bytes. Here every pattern begins at a space, so numpy takes all the spaces together, hashes what
follows them four bytes at a time, and drops each place as soon as no pattern can begin so. The few
places that are left are compared byte for byte: a hash can cost time, but never change a result.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from foreseal.support.letters import BORDER, SPACE, TEXTS_AT_ONCE, Letters, letters_of

Numbers = NDArray[np.intp]

_WORD = 4
_MOST_WORDS = 6
_MULTIPLIER = 0x9E3779B1
_SHIFT = 12
_GOES_ON = 1
_ENDS = 2
_NONE = np.zeros(0, np.intp)


class Runs:
    """Many short lists kept end to end in one array, so that numpy can fetch them all at once."""

    def __init__(self, lists: Sequence[Sequence[int]]) -> None:
        self._sizes = np.fromiter(map(len, lists), np.intp)
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._items = np.fromiter(chain.from_iterable(lists), np.intp)

    def expand(self, labels: Numbers, chosen: Numbers) -> tuple[Numbers, Numbers]:
        """Every item of the chosen lists, each with the label that came with its list."""
        sizes = self._sizes[chosen]
        shifts = self._starts[chosen] - (np.cumsum(sizes) - sizes)
        places = np.repeat(shifts, sizes) + np.arange(sizes.sum())
        return np.repeat(labels, sizes), self._items[places]


class Matcher:
    """Patterns are as `term_pattern` gives them."""

    def __init__(self, patterns: Sequence[bytes]) -> None:
        self._patterns = np.array(patterns, object)
        self._short = [(n, each) for n, each in enumerate(patterns) if len(each) < _WORD]
        self._marks = np.zeros(1 << 32 - _SHIFT, np.uint8)
        by_slot = defaultdict(list)
        for number, pattern in enumerate(patterns):
            hash = 0
            words = min(len(pattern) // _WORD, _MOST_WORDS)
            for step in range(1, words + 1):
                word = int.from_bytes(pattern[(step - 1) * _WORD : step * _WORD], "little")
                hash = (hash ^ word) * _MULTIPLIER % 2**32
                self._marks[hash >> _SHIFT] |= _ENDS if step == words else _GOES_ON
            if words:
                by_slot[hash >> _SHIFT].append(number)
        # For each slot of `_marks` at which patterns end, the number of their list.
        self._lists = np.zeros(len(self._marks), np.int32)
        self._lists[list(by_slot)] = range(len(by_slot))
        self._ending = Runs(list(by_slot.values()))

    def pairs(self, texts: Sequence[str]) -> tuple[Numbers, Numbers]:
        """Two columns: the number of a text and of a pattern in it, at least once for each pair."""
        holders = [_NONE]
        patterns = [_NONE]
        for first in range(0, len(texts), TEXTS_AT_ONCE):
            letters = letters_of(texts[first : first + TEXTS_AT_ONCE])
            borders = np.flatnonzero(letters == BORDER)
            for places, numbers in self._matches(letters):
                holders.append(first + np.searchsorted(borders, places))
                patterns.append(numbers)
        return np.concatenate(holders), np.concatenate(patterns)

    def _matches(self, letters: Letters) -> Iterator[tuple[Numbers, Numbers]]:
        text = letters.tobytes() + bytes(_WORD * _MOST_WORDS)
        places, numbers = self._candidates(text, np.flatnonzero(letters == SPACE))
        compared = map(text.startswith, self._patterns[numbers].tolist(), places.tolist())
        same = np.fromiter(compared, bool, len(places))
        yield places[same], numbers[same]
        for number, pattern in self._short:
            places = np.fromiter((each.start() for each in re.finditer(pattern, text)), np.intp)
            yield places, np.full(len(places), number)

    def _candidates(self, text: bytes, places: Numbers) -> tuple[Numbers, Numbers]:
        """Places, each with a pattern whose hash is that of the bytes there."""
        # The word that begins at each byte, copied since numpy is slow to fetch unaligned ones.
        words = np.ndarray(len(text) - _WORD + 1, "<u4", text, strides=1).copy()
        hashes = np.zeros(len(places), np.uint32)
        found = []
        lists = []
        for step in range(_MOST_WORDS):
            hashes = (hashes ^ words[step * _WORD :].take(places)) * np.uint32(_MULTIPLIER)
            slots = hashes >> _SHIFT
            marks = self._marks.take(slots)
            ends = np.flatnonzero(marks >= _ENDS)
            found.append(places.take(ends))
            lists.append(self._lists.take(slots.take(ends)))
            going = np.flatnonzero((marks & _GOES_ON).view(bool))
            places = places.take(going)
            hashes = hashes.take(going)
        return self._ending.expand(np.concatenate(found), np.concatenate(lists))
