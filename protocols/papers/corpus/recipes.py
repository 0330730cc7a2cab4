"""Reading the recipe of a release of papers, with the files that define its fields."""

import typing
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from msgspec.structs import replace

from foreseal.builders.building import Building
from foreseal.builders.documents import Document
from foreseal.builders.locations import Source, expand, locate
from foreseal.builders.recipes import is_published, protocol_of, with_rounds
from foreseal.protocols.papers.calibration.figures import read_calibration
from foreseal.protocols.papers.rules.recipe import Codebook, Corpus, Labels, PaperRecipe
from foreseal.protocols.papers.sources.columns import PAPER_KEYS
from foreseal.schemas.recipe import Key
from foreseal.support.errors import InputError, suggest
from foreseal.support.file_names import reserved_problem

T = TypeVar("T")


class _HasId(typing.Protocol):
    @property
    def id(self) -> str: ...


Field = TypeVar("Field", bound=_HasId)


@dataclass(frozen=True)
class AuthoredRecipe:
    """A recipe with what is local to its author: paths, column names, and where each rule stands."""

    recipe: PaperRecipe
    document: Document
    codebooks: list[Document] = field(default_factory=list)
    sources: tuple[str, ...] = ()
    columns: dict[str, str] = field(default_factory=dict)
    encoding: str | None = None

    def place(self, key: Key, message: str) -> str:
        if self.codebooks and key[1:2] in (("codebooks",), ("topics",)) and len(key) > 2:
            return self.codebooks[int(key[2])].place(key[3:], message)
        return self.document.place(key, message)

    def located_sources(self) -> list[Source]:
        if not self.sources:
            raise InputError(self.place(("corpus",), "it names no sources; pass --source PATH"))
        return _expand(self.document, ("corpus", "sources"), self.sources, locate)


def read_recipe(document: Document, labels: Labels) -> AuthoredRecipe:
    """Raises one InputError that places every problem. `labels` says whether some are imported."""
    protocol = protocol_of(document)
    if not issubclass(protocol.recipe_kind, PaperRecipe):
        raise InputError(f"{document.path}: a recipe of the protocol {protocol.name} has no papers")
    read = _from_json if is_published(document) else _from_toml
    authored = read(document, Building.of(protocol), labels)
    problems = [authored.place(*flaw) for flaw in authored.recipe.flaws()]
    problems += [
        authored.place(("corpus", "columns", key), f"unknown key{suggest(key, PAPER_KEYS)}")
        for key in authored.columns
        if key not in PAPER_KEYS
    ]
    problems += [
        authored.place((protocol.name, "codebooks", place, "id"), problem)
        for place, book in enumerate(authored.recipe.codebooks if authored.codebooks else ())
        if (problem := reserved_problem(book.id))
    ]
    if problems:
        raise InputError(*problems)
    return authored


def _from_json(document: Document, protocol: Any, labels: Labels) -> AuthoredRecipe:
    name = next(name for name, kind in protocol.schemas().items() if kind is protocol.recipe_kind)
    recipe = document.convert(name, protocol.recipe_kind)
    if recipe.labels == "asserted" and labels == "derived":
        raise InputError(f"{document.path}: its labels were imported; pass them with --memberships")
    return AuthoredRecipe(recipe.with_labels(labels, None), document)


def _from_toml(document: Document, protocol: Any, labels: Labels) -> AuthoredRecipe:
    file = document.convert("recipe-toml", protocol.schemas()["recipe-toml"])
    given = file.corpus
    corpus = Corpus(given.start, given.until, tuple(sorted(set(given.categories))), given.notice)
    table = getattr(file, protocol.name)
    recipe, origins = protocol.from_table(document, file.dataset, corpus, table)
    measured = _expand(document, ("corpus", "calibrations"), given.calibrations, expand)
    calibrations = tuple(map(read_calibration, measured))
    recipe = replace(recipe, scopes=dict(sorted(file.scopes.items())), calibrations=calibrations)
    recipe = with_rounds(recipe, file.rounds, document).with_labels(labels, None)
    return AuthoredRecipe(recipe, document, origins, given.sources, given.columns, given.encoding)


def read_fields(
    document: Document,
    key: Key,
    patterns: Sequence[str],
    read: Callable[[Path], Iterable[tuple[Field, Document]]],
) -> tuple[tuple[Field, ...], list[Document]]:
    """The fields in order of id, and the document that each comes from."""
    found: list[tuple[Field, Document]] = []
    problems: list[str] = []
    for path in _expand(document, key, patterns, expand):
        try:
            found += read(path)
        except InputError as error:
            problems.extend(error.problems)
    if problems:
        raise InputError(*problems)
    found.sort(key=lambda pair: pair[0].id)
    return tuple(each for each, _ in found), [origin for _, origin in found]


def _expand(
    document: Document, key: Key, patterns: Sequence[str], find: Callable[[str, Path], list[T]]
) -> list[T]:
    found: list[T] = []
    for pattern in patterns:
        if not (matches := find(pattern, document.path.parent)):
            raise InputError(document.place(key, f"no file matches {pattern!r}"))
        found += matches
    return list(dict.fromkeys(found))


def read_codebook(path: Path) -> list[tuple[Codebook, Document]]:
    document = Document.read(path)
    return [(document.convert("codebook-toml", Codebook), document)]
