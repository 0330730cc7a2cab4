"""A release, read lazily: a command touches only the files that it needs."""

from collections.abc import Iterator
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

from foreseal.release import layout
from foreseal.release.folder import Folder, LocalFolder
from foreseal.release.sealed import Broken, Sealed
from foreseal.schemas.findings import Finding
from foreseal.schemas.manifests import Dataset, Scopes, too_new
from foreseal.schemas.papers import Membership, Paper
from foreseal.schemas.protocols import recipe_kind
from foreseal.schemas.recipe import Codebook, Recipe
from foreseal.schemas.rounds import LatePaper
from foreseal.support import canonical
from foreseal.support.errors import IncompleteError, InputError, suggest
from foreseal.support.paths import StrPath

DEFAULT_SCOPE = "extended"


def is_ours(sealed: Sealed) -> bool:
    """Either file is enough, so that removing or defacing one does not spare a release its checks."""
    dataset, recipe = _peek(sealed, layout.DATASET), _peek(sealed, layout.RECIPE)
    return (
        dataset.get("tool") == "foreseal"
        or {"format", "protocol_version", "tool_version"} <= dataset.keys()
        or {"dataset", "corpus", "rounds"} <= recipe.keys()
        or (layout.has_our_layout(sealed.hashes) and not (dataset and recipe))
    )


def is_synthetic(sealed: Sealed) -> bool:
    about = _peek(sealed, layout.RECIPE).get("dataset")
    return isinstance(about, dict) and about.get("synthetic") is True


def _peek(sealed: Sealed, name: str) -> dict[str, object]:
    try:
        return canonical.parse_row(sealed.read(name), dict)
    except (Broken, ValueError):
        return {}


def read_recipe(sealed: Sealed) -> Recipe:
    """No command acts on rules that `build` would refuse, such as a deadline after the outcome."""
    recipe = sealed.document(layout.RECIPE, recipe_kind(_peek(sealed, layout.RECIPE)))
    if problems := [f"{'.'.join(map(str, key))}: {message}" for key, message in recipe.flaws()]:
        raise Broken(*(Finding("schema", layout.RECIPE, problem) for problem in problems))
    return recipe


def is_remote(location: StrPath) -> bool:
    return str(location).startswith("hf:/")


def open_folder(location: StrPath) -> Folder:
    if not is_remote(location):
        return LocalFolder(Path(location))
    from foreseal.release.hub.remote_folder import HubFolder  # the client takes long to import

    return HubFolder.at(str(location))


def open_release(location: StrPath) -> "Release":
    """A folder, or `hf://datasets/OWNER/NAME@REVISION`."""
    sealed = (
        Sealed(open_folder(location).locate) if is_remote(location) else Sealed.at(Path(location))
    )
    if layout.DATASET in sealed.hashes:
        sealed.read(
            layout.DATASET
        )  # it states the format, so it must not be passed over if damaged
    if not is_ours(sealed):
        raise InputError(f"{location}: this sealed folder is not a Foreseal release")
    return Release(sealed)


class Release:
    """Its questions and answers are of the kinds that its recipe names."""

    def __init__(self, sealed: Sealed) -> None:
        self.sealed = sealed
        self.digest = sealed.digest
        if reason := too_new(_peek(sealed, layout.DATASET)):
            raise IncompleteError(f"{layout.DATASET}: {reason}")

    @cached_property
    def dataset(self) -> Dataset:
        return self.sealed.document(layout.DATASET, Dataset)

    @cached_property
    def recipe(self) -> Recipe:
        return read_recipe(self.sealed)

    @cached_property
    def scopes(self) -> Scopes:
        return self.sealed.document(layout.SCOPES, Scopes)

    @cached_property
    def questions(self) -> dict[str, Any]:
        return self._by_id(layout.QUESTIONS, self.recipe.question_kind)

    @cached_property
    def answers(self) -> dict[str, Any]:
        return self._by_id(layout.ANSWERS, self.recipe.answer_kind)

    def scope(self, name: str) -> list[Any]:
        if name not in self.scopes:
            raise InputError(f"the release has no scope {name!r}{suggest(name, self.scopes)}")
        ids = self.scopes[name]
        if not ids or len(set(ids)) < len(ids) or not self.questions.keys() >= set(ids):
            message = f"the scope {name!r} is empty, or has a repeated or unknown question"
            raise Broken(Finding("schema", layout.SCOPES, message))
        return [self.questions[id] for id in ids]

    def codebook(self, field: str) -> Codebook:
        for codebook in self.recipe.codebooks:
            if codebook.id == field:
                return codebook
        raise InputError(f"the release has no field {field!r}{suggest(field, self.recipe.fields)}")

    def papers(self, field: str, before: date = date.max) -> list[Paper]:
        papers = self.sealed.rows(layout.corpus(self.codebook(field).id), Paper)
        return [paper for paper in papers if paper.date < before]

    def memberships(self, field: str, before: date = date.max) -> list[Membership]:
        rows = self.sealed.rows(layout.memberships(self.codebook(field).id), Membership)
        return [row for row in rows if row.date < before]

    def late_papers(self) -> Iterator[str]:
        for name in self.sealed.hashes:
            if name.startswith(f"{layout.LINEAGE}/") and name.endswith(f"/{layout.LATE}"):
                yield from (row.id for row in self.sealed.rows(name, LatePaper))

    def _by_id(self, name: str, kind: Any) -> dict[str, Any]:
        rows = self.sealed.rows(name, kind)
        found = {row.id: row for row in rows}
        if len(found) < len(rows):
            raise Broken(Finding("schema", name, "an id is repeated"))
        return found
