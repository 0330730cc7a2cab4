"""Step 3 for the small files: schemas, unique ids, order, and manifests that agree."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BytesIO
from typing import Any, TypeVar

from foreseal.builders.card.croissant import stated_hashes
from foreseal.release import layout
from foreseal.release.reader import read_recipe
from foreseal.release.sealed import Broken, Sealed
from foreseal.schemas.findings import Finding
from foreseal.schemas.manifests import CorpusEntry, CorpusManifest, Dataset, Scopes, describe
from foreseal.schemas.papers import FieldEntry
from foreseal.schemas.recipe import Recipe
from foreseal.support.compare import differences
from foreseal.verify.corpora import Scan
from foreseal.verify.files import Inventory
from foreseal.verify.report import Step
from foreseal.verify.rows import strict_row

T = TypeVar("T")


@dataclass(frozen=True)
class Published:
    """The small files. One that is absent, damaged or unreadable is None, or is left out."""

    dataset: Dataset | None
    recipe: Recipe | None
    questions: dict[str, Any] | None
    answers: dict[str, Any] | None
    scopes: Scopes | None
    manifest: CorpusManifest | None
    codebooks: dict[str, FieldEntry]
    croissant: dict[str, Any] | None

    @property
    def is_whole(self) -> bool:
        return None not in (self.dataset, self.recipe, self.questions, self.answers, self.scopes)


class Reader:
    """Parses files that passed step 1, and turns what is wrong with them into findings."""

    def __init__(self, inventory: Inventory, step: Step) -> None:
        self._inventory, self._step = inventory, step

    def has(self, name: str) -> bool:
        if name not in self._inventory.sealed.hashes:
            message = f"a release needs this file, but {layout.SUMS} does not list it"
            self._step.findings.append(Finding("missing", name, message))
        elif name not in self._inventory.sound:
            self._step.whole = False
        return name in self._inventory.sound

    def load(self, name: str, read: Callable[[Sealed], T]) -> T | None:
        try:
            return read(self._inventory.sealed) if self.has(name) else None
        except Broken as broken:
            self._step.findings += broken.findings
            return None

    def document(self, name: str, kind: type[T]) -> T | None:
        return self.load(name, lambda sealed: sealed.document(name, kind))

    def rows(self, name: str, kind: Any) -> dict[str, Any] | None:
        if (data := self.load(name, lambda sealed: sealed.read(name))) is None:
            return None
        rows: dict[str, Any] = {}
        previous = ""
        for number, line in enumerate(BytesIO(data), 1):
            row, problem = strict_row(line, kind)
            if row is not None:
                if row.id <= previous:
                    problem = f"{row.id} is repeated, or out of the order by id"
                rows[row.id], previous = row, row.id
            if problem:
                self._step.findings.append(Finding("schema", name, f"line {number}: {problem}"))
        return rows


def read_published(inventory: Inventory, step: Step) -> Published:
    reader = Reader(inventory, step)
    dataset = reader.document(layout.DATASET, Dataset)
    recipe = reader.load(layout.RECIPE, read_recipe)
    for name in layout.PROSE:
        reader.has(name)
    codebooks = {}
    for field in recipe.fields if recipe else ():
        reader.has(layout.corpus(field))
        reader.has(layout.memberships(field))
        if entry := reader.document(layout.codebook(field), FieldEntry):
            codebooks[field] = entry
    return Published(
        dataset=dataset,
        recipe=recipe,
        questions=reader.rows(layout.QUESTIONS, recipe.question_kind) if recipe else None,
        answers=reader.rows(layout.ANSWERS, recipe.answer_kind) if recipe else None,
        scopes=reader.document(layout.SCOPES, Scopes),
        manifest=reader.document(layout.CORPUS_MANIFEST, CorpusManifest),
        codebooks=codebooks,
        croissant=reader.document(layout.CROISSANT, dict),
    )


def check_manifests(
    inventory: Inventory, published: Published, recipe: Recipe, scan: Scan
) -> Iterator[Finding]:
    hashes, data_files = inventory.sealed.hashes, set(layout.data_files(recipe.fields))
    for name in sorted(hashes.keys() - data_files):
        if name.startswith(layout.DATA_FOLDERS):
            yield Finding("unexpected", name, "it is listed, but the recipe does not call for it")
    listed = {name: hashes[name] for name in data_files & hashes.keys()}
    if published.croissant is not None:
        for difference in differences(stated_hashes(published.croissant), listed, layout.SUMS):
            yield Finding("schema", layout.CROISSANT, difference)
    if dataset := published.dataset:
        expected = describe(recipe, listed, dataset.parent, dataset.tool_version)
        for difference in differences(dataset, expected, "the release"):
            yield Finding("schema", layout.DATASET, difference)
    if manifest := published.manifest:
        for problem in _corpus_problems(inventory, manifest, recipe, scan):
            yield Finding("schema", layout.CORPUS_MANIFEST, problem)


def _corpus_problems(
    inventory: Inventory, manifest: CorpusManifest, recipe: Recipe, scan: Scan
) -> Iterator[str]:
    if [entry.field for entry in manifest.corpora] != recipe.fields:
        yield "it does not list the recipe's fields, each once and in order"
    for entry in manifest.corpora:
        path = layout.corpus(entry.field)
        sound = path in inventory.sound
        actual = CorpusEntry(
            field=entry.field,
            path=path,
            records=scan.lines[path] if sound else entry.records,
            bytes=inventory.sealed.locate(path).stat().st_size if sound else entry.bytes,
            sha256=inventory.sealed.hashes.get(path, entry.sha256),
        )
        yield from differences({path: entry}, {path: actual}, "the file")
