"""A release, read lazily: a command touches only the files that it needs, and each once."""

from collections.abc import Mapping
from copy import copy
from datetime import datetime
from functools import cache, cached_property
from io import BytesIO
from pathlib import Path
from typing import Any, Self, cast

from foreseal.release import layout
from foreseal.release.folder import Folder, LocalFolder
from foreseal.release.sealed import Broken, Sealed, parse_document
from foreseal.schemas.findings import Finding
from foreseal.schemas.manifests import RELEASE_FORMAT, Dataset, too_new
from foreseal.schemas.recipe import Recipe, Scopes
from foreseal.schemas.registry import find_protocol, named_in
from foreseal.schemas.rounds import ROSTER, round_scope
from foreseal.schemas.rules import Rules
from foreseal.support import canonical, limits
from foreseal.support.errors import IncompleteError, InputError, suggest
from foreseal.support.paths import StrPath

_MOST_PROBLEMS = 1_000


class SmallFiles:
    """The one parser of a sealed folder's recipe, manifests, questions and answers."""

    def __init__(self, sealed: Sealed) -> None:
        self.sealed = sealed
        self._read_once = cache(sealed.read)

    def read(self, name: str, limit: int | None = limits.DOCUMENT_BYTES) -> bytes:
        """A table, which has no limit, is read afresh, since its bytes are too many to keep."""
        return self.sealed.read(name, None) if limit is None else self._read_once(name)

    def document(self, name: str, kind: Any) -> Any:
        return parse_document(self.read(name), name, kind)

    def by_id(self, name: str, kind: Any) -> dict[str, Any]:
        rows = {}
        problems = []
        for number, line in enumerate(BytesIO(self.read(name, None)), 1):
            try:
                if (row := canonical.parse_row(line, kind)).id in rows:
                    raise ValueError(f"{row.id} is repeated")
                rows[row.id] = row
            except ValueError as error:
                problems.append(f"line {number}: {canonical.explain(error)}")
            if len(problems) == _MOST_PROBLEMS:
                break
        if problems:
            raise Broken(*(Finding("schema", name, problem) for problem in problems))
        return rows

    @cached_property
    def stated(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """`dataset.json` and `recipe.json` before any schema is applied; empty where unreadable."""
        return self._peek(layout.DATASET), self._peek(layout.RECIPE)

    @property
    def is_ours(self) -> bool:
        """Either file is enough, so that removing or defacing one spares a release no check."""
        dataset, recipe = self.stated
        unreadable = not dataset or not recipe
        return (
            dataset.get("tool") == "foreseal"
            or {"format", "protocol_version", "tool_version"} <= dataset.keys()
            or {"dataset", "corpus", "rounds"} <= recipe.keys()
            or (layout.has_our_layout(self.sealed.hashes) and (unreadable or "rounds" in recipe))
        )

    @property
    def is_synthetic(self) -> bool:
        about = self.stated[1].get("dataset")
        return isinstance(about, dict) and about.get("synthetic") is True

    def protocol(self) -> Rules:
        """Raises IncompleteError for a format or protocol that this installation cannot read."""
        dataset, recipe = self.stated
        if reason := too_new(dataset, RELEASE_FORMAT):
            raise IncompleteError(f"{layout.DATASET}: {reason}")
        # The recipe goes first, so that naming an unknown protocol cannot hide a forged release.
        name = next(iter(named_in(recipe)), dataset.get("protocol"))
        if not isinstance(name, str):
            message = (
                f"neither this nor {layout.DATASET} can be read far enough to tell the protocol"
            )
            raise Broken(Finding("schema", layout.RECIPE, message))
        protocol = find_protocol(name)
        version = dataset.get("protocol_version")
        if isinstance(version, int) and version > protocol.version:
            raise IncompleteError(
                f"{layout.DATASET}: it uses version {version} of the protocol {name!r}; "
                f"upgrade {protocol.package.split()[0]}"
            )
        return protocol

    def open(self) -> "Release":
        protocol = self.protocol()
        kind: type[Release] = protocol.release_kind or Release
        return kind(self, protocol)

    def _peek(self, name: str) -> dict[str, Any]:
        try:
            return canonical.parse_row(self.read(name), dict)
        except (Broken, ValueError):
            return {}


class Release:
    """A sealed folder of ours. Its records are of the kinds that its protocol names."""

    def __init__(self, files: SmallFiles, protocol: Rules) -> None:
        self.files = files
        self.protocol = protocol
        self.sealed = files.sealed
        self.digest = files.sealed.digest
        self._published: Release | None = None
        # A page asks for one scope again for each entry.
        self._last_scope: tuple[object, object, list[Any]] = None, None, []

    @property
    def published(self) -> "Release":
        """The release itself, of which this may be a `view`."""
        return self._published or self

    def view(self) -> Self:
        """A copy whose rules, questions and answers may be replaced, to score under other ones."""
        view = copy(self)
        view._published = self.published
        return view

    @cached_property
    def dataset(self) -> Dataset:
        return cast(Dataset, self.files.document(layout.DATASET, Dataset))

    @cached_property
    def recipe(self) -> Recipe:
        return parse_recipe(self.files.read(layout.RECIPE), self.protocol)

    @cached_property
    def scopes(self) -> Scopes:
        return cast(Scopes, self.files.document(layout.SCOPES, Scopes))

    @cached_property
    def questions(self) -> Mapping[str, Any]:
        return self.files.by_id(layout.QUESTIONS, self.protocol.question_kind)

    @cached_property
    def answers(self) -> Mapping[str, Any]:
        return self.files.by_id(layout.ANSWERS, self.protocol.answer_kind)

    def scope(self, name: str | None) -> list[Any]:
        """The questions of a scope, or of the protocol's default one."""
        if (name := name or self.protocol.default_scope) not in self.scopes:
            raise InputError(f"the release has no scope {name!r}{suggest(name, self.scopes)}")
        ids = self.scopes[name]
        last_ids, last_known, questions = self._last_scope
        if last_ids is ids and last_known is self.questions:  # a view may have replaced either
            return questions.copy()
        questions = list(map(self.questions.get, ids))
        if not ids or len(set(ids)) < len(ids) or not all(questions):
            message = f"the scope {name!r} is empty, or has a repeated or unknown question"
            raise Broken(Finding("schema", layout.SCOPES, message))
        self._last_scope = ids, self.questions, questions
        return questions.copy()

    def is_scored(self, id: str) -> bool:
        """Whether a question has a published answer that counts."""
        return id in self.answers and self.protocol.is_scored(self.answers[id])

    def is_open(self, round: str) -> bool:
        """Whether it holds nothing of a round's outcome, so that a forecast may name it."""
        # A faulty question may be made void while the round goes on with the others.
        ids = self.scopes.get(round_scope(round), ())
        if any(map(self.is_scored, ids)):
            return False
        return any(id not in self.answers for id in ids)

    def has_roster(self, round: str) -> bool:
        """Whether it lists one, which says nothing of whether that counts."""
        return f"{layout.roster(round)}/{ROSTER}" in self.sealed.hashes

    def last_close(self, round: str) -> datetime:
        """The moment after which no roster of a round can count, not even as a late one."""
        ids = self.scopes.get(round_scope(round), ())
        asked = (self.questions[id] for id in ids if id in self.questions)
        return self.protocol.last_close(self.recipe, round, asked)

    def not_before(self) -> datetime | None:
        """The first moment at which it can honestly exist, if its contents tell."""
        closings = (
            round.closes
            for name, round in self.recipe.rounds.items()
            if any(map(self.is_scored, self.scopes.get(round_scope(name), ())))
        )
        return max(closings, default=None)

    def require_verifiable(self, location: StrPath) -> None:
        """Raise IncompleteError if it was downloaded without the files that its answers need."""


def parse_recipe(data: bytes, protocol: Rules) -> Recipe:
    """No command acts on rules that `build` would refuse, such as a deadline after the outcome."""
    recipe = parse_document(data, layout.RECIPE, protocol.recipe_kind)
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


def open_release(location: StrPath) -> Release:
    """Open a folder, or `hf://datasets/OWNER/NAME@REVISION`."""
    remote = is_remote(location)
    files = SmallFiles(
        Sealed(open_folder(location).locate) if remote else Sealed.at(Path(location))
    )
    if layout.DATASET in files.sealed.hashes:
        files.read(layout.DATASET)  # it states the format, so damage to it must not be passed over
    if not files.is_ours:
        raise InputError(f"{location}: this sealed folder is not a Foreseal release")
    return files.open()
