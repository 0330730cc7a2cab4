"""A parent's small files, kept as what differs from its child's. This writes and reads `undo.json`.

Nothing is taken on trust: each file is put together again, and must hash as the parent listed it.
Only the rows that differ are parsed, and the others are shared with the child.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from sys import intern
from typing import Any, TypeVar

from foreseal.release import layout
from foreseal.release.checksums import digest_of, format_sums, sha256
from foreseal.release.reader import Release, SmallFiles, parse_recipe
from foreseal.release.sealed import Broken, Sealed, parse_document
from foreseal.schemas.findings import Finding
from foreseal.schemas.lineage import Undo
from foreseal.schemas.manifests import Dataset
from foreseal.schemas.recipe import Scopes
from foreseal.support import canonical
from foreseal.support.earlier_states import EarlierState
from foreseal.support.pieces import Piece, fit, joined, pieces_of, unused

T = TypeVar("T")


def kept_of(
    parent: Release, read: Callable[[str], bytes], listed: Mapping[str, str]
) -> dict[str, bytes]:
    """The files by which a child keeps its parent. `read` and `listed` give the child's own."""
    sealed = parent.sealed
    older = {name: sealed.read(name, None) for name in layout.SMALL_FILES}
    if format_sums(sealed.hashes) != sealed.sums:  # another tool sealed it, in a form of its own
        copies = {layout.SUMS: sealed.sums, **older}
        return {f"{layout.ancestor(parent.digest)}/{name}": data for name, data in copies.items()}
    path = layout.undo(parent.digest)
    added = filter(layout.is_history, listed.keys() - sealed.hashes.keys())
    record = Undo(
        format=1,
        own={name: hash for name, hash in sealed.hashes.items() if not layout.is_history(name)},
        newer=tuple(sorted((path, *added))),
        pieces={name: pieces_of(_lines(data), _lines(read(name))) for name, data in older.items()},
    )
    return {path: canonical.row(record)}


@dataclass(frozen=True)
class Material:
    """What it takes to undo one more step from a release.

    `lines` are those of its small files, and `ids` those of its tables' rows, in the same order.
    `history` has the line of SHA256SUMS for each file of `lineage/` and `rosters/`.
    """

    lines: Mapping[str, list[bytes]]
    ids: Mapping[str, list[str]]
    history: Mapping[str, bytes]

    @classmethod
    def of(cls, release: Release) -> "Material":
        listed = release.sealed.hashes
        return cls(
            lines={name: _lines(release.sealed.read(name, None)) for name in layout.SMALL_FILES},
            ids={layout.QUESTIONS: list(release.questions), layout.ANSWERS: list(release.answers)},
            history=_sums_lines({name: listed[name] for name in listed if layout.is_history(name)}),
        )


class _UndoneSeal(Sealed):
    """An ancestor's list of files, of which only those of its history can still be read."""

    def __init__(
        self, digest: str, hashes: Mapping[str, str], locate: Callable[[str], Path]
    ) -> None:
        self.digest = digest
        self.hashes = hashes
        self.locate = locate


def undo(child: Release, material: Material) -> tuple[Release, Material]:
    """The parent of a release that has its `undo.json`. Raises Broken if it does not come back."""
    digest = str(child.dataset.parent)
    path = layout.undo(digest)
    record = parse_document(child.sealed.read(path, None), path, Undo)
    history = _history(record, material, digest)
    lines, texts = _small_files(record, material, digest)

    parent = type(child)(SmallFiles(_seal(child, record)), child.protocol)
    ids = {}
    with Broken.inside(layout.ancestor(digest)):
        _read_documents(parent, child, texts)
        tables = (
            (layout.QUESTIONS, child.protocol.question_kind, child.questions),
            (layout.ANSWERS, child.protocol.answer_kind, child.answers),
        )
        changed = {}
        for name, kind, rows in tables:
            pieces = record.pieces.get(name, ())
            gone = dict.fromkeys(
                material.ids[name][place] for place in unused(pieces, len(material.ids[name]))
            )
            own = _own_rows(name, pieces, kind, rows, gone)
            changed[name] = gone | {row.id: row for row in own.values()}
            ids[name] = _ids(pieces, material.ids[name], own)
    parent.questions = EarlierState(child.questions, changed[layout.QUESTIONS])
    parent.answers = EarlierState(child.answers, changed[layout.ANSWERS])
    return parent, Material(lines, ids, history)


