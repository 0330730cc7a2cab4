"""Arrays that are made piece by piece, in memory or in files, and sorted texts among them."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Arrays = Mapping[str, Ints]


class ArrayStore:
    """Every piece of one name must have the same type."""

    def __init__(self) -> None:
        self._pieces: dict[str, list[Ints]] = defaultdict(list)

    def add(self, **pieces: Ints) -> None:
        for name, piece in pieces.items():
            self._pieces[name].append(piece)

    def arrays(self) -> Arrays:
        return {name: np.concatenate(pieces) for name, pieces in self._pieces.items()}


class ArrayFolder(ArrayStore):
    """Each array is a file that is named after it and its type, and is mapped when it is read."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, **pieces: Ints) -> None:
        for name, piece in pieces.items():
            with (self._folder / f"{name}.{piece.dtype}").open("ab") as file:
                file.write(piece.tobytes())

    def arrays(self) -> Arrays:
        return {path.stem: _mapped(path) for path in self._folder.iterdir()}


def _mapped(path: Path) -> Ints:
    kind = np.dtype(path.suffix[1:])
    if not path.stat().st_size:  # an empty file cannot be mapped
        return np.empty(0, kind)
    return np.asarray(np.memmap(path, kind, "r"))


class SortedTexts:
    """Texts in the order of their bytes. Text n is `letters` from `bounds[n]` to `bounds[n + 1]`."""

    def __init__(self, letters: Ints, bounds: Ints) -> None:
        self.letters = letters
        self.bounds = bounds
        self._bytes = letters.data
        self._starts = bounds.data

    @classmethod
    def of(cls, texts: Any) -> tuple["SortedTexts", Ints]:
        """From an Arrow array of `large_binary`. Also returns the place that each text now has."""
        order = pc.sort_indices(texts)
        _, bounds, letters = texts.take(order).buffers()
        places = np.empty(len(texts), np.int32)
        places[cast(Ints, np.from_dlpack(order))] = np.arange(len(texts))
        starts = np.frombuffer(bounds, np.int64, len(texts) + 1)
        return cls(np.frombuffer(letters or b"", np.uint8), starts), places

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, place: int) -> bytes:
        return bytes(self._bytes[self._starts[place] : self._starts[place + 1]])

    def find(self, text: bytes) -> int | None:
        place = bisect_left(self, text)
        return place if place < len(self) and self[place] == text else None
