"""The draft of a release of papers that corrects its parent.

The parent's papers keep their rows. They are only withdrawn, joined by others, or placed anew.
"""

import dataclasses
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, TypeVar

from msgspec.structs import replace

from foreseal.builders.documents import Document
from foreseal.builders.draft import Draft
from foreseal.builders.recipes import as_amended
from foreseal.protocols.papers.corpus.drafts import Deriving, draft_of
from foreseal.protocols.papers.corpus.gather import gather
from foreseal.protocols.papers.corpus.intake import Inputs, fill
from foreseal.protocols.papers.corpus.memberships import ImportedLabels
from foreseal.protocols.papers.corpus.options import AmendedOptions
from foreseal.protocols.papers.corpus.recipes import AuthoredRecipe, read_recipe
from foreseal.protocols.papers.corpus.sorting import in_any_field
from foreseal.protocols.papers.corpus.spool import open_spool
from foreseal.protocols.papers.rules import paper_layout
from foreseal.protocols.papers.rules.calibration_fit import misfits
from foreseal.protocols.papers.rules.paper import (
    Label,
    Membership,
    Paper,
    directions_by_paper,
    split_id,
)
from foreseal.protocols.papers.rules.recipe import Labels, PaperRecipe
from foreseal.protocols.papers.rules.release import PaperRelease
from foreseal.release import layout
from foreseal.release.ancestors import ancestors
from foreseal.release.corrections import voided_questions, withdrawn
from foreseal.release.folder import worker_count
from foreseal.release.row_digests import line_of
from foreseal.schemas.amendments import PaperChange
from foreseal.support import canonical
from foreseal.support.errors import InputError
from foreseal.support.paths import StrPath, several

Row = TypeVar("Row", Paper, Membership)
# A shorter abstract may be a placeholder that many papers share.
_TELLING_LENGTH = 100


def amended_draft(
    protocol: Deriving, parent: PaperRelease, version: str, root: Path, options: AmendedOptions
) -> Draft:
    withdraw = _paper_ids(options.withdraw)
    if unanswered := [id for id in options.void if id not in parent.answers]:
        raise InputError(
            f"{unanswered[0]} is still open; void it once it is resolved, or void its round"
        )
    labels = options.imported_labels()
    workers = worker_count(options.workers)
    rules, authored = _rules(parent, version, options.recipe, labels)
    if not options.sources and _reach(rules) != _reach(parent.recipe):
        raise InputError(
            "this recipe changes which papers belong to a field, so name your papers with --source"
        )
    inherits_labels = rules.labels == "asserted" and not labels
    notes = []
    with TemporaryDirectory(dir=root) as scratch:
        kept = Path(scratch) / "papers.jsonl"
        with kept.open("wb") as file:
            known, gone = _keep(parent, withdraw, file)
            if options.sources:
                known |= {*withdrawn(parent), *parent.late_papers()}
                notes = _add_new(root, rules, options.inputs(authored, None), known, file)
        if inherits_labels:
            labels = _inherited_labels(parent, rules, withdraw, Path(scratch) / "labels.jsonl")
        gathered = gather(root, rules, Inputs([kept], {}, labels, False, workers))
        moves = list(_moves(parent, rules, root))
        if inherits_labels and any(move.old is None for move in moves):
            raise InputError("papers would join a field without labels; pass --memberships for all")
        _retire(rules, root, kept)
    draft = draft_of(protocol, root, gathered, workers, {*voided_questions(parent), *options.void})
    earlier = () if options.memberships else (parent, *ancestors(parent))
    for problem in misfits(rules, draft.hashes, earlier):
        raise InputError(problem)
    files = dict(draft.files)
    if gone:
        lines = sorted(line_of(canonical.row(each)) for each in gone)
        files[f"{layout.ancestor(parent.digest)}/{paper_layout.WITHDRAWN}"] = b"".join(lines)
    return dataclasses.replace(
        draft,
        files=files,
        warnings=(*notes, *draft.warnings),
        report=partial(draft.report, intake=None),
        moved=moves,
        withdrawn=withdraw,
        withdrawn_texts={p.id: p.abstract for p in gone if len(p.abstract) >= _TELLING_LENGTH},
    )


def _paper_ids(given: Sequence[str]) -> list[str]:
    try:
        return sorted({split_id(each)[0] for each in several(given)})
    except ValueError as error:
        raise InputError(f"--withdraw: {error}") from None