def _history(record: Undo, material: Material, digest: str) -> dict[str, bytes]:
    """The parent's part of the history, once its whole SHA256SUMS is found to give its digest."""
    history = dict(material.history)
    is_plain = all(history.pop(name, None) for name in record.newer)
    is_plain &= not any(map(layout.is_history, record.own))
    listed = history | _sums_lines(record.own)
    if not is_plain or digest_of(b"".join(map(listed.__getitem__, sorted(listed)))) != digest:
        message = (
            f"it does not give back the {layout.SUMS} of the ancestor {digest[:19]}: this, or a "
            f"file of {layout.LINEAGE}/ or {layout.ROSTERS}/, was changed, added or removed"
        )
        raise Broken(Finding("lineage", layout.undo(digest), message))
    return history


def _small_files(
    record: Undo, material: Material, digest: str
) -> tuple[dict[str, list[bytes]], dict[str, bytes]]:
    """Each of the parent's, as lines and as a whole."""
    lines = {}
    texts = {}
    for name, newer in material.lines.items():
        pieces = record.pieces.get(name, ())
        if fit(pieces, len(newer)):
            lines[name] = joined(pieces, newer, str.encode)
            texts[name] = b"".join(lines[name])
    hashes = {name: sha256(text) for name, text in texts.items()}
    if differing := [
        name for name in material.lines if hashes.get(name, "") != record.own.get(name)
    ]:
        message = f"with the recorded changes undone, it is not that of the ancestor {digest[:19]}"
        raise Broken(*(Finding("lineage", name, message) for name in differing))
    return lines, texts


def _seal(child: Release, record: Undo) -> Sealed:
    sealed = child.sealed
    if isinstance(sealed.hashes, EarlierState):
        own = [name for name in sealed.hashes.changed if not layout.is_history(name)]
    else:
        own = [name for name in sealed.hashes if not layout.is_history(name)]
    changed = dict.fromkeys((*own, *record.newer)) | record.own
    hashes = EarlierState[str](sealed.hashes, changed)
    return _UndoneSeal(str(child.dataset.parent), hashes, sealed.locate)


def _read_documents(parent: Release, child: Release, texts: Mapping[str, bytes]) -> None:
    parent.dataset = parse_document(texts[layout.DATASET], layout.DATASET, Dataset)
    parent.recipe = parse_recipe(texts[layout.RECIPE], child.protocol)
    _share(parent.dataset.rounds, child.dataset.rounds)
    _share(parent.recipe.rounds, child.recipe.rounds)
    try:  # `parse_document` would read these many ids twice, to look for a repeated key
        parent.scopes = canonical.parse_row(texts[layout.SCOPES], Scopes)
    except ValueError as error:
        raise Broken(Finding("schema", layout.SCOPES, canonical.explain(error))) from None
    _share(parent.scopes, child.scopes)
    for name, ids in parent.scopes.items():
        if ids is not child.scopes.get(name):
            parent.scopes[name] = tuple(map(intern, ids))


def _share(older: dict[str, T], newer: Mapping[str, T]) -> None:
    """Keep one copy of what is equal, so that memory does not grow with the square of the rounds."""
    older |= {key: newer[key] for key, value in older.items() if newer.get(key) == value}


def _own_rows(
    name: str,
    pieces: tuple[Piece, ...],
    kind: Any,
    newer: Mapping[str, Any],
    gone: Mapping[str, Any],
) -> dict[str, Any]:
    """The rows that only the parent has, by their lines."""
    rows = {}
    seen = set()
    for line in (each for each in pieces if isinstance(each, str)):
        try:
            rows[line] = row = canonical.parse_row(line.encode(), kind)
            if row.id in seen or (row.id in newer and row.id not in gone):
                raise ValueError(f"{row.id} is repeated")
        except ValueError as error:
            raise Broken(Finding("schema", name, canonical.explain(error))) from None
        seen.add(row.id)
    return rows


def _ids(pieces: tuple[Piece, ...], newer: list[str], own: Mapping[str, Any]) -> list[str]:
    return joined(pieces, newer, lambda line: str(own[line].id))


def _sums_lines(hashes: Mapping[str, str]) -> dict[str, bytes]:
    return {name: format_sums({name: hash}) for name, hash in sorted(hashes.items())}


def _lines(data: bytes) -> list[bytes]:
    return BytesIO(data).readlines()
