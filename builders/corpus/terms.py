"""Term rules: every term of every field, matched in one pass over the papers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from foreseal.builders.corpus.matching import Matcher
from foreseal.schemas.paper_recipe import Codebook, Direction
from foreseal.support.tokens import term_pattern

# The sorted directions of a paper in each of its fields.
Placement = dict[str, tuple[str, ...]]


class Term(NamedTuple):
    """A term and whose it is. `direction` is empty for a field's own, and a not-term `excludes`."""

    field: str
    direction: str
    text: str
    excludes: bool


def terms_of(codebooks: Sequence[Codebook]) -> Iterator[Term]:
    for book in codebooks:
        owners: list[tuple[str, Codebook | Direction]] = [("", book)]
        for direction, owner in owners + [(each.id, each) for each in book.directions]:
            yield from (Term(book.id, direction, text, False) for text in owner.terms)
            yield from (Term(book.id, direction, text, True) for text in owner.not_terms or ())


class TermRules:
    """`used` holds the terms that have brought a paper to their field or direction so far."""

    def __init__(self, codebooks: Sequence[Codebook]) -> None:
        by_pattern: dict[bytes, list[Term]] = defaultdict(list)
        for term in terms_of(codebooks):
            by_pattern[term_pattern(term.text)].append(term)
        self._matcher, alike = Matcher(list(by_pattern)), list(by_pattern.values())
        # What a term can mean: a field, or one of its directions, which sort right after it.
        self._meanings = sorted({term[:2] for terms in alike for term in terms})
        number = {meaning: place for place, meaning in enumerate(self._meanings)}
        self._meant = [[number[t[:2]] for t in terms if not t.excludes] for terms in alike]
        self._barred = [[number[t[:2]] for t in terms if t.excludes] for terms in alike]
        self._unused = [{term for term in terms if not term.excludes} for terms in alike]
        self.used: set[Term] = set()

    def place(self, texts: Sequence[str]) -> list[Placement]:
        matches, count = list(self._matcher.find(texts)), len(self._meanings)
        found, barred = (
            {text * count + meaning for text, pattern in matches for meaning in meanings[pattern]}
            for meanings in (self._meant, self._barred)
        )
        placements: list[Placement] = [{} for _ in texts]
        for pair in sorted(found - barred):
            placed, (field, direction) = placements[pair // count], self._meanings[pair % count]
            if not direction:
                placed[field] = ()
            elif field in placed:
                placed[field] += (direction,)
        for text, pattern in matches:
            if unused := self._unused[pattern]:
                self.used |= (
                    brought := {term for term in unused if _holds(placements[text], term)}
                )
                unused -= brought
        return placements


def _holds(placement: Placement, term: Term) -> bool:
    return term.field in placement and term.direction in ("", *placement[term.field])