def _rules(
    parent: PaperRelease, version: str, file: StrPath | None, labels: ImportedLabels | None
) -> tuple[PaperRecipe, AuthoredRecipe | None]:
    """The new recipe, and its file as it was read, if there is one."""
    old = parent.recipe
    kind: Labels = "asserted" if labels else old.labels
    labeller = labels.labeller if labels else old.labeller
    if file is None:
        return as_amended(old, old, version).with_labels(kind, labeller), None
    authored = read_recipe(Document.read(Path(file)), kind)
    rules = as_amended(authored.recipe, old, version).with_labels(kind, labeller)
    if rules.corpus.until > old.corpus.until:
        raise InputError(
            f"{file}: `until` is after the release's, {old.corpus.until}; use `resolve`"
        )
    # The file may date from before the release was last resolved.
    rules = replace(rules, corpus=replace(rules.corpus, until=old.corpus.until))
    for period in old.rounds:
        rules = rules.with_period(period)
    if problems := [f"{file}: {message}" for _, message in rules.flaws()]:
        raise InputError(*problems)
    return rules, authored


def _reach(recipe: PaperRecipe) -> object:
    """The rules that say which papers belong to a field."""
    books = [
        replace(b, name="", core=False, selected=None, directions=()) for b in recipe.codebooks
    ]
    return books, recipe.corpus.start, recipe.corpus.categories


def _keep(
    parent: PaperRelease, withdraw: Collection[str], file: BinaryIO
) -> tuple[set[str], list[Paper]]:
    """Write the parent's papers but the withdrawn ones. Returns all the ids, and those papers."""
    known = set[str]()
    gone = list[Paper]()
    for papers in chain(map(parent.papers, parent.recipe.fields), [parent.retired_papers()]):
        new = [each for each in papers if each.id not in known]
        known.update(each.id for each in new)
        gone += [each for each in new if each.id in withdraw]
        file.write(canonical.rows([each for each in new if each.id not in withdraw]))
    if unknown := [id for id in withdraw if id not in known]:
        raise InputError(*(f"the release holds no paper {id}" for id in unknown))
    return known, gone


def _add_new(
    root: Path, recipe: PaperRecipe, inputs: Inputs, known: Collection[str], file: BinaryIO
) -> list[str]:
    """Write the sources' papers that belong to a field and are not `known`. Returns warnings."""
    with open_spool(root) as spool:
        warnings = fill(spool, recipe, recipe.corpus.window, inputs)
        spool.drop_released(known)
        for paper, _ in in_any_field(recipe.corpus, recipe.codebooks, spool, recipe.corpus.window):
            file.write(canonical.row(paper))
        return warnings + [f"skipped {problem}" for problem in spool.invalid]


def _inherited_labels(
    parent: PaperRelease, recipe: PaperRecipe, withdraw: Collection[str], path: Path
) -> ImportedLabels:
    labels = []
    for book in (each for each in recipe.codebooks if each.id in parent.recipe.fields):
        known = {each.id for each in book.directions}
        for row in (each for each in parent.memberships(book.id) if each.id not in withdraw):
            if not known.issuperset(row.directions):
                raise InputError(
                    f"{book.id} loses a direction that papers have; pass --memberships"
                )
            labels.append(Label(row.id, book.id, row.directions))
    path.write_bytes(canonical.rows(labels))
    return ImportedLabels(path, None)


def _moves(parent: PaperRelease, recipe: PaperRecipe, root: Path) -> Iterator[PaperChange]:
    for field in sorted({*parent.recipe.fields, *recipe.fields}):
        old = {}
        new = {}
        if field in parent.recipe.fields:
            old = directions_by_paper(parent.papers(field), parent.memberships(field))
        if field in recipe.fields:
            papers = _rows(root / layout.corpus(field), Paper)
            memberships = _rows(root / paper_layout.memberships(field), Membership)
            new = directions_by_paper(papers, memberships)
        for day, id in sorted(old.keys() | new.keys()):
            if old.get((day, id)) != new.get((day, id)):
                yield PaperChange(field, id, day, old.get((day, id)), new.get((day, id)))


def _retire(recipe: PaperRecipe, root: Path, kept: Path) -> None:
    """Keep the rows that are in no corpus any more, since the ancestors' hashes need them."""
    held = {each.id for f in recipe.fields for each in _rows(root / layout.corpus(f), Paper)}
    retired = [paper for paper in _rows(kept, Paper) if paper.id not in held]
    retired.sort(key=lambda paper: (paper.date, paper.id))
    (root / layout.RETIRED).unlink(missing_ok=True)
    if retired:
        (root / layout.RETIRED).write_bytes(canonical.rows(retired))


def _rows(path: Path, kind: type[Row]) -> Iterator[Row]:
    with path.open("rb") as file:
        yield from (canonical.parse_row(line, kind) for line in file)
