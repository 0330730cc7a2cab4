"""Sorting merged papers into their fields' corpora and memberships."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path

from foreseal.builders.corpus.census import Census
from foreseal.builders.corpus.spool import Group, Merged, Spool, merged
from foreseal.builders.corpus.terms import Placement, Term, TermRules
from foreseal.release import layout
from foreseal.schemas.paper_recipe import Codebook, Corpus, PaperRecipe
from foreseal.schemas.papers import Membership, Paper
from foreseal.schemas.periods import Window
from foreseal.support import canonical, progress
from foreseal.support.parallel import Turns, parallel_map


@dataclass
class Sorted:
    """What became of some papers."""

    census: Census = field(default_factory=Census)
    left_out: Counter[str] = field(default_factory=Counter)
    labels_used: int = 0
    terms_used: set[Term] = field(default_factory=set)


def sort_into_fields(
    recipe: PaperRecipe, rules: TermRules, found: Merged
) -> tuple[Sorted, dict[str, list[bytes]]]:
    """What some papers add to each file. `build` writes it, and `verify` compares with it."""
    outcome, files, papers = Sorted(Census.for_recipe(recipe)), {}, found.papers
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
        files[layout.memberships(name)] = [canonical.rows(memberships)]
    kept = set(chain.from_iterable(numbers for numbers, _ in members.values()))
    outcome.census.add_papers([papers[number] for number in kept])
    for number in set(range(len(papers))) - kept:
        categories = papers[number].categories
        by_category = "other_category" if categories else "no_category"
        outcome.left_out["no_field" if admits(categories) else by_category] += 1
    return outcome, files


class _Sorter:
    """Workers append to the files themselves, since sending the bytes back takes longer."""

    def __init__(self, root: Path, recipe: PaperRecipe, records: Path) -> None:
        self._root, self._recipe, self._records = root, recipe, records
        self._rules = TermRules(recipe.codebooks)
        self._turns = Turns()

    def __call__(self, batch: tuple[int, list[Group]]) -> Sorted:
        number, groups = batch
        with self._turns.item(number) as wait_for_turn:
            found = merged(self._records, groups)
            reported = set(self._rules.used)
            outcome, files = sort_into_fields(self._recipe, self._rules, found)
            outcome.terms_used = self._rules.used - reported
            wait_for_turn()
            for name, lines in files.items():
                with (self._root / name).open("ab") as file:
                    file.write(b"".join(lines))
        return outcome


def append_corpora(
    root: Path, recipe: PaperRecipe, spool: Spool, window: Window, workers: int
) -> Sorted:
    """Add the spool's papers of `window` to the files under `root`, which hold only earlier ones."""
    for name in recipe.fields:
        for path in (root / layout.corpus(name), root / layout.memberships(name)):
            path.parent.mkdir(exist_ok=True)
            path.touch()
    total = Sorted()
    results = parallel_map(
        _Sorter(root, recipe, spool.records), enumerate(spool.groups(window)), workers
    )
    with progress.track("Sorting into fields", spool.papers_in(window)) as advance:
        for outcome in results:
            total.census.update(outcome.census)
            total.left_out.update(outcome.left_out)
            total.labels_used += outcome.labels_used
            total.terms_used |= outcome.terms_used
            advance(outcome.census.papers + outcome.left_out.total())
    return total


def in_any_field(
    corpus: Corpus, codebooks: Sequence[Codebook], spool: Spool, window: Window
) -> Iterator[tuple[Paper, Placement]]:
    rules = TermRules(codebooks)
    for groups in spool.groups(window):
        found = merged(spool.records, groups).papers
        papers = [paper for paper in found if corpus.admits(paper.categories)]
        placements = rules.place([paper.text for paper in papers])
        yield from (pair for pair in zip(papers, placements, strict=True) if pair[1])
