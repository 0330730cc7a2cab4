"""What `diff` says of two releases' papers."""

from collections.abc import Collection, Mapping
from datetime import date

from msgspec.structs import replace

from foreseal.protocols.papers.reports import PaperDiffReport
from foreseal.protocols.papers.rules import paper_layout
from foreseal.protocols.papers.rules.paper import LatePaper
from foreseal.protocols.papers.rules.release import PaperRelease
from foreseal.release import layout
from foreseal.release.ancestors import ancestors
from foreseal.release.checksums import sha256
from foreseal.release.corrections import withdrawn
from foreseal.schemas.amendments import Changes, changes
from foreseal.support import canonical


def compare_papers(
    old: PaperRelease, new: PaperRelease, report: PaperDiffReport, absent: Collection[str]
) -> PaperDiffReport:
    files = report.files
    if not any(map(layout.is_corpus, (*files.added, *files.removed, *files.changed))):
        return replace(report, papers=Changes((), (), ()))
    if not any(map(layout.is_corpus, absent)):
        report = _with_papers(report, old, new)
    papers = report.papers
    declares_gaps = bool(report.withdrawn or report.omitted or report.late)
    has_other_papers = papers is None or bool(papers.removed or papers.changed) or declares_gaps
    if report.comparable and has_other_papers:
        caveat = ", though forecasters may have seen different papers."
        return replace(report, summary=report.summary.removesuffix(".") + caveat)
    return report


def _with_papers(report: PaperDiffReport, old: PaperRelease, new: PaperRelease) -> PaperDiffReport:
    before = _fingerprints(old)
    after = _fingerprints(new)
    papers = changes(before, after)
    late = _late(old, {id: after[id][0] for id in papers.added})
    late |= _late(new, {id: before[id][0] for id in papers.removed})
    gone = withdrawn(old) & {*papers.added} | withdrawn(new) & {*papers.removed}
    covered = old.recipe.corpus.window
    declared = late | gone
    omitted = tuple(id for id in papers.added if id not in declared and covered.holds(after[id][0]))
    return replace(
        report,
        papers=papers,
        late=tuple(sorted(late)),
        omitted=omitted,
        withdrawn=tuple(sorted(gone)),
    )


def _fingerprints(release: PaperRelease) -> dict[str, tuple[date, str]]:
    """Each paper's date, and a hash of its row."""
    papers = (paper for field in release.recipe.fields for paper in release.papers(field))
    return {paper.id: (paper.date, sha256(canonical.row(paper))[:32]) for paper in papers}


def _late(release: PaperRelease, dates: Mapping[str, date]) -> set[str]:
    """The papers that a release declares late, and that are so by the other release's `dates`."""
    late = set()
    for ancestor in ancestors(release):
        if isinstance(ancestor, PaperRelease):
            listing = f"{layout.ancestor(ancestor.digest)}/{paper_layout.LATE}"
            rows = release.sealed.rows(listing, LatePaper)
            until = ancestor.recipe.corpus.until
            late |= {row.id for row in rows if dates.get(row.id, until) < until}
    return late
