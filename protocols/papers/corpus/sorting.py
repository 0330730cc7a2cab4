"""Sorting merged papers into their fields' corpora and memberships."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from foreseal.protocols.papers.corpus.spool import Group, Spool, merged
from foreseal.protocols.papers.rules import paper_layout
from foreseal.protocols.papers.rules.paper import Paper
from foreseal.protocols.papers.rules.placing import Sorted, sort_into_fields
from foreseal.protocols.papers.rules.recipe import Codebook, Corpus, PaperRecipe
from foreseal.protocols.papers.rules.terms import Placement, TermRules
from foreseal.release import layout
from foreseal.schemas.times import Window
from foreseal.support import progress
from foreseal.support.parallel import Turns, parallel_map

_Numbered = tuple[int, list[Group]]


def _append(
    root: Path, recipe: PaperRecipe, rules: TermRules, records: Path, turns: Turns, batch: _Numbered
) -> Sorted:
    """Sort one batch. Workers append to the files themselves, since sending bytes back is slower."""
    number, groups = batch
    with turns.item(number) as wait_for_turn:
        reported = set(rules.used)
        outcome, files = sort_into_fields(recipe, rules, merged(records, groups))
        outcome.terms_used = rules.used - reported
        wait_for_turn()
        for name, lines in files.items():
            with (root / name).open("ab") as file:
                file.write(b"".join(lines))
    return outcome


def append_corpora(
    root: Path, recipe: PaperRecipe, spool: Spool, window: Window, workers: int
) -> Sorted:
    """Add the spool's papers of `window` to the files under `root`, which hold only earlier ones."""
    for name in recipe.fields:
        for path in (root / layout.corpus(name), root / paper_layout.memberships(name)):
            path.parent.mkdir(exist_ok=True)
            path.touch()
    total = Sorted()
    append = partial(_append, root, recipe, TermRules(recipe.codebooks), spool.records, Turns())
    results = parallel_map(append, enumerate(spool.groups(window)), workers)
    with progress.track("Sorting into fields", spool.papers_in(window)) as advance:
        for outcome in results:
            total.census.update(outcome.census)
            total.left_out.update(outcome.left_out)
            total.labels_used += outcome.labels_used
            total.terms_used |= outcome.terms_used
            advance(outcome.census.papers + outcome.left_out.total())
    return total


def admitted(corpus: Corpus, spool: Spool, window: Window) -> Iterator[list[Paper]]:
    """The papers of a window that are in the corpus's categories, batch by batch."""
    for groups in spool.groups(window):
        found = merged(spool.records, groups).papers
        yield [paper for paper in found if corpus.admits(paper.categories)]


def in_any_field(
    corpus: Corpus, codebooks: Sequence[Codebook], spool: Spool, window: Window
) -> Iterator[tuple[Paper, Placement]]:
    rules = TermRules(codebooks)
    for papers in admitted(corpus, spool, window):
        placements = rules.place([paper.text for paper in papers])
        yield from (pair for pair in zip(papers, placements, strict=True) if pair[1])
