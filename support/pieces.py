"""An older list of lines, told as runs of a newer list and the lines that the newer one lacks."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

# A run of the newer lines, from a place up to another, or a line that only the older list has.
Piece = tuple[int, int] | str


def pieces_of(older: Sequence[bytes], newer: Sequence[bytes]) -> tuple[Piece, ...]:
    """It takes linear time, where difflib's does not. No line of `newer` is used twice."""
    places = defaultdict[bytes, deque[int]](deque)
    for place, line in enumerate(newer):
        places[line].append(place)
    pieces: list[Piece] = []
    for line in older:
        if not places[line]:
            pieces.append(line.decode())
            continue
        place = places[line].popleft()
        if pieces and isinstance(run := pieces[-1], tuple) and run[1] == place:
            pieces[-1] = run[0], place + 1
        else:
            pieces.append((place, place + 1))
    return tuple(pieces)


def joined(pieces: Sequence[Piece], newer: Sequence[T], read: Callable[[str], T]) -> list[T]:
    """The older list. `read` makes an item of a line that the newer list lacks."""
    older: list[T] = []
    for piece in pieces:
        older += [read(piece)] if isinstance(piece, str) else newer[piece[0] : piece[1]]
    return older


def fit(pieces: Sequence[Piece], size: int) -> bool:
    """Whether the runs lie apart within the newer list. If not, a small record could be a huge file."""
    ends = [0, *(end for run in _runs(pieces) for end in run), size]
    return ends == sorted(ends)


def unused(pieces: Sequence[Piece], size: int) -> Iterator[int]:
    """The places of the newer list that no run covers, for pieces that `fit`."""
    end = 0
    for start, stop in _runs(pieces):
        yield from range(end, start)
        end = stop
    yield from range(end, size)


def _runs(pieces: Sequence[Piece]) -> list[tuple[int, int]]:
    return sorted(each for each in pieces if isinstance(each, tuple))
