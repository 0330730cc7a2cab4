"""Sorting merged papers into their fields' corpora and memberships."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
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


class _Sorter:
    """Workers append to the files themselves, since sending the bytes back takes longer."""

    def __init__(self, root: Path, recipe: PaperRecipe, folder: Path) -> None:
        self._root, self._recipe, self._folder = root, recipe, folder
        self._rules = TermRules(recipe.codebooks)
        self._turns = Turns()

    def __call__(self, batch: tuple[int, list[Group]]) -> Sorted:
        with self._turns.item(batch[0]) as wait_for_turn:
            outcome, files = self._sort(merged(self._folder, batch[1]))
            wait_for_turn()
            for name, lines in files.items():
                with (self._root / name).open("ab") as file:
                    file.write(b"".join(lines))
        return outcome

    def _sort(self, found: Iterable[Merged]) -> tuple[Sorted, dict[str, list[bytes]]]:
        outcome, admitted, kept = Sorted(Census.for_recipe(self._recipe)), [], []
        for each in found:
            if self._recipe.corpus.admits(categories := each.paper.categories):
                admitted.append(each)
            else:
                outcome.left_out["other_category" if categories else "no_category"] += 1
        members: dict[str, list[Merged]] = defaultdict(list)
        memberships: dict[str, list[Membership]] = defaultdict(list)
        imported = self._recipe.labels == "asserted"
        placements = self._rules.place([each.paper.text for each in admitted])
        for each, placement in zip(admitted, placements, strict=True):
            if not placement:
                outcome.left_out["no_field"] += 1
                continue
            kept.append(paper := each.paper)
            if imported:
                outcome.labels_used += len(each.labels.keys() & placement.keys())
            for name, by_terms in placement.items():
                members[name].append(each)
                if directions := each.labels.get(name) if imported else by_terms:
                    memberships[name].append(Membership(paper.id, paper.date, directions))
        outcome.census.add_papers(kept)
        outcome.terms_used |= self._rules.used
        files = {}
        for name, held in members.items():
            outcome.census.add_records(name, [each.paper for each in held])
            outcome.census.add_memberships(name, memberships[name])
            files[layout.corpus(name)] = [each.line for each in held]
            files[layout.memberships(name)] = [canonical.rows(memberships[name])]
        return outcome, files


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
        _Sorter(root, recipe, spool.folder), enumerate(spool.groups(window)), workers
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
        found = (each.paper for each in merged(spool.folder, groups))
        papers = [paper for paper in found if corpus.admits(paper.categories)]
        placements = rules.place([paper.text for paper in papers])
        yield from (pair for pair in zip(papers, placements, strict=True) if pair[1])
