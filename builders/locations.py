"""From what a user names as a source (a file, a glob, a folder, a Hub address) to its files."""

import glob
import os
import re
from collections.abc import Callable
from itertools import filterfalse
from pathlib import Path

from foreseal.release import layout
from foreseal.release.folder import Folder, LocalFolder
from foreseal.release.reader import is_remote, open_folder
from foreseal.release.sealed import Broken, Sealed, require_as_listed
from foreseal.schemas.corpus import part_path
from foreseal.schemas.findings import Finding
from foreseal.support.errors import InputError
from foreseal.support.file_names import lies_beside_data

# A local path, or a Hub address.
Source = Path | str

# What else lies beside the data in the folders that tools write.
_NOT_DATA = re.compile(
    rf"(?:^|/)(?:{layout.ATTESTATIONS}(?:/|$)|"
    r"(?:croissant|dataset_infos?|dataset_dict|state|harvest)\.json$)"
)


def expand(
    pattern: str, folder: Path, is_other: Callable[[str], bool] = lies_beside_data
) -> list[Path]:
    """What a path or a glob names. A wildcard passes over whatever `is_other` accepts."""
    if (folder / pattern).exists():  # a name may hold brackets without being a pattern
        return [folder / pattern]
    pattern = pattern.replace("\\", "/")
    fixed = re.split(r"[*?\[]", pattern)[0].rfind("/") + 1  # folders that are named outright
    names = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
    return [
        folder / name for name in sorted(names) if not is_other(name[fixed:].replace(os.sep, "/"))
    ]


def locate(pattern: str, folder: Path) -> list[Source]:
    """The sources that a pattern names, which are none if nothing matches."""
    return [pattern] if is_remote(pattern) else list(expand(pattern, folder, _holds_no_data))


def _holds_no_data(name: str) -> bool:
    return lies_beside_data(name) or bool(_NOT_DATA.search(name))


def files_of(source: Source, notes: list[str]) -> dict[str, Path]:
    """Each file of data that a source holds, on this machine, by the name that messages give it."""
    if isinstance(source, Path):
        if source.is_dir():
            return _in_folder(LocalFolder(source), str(source), None)
        return {str(source): source}
    address, _, config = source.partition("#")
    folder = open_folder(address)
    if folder.origin != address:
        notes.append(f"{address} can move; to repeat this build, name {folder.origin}")
    has_papers = layout.resembles_release(folder.names) and not folder.has(part_path(0))
    is_release = has_papers and not config
    if layout.has_our_layout(folder.names) and not is_release:
        config = config or "questions"  # its splits have only some of each question's keys
    return _in_folder(folder, address, None if is_release else _of_config(folder, config or None))


def _of_config(folder: Folder, name: str | None) -> set[str] | None:
    """The files of all splits of a config. None means that the card declares none, so all count."""
    from foreseal.release.tables.configs import DEFAULT, card_header, chosen_config, configs_of

    header = card_header(folder.read, folder.names)
    if not header.get("configs") and name in (None, DEFAULT):
        return None
    try:
        config = chosen_config(configs_of(header, folder.names), name)
    except LookupError as choices:
        raise InputError(f"{folder.origin}: name one of its configs after a #{choices}") from None
    return {file for files in config.splits.values() for file in files}


def _in_folder(folder: Folder, place: str, chosen: set[str] | None) -> dict[str, Path]:
    """A folder's files of data. If it is sealed, they must all be there and hash as listed."""
    with Broken.inside(place):
        listed = Sealed(folder.locate).hashes if folder.has(layout.SUMS) else {}
        names = folder.names | listed.keys()
        if chosen is not None:
            chosen = set(filterfalse(_holds_no_data, chosen))
        elif layout.resembles_release(names):
            chosen = set(filter(layout.is_corpus, listed or names))
        else:
            chosen = set(filterfalse(_holds_no_data, names))
        if deeper := [name for name in chosen if name.endswith(f"/{layout.CORPUS_MANIFEST}")]:
            inner = min(deeper).rpartition("/")[0]
            raise InputError(f"{place}: it holds a release in {inner}; name {place}/{inner} itself")
        if absent := sorted(name for name in chosen if not folder.has(name)):
            raise Broken(
                *(Finding("missing", name, "it is listed, but is not there") for name in absent)
            )
        paths = folder.locate_all(sorted(chosen))
        if special := [name for name, path in paths.items() if not path.is_file()]:
            raise Broken(
                *(Finding("mismatch", name, "it is not a regular file") for name in special)
            )
        require_as_listed({name: paths[name] for name in chosen & listed.keys()}, listed)
    return {f"{place}/{name}": path for name, path in paths.items()}
