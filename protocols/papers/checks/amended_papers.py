"""Step 5 for a lineage with amendments: undo each one, and the ancestors' hashes must come back.
The answers that were amended are derived again as well.

A withdrawn paper's text is gone, so a corpus that held it is held to its digest of rows instead.
An ancestor from before format 3 has none, and needs the help of a release that still has the text.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import cast

from foreseal.protocols.papers.rules import paper_layout
from foreseal.protocols.papers.rules.census import Census, DeriveField
from foreseal.protocols.papers.rules.paper import Membership, Paper, Placed, directions_by_paper
from foreseal.protocols.papers.rules.release import PaperRelease
from foreseal.protocols.papers.rules.terms import TermRules
from foreseal.release import layout
from foreseal.release.ancestors import ancestors
from foreseal.release.checksums import sha256
from foreseal.release.corrections import amendments, voided_questions, withdrawn
from foreseal.release.reader import Release
from foreseal.release.row_digests import line_of, row_digest
from foreseal.release.sealed import Broken
from foreseal.schemas.amendments import Amendment
from foreseal.schemas.corpus import WithdrawnRow
from foreseal.schemas.findings import Finding
from foreseal.support import canonical
from foreseal.support.compare import differences
from foreseal.support.errors import InputError
from foreseal.verify.contents import Contents


def check_amended_papers(contents: Contents, derive: DeriveField) -> Iterator[Finding]:
    """Hold every ancestor's corpora and memberships to today's, and to the records between."""
    release = cast(PaperRelease, contents.release)
    bulk = {*paper_layout.data_files(release.recipe.fields), layout.RETIRED}
    if not bulk & release.sealed.hashes.keys() <= contents.sound:
        contents.lineage.whole = False
        return
    line = [each for each in ancestors(release) if isinstance(each, PaperRelease)]
    yield from _record_findings(amendments(release), {each.digest: each for each in line})
    texts = _Texts(release, contents.parents)
    yield from texts.findings
    for field in sorted({name for each in (release, *line) for name in each.recipe.fields}):
        yield from _field_findings(release, line, field, texts, derive)
    _report_gaps(contents, [each for each in line if each.digest in texts.lacking])


class _Texts:
    """The rows of the papers that amendments took out of a corpus, wherever they can be had."""

    def __init__(self, release: PaperRelease, given: Sequence[Release]) -> None:
        self.withdrawn = withdrawn(release)
        self.findings = list[Finding]()
        self.parents = [each for each in given if isinstance(each, PaperRelease)]
        # The ancestors for which a withdrawn paper's row could not be had.
        self.lacking: set[str] = set()
        self.rows: dict[str, Paper] = {}
        self.lines = _withdrawn_lines(release)
        self._wanted = self.withdrawn | {
            each.id for record in amendments(release) for each in record.papers if each.new is None
        }
        retired = release.retired_papers()
        self.findings += _retired_findings(release, retired)
        self._take_own(layout.RETIRED, retired)
        for field in release.recipe.fields:
            self._take_own(layout.corpus(field), release.papers(field))
        for parent in self.parents:
            self._take_withdrawn(parent, amendments(release))

    def _take_own(self, name: str, papers: Sequence[Paper]) -> None:
        for paper in (each for each in papers if each.id in self._wanted):
            self.rows[paper.id] = paper
            if paper.id in self.withdrawn:
                self.findings.append(
                    Finding("lineage", name, f"{paper.id} was withdrawn, but is here")
                )

    def _take_withdrawn(self, parent: PaperRelease, records: Sequence[Amendment]) -> None:
        fields = {each.field for r in records for each in r.papers if each.id in self.withdrawn}
        try:
            sources = [parent.papers(field) for field in fields.intersection(parent.recipe.fields)]
            for papers in (*sources, parent.retired_papers()):
                self.rows |= {each.id: each for each in papers if each.id in self.withdrawn}
        except Broken as broken:
            raise InputError("the --parent is not whole", *broken.problems) from None


def _withdrawn_lines(release: PaperRelease) -> dict[tuple[date, str], bytes]:
    """What stands for each withdrawn paper in a digest of rows, by its date and id."""
    lines: dict[tuple[date, str], bytes] = {}
    for record in amendments(release):
        name = f"{layout.ancestor(record.parent)}/{paper_layout.WITHDRAWN}"
        if name in release.sealed.hashes:
            kept = release.sealed.rows(name, WithdrawnRow)
            lines |= {(each.date, each.id): canonical.row(each) for each in kept}
    return lines


def _retired_findings(release: PaperRelease, retired: Sequence[Paper]) -> Iterator[Finding]:
    corpus = release.recipe.corpus
    in_range = [each for each in retired if corpus.window.holds(each.date)]
    due = [each for each in in_range if corpus.admits(each.categories)]
    placements = TermRules(release.recipe.codebooks).place([each.text for each in due])
    for paper, fields in zip(due, placements, strict=True):
        if fields:
            yield Finding("lineage", layout.RETIRED, f"{paper.id} belongs in {', '.join(fields)}")


def _record_findings(
    records: Sequence[Amendment], line: Mapping[str, PaperRelease]
) -> Iterator[Finding]:
    """What no hash would show: rows that stand for nothing."""
    taken_out: set[str] = set()
    for record in records:
        taken_out |= {each.id for each in record.papers if each.new is None}
        problems = [f"{id} was in no corpus" for id in sorted(set(record.withdrawn) - taken_out)]
        fields = {name for each in line.values() for name in each.recipe.fields}
        problems += [
            f"its row of {each.id} in {each.field} stands for no change"
            for each in record.papers
            if each.old == each.new or (each.old is not None and each.field not in fields)
        ]
        yield from (Finding("lineage", layout.amendment(record.parent), each) for each in problems)


def _field_findings(
    release: PaperRelease,
    line: Sequence[PaperRelease],
    field: str,
    texts: _Texts,
    derive: DeriveField,
) -> Iterator[Finding]:
    is_current = field in release.recipe.fields
    papers = {each.id: each for each in release.papers(field)} if is_current else {}
    placed = directions_by_paper(papers.values(), release.memberships(field) if is_current else ())
    amended = {each.parent: each.papers for each in amendments(release)}
    rows = texts.rows | papers
    for ancestor in line:
        until = ancestor.recipe.corpus.until
        for change in (each for each in amended.get(ancestor.digest, ()) if each.field == field):
            if placed.pop((change.date, change.id), None) != change.new or change.date >= until:
                message = f"it misstates what became of {change.id} in {field}"
                yield Finding("lineage", layout.amendment(ancestor.digest), message)
            if change.old is not None:
                placed[change.date, change.id] = change.old
        then = {key: placed[key] for key in sorted(placed) if key[0] < until}
        for name in _files_that_differ(ancestor, field, then, rows, texts):
            message = (
                f"with the declared changes undone, its rows before {until} are not those of the "
                f"ancestor {ancestor.digest[:19]}"
            )
            yield Finding("lineage", name, message)
        is_of_this_protocol = ancestor.protocol is release.protocol  # if not, that is a finding
        if ancestor.digest in amended and field in ancestor.recipe.fields and is_of_this_protocol:
            for problem in _underived(ancestor, field, then, rows, derive):
                yield Finding("lineage", layout.ancestor(ancestor.digest), problem)


def _underived(
    ancestor: PaperRelease,
    field: str,
    placed: Placed,
    rows: Mapping[str, Paper],
    derive: DeriveField,
) -> Iterator[str]:
    """A round ranks under answers that were amended since, so those must follow from their papers too."""
    recipe = ancestor.recipe
    book = ancestor.codebook(field)
    known = [key for key in placed if key[1] in rows]
    placements = TermRules([book]).place([rows[id].text for _, id in known])
    for key, placement in zip(known, placements, strict=True):
        is_derived = recipe.labels == "derived"
        if field not in placement or (is_derived and placement[field] != placed[key]):
            yield f"its terms do not put {key[1]} where it was in {field}"
    census = Census.for_recipe(recipe)
    census.listings[field] = list(placed)
    census.add_memberships(field, _memberships(placed))
    derived = derive(recipe, book, census)
    void = voided_questions(ancestor)
    answers = [each.voided() if each.id in void else each for each in derived.answers]
    for published, due in ((ancestor.questions, derived.questions), (ancestor.answers, answers)):
        own = {id: row for id, row in published.items() if id.partition("/")[0] == field}
        yield from differences(own, {each.id: each for each in due}, "the derivation")


def _memberships(placed: Placed) -> list[Membership]:
    return [Membership(id, day, each) for (day, id), each in placed.items() if each]


def _files_that_differ(
    ancestor: PaperRelease, field: str, placed: Placed, rows: Mapping[str, Paper], texts: _Texts
) -> Iterator[str]:
    def differs(name: str, records: Sequence[object]) -> bool:
        return sha256(canonical.rows(records)) != ancestor.sealed.hashes.get(name, sha256(b""))

    if differs(paper_layout.memberships(field), _memberships(placed)):
        yield paper_layout.memberships(field)
    absent = {id for _, id in placed if id not in rows}
    is_given = any(each.digest == ancestor.digest for each in texts.parents)
    corpus = layout.corpus(field)
    if not absent or not absent <= texts.withdrawn or is_given:
        if absent or differs(corpus, [rows[id] for _, id in placed]):
            yield corpus
    elif ancestor.dataset.format < 3:
        texts.lacking.add(ancestor.digest)
    else:
        lines = (
            texts.lines.get((day, id), b"?") if id in absent else line_of(canonical.row(rows[id]))
            for day, id in placed
        )
        if row_digest(lines) != ancestor.dataset.row_digests.get(corpus):
            yield corpus


def _report_gaps(contents: Contents, unproven: Sequence[PaperRelease]) -> None:
    if not unproven:
        return
    versions = ", ".join(each.dataset.version for each in unproven)
    claim = (
        f"That no other paper was changed in the corpora that lost a withdrawn one since {versions}"
    )
    if contents.release.dataset.format >= 3:
        contents.lineage.excuse(
            f"{claim}: their hashes need its text. Pass that release as --parent"
        )
    elif contents.is_signed:
        contents.lineage.not_checked.append(f"{claim}: this rests on the signer's word")
    else:
        contents.lineage.excuse(
            f"{claim}: their hashes need its text. Pass that release as --parent, or --signers"
        )
