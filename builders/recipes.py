"""Reading a recipe, from TOML with its codebooks or from a release's `recipe.json`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar, get_args

from msgspec.structs import replace

from foreseal.builders.corpus.sources.columns import PAPER_KEYS
from foreseal.builders.corpus.sources.locations import Source, expand, locate
from foreseal.builders.documents import Document
from foreseal.protocols.attention.recipe import Attention, AttentionRecipe
from foreseal.protocols.attention.records import Task
from foreseal.protocols.ideas.records import Ideas, IdeasRecipe, Topic
from foreseal.protocols.ideas.topics import read_topics
from foreseal.schemas.protocols import recipe_kind
from foreseal.schemas.published import schema_name
from foreseal.schemas.recipe import Codebook, Corpus, Key, Labels, Recipe
from foreseal.schemas.recipe_file import RecipeFile
from foreseal.support.errors import InputError, suggest

T = TypeVar("T")
Field = TypeVar("Field", Codebook, Topic)


@dataclass(frozen=True)
class AuthoredRecipe:
    """A recipe with what is local to its author: paths, column names, and where each rule stands."""

    recipe: Recipe
    document: Document
    codebooks: list[Document] = field(default_factory=list)
    sources: tuple[str, ...] = ()
    columns: dict[str, str] = field(default_factory=dict)

    def place(self, key: Key, message: str) -> str:
        if self.codebooks and key[1:2] in (("codebooks",), ("topics",)) and len(key) > 2:
            return self.codebooks[int(key[2])].place(key[3:], message)
        return self.document.place(key, message)

    def located_sources(self) -> list[Source]:
        if not self.sources:
            raise InputError(self.place(("corpus",), "it names no sources; pass --source PATH"))
        return _expand(self.document, ("corpus", "sources"), self.sources, locate)


def read_recipe(path: Path, labels: Labels) -> AuthoredRecipe:
    document = Document.read(path)
    document.read_dates()
    from_json = document.text.lstrip().startswith("{")
    authored = (_from_json if from_json else _from_toml)(document, labels)
    problems = [authored.place(*flaw) for flaw in authored.recipe.flaws()]
    problems += [
        authored.place(("corpus", "columns", key), f"unknown key{suggest(key, PAPER_KEYS)}")
        for key in authored.columns
        if key not in PAPER_KEYS
    ]
    if problems:
        raise InputError(*problems)
    return authored


def _from_json(document: Document, labels: Labels) -> AuthoredRecipe:
    kind = recipe_kind(document.data)
    recipe = document.convert(schema_name(kind), kind)
    if recipe.labels == "asserted" and labels == "derived":
        raise InputError(f"{document.path}: its labels were imported; pass them with --memberships")
    return AuthoredRecipe(recipe.with_labels(labels, None), document)


def _from_toml(document: Document, labels: Labels) -> AuthoredRecipe:
    file = document.convert("recipe-toml", RecipeFile)
    corpus = Corpus(
        file.corpus.start, file.corpus.until, tuple(sorted(set(file.corpus.categories)))
    )
    recipe: Recipe
    if (table := file.attention) and not file.ideas:
        books, origins = _fields(
            document, ("attention", "codebooks"), table.codebooks, _read_codebook
        )
        tasks = tuple(task for task in get_args(Task) if task in table.tasks)
        recipe = AttentionRecipe(
            file.dataset, corpus, Attention(table.periods, tasks, labels, None, books), rounds={}
        )
    elif (ideas := file.ideas) and not file.attention:
        topics, origins = _fields(document, ("ideas", "topics"), ideas.topics, read_topics)
        rules = Ideas(
            ideas.first_cutoff, ideas.last_cutoff, ideas.target_months, ideas.min_history, topics
        )
        recipe = IdeasRecipe(file.dataset, corpus, rules, rounds={})
    else:
        raise InputError(
            document.place((), "a recipe needs exactly one of [attention] and [ideas]")
        )
    for period, asked in sorted(file.rounds.items()):
        try:
            recipe = replace(
                recipe, rounds=recipe.rounds | {period: recipe.new_round(period, asked)}
            )
        except ValueError as error:
            raise InputError(document.place(("rounds", period), str(error))) from None
    recipe = recipe.with_labels(labels, None)
    return AuthoredRecipe(recipe, document, origins, file.corpus.sources, file.corpus.columns)


def _read_codebook(path: Path) -> list[tuple[Codebook, Document]]:
    document = Document.read(path)
    return [(document.convert("codebook-toml", Codebook), document)]


def _fields(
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
