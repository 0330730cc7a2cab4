"""Shares of attention, in exact fractions.

A paper with k directions gives 1/k to each. Papers with the same directions are alike, so a
window is just a count for each set of directions, whatever the size of the corpus.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cached_property
from math import lcm

from foreseal.protocols.papers.rules.census import Tally

_Z_SQUARED = Fraction(196, 100) ** 2


class Masses:
    """The covered papers of one field in one window."""

    def __init__(self, papers: Mapping[tuple[str, ...], int]) -> None:
        self._papers = papers
        self.covered = sum(papers.values())
        # Counting in parts of this size keeps the sums in integers.
        self._parts = lcm(*map(len, papers))

    @cached_property
    def _mass(self) -> Counter[str]:
        mass: Counter[str] = Counter()
        for directions, count in self._papers.items():
            for direction in directions:
                mass[direction] += count * self._parts // len(directions)
        return mass

    @cached_property
    def _squares(self) -> Counter[str]:
        squares: Counter[str] = Counter()
        for directions, count in self._papers.items():
            for direction in directions:
                squares[direction] += count * (self._parts // len(directions)) ** 2
        return squares

    def share(self, direction: str) -> Fraction:
        return self.lead(direction, None)

    def largest(self, directions: Iterable[str], count: int) -> tuple[str, ...]:
        return tuple(sorted(directions, key=lambda id: (-self._mass[id], id))[:count])

    def lead(self, direction: str, rival: str | None) -> Fraction:
        """One direction's share less its rival's."""
        return Fraction(self._gap(direction, rival), self._parts * (self.covered or 1))

    def squared_error(self, direction: str, rival: str | None) -> Fraction:
        """The squared standard error of `lead`: the variance over papers, over their number."""
        squares = self._squares[direction]
        if rival:
            squares = sum(
                count * (self._parts // len(directions)) ** 2
                for directions, count in self._papers.items()
                if (direction in directions) != (rival in directions)
            )
        spread = squares * self.covered - self._gap(direction, rival) ** 2
        return Fraction(spread, self._parts**2 * self.covered**3)

    def _gap(self, direction: str, rival: str | None) -> int:
        return self._mass[direction] - (self._mass[rival] if rival else 0)


def by_period(tally: Tally) -> defaultdict[str, Masses]:
    papers: dict[str, dict[tuple[str, ...], int]] = defaultdict(dict)
    for (period, directions), count in tally.items():
        papers[period][directions] = count
    return defaultdict(lambda: Masses({}), {period: Masses(p) for period, p in papers.items()})


def is_decisive(earlier: Masses, later: Masses, direction: str, rival: str | None = None) -> bool:
    """Whether the change exceeds 1.96 standard errors; both sides are squared to stay exact."""
    change = later.lead(direction, rival) - earlier.lead(direction, rival)
    squared_error = earlier.squared_error(direction, rival) + later.squared_error(direction, rival)
    return change**2 > _Z_SQUARED * squared_error
