"""Pieces of a source, small enough to hand to a worker."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

from foreseal.support.rows import Row, block_rows
from foreseal.support.tables import EmptyRows

_ROWS_PER_BATCH = 1_000


class Batch(Protocol):
    @property
    def place(self) -> str:
        """What comes before a row's number in a message: `papers.csv:`."""

    def rows(self) -> Iterable[Row]: ...


@dataclass(frozen=True)
class JsonLines:
    """Whole lines, left unparsed so that the workers share the parsing."""

    place: str
    first_line: int
    data: bytes

    def rows(self) -> Iterator[Row]:
        return block_rows(self.data, self.first_line, EmptyRows(self.place.removesuffix(":")))


@dataclass(frozen=True)
class Parsed:
    place: str
    content: list[Row]

    def rows(self) -> list[Row]:
        return self.content


def in_batches(place: str, rows: Iterable[Row]) -> Iterator[Parsed]:
    """At least one batch, so that a source without rows is still heard of."""
    rows = iter(rows)
    yield Parsed(place, list(islice(rows, _ROWS_PER_BATCH)))
    while content := list(islice(rows, _ROWS_PER_BATCH)):
        yield Parsed(place, content)
