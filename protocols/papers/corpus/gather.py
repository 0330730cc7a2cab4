"""Gathering a release's papers: from its sources alone, or on top of its parent's."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path

from foreseal.builders.locations import Source
from foreseal.protocols.papers.corpus.holes import require_no_hole
from foreseal.protocols.papers.corpus.intake import Inputs, account, fill, require_papers
from foreseal.protocols.papers.corpus.quality import SILENCE, dead_terms
from foreseal.protocols.papers.corpus.sorting import append_corpora, in_any_field
from foreseal.protocols.papers.corpus.spool import Spool, open_spool
from foreseal.protocols.papers.reports import Intake
from foreseal.protocols.papers.rules import paper_layout
from foreseal.protocols.papers.rules.census import Census
from foreseal.protocols.papers.rules.paper import LatePaper
from foreseal.protocols.papers.rules.periods import SETTLING_TIME
from foreseal.protocols.papers.rules.recipe import PaperRecipe
from foreseal.protocols.papers.rules.release import PaperRelease
from foreseal.protocols.papers.sources.harvests import unsettled
from foreseal.release import layout
from foreseal.release.corrections import withdrawn
from foreseal.schemas.times import Window
from foreseal.support import canonical
from foreseal.support.atomic import write_files
from foreseal.support.wording import counted


@dataclass(frozen=True)
class Gathered:
    """The corpora and memberships are on disk. This is what was learned in writing them."""

    recipe: PaperRecipe
    census: Census
    intake: Intake | None
    warnings: list[str]


def gather(root: Path, recipe: PaperRecipe, inputs: Inputs) -> Gathered:
    """Fill a staging folder with the papers of a first release."""
    window = recipe.corpus.window
    with open_spool(root) as spool:
        warnings = fill(spool, recipe, window, inputs)
        outcome = append_corpora(root, recipe, spool, window, inputs.workers)
        require_papers(spool, window, outcome.census.papers)
        intake = account(spool, window, outcome, inputs, warnings)
    warnings += dead_terms(recipe, outcome.terms_used)
    return Gathered(recipe, outcome.census, intake, warnings)


def extend(
    root: Path, parent: PaperRelease, recipe: PaperRecipe, inputs: Inputs, allow_gaps: bool
) -> Gathered:
    """Fill a staging folder with the parent's papers as they are, then those from its `until` on."""
    window = Window(parent.recipe.corpus.until, recipe.corpus.until)
    inherited = Census.for_recipe(recipe)
    with open_spool(root) as spool:
        warnings = fill(spool, recipe, window, inputs)
        spool.drop_released(_inherit(root, parent, inherited))
        spool.drop_released(parent.late_papers())
        spool.drop_released(withdrawn(parent))
        missed = in_any_field(recipe.corpus, recipe.codebooks, spool, parent.recipe.corpus.window)
        late = [LatePaper(paper.id, paper.date) for paper, _ in missed]
        outcome = append_corpora(root, recipe, spool, window, inputs.workers)
        _require_fresh(spool, recipe, window, outcome.census)
        if not allow_gaps:
            require_no_hole(inherited.by_day, outcome.census.by_day, window)
        intake = account(spool, window, outcome, inputs, warnings)
    listing = f"{layout.ancestor(parent.digest)}/{paper_layout.LATE}"
    write_files(root, {listing: canonical.rows(late)})
    if late:
        warnings.append(
            f"{counted(len(late), 'paper')} dated before {window.start} arrived late and could not be added, "
            f"since no answer may change; see {listing}"
        )
    outcome.census.update(inherited)
    return Gathered(recipe, outcome.census, intake, warnings)


def carry_over(root: Path, parent: PaperRelease, recipe: PaperRecipe) -> Gathered:
    """Fill a staging folder with the parent's papers, and no others."""
    census = Census.for_recipe(recipe)
    _inherit(root, parent, census)
    write_files(root, {f"{layout.ancestor(parent.digest)}/{paper_layout.LATE}": b""})
    return Gathered(recipe, census, None, [])


def too_recent(recipe: PaperRecipe, sources: Sequence[Source], allow_recent: bool) -> str | None:
    """Why the sources may lack the last days before `until`, which can flip answers."""
    until = recipe.corpus.until
    today = datetime.now(UTC).date()
    if recipe.dataset.synthetic:
        return None
    if until > today:
        return f"{until} is in the future, so the sources cannot be complete up to it"
    if allow_recent:
        return None
    if until > today - SETTLING_TIME:
        return (
            f"{until} is less than {SETTLING_TIME.days} days ago, and arXiv may not have announced "
            "all its papers yet; wait, or pass --allow-recent"
        )
    return unsettled(sources, until)


def _require_fresh(spool: Spool, recipe: PaperRecipe, window: Window, added: Census) -> None:
    """Stale sources do lasting harm here: whatever they lack can only ever arrive late."""
    require_papers(spool, window, spool.papers_in(Window(window.start, date.max)))
    for period in filter(recipe.has_ended, recipe.periods):
        whole = recipe.window(period)
        new = Window(max(whole.start, window.start), whole.end)
        if new.end - new.start >= SILENCE:
            require_papers(spool, new, sum(map(new.holds, added.by_day)))


def _inherit(root: Path, parent: PaperRelease, census: Census) -> set[str]:
    """Copy and count the parent's corpora and memberships. Returns its papers' ids."""
    seen: set[str] = set()
    for field in parent.recipe.fields:
        papers = parent.papers(field)
        memberships = parent.memberships(field)
        write_files(root, {layout.corpus(field): canonical.rows(papers)})
        write_files(root, {paper_layout.memberships(field): canonical.rows(memberships)})
        census.add_memberships(field, memberships)
        census.add_records(field, papers)
        census.add_papers([paper for paper in papers if paper.id not in seen])
        seen.update(paper.id for paper in papers)
    return seen
