"""What must never be published: withheld answers, a forecast that is still hidden, a private key."""

import posixpath
import re
import tomllib
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from fnmatch import fnmatch

from foreseal.release import layout
from foreseal.release.folder import LocalFolder, printable
from foreseal.schemas import rounds
from foreseal.support import limits
from foreseal.support.errors import InputError
from foreseal.support.packing import archive_files
from foreseal.support.written import check_toml

# A file's bytes by its path, or nothing if it has more than so many.
Read = Callable[[str, int], bytes]

_PRIVATE_KEY = re.compile(
    rb"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----.{0,300}?[A-Za-z0-9+/]{40}|PuTTY-User-Key-File-\d",
    re.DOTALL,
)


def secrets_in(folder: LocalFolder, names: Collection[str]) -> list[str]:
    """Each of these files that is a secret, with what it is."""

    def read(name: str, limit: int) -> bytes:
        path = folder.locate(name)
        return path.read_bytes() if path.is_file() and path.stat().st_size <= limit else b""

    found = list(_secrets(names, read))
    for name in sorted(names):
        found += [
            f"{name}/{each}" for each in _packed_secrets(read(name, limits.HAND_IN_BYTES), name)
        ]
    return list(map(printable, found))


def _packed_secrets(archive: bytes, name: str) -> Iterator[str]:
    with suppress(InputError):  # whether it is a sound archive is its owner's affair
        files = archive_files(archive, name, limits.DOCUMENT_BYTES) or {}
        yield from _secrets(
            files, lambda path, limit: files[path] if len(files[path]) <= limit else b""
        )


def _secrets(names: Collection[str], read: Read) -> Iterator[str]:
    for name in sorted(names):
        home, last = posixpath.split(name)
        if last == "answers.jsonl" and posixpath.join(home, rounds.SALT) in names:
            yield f"{name}: these are withheld answers; `resolve --private` publishes them when it is time"
        elif last == rounds.FORECAST and _is_hidden_forecast(home, names):
            yield f"{name}: this is the private part of a receipt, which nothing here shows to be revealed"
        elif _PRIVATE_KEY.search(read(name, limits.KEY_BYTES)):
            yield f"{name}: this holds a private key"
        elif last.endswith(".toml"):
            for source in _withheld_sources(home, read(name, limits.WRITTEN_BYTES), names):
                yield f"{source}: this holds the answers that {name} withholds"


def _is_hidden_forecast(home: str, names: Collection[str]) -> bool:
    """A receipt is revealed if its beacon lies beside it, or a page holds it as an entry."""
    if not any(posixpath.join(home, each) in names for each in (rounds.SALT, rounds.PROVENANCE)):
        return False
    receipt = posixpath.dirname(home)
    page, entries = posixpath.split(posixpath.dirname(receipt))
    is_on_a_page = entries == "entries" and posixpath.join(page, layout.PAGE) in names
    return not is_on_a_page and posixpath.join(receipt, rounds.BEACON) not in names


def _withheld_sources(home: str, recipe: bytes, names: Collection[str]) -> list[str]:
    """The tables from which a recipe that withholds answers would read them."""
    try:  # any error means that it is no such recipe
        check_toml(text := recipe.decode("utf-8-sig"), home)
        table = tomllib.loads(text)["questions"]
        sources = (table.get("answers") or table["sources"]) if table["withhold"] else []
        patterns = [posixpath.normpath(posixpath.join(home, each)) for each in sources]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, InputError):
        return []
    return [
        name
        for name in sorted(names)
        if any(fnmatch(name, each) or name.startswith(f"{each}/") for each in patterns)
    ]
