"""Term rules: every term of every field, matched in one pass over the papers."""

from collections import defaultdict
from collections.abc import Sequence

from foreseal.builders.corpus.matching import Matcher
from foreseal.schemas.paper_recipe import Codebook
from foreseal.support.tokens import term_pattern

# The sorted directions of a paper in each of its fields.
Placement = dict[str, tuple[str, ...]]


class TermRules:
    def __init__(self, codebooks: Sequence[Codebook]) -> None:
        # What a term can mean: a field, or one of its directions, which sort right after it.
        terms: dict[tuple[str, str], tuple[str, ...]] = defaultdict(tuple)
        for codebook in codebooks:
            terms[codebook.id, ""] += codebook.terms
            for direction in codebook.directions:
                terms[codebook.id, direction.id] += direction.terms
        self._meanings = sorted(terms)
        meant: dict[bytes, list[int]] = defaultdict(list)
        for number, meaning in enumerate(self._meanings):
            for term in terms[meaning]:
                meant[term_pattern(term)].append(number)
        self._matcher, self._meant = Matcher(list(meant)), list(meant.values())

    def place(self, texts: Sequence[str]) -> list[Placement]:
        meant, count = self._meant, len(self._meanings)
        found = {
            text * count + meaning
            for text, pattern in self._matcher.find(texts)
            for meaning in meant[pattern]
        }
        placements: list[Placement] = [{} for _ in texts]
        for pair in sorted(found):
            placed, (field, direction) = placements[pair // count], self._meanings[pair % count]
            if not direction:
                placed[field] = ()
            elif field in placed:
                placed[field] += (direction,)
        return placements
