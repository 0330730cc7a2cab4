"""Step 4 for papers: the fields, memberships, questions, scopes and answers, made again."""

from collections.abc import Iterator
from contextlib import suppress

from foreseal.protocols.papers.checks.amended_papers import check_amended_papers
from foreseal.protocols.papers.checks.rows import offset_of
from foreseal.protocols.papers.checks.scan import Scan, scan_corpora
from foreseal.protocols.papers.rules import paper_layout
from foreseal.protocols.papers.rules.calibration_fit import misfits
from foreseal.protocols.papers.rules.census import DerivedField, DeriveField, notice_files
from foreseal.protocols.papers.rules.paper import CorpusEntry, CorpusManifest, FieldEntry, LatePaper
from foreseal.protocols.papers.rules.recipe import PaperRecipe
from foreseal.protocols.papers.rules.release import PaperRelease
from foreseal.release import layout
from foreseal.release.ancestors import ancestors
from foreseal.release.corrections import amendments
from foreseal.release.folder import hash_file
from foreseal.release.sealed import Broken
from foreseal.schemas.findings import Finding
from foreseal.support.compare import differences
from foreseal.verify.contents import Contents


def check_papers(contents: Contents, recipe: PaperRecipe, derive: DeriveField) -> None:
    sealed = contents.release.sealed
    step = contents.derivation
    bulk = [
        path(field) for field in recipe.fields for path in (layout.corpus, paper_layout.memberships)
    ]
    files = {name: sealed.locate(name) for name in bulk if name in contents.sound}
    scan = scan_corpora(recipe, files, contents.workers)
    for finding in scan.findings:
        (step if finding.code == "derivation" else contents.structure).findings.append(finding)
    for name in notice_files(recipe, scan.census):
        contents.has(name)
    if manifest := contents.document(layout.CORPUS_MANIFEST, CorpusManifest):
        problems = _corpus_problems(contents, manifest, recipe, scan)
        contents.structure.findings += [
            Finding("schema", layout.CORPUS_MANIFEST, each) for each in problems
        ]
    # A field is passed over if the file that its answers follow from cannot be read.
    basis = paper_layout.memberships if recipe.has_directions else layout.corpus
    fields = [
        derive(recipe, book, scan.census) for book in recipe.codebooks if basis(book.id) in files
    ]
    _compare_fields(contents, recipe, fields)
    if recipe.calibrations:
        with suppress(Broken):  # a broken lineage has findings of its own
            problems = misfits(recipe, sealed.hashes, ancestors(contents.release))
            step.findings += [Finding("derivation", layout.RECIPE, each) for each in problems]
        step.not_checked.append("A calibration's counts: they are the maintainer's report")
    if recipe.labels == "asserted":
        step.not_checked.append("The labels: they were imported, and cannot be derived")
    step.not_checked.append(
        "That no paper was left out or misdated: `foreseal audit` compares with your own sources"
    )


def check_earlier_papers(
    contents: Contents, ancestor: PaperRelease, derive: DeriveField
) -> Iterator[Finding]:
    """Step 5: an ancestor's papers are all here, as they were or as amendments declare."""
    if not amendments(contents.release):
        yield from _check_prefixes(contents, ancestor)
    elif ancestor.digest == contents.release.dataset.parent:  # one pass serves all the ancestors
        yield from check_amended_papers(contents, derive)
    late = f"{layout.ancestor(ancestor.digest)}/{paper_layout.LATE}"
    until = ancestor.recipe.corpus.until
    if any(row.date >= until for row in contents.release.sealed.rows(late, LatePaper)):
        yield Finding("lineage", late, f"it lists a paper as late that is not dated before {until}")


def _check_prefixes(contents: Contents, ancestor: PaperRelease) -> Iterator[Finding]:
    """The files are sorted, so an ancestor's rows must be a prefix of each."""
    sealed = contents.release.sealed
    until = ancestor.recipe.corpus.until
    for field in ancestor.recipe.fields:
        for name in (layout.corpus(field), paper_layout.memberships(field)):
            if name not in contents.sound:
                contents.lineage.whole = False
                continue
            path = sealed.locate(name)
            with path.open("rb") as file:
                size = offset_of(file, path.stat().st_size, (until, ""))
            if hash_file(path, size) != ancestor.sealed.hashes.get(name):
                message = (
                    f"its rows before {until} are not those of the ancestor {ancestor.digest[:19]}"
                )
                yield Finding("lineage", name, message)


def _compare_fields(contents: Contents, recipe: PaperRecipe, fields: list[DerivedField]) -> None:
    entries = {field.entry.id: field.entry for field in fields}
    questions = {each.id: each for field in fields for each in field.questions}
    answers = {each.id: each for field in fields for each in field.answers}
    void = contents.voided & answers.keys()
    answers |= {id: answers[id].voided() for id in void}
    passed_over = set(recipe.fields) - entries.keys()
    for name in recipe.fields:
        entry = contents.document(paper_layout.codebook(name), FieldEntry)
        if entry and name in entries:
            contents.compare(paper_layout.codebook(name), entry, entries[name])
    for path, published, derived in (
        (layout.QUESTIONS, contents.questions, questions),
        (layout.ANSWERS, contents.answers, answers),
    ):
        if published is not None:
            kept = {
                id: row for id, row in published.items() if id.partition("/")[0] not in passed_over
            }
            contents.compare(path, kept, derived)
    if contents.scopes is not None and not passed_over:
        scopes = contents.release.protocol.scopes(recipe, list(questions.values()))
        contents.compare(layout.SCOPES, contents.scopes, scopes)


def _corpus_problems(
    contents: Contents, manifest: CorpusManifest, recipe: PaperRecipe, scan: Scan
) -> Iterator[str]:
    if [entry.field for entry in manifest.corpora] != recipe.fields:
        yield "it does not list the recipe's fields, each once and in order"
    for entry in manifest.corpora:
        path = layout.corpus(entry.field)
        sound = path in contents.sound
        actual = CorpusEntry(
            field=entry.field,
            path=path,
            records=scan.lines[path] if sound else entry.records,
            bytes=contents.release.sealed.locate(path).stat().st_size if sound else entry.bytes,
            sha256=contents.release.sealed.hashes.get(path, entry.sha256),
        )
        yield from differences({path: entry}, {path: actual}, "the file")
