"""What a publication would take from a repository's main branch that is not its own to take.

A release replaces an earlier state of its own dataset, and a page an earlier page. Whatever someone
else put there, or changed there, is not Foreseal's to delete.
"""

import re
from collections.abc import Collection
from contextlib import suppress

from foreseal.release import layout
from foreseal.release.checksums import normal_name
from foreseal.release.folder import Folder, hash_file
from foreseal.release.hub.remote_folder import HubFolder
from foreseal.release.sealed import Broken, Sealed, parse_document, read_bounded

# What the Hub puts into a new static Space, and a sentence of that page.
_STARTER = ("index.html", layout.CARD, "style.css")
_WELCOME = b"Welcome to your static Space!"


def why_not_ours(
    main: HubFolder, ours: Folder, deleted: Collection[str], changed: Collection[str]
) -> tuple[str, list[str]] | None:
    """Why some of the files that would go must stay, with their paths. None if all may go."""
    if not (going := sorted({*deleted, *changed})):
        return None
    name, version = _identity(ours)
    other, other_version = _identity(main)
    is_its_child = _descends(ours, main)
    if name != other and not (is_its_child and other is None):
        kind = "dataset" if main.has(layout.VERSION) else "release"
        held = f"the {kind} {other!r}" if other else "another dataset"
        return f"main holds {held}", going
    is_another_branch = _hold_history(main.names) and version != other_version
    if _hold_history(deleted) or (
        not is_its_child and (is_another_branch or _is_lower(version, other_version))
    ):
        return "main holds a later version, or one that this release does not descend from", going
    if name is None and not all(map(layout.is_attestation, deleted)):
        return "nothing shows that main holds an earlier version of this folder", going
    # An upload that was cut short leaves files of the format that no seal lists yet.
    is_ours = layout.is_about_versions if ours.has(layout.VERSION) else _is_of_the_format
    unsure = [path for path in going if name is None or not is_ours(path)]
    foreign = sorted(set(unsure) - as_sealed(main, unsure))
    return ("main holds files that Foreseal did not write", foreign) if foreign else None


def as_sealed(main: HubFolder, paths: Collection[str]) -> set[str]:
    """Those of some files that are the seal, its attestations, or still as it lists them."""
    try:
        listed = Sealed(main.locate).hashes
    except Broken:
        return set()
    names = {path: normal_name(path) for path in paths if normal_name(path) in listed}
    fetched = main.locate_all([name for name in names.values() if not main.claimed_hash(name)])
    same = {
        path
        for path, name in names.items()
        if listed[name] == (main.claimed_hash(name) or hash_file(fetched[name]))
    }
    return same | {path for path in paths if path == layout.SUMS or layout.is_attestation(path)}


def earlier_page(space: HubFolder, paths: Collection[str]) -> set[str]:
    """Those of a Space's files that are of an earlier page, or are the Hub's own starter page."""
    if space.has(_STARTER[0]) and _WELCOME in space.locate(_STARTER[0]).read_bytes():
        return set(paths) & set(_STARTER)
    if not space.has(layout.PAGE):
        return set()
    # An upload that was cut short leaves a page's files that no seal lists yet. It sends the
    # manifest first, and the seal last.
    is_cut_short = layout.PAGE not in as_sealed(space, [layout.PAGE])
    of_a_page = {path for path in paths if layout.is_of_a_page(path) or layout.is_attestation(path)}
    return of_a_page if is_cut_short else as_sealed(space, of_a_page)


def _identity(folder: Folder) -> tuple[str | None, str]:
    """The name and version of the release or the dataset that a folder holds, if it has them."""
    for name in (layout.DATASET, layout.VERSION):
        with suppress(Broken):
            stated = parse_document(read_bounded(folder.locate(name), name), name, dict)
            if name == layout.VERSION or stated.get("tool") == "foreseal":
                return str(stated.get("name")), str(stated.get("version"))
    return None, ""


def _descends(ours: Folder, main: Folder) -> bool:
    with suppress(Broken):
        return layout.descends_from(ours.names, Sealed(main.locate).digest)
    return False


def _hold_history(paths: Collection[str]) -> bool:
    return any(layout.is_history(path) or layout.is_earlier_version(path) for path in paths)


def _is_lower(new: str, old: str) -> bool:
    """Whether a version's numbers are lower than another's."""
    before, after = ([int(number) for number in re.findall("[0-9]+", each)] for each in (old, new))
    return bool(after) and after < before


def _is_of_the_format(path: str) -> bool:
    """Whether only Foreseal writes such a file into a release. People edit the prose."""
    is_data = path in (*layout.WRITTEN, layout.CORPUS_MANIFEST) and path not in layout.PROSE
    is_bulk = path.startswith(layout.DATA_FOLDERS) and path.endswith((".json", ".jsonl"))
    return is_data or is_bulk or layout.is_history(path) or layout.is_attestation(path)
