"""Many short lists kept end to end in one array, so that numpy can fetch them all at once."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.intp]


class Runs:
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
