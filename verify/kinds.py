"""Decides what a folder is, even a damaged one, so that it never gets too weak a check.

Each kind has several marks, and any one is enough: a forger chooses which to remove. Names alone do
not count where other people's datasets may have them too.
"""

import mmap
import posixpath
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from foreseal.release import layout
from foreseal.release.bundles import is_receipt
from foreseal.release.folder import Folder
from foreseal.release.reader import SmallFiles, is_remote
from foreseal.release.sealed import Broken, Sealed
from foreseal.schemas import rounds
from foreseal.schemas.registry import built_in_names, find_protocol
from foreseal.support import canonical, limits
from foreseal.support.paths import StrPath
from foreseal.verify.report import Kind

_PAGE_FILES = set(layout.PAGE_FILES)
_PRIVATE_FILES = {rounds.FORECAST, rounds.PROVENANCE, rounds.SALT}
_PUBLIC_FILES = {rounds.COMMITMENT, rounds.SIGNATURE, rounds.LOCK, rounds.STAMPS}
_ROSTER_FILES = {rounds.ROSTER, rounds.ROSTER_SIGNATURE, rounds.ENTRIES, rounds.STAMPS}
_NAMES_A_RELEASE = rb'"release":\s*"sha256:'
_CHECKS_A_PAGE = rb"foreseal (?:verify (?:PAGE|page\.zip)|leaderboard RELEASE)"
_IS_A_MANIFEST = rb'\A.{0,200}"tool":\s*"foreseal"'
_IS_OUR_CARD = rb"\nForeseal [0-9.]+ built it\. "
_IS_OUR_EVALUATOR = rb"Foreseal wrote this file, and `foreseal verify` tells"
_FILES_TRIED = 100  # for a manifest under another name


def kind_of(folder: Folder) -> Kind:
    tops = _tops_under(folder.names, "")
    if _is_release(folder):
        return "release"
    if _is_page(folder, tops):
        return "page"
    if len(tops & _ROSTER_FILES) > 1 or _says(folder, rounds.ROSTER, _NAMES_A_RELEASE):
        return "roster"
    if any(_is_receipt(folder, part) for part in ("", "public/", "private/")):
        return "receipt"
    return "folder"


def is_packed_receipt(location: StrPath) -> bool:
    """A zipped page looks like one too, if it holds receipts."""
    return not is_remote(location) and Path(location).is_file() and is_receipt(Path(location))


def wrapped(folder: Folder) -> list[str]:
    """The folders within a plain one that hold a release or a page."""
    marks = {layout.DATASET: _IS_A_MANIFEST, layout.PAGE: _NAMES_A_RELEASE}
    found = []
    for name in sorted(folder.names):
        home, last = posixpath.split(name)
        if last in marks and f"/{layout.LINEAGE}/" not in name and _says(folder, name, marks[last]):
            found.append(home)
    return found


def _is_release(folder: Folder) -> bool:
    with suppress(Broken):
        if SmallFiles(Sealed(folder.locate)).is_ours:
            return True
    names = folder.names
    if _has_our_rows(folder, layout.ANSWERS, "answer_kind"):
        return True
    if layout.SCOPES in names and _has_our_rows(folder, layout.QUESTIONS, "question_kind"):
        return True
    at_the_top = sorted(name for name in names if "/" not in name)[:_FILES_TRIED]
    if any(_says(folder, name, _IS_A_MANIFEST) for name in at_the_top):
        return True
    # Another project's download has questions of its own, whatever was copied beside them.
    is_foreign = (
        layout.resembles_release(names)
        and layout.QUESTIONS in names
        and layout.CROISSANT not in names
    )
    return not is_foreign and (
        _says(folder, layout.CARD, _IS_OUR_CARD)
        or _says(folder, layout.EVALUATOR, _IS_OUR_EVALUATOR)
    )


def _is_page(folder: Folder, tops: set[str]) -> bool:
    return (
        len(tops & _PAGE_FILES) > len(_PAGE_FILES) // 2
        or _says(folder, layout.PAGE, _NAMES_A_RELEASE)
        or any(_says(folder, name, _CHECKS_A_PAGE) for name in sorted(_PAGE_FILES))
    )


def _is_receipt(folder: Folder, part: str) -> bool:
    inside = _tops_under(folder.names, part)
    return (
        len(inside & _PUBLIC_FILES) > 1
        or len(inside & _PRIVATE_FILES) > 1
        or _says(folder, part + rounds.COMMITMENT, _NAMES_A_RELEASE)
    )


def _tops_under(names: Collection[str], prefix: str) -> set[str]:
    return {
        name.removeprefix(prefix).partition("/")[0] for name in names if name.startswith(prefix)
    }


def _has_our_rows(folder: Folder, name: str, record: str) -> bool:
    if not (path := _at_hand(folder, name)):
        return False
    with path.open("rb") as file:
        first = file.readline(limits.LINE_BYTES)
    for protocol in map(find_protocol, built_in_names()):
        with suppress(ValueError):
            return bool(canonical.parse_row(first, getattr(protocol, record)))
    return False


def _says(folder: Folder, name: str, pattern: bytes) -> bool:
    if not (path := _at_hand(folder, name)):
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return re.search(pattern, data, re.DOTALL) is not None


def _at_hand(folder: Folder, name: str) -> Path | None:
    """A regular file with something in it. A large one is not fetched from the Hub for this."""
    if name not in folder.names or folder.claimed_hash(name):
        return None
    with suppress(Broken):  # step 1 will say why it cannot be had
        if (path := folder.locate(name)).is_file() and path.stat().st_size:
            return path
    return None
