"""Term rules: every term of every field, matched in one pass over the papers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foreseal.protocols.papers.rules.matching import Matcher, Numbers, Runs
from foreseal.protocols.papers.rules.recipe import Codebook, Direction
from foreseal.support.tokens import term_pattern

# The sorted directions of a paper in each of its fields.
Placement = dict[str, tuple[str, ...]]


class OwnedTerm(NamedTuple):
    """A term and whose it is. `direction` is empty for a field's own, and a not-term `excludes`."""

    field: str
    direction: str
    text: str
    excludes: bool


def terms_of(codebooks: Sequence[Codebook]) -> Iterator[OwnedTerm]:
    for book in codebooks:
        owners: list[tuple[str, Codebook | Direction]] = [("", book)]
        for direction, owner in owners + [(each.id, each) for each in book.directions]:
            yield from (OwnedTerm(book.id, direction, text, False) for text in owner.terms)
            yield from (OwnedTerm(book.id, direction, text, True) for text in owner.not_terms or ())


class Members(NamedTuple):
    """The numbers of a field's texts, in order, and the sorted directions of each."""

    texts: list[int]
    directions: list[tuple[str, ...]]


class TermRules:
    """`used` holds the terms that have brought a paper to their field or direction so far."""

    def __init__(self, codebooks: Sequence[Codebook]) -> None:
        self._terms = list(terms_of(codebooks))
        by_pattern = defaultdict(list)
        for number, term in enumerate(self._terms):
            by_pattern[term_pattern(term.text)].append(number)
        self._matcher = Matcher(list(by_pattern))
        self._alike = Runs(list(by_pattern.values()))
        # Fields and directions go by their numbers in order of id. A field's own terms get 0.
        self._fields, self._field_of = _numbered([term.field for term in self._terms])
        self._directions, self._direction_of = _numbered([term.direction for term in self._terms])
        self._excludes = np.array([term.excludes for term in self._terms], bool)
        self._is_used = np.zeros(len(self._terms), bool)
        self.used: set[OwnedTerm] = set()

    def members(self, texts: Sequence[str]) -> dict[str, Members]:
        """Each field that holds any of the texts, in order of id."""
        holders, terms = self._alike.expand(*self._matcher.pairs(texts))
        # A record is a text within a field, and a claim is a record within a direction.
        records = self._field_of[terms] * len(texts) + holders
        claims = records * len(self._directions) + self._direction_of[terms]
        stands = ~np.isin(claims, claims[self._excludes[terms]])
        stands &= np.isin(records, records[stands & (self._direction_of[terms] == 0)])
        self._note_used(terms[stands])

        records, directions = np.divmod(np.unique(claims[stands]), len(self._directions))
        # A record's claims begin with that of the field itself.
        firsts = np.flatnonzero(directions == 0)
        names = tuple(self._directions[directions])
        own = [names[first + 1 : end] for first, end in pairwise([*firsts.tolist(), len(names)])]
        fields, numbers = np.divmod(records[firsts], len(texts))
        bounds = np.searchsorted(fields, range(len(self._fields) + 1))
        return {
            field: Members(numbers[start:end].tolist(), own[start:end])
            for field, (start, end) in zip(self._fields, pairwise(bounds), strict=True)
            if start < end
        }

    def place(self, texts: Sequence[str]) -> list[Placement]:
        """The fields and directions of each text."""
        placements: list[Placement] = [{} for _ in texts]
        for field, members in self.members(texts).items():
            for number, directions in zip(*members, strict=True):
                placements[number][field] = directions
        return placements

    def _note_used(self, terms: Numbers) -> None:
        new = np.unique(terms[~self._is_used[terms]])
        self._is_used[new] = True
        self.used.update(self._terms[number] for number in new)


def _numbered(ids: Sequence[str]) -> tuple[NDArray[np.object_], Numbers]:
    """The distinct ids in order, and the place of each id among them."""
    return np.unique(np.array(ids, object), return_inverse=True)
