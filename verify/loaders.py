"""Decides whether whatever loads a release gets the data that was verified (step 3)."""

import os
import unicodedata
from collections.abc import Iterator, Mapping
from fnmatch import fnmatch
from itertools import zip_longest
from pathlib import Path

from foreseal.release import layout
from foreseal.release.folder import printable
from foreseal.release.loaders.croissant import croissant
from foreseal.release.loaders.header import card_metadata
from foreseal.schemas.findings import Finding
from foreseal.schemas.recipe import Recipe
from foreseal.support.compare import differences
from foreseal.support.errors import excerpt
from foreseal.verify.contents import Contents

# How the files begin in which macOS keeps another file's attributes. No reader takes one for rows.
_APPLE_DOUBLE = b"\0\5\x16\7"


def check_loaders(
    contents: Contents, recipe: Recipe, data_files: Mapping[str, str]
) -> Iterator[Finding]:
    """Hold the card's header and Croissant to the recipe, and find the files that would outrank them."""
    protocol = contents.release.protocol
    sealed = contents.release.sealed
    if layout.CARD in contents.sound:
        header = card_metadata(protocol, recipe, sealed.hashes)
        yield from _header_findings(sealed.locate(layout.CARD), header)
    if (stated := contents.document(layout.CROISSANT, dict)) is not None:
        expected = croissant(protocol, recipe, data_files)
        for difference in differences(stated, expected, "the recipe"):
            yield Finding("schema", layout.CROISSANT, difference)
    ours = {
        _folded(name): name
        for name in (*layout.WRITTEN, *data_files)
        if name in sealed.hashes or name == layout.SUMS
    }
    for name in sorted(sealed.hashes):
        if layout.steers_loaders(name):
            yield Finding("unexpected", name, "loaders would obey it, and not the card; remove it")
        elif (twin := ours.get(_folded(name), name)) != name:
            yield Finding("unexpected", name, f"on macOS and Windows it would replace {twin}")
    for each in protocol.file_sets(recipe):
        for name in _loaded_clutter(sealed.locate(layout.SUMS).parent, each.pattern):
            message = f"it is not sealed, but Croissant's {each.pattern} would load it; remove it"
            yield Finding("unexpected", printable(name), message)


def _folded(path: str) -> str:
    """A path as macOS and Windows tell it from others. Windows drops a last dot or space."""
    parts = unicodedata.normalize("NFKC", path).casefold().split("/")
    return "/".join(part.rstrip(". ") for part in parts)


def _header_findings(card: Path, header: str) -> Iterator[Finding]:
    """YAML readers disagree on many spellings, so only our own bytes are accepted."""
    expected = f"{header}\n".encode()
    with card.open("rb") as file:
        found = file.read(len(expected))
    pairs = zip_longest(found.split(b"\n"), expected.split(b"\n"), fillvalue=b"")
    for number, (line, due) in enumerate(pairs, 1):
        if line != due:
            message = f"line {number}: loaders read this header, and the recipe gives"
            yield Finding("schema", layout.CARD, f"{message} {excerpt(due.decode())} here")
            return


def _loaded_clutter(root: Path, pattern: str) -> Iterator[str]:
    """The overlooked files that match a pattern, in which `*` crosses folders as it does for loaders."""
    for folder, _, names in sorted(os.walk(root / pattern.partition("/")[0])):
        for path in (Path(folder, name) for name in sorted(names)):
            name = path.relative_to(root).as_posix()
            if layout.is_clutter(name) and fnmatch(name, pattern) and not _is_apple_double(path):
                yield name


def _is_apple_double(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_APPLE_DOUBLE)) == _APPLE_DOUBLE
