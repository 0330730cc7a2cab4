"""Placing papers in their fields. `build` writes the result, and `verify` compares with it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from typing import NamedTuple

from foreseal.protocols.papers.rules import paper_layout
from foreseal.protocols.papers.rules.census import Census
from foreseal.protocols.papers.rules.paper import Membership, Paper
from foreseal.protocols.papers.rules.recipe import PaperRecipe
from foreseal.protocols.papers.rules.terms import OwnedTerm, TermRules
from foreseal.release import layout
from foreseal.support import canonical


class Merged(NamedTuple):
    """Papers in order, one for each id, with their canonical rows and any imported labels by field."""

    papers: Sequence[Paper]
    lines: Sequence[bytes]
    labels: Mapping[int, Mapping[str, tuple[str, ...]]]


@dataclass
class Sorted:
    """What became of some papers."""

    census: Census = field(default_factory=Census)
    left_out: Counter[str] = field(default_factory=Counter)
    labels_used: int = 0
    terms_used: set[OwnedTerm] = field(default_factory=set)


def sort_into_fields(
    recipe: PaperRecipe, rules: TermRules, found: Merged
) -> tuple[Sorted, dict[str, list[bytes]]]:
    """What became of some papers, and the lines that they add to each file."""
    outcome = Sorted(Census.for_recipe(recipe))
    files = {}
    papers = found.papers
    admits = cache(recipe.corpus.admits)
    # An empty text is in no field, which keeps a paper of another category out.
    members = rules.members([each.text if admits(each.categories) else "" for each in papers])
    for name, (numbers, directions) in members.items():
        held = [papers[number] for number in numbers]
        if recipe.labels == "asserted":
            given = [found.labels.get(number, {}).get(name) for number in numbers]
            outcome.labels_used += len(given) - given.count(None)
            directions = [each or () for each in given]
        pairs = zip(held, directions, strict=True)
        memberships = [Membership(paper.id, paper.date, each) for paper, each in pairs if each]
        outcome.census.add_records(name, held)
        outcome.census.add_memberships(name, memberships)
        files[layout.corpus(name)] = [found.lines[number] for number in numbers]
        files[paper_layout.memberships(name)] = [canonical.rows(memberships)]
    kept = set(chain.from_iterable(numbers for numbers, _ in members.values()))
    outcome.census.add_papers([papers[number] for number in kept])
    for number in set(range(len(papers))) - kept:
        categories = papers[number].categories
        by_category = "other_category" if categories else "no_category"
        outcome.left_out["no_field" if admits(categories) else by_category] += 1
    return outcome, files
