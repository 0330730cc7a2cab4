"""From a recipe of papers and its sources to the draft of a release."""

import typing
from collections.abc import Container, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from foreseal.builders.documents import Document
from foreseal.builders.draft import Card, Draft
from foreseal.protocols.papers.corpus.card import notices, paper_card
from foreseal.protocols.papers.corpus.gather import Gathered, carry_over, extend, gather, too_recent
from foreseal.protocols.papers.corpus.options import FirstOptions, NextOptions
from foreseal.protocols.papers.corpus.quality import assess
from foreseal.protocols.papers.corpus.recipes import read_recipe
from foreseal.protocols.papers.reports import PaperBuildReport
from foreseal.protocols.papers.rules import paper_layout
from foreseal.protocols.papers.rules.calibration_fit import misfits
from foreseal.protocols.papers.rules.census import Census, DerivedField
from foreseal.protocols.papers.rules.paper import CorpusEntry, CorpusManifest
from foreseal.protocols.papers.rules.recipe import Codebook, PaperRecipe
from foreseal.protocols.papers.rules.release import PaperRelease
from foreseal.release import layout
from foreseal.release.corrections import voided_questions
from foreseal.release.folder import hash_files, walk, worker_count
from foreseal.support import canonical
from foreseal.support.errors import InputError


class Deriving(typing.Protocol):
    """What a draft needs of its protocol."""

    def derive_field(self, recipe: Any, codebook: Codebook, census: Census) -> DerivedField: ...
    def about(self, answers: Sequence[Any]) -> Card: ...


def first_draft(protocol: Deriving, document: Document, root: Path, options: FirstOptions) -> Draft:
    labels = options.imported_labels()
    authored = read_recipe(document, "asserted" if labels else "derived")
    recipe = authored.recipe.with_labels("asserted", labels.labeller) if labels else authored.recipe
    inputs = options.inputs(authored, labels)
    if problem := too_recent(recipe, inputs.sources, options.allow_recent):
        raise InputError(authored.place(("corpus", "until"), problem))
    draft = draft_of(protocol, root, gather(root, recipe, inputs), inputs.workers)
    for problem in misfits(recipe, draft.hashes):
        raise InputError(authored.place(("corpus", "calibrations"), problem))
    return draft


def next_draft(
    protocol: Deriving, parent: PaperRelease, recipe: PaperRecipe, root: Path, options: NextOptions
) -> Draft:
    if recipe.corpus.until == parent.recipe.corpus.until:
        if options.sources or options.memberships:
            raise InputError(f"--until must be later than the release's own, {recipe.corpus.until}")
        gathered = carry_over(root, parent, recipe)
        workers = worker_count(options.workers)
        return draft_of(protocol, root, gathered, workers, voided_questions(parent))
    if not options.sources:
        raise InputError("name the new papers with --source")
    labels = options.imported_labels()
    inputs = options.inputs(None, labels)
    if problem := too_recent(recipe, inputs.sources, options.allow_recent):
        raise InputError(problem)
    if (labels is None) != (recipe.labels == "derived"):
        need = "takes no --memberships" if labels else "needs --memberships for the new papers"
        raise InputError(f"the release's labels are {recipe.labels}, so it {need}")
    if labels and labels.labeller != recipe.labeller:
        raise InputError(
            f"{options.memberships}: its labeller is not the one that the release names"
        )
    gathered = extend(root, parent, recipe, inputs, options.allow_gaps)
    return draft_of(protocol, root, gathered, inputs.workers, voided_questions(parent))


def draft_of(
    protocol: Deriving, root: Path, gathered: Gathered, workers: int, void: Container[str] = ()
) -> Draft:
    """The draft of the corpora under `root`. The questions of `void` count for nobody."""
    recipe = gathered.recipe
    census = gathered.census
    fields = [protocol.derive_field(recipe, book, census) for book in recipe.codebooks]
    questions = [each for field in fields for each in field.questions]
    answers = [each for field in fields for each in field.answers]
    answers = [each.voided() if each.id in void else each for each in answers]
    hashes = hash_files({name: root / name for name in walk(root)}, workers)
    corpora = []
    for name in recipe.fields:
        path = layout.corpus(name)
        size = (root / path).stat().st_size
        corpora.append(CorpusEntry(name, path, census.records[name], size, hashes[path]))
    files = {paper_layout.codebook(f.entry.id): canonical.document(f.entry) for f in fields}
    files[layout.CORPUS_MANIFEST] = canonical.document(CorpusManifest(tuple(corpora)))
    files |= notices(recipe, census)
    quality = assess(recipe, census, questions)
    scored = [each for each in answers if not each.unscored]
    unasked = [
        f"{period} ends after `until` and is not a round, so it has no questions"
        for period in recipe.periods
        if not recipe.has_ended(period) and period not in recipe.rounds
    ]
    card = paper_card(protocol.about(scored), recipe, census, quality, len(questions), len(scored))
    return Draft(
        recipe,
        questions,
        answers,
        card=card,
        warnings=(*gathered.warnings, *unasked, *quality.warnings),
        files=files,
        hashes=hashes,
        report=partial(
            PaperBuildReport,
            fields=len(fields),
            papers=census.papers,
            records=census.records.total(),
            intake=gathered.intake,
            quality=quality,
        ),
    )
