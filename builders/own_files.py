"""The files of the maintainer's own that a recipe's `dataset.files` has a release carry."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from foreseal.release import layout
from foreseal.release.checksums import check_path, normal_name
from foreseal.schemas.protocol import Protocol
from foreseal.schemas.recipe import Recipe
from foreseal.support import limits
from foreseal.support.errors import InputError
from foreseal.support.file_names import reserved_problem

_FOLDERS = (
    *layout.DATA_FOLDERS,
    f"{layout.ATTESTATIONS}/",
    f"{layout.LINEAGE}/",
    f"{layout.ROSTERS}/",
)


def read_own_files(
    protocol: Protocol[Any], recipe: Recipe, source: Path, inherited: Collection[str] = ()
) -> dict[str, bytes]:
    """Read them from beside the recipe file `source`. Those that are `inherited` may be absent there."""
    taken = {
        name.lower() for name in (*layout.WRITTEN, *protocol.notices, *protocol.data_files(recipe))
    }
    files, room = {}, limits.DOCUMENT_BYTES
    for name in recipe.dataset.files or ():
        path = source.parent / name
        if problem := _name_problem(name, taken):
            raise InputError(f"{source}: dataset.files: {problem}")
        taken.add(name.lower())
        if not path.is_file():
            if name in inherited:
                continue
            raise InputError(
                f"{source}: dataset.files: there is no file {name!r} beside the recipe"
            )
        if (room := room - path.stat().st_size) < 0:
            limit = limits.spell(limits.DOCUMENT_BYTES)
            raise InputError(f"{source}: dataset.files: together they exceed the limit of {limit}")
        files[name] = path.read_bytes()
    return files


def _name_problem(name: str, taken: Collection[str]) -> str | None:
    try:
        check_path(name)
    except ValueError as error:
        return f"{error}; put the file beside the recipe, and write its path with /"
    parts, folded = name.split("/"), name.lower()
    if "\\" in name or ":" in name or normal_name(name) != name:
        return f"{name!r} cannot be a file's path on every system; rename it"
    if (
        parts[0].lower() in taken
        or folded in taken
        or f"{folded}/".startswith(_FOLDERS)
        or layout.is_clutter(name)
        or layout.is_reserved(name)
        or layout.steers_loaders(name)
    ):
        return f"{name!r} is listed twice, or is a name that releases or loaders use; rename it"
    return next(filter(None, map(reserved_problem, parts)), None)
