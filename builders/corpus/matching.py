"""Finding thousands of patterns in many texts at once.

An automaton for so many patterns outgrows the processor's cache, and waits for memory at most
bytes. Here every pattern begins at a space, so numpy takes all the spaces together, hashes what
follows them four bytes at a time, and drops each place as soon as no pattern can begin so. The few
places that are left are compared byte for byte: a hash can cost time, but never change a result.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from foreseal.builders.corpus.letters import BORDER, SPACE, Letters, letters_of

_WORD, _MOST_WORDS = 4, 6
_MULTIPLIER, _SHIFT = 0x9E3779B1, 12
_GOES_ON, _ENDS = 1, 2
_TEXTS_AT_ONCE = 128  # so that the arrays stay in the cache


class Matcher:
    """Patterns are as `term_pattern` gives them."""

    def __init__(self, patterns: Sequence[bytes]) -> None:
        self._marks = np.zeros(1 << 32 - _SHIFT, np.uint8)
        self._by_hash: dict[int, list[tuple[int, bytes]]] = defaultdict(list)
        self._short = [(n, each) for n, each in enumerate(patterns) if len(each) < _WORD]
        for number, pattern in enumerate(patterns):
            hash, words = 0, min(len(pattern) // _WORD, _MOST_WORDS)
            for step in range(1, words + 1):
                word = int.from_bytes(pattern[(step - 1) * _WORD : step * _WORD], "little")
                hash = (hash ^ word) * _MULTIPLIER % 2**32
                self._marks[hash >> _SHIFT] |= _ENDS if step == words else _GOES_ON
            if words:
                self._by_hash[hash].append((number, pattern))

    def find(self, texts: Sequence[str]) -> Iterator[tuple[int, int]]:
        """The number of a text and of a pattern in it, at least once for each such pair."""
        for first in range(0, len(texts), _TEXTS_AT_ONCE):
            letters = letters_of(texts[first : first + _TEXTS_AT_ONCE])
            places, numbers = self._matches(letters)
            holders = np.searchsorted(np.flatnonzero(letters == BORDER), places) + first
            yield from zip(holders.tolist(), numbers, strict=True)

    def _matches(self, letters: Letters) -> tuple[list[int], list[int]]:
        text, places, numbers = letters.tobytes() + bytes(_WORD * _MOST_WORDS), [], []
        for place, hash in self._candidates(text, np.flatnonzero(letters == SPACE)):
            for number, pattern in self._by_hash.get(hash, ()):
                if text.startswith(pattern, place):
                    places.append(place)
                    numbers.append(number)
        for number, pattern in self._short:
            for match in re.finditer(pattern, text):
                places.append(match.start())
                numbers.append(number)
        return places, numbers

    def _candidates(self, text: bytes, places: NDArray[np.intp]) -> Iterator[tuple[int, int]]:
        # The word that begins at each byte, copied since numpy is slow to fetch unaligned ones.
        words = np.ndarray(len(text) - _WORD + 1, "<u4", text, strides=1).copy()
        hashes = np.zeros(len(places), np.uint32)
        for step in range(_MOST_WORDS):
            hashes = (hashes ^ words[step * _WORD :].take(places)) * np.uint32(_MULTIPLIER)
            marks = self._marks.take(hashes >> _SHIFT)
            ends = np.flatnonzero(marks >= _ENDS)
            yield from zip(places.take(ends).tolist(), hashes.take(ends).tolist(), strict=True)
            going = np.flatnonzero((marks & _GOES_ON).view(bool))
            places, hashes = places.take(going), hashes.take(going)
