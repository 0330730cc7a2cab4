"""Decides whether a question set's documents are sound, and have stayed as they were.

1. Each part is in order and written canonically, no id stands twice, and the manifest is true.
2. The documents that are gone are exactly those that amendments withdrew.
3. Each part of an ancestor still has the same digest of rows.
4. A part that came later is hidden from every question that the ancestor had answered.
"""

from collections.abc import Iterator
from datetime import date

from foreseal.release import layout
from foreseal.release.corpus import PartTally, place_of, read_part
from foreseal.release.corrections import withdrawn
from foreseal.release.reader import Release
from foreseal.release.sealed import Broken
from foreseal.schemas.corpus import CorpusRules, DocumentsManifest, PartEntry
from foreseal.schemas.findings import Finding
from foreseal.support import canonical
from foreseal.support.errors import IncompleteError, excerpt
from foreseal.support.wording import counted
from foreseal.verify.contents import Contents
from foreseal.verify.structure import NOT_CANONICAL


def check_corpus(contents: Contents, rules: CorpusRules) -> None:
    step = contents.derivation
    if (manifest := contents.document(layout.CORPUS_MANIFEST, DocumentsManifest)) is None:
        return
    if [each.path for each in manifest.corpora] != rules.paths:
        message = "it does not list exactly the parts that the recipe has"
        step.findings.append(Finding("derivation", layout.CORPUS_MANIFEST, message))
        return
    gone = [row.id for each in manifest.corpora for row in each.withdrawn]
    ids = set(gone)
    try:
        for stated in (each for each in manifest.corpora if each.path in contents.sound):
            derived = _entry(contents.release, stated, ids)
            contents.compare(layout.CORPUS_MANIFEST, stated, derived)
        if contents.dataset and sorted(gone) != sorted(withdrawn(contents.release)):
            message = "the documents that it lists as withdrawn are not those of the amendments"
            step.findings.append(Finding("lineage", layout.CORPUS_MANIFEST, message))
    except Broken as broken:
        step.findings += broken.findings
    except IncompleteError as error:
        step.lacks(str(error))
    step.notes.append(f"It has {counted(sum(e.records for e in manifest.corpora), 'document')}")
    step.not_checked.append("That the documents' dates are true: the maintainer supplies them")


def _entry(release: Release, stated: PartEntry, ids: set[str]) -> PartEntry:
    """What a part holds. `ids` gains its own."""
    tally = PartTally(stated.path, stated.withdrawn)
    previous = date.min, ""
    for number, (document, line) in enumerate(read_part(release.sealed, stated.path), 1):
        problem = None
        if document.id in ids:
            problem = f"{excerpt(document.id)} is repeated, or was withdrawn"
        elif place_of(document) <= previous:
            problem = "it is out of the order by date and id"
        elif canonical.row(document) != line:
            problem = NOT_CANONICAL
        if problem:
            raise Broken(Finding("schema", stated.path, f"line {number}: {problem}"))
        ids.add(document.id)
        previous = place_of(document)
        tally.add(document, line)
    return tally.entry()


def corpus_changes(
    release: Release, rules: CorpusRules, ancestor: Release, answered_until: date | None
) -> Iterator[Finding]:
    """`answered_until` is the latest cutoff of a question that the ancestor had answered."""
    then = ancestor.dataset.row_digests
    source = f"the ancestor {ancestor.digest[:19]}"
    for path, part in zip(rules.paths, rules.parts, strict=True):
        if path in ancestor.sealed.hashes:
            if release.dataset.row_digests.get(path) != then.get(path, "absent"):
                yield Finding("lineage", path, f"its documents are not those of {source}")
        elif answered_until and (part.unseen_until or date.min) < answered_until:
            message = f"it adds documents for questions that {source} had answered"
            yield Finding("lineage", path, message)
