"""Building the next release on top of its parent, whose rows stay exactly as they are."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

from foreseal.builders.assembly import assemble
from foreseal.builders.corpus.census import Census
from foreseal.builders.corpus.intake import Inputs, account, fill, require_papers
from foreseal.builders.corpus.quality import SILENCE
from foreseal.builders.corpus.sorting import append_corpora, in_any_field
from foreseal.builders.corpus.spool import Spool, open_spool
from foreseal.builders.protocols import new_census
from foreseal.builders.report import BuildReport
from foreseal.release import layout
from foreseal.release.reader import Release
from foreseal.schemas.periods import Window
from foreseal.schemas.recipe import Recipe
from foreseal.schemas.rounds import LatePaper
from foreseal.support import canonical
from foreseal.support.atomic import write_files


def extend(
    root: Path, parent: Release, recipe: Recipe, inputs: Inputs, warnings: list[str]
) -> BuildReport:
    """Fill a staging folder with the parent's papers, then those dated from its `until` on."""
    window = Window(parent.recipe.corpus.until, recipe.corpus.until)
    inherited = new_census(recipe)
    with open_spool(root) as spool:
        warnings = warnings + fill(spool, recipe, window, inputs)
        spool.drop_released(_inherit(root, parent, inherited))
        spool.drop_released(parent.late_papers())
        missed = in_any_field(recipe.corpus, recipe.codebooks, spool, parent.recipe.corpus.window)
        late = [LatePaper(paper.id, paper.date) for paper, _ in missed]
        outcome = append_corpora(root, recipe, spool, window, inputs.workers)
        _require_fresh(spool, recipe, window, outcome.census)
        intake, more = account(spool, window, outcome, inputs)
    folder = layout.ancestor(parent.digest)
    copies = {name: parent.sealed.read(name) for name in layout.COPIED if name != layout.SUMS}
    copies |= {layout.SUMS: parent.sealed.sums, layout.LATE: canonical.rows(late)}
    write_files(root / folder, copies)
    for name in filter(layout.is_history, parent.sealed.hashes):
        write_files(root, {name: parent.sealed.read(name)})
    if late:
        more.append(
            f"{len(late):,} paper(s) dated before {window.start} arrived late and were left out, "
            f"so that no answer changes; {folder}/{layout.LATE} lists them"
        )
    outcome.census.update(inherited)
    return assemble(
        root, recipe, outcome.census, parent.digest, intake, warnings + more, inputs.workers
    )


def _require_fresh(spool: Spool, recipe: Recipe, window: Window, added: Census) -> None:
    """Stale sources do lasting harm here: whatever they lack can only ever arrive late."""
    require_papers(spool, window, spool.papers_in(Window(window.start, date.max)))
    for period in filter(recipe.has_ended, recipe.periods):
        whole = recipe.window(period)
        new = Window(max(whole.start, window.start), whole.end)
        if new.end - new.start >= SILENCE:
            require_papers(spool, new, sum(map(new.holds, added.by_day)))


def _inherit(root: Path, parent: Release, census: Census) -> Iterator[str]:
    """Copy and count the parent's corpora and memberships. Yields each paper's id."""
    seen: set[str] = set()
    for field in parent.recipe.fields:
        papers, memberships = parent.papers(field), parent.memberships(field)
        write_files(root, {layout.corpus(field): canonical.rows(papers)})
        write_files(root, {layout.memberships(field): canonical.rows(memberships)})
        census.add_memberships(field, memberships)
        census.add_records(field, papers)
        census.add_papers(new := [paper for paper in papers if paper.id not in seen])
        seen.update(paper.id for paper in new)
        yield from (paper.id for paper in new)
