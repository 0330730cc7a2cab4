"""The files beside a recipe that its release carries as they are."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from foreseal.builders.documents import Document
from foreseal.builders.locations import expand
from foreseal.release import layout
from foreseal.release.checksums import check_path, normal_name
from foreseal.release.folder import LocalFolder
from foreseal.release.secrets import secrets_in
from foreseal.schemas.recipe import Recipe
from foreseal.schemas.rules import Rules
from foreseal.support import limits
from foreseal.support.errors import InputError
from foreseal.support.file_names import is_litter, reserved_problem

_WILDCARD = re.compile(r"[*?\[]")
_FOLDERS = (
    *layout.DATA_FOLDERS,
    f"{layout.ATTESTATIONS}/",
    f"{layout.LINEAGE}/",
    f"{layout.ROSTERS}/",
)


def expand_own_files(document: Document) -> None:
    """Put the files of each folder and pattern in its place, in a recipe's `dataset.files`."""
    about = document.data.get("dataset")
    given = about.get("files") if isinstance(about, dict) else None
    if not isinstance(given, list) or not all(isinstance(each, str) for each in given):
        return  # the recipe's schema says what is wrong
    folder = document.path.parent
    names = []
    gathered = set[str]()
    for each in given:
        is_pattern = bool(_WILDCARD.search(each)) and not (folder / each).is_file()
        if not is_pattern and not (folder / each).is_dir():
            names.append(each)
        elif found := _matches(each, folder):
            gathered.update(found)
        else:
            raise InputError(document.place(("dataset", "files"), f"{each!r} matches no file"))
    # Nobody looked at each of these by name.
    if secrets := secrets_in(LocalFolder(folder), gathered) if gathered else []:
        raise InputError(*(document.place(("dataset", "files"), each) for each in secrets))
    document.data["dataset"]["files"] = [*names, *sorted(gathered - set(names))]


def _matches(pattern: str, folder: Path) -> list[str]:
    """Hidden files and a desktop's litter are passed over, and so is whatever lies outside."""
    found = set()
    for match in expand(pattern, folder, is_litter):
        for path in expand("**", match, is_litter) if match.is_dir() else [match]:
            if path.is_file() and path.resolve().is_relative_to(folder.resolve()):
                found.add(Path(os.path.relpath(path, folder)).as_posix())
    return sorted(found)


def read_own_files(
    protocol: Rules, recipe: Recipe, source: Path, inherited: Collection[str] = ()
) -> dict[str, bytes]:
    """Read `dataset.files` from beside the recipe `source`. The `inherited` may be absent there."""
    reserved = (*protocol.notices, *protocol.data_files(recipe))
    names = recipe.dataset.files or ()
    return _read(names, source.parent, reserved, inherited, f"{source}: dataset.files")


def read_data_files(protocol: Rules, recipe: Recipe, folder: Path) -> dict[str, bytes]:
    """Read a plugin's `data_files` from the folder of its recipe."""
    return _read(protocol.data_files(recipe), folder, (), (), f"[{protocol.name}]")


def _read(
    names: Iterable[str],
    folder: Path,
    reserved: Iterable[str],
    inherited: Collection[str],
    place: str,
) -> dict[str, bytes]:
    taken = {name.lower() for name in (*layout.WRITTEN, *reserved)}
    room = limits.DOCUMENT_BYTES
    files = {}
    for name in names:
        if problem := _name_problem(name, taken):
            raise InputError(f"{place}: {problem}")
        taken.add(name.lower())
        if not (path := folder / name).is_file():
            if name in inherited:
                continue
            raise InputError(f"{place}: there is no file {name!r} beside the recipe")
        room -= path.stat().st_size
        if room < 0:
            limit = limits.spell(limits.DOCUMENT_BYTES)
            raise InputError(f"{place}: together they exceed the limit of {limit}")
        files[name] = path.read_bytes()
    return files


def _name_problem(name: str, taken: Collection[str]) -> str | None:
    try:
        check_path(name)
    except ValueError as error:
        return f"{error}; put the file beside the recipe, and write its path with /"
    parts = name.split("/")
    folded = name.lower()
    if "\\" in name or ":" in name or normal_name(name) != name:
        return f"{name!r} cannot be a file's path on every system; rename it"
    is_taken = folded in taken or parts[0].lower() in taken or f"{folded}/".startswith(_FOLDERS)
    is_special = layout.is_clutter(name) or layout.is_reserved(name) or layout.steers_loaders(name)
    if is_taken or is_special:
        return f"{name!r} is listed twice, or is a name that releases or loaders use; rename it"
    return next(filter(None, map(reserved_problem, parts)), None)
