"""Everything in a release that follows from its recipe and corpora, down to the seal."""

from operator import attrgetter
from pathlib import Path

from foreseal.builders.card.readme import front_matter
from foreseal.builders.corpus.census import Census
from foreseal.builders.corpus.quality import assess
from foreseal.builders.protocols import protocol_of
from foreseal.builders.report import BuildReport, Intake
from foreseal.protocols.attention.questions import derive_scopes
from foreseal.release import layout
from foreseal.release.checksums import digest_of, format_sums, sha256
from foreseal.release.folder import hash_files, walk
from foreseal.schemas.manifests import CorpusEntry, CorpusManifest, describe
from foreseal.schemas.recipe import Recipe
from foreseal.support import VERSION, canonical
from foreseal.support.atomic import write_files

_BY_ID = attrgetter("id")


def assemble(
    root: Path,
    recipe: Recipe,
    census: Census,
    parent: str | None,
    intake: Intake,
    warnings: list[str],
    workers: int,
) -> BuildReport:
    """Complete a staging folder that holds the corpora, the memberships and any lineage."""
    hashes = hash_files({name: root / name for name in walk(root)}, workers)

    def write(files: dict[str, bytes]) -> None:
        write_files(root, files)
        hashes.update({name: sha256(data) for name, data in files.items()})

    fields = [protocol_of(recipe).derive(recipe, book, census) for book in recipe.codebooks]
    questions = sorted((each for field in fields for each in field.questions), key=_BY_ID)
    answers = sorted((each for field in fields for each in field.answers), key=_BY_ID)
    scopes = derive_scopes(recipe, questions)
    corpora = tuple(
        CorpusEntry(name, path, census.records[name], (root / path).stat().st_size, hashes[path])
        for name, path in ((name, layout.corpus(name)) for name in recipe.fields)
    )
    write({layout.codebook(field.entry.id): canonical.document(field.entry) for field in fields})
    write(
        {
            layout.RECIPE: canonical.document(recipe),
            layout.QUESTIONS: canonical.rows(questions),
            layout.ANSWERS: canonical.rows(answers),
            layout.SCOPES: canonical.document(scopes),
            layout.CORPUS_MANIFEST: canonical.document(CorpusManifest(corpora)),
        }
    )
    data_files = {name: hashes[name] for name in layout.data_files(recipe.fields)}
    dataset = describe(recipe, data_files, parent, VERSION)
    write({layout.DATASET: canonical.document(dataset)})
    quality = assess(recipe, census, questions)
    write(front_matter(recipe, dataset, census, questions, answers, scopes, quality))
    sums = format_sums(hashes)
    write_files(root, {layout.SUMS: sums})
    unasked = [
        f"{period} ends after `until` and is not a round, so it has no questions"
        for period in recipe.periods
        if not recipe.has_ended(period) and period not in recipe.rounds
    ]
    return BuildReport(
        digest=digest_of(sums),
        name=recipe.dataset.name,
        version=recipe.dataset.version,
        synthetic=recipe.dataset.synthetic,
        fields=len(recipe.fields),
        papers=census.papers,
        records=census.records.total(),
        questions=len(questions),
        scopes={name: len(ids) for name, ids in scopes.items()},
        intake=intake,
        quality=quality,
        warnings=(*warnings, *unasked, *quality.warnings),
    )
