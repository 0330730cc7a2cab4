"""From a recipe of papers and its sources to the draft of a release."""

import typing
from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import Any

from foreseal.builders.assembly import Draft
from foreseal.builders.card.papers import notices, paper_card
from foreseal.builders.card.readme import Card
from foreseal.builders.corpus.calibration import misfits
from foreseal.builders.corpus.census import Census, DerivedField
from foreseal.builders.corpus.gather import Gathered, extend, gather, too_recent
from foreseal.builders.corpus.intake import Inputs, named_sources
from foreseal.builders.corpus.memberships import ImportedLabels
from foreseal.builders.corpus.quality import assess
from foreseal.builders.corpus.recipes import read_recipe
from foreseal.builders.documents import Document
from foreseal.release import layout
from foreseal.release.amendments import voided_questions
from foreseal.release.folder import hash_files, walk, worker_count
from foreseal.release.reader import PaperRelease
from foreseal.schemas.manifests import CorpusEntry, CorpusManifest
from foreseal.schemas.paper_recipe import Codebook, PaperRecipe
from foreseal.support import canonical
from foreseal.support.errors import InputError
from foreseal.support.paths import StrPath


class Deriving(typing.Protocol):
    """What a draft needs of its protocol."""

    def derive(self, recipe: Any, codebook: Codebook, census: Census) -> DerivedField: ...
    def about(self, answers: Sequence[Any]) -> Card: ...


def first_draft(
    protocol: Deriving,
    document: Document,
    root: Path,
    *,
    sources: Sequence[StrPath] = (),
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    memberships: StrPath | None = None,
    skip_invalid: bool = False,
    allow_recent: bool = False,
    workers: int | None = None,
) -> Draft:
    labels = ImportedLabels.at(Path(memberships)) if memberships else None
    authored = read_recipe(document, "asserted" if labels else "derived")
    recipe = authored.recipe.with_labels("asserted", labels.labeller) if labels else authored.recipe
    files = named_sources(sources) if sources else authored.located_sources()
    if problem := too_recent(recipe, files, allow_recent):
        raise InputError(authored.place(("corpus", "until"), problem))
    mapping = {**authored.columns, **(columns or {})}
    encoding = encoding or authored.encoding
    inputs = Inputs(files, mapping, labels, skip_invalid, worker_count(workers), encoding)
    draft = draft_of(protocol, root, gather(root, recipe, inputs), inputs.workers)
    for problem in misfits(recipe, draft.hashes):
        raise InputError(authored.place(("corpus", "calibrations"), problem))
    return draft


def next_draft(
    protocol: Deriving,
    parent: PaperRelease,
    recipe: PaperRecipe,
    root: Path,
    *,
    sources: Sequence[StrPath] = (),
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    memberships: StrPath | None = None,
    skip_invalid: bool = False,
    allow_recent: bool = False,
    allow_gaps: bool = False,
    workers: int | None = None,
) -> Draft:
    if not sources:
        raise InputError("name the new papers with --source")
    files = named_sources(sources)
    if problem := too_recent(recipe, files, allow_recent):
        raise InputError(problem)
    labels = ImportedLabels.at(Path(memberships)) if memberships else None
    if (labels is None) != (recipe.labels == "derived"):
        need = "takes no --memberships" if labels else "needs --memberships for the new papers"
        raise InputError(f"the release's labels are {recipe.labels}, so it {need}")
    if labels and labels.labeller != recipe.labeller:
        raise InputError(f"{memberships}: its labeller is not the one that the release names")
    inputs = Inputs(files, columns or {}, labels, skip_invalid, worker_count(workers), encoding)
    gathered = extend(root, parent, recipe, inputs, allow_gaps)
    return draft_of(protocol, root, gathered, inputs.workers, voided_questions(parent))


def draft_of(
    protocol: Deriving, root: Path, gathered: Gathered, workers: int, void: Container[str] = ()
) -> Draft:
    """The draft of the corpora under `root`. The questions of `void` count for nobody."""
    recipe, census = gathered.recipe, gathered.census
    fields = [protocol.derive(recipe, book, census) for book in recipe.codebooks]
    questions = [each for field in fields for each in field.questions]
    answers = [each for field in fields for each in field.answers]
    answers = [each.voided() if each.id in void else each for each in answers]
    hashes = hash_files({name: root / name for name in walk(root)}, workers)
    corpora = tuple(
        CorpusEntry(name, path, census.records[name], (root / path).stat().st_size, hashes[path])
        for name, path in ((name, layout.corpus(name)) for name in recipe.fields)
    )
    files = {layout.codebook(field.entry.id): canonical.document(field.entry) for field in fields}
    files |= {
        layout.CORPUS_MANIFEST: canonical.document(CorpusManifest(corpora)),
        **notices(recipe, census),
    }
    quality, scored = (
        assess(recipe, census, questions),
        [each for each in answers if not each.unscored],
    )
    unasked = [
        f"{period} ends after `until` and is not a round, so it has no questions"
        for period in recipe.periods
        if not recipe.has_ended(period) and period not in recipe.rounds
    ]
    return Draft(
        recipe,
        questions,
        answers,
        card=paper_card(
            protocol.about(scored), recipe, census, quality, len(questions), len(scored)
        ),
        warnings=(*gathered.warnings, *unasked, *quality.warnings),
        files=files,
        hashes=hashes,
        figures={
            "fields": len(fields),
            "papers": census.papers,
            "records": census.records.total(),
            "intake": gathered.intake,
            "quality": quality,
        },
    )
