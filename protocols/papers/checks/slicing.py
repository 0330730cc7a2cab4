"""Cutting sorted files into slices of one range of (date, id), so that each is checked alone.

Whatever the files hold, the slices cover every byte exactly once. Files that are not sorted
only put rows into the wrong slice, which the slice's own check then reports.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

from foreseal.protocols.papers.checks.rows import FIRST, LAST, Key, offset_of, row_after
from foreseal.support.parallel import parallel_map

SLICE_BYTES = 32 << 20
_SAMPLES_PER_SLICE = 64


@dataclass(frozen=True)
class CorpusSlice:
    low: Key
    high: Key
    spans: dict[str, tuple[int, int]]

    @property
    def size(self) -> int:
        return sum(end - start for start, end in self.spans.values())


def cut(files: Mapping[str, Path], workers: int) -> list[CorpusSlice]:
    sizes = {name: path.stat().st_size for name, path in files.items()}
    bounds = _bounds(files, sizes)
    workers = workers if len(bounds) > 8 else 1  # a few searches are not worth a process
    found = parallel_map(partial(_offsets, bounds), files.values(), workers)
    offsets = dict(zip(files, found, strict=True))
    return [
        CorpusSlice(low, high, {name: (at[place], at[place + 1]) for name, at in offsets.items()})
        for place, (low, high) in enumerate(pairwise([FIRST, *bounds, LAST]))
    ]


def _offsets(bounds: list[Key], path: Path) -> list[int]:
    found = [0]
    size = path.stat().st_size
    with path.open("rb") as file:
        for key in bounds:
            found.append(max(found[-1], offset_of(file, size, key, found[-1])))
    return [*found, size]


def _bounds(files: Mapping[str, Path], sizes: Mapping[str, int]) -> list[Key]:
    """Keys that divide the bytes evenly, from samples at even steps through all the files."""
    step = max(SLICE_BYTES // _SAMPLES_PER_SLICE, 1)
    offset = 0
    samples = []
    for name, path in files.items():
        with path.open("rb") as file:
            samples += [row_after(file, at)[1] for at in range(offset, sizes[name], step)]
        offset = (offset - sizes[name]) % step
    return sorted(set(sorted(samples)[_SAMPLES_PER_SLICE::_SAMPLES_PER_SLICE]) - {FIRST, LAST})
