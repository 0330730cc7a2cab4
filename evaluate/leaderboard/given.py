"""The entries that a caller hands to `leaderboard`, each under the label by which a page lists it."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import Any

from foreseal.evaluate.leaderboard.manifest import labelled
from foreseal.release import layout
from foreseal.release.bundles import is_receipt
from foreseal.support import canonical
from foreseal.support.errors import InputError, RowsName, excerpt
from foreseal.support.frames import ACCEPTED, EntrySource, SavedRows, is_frame, source_of
from foreseal.support.paths import StrPath, several
from foreseal.support.tables import column_key

_LONGEST_NAME = 100
_ENTRIES = f"a list of entries, or a dict from name to entry, where an entry is {ACCEPTED}"
_ONE_TABLE = 'the entries are one table; name it, as in {"my-model": table}'


@dataclass(frozen=True)
class GivenEntry:
    """Without a `name` from its caller, it is named after its path."""

    source: EntrySource
    name: str | None = None


def given_entries(entries: Any) -> dict[str, GivenEntry]:
    """By label, in an order that does not depend on the caller's."""
    if is_frame(entries):
        raise InputError(_ONE_TABLE)
    if isinstance(entries, Mapping):
        paths = []
        named = [_named(name, entry) for name, entry in entries.items()]
    elif isinstance(entries, Iterable | PathLike) and not isinstance(entries, bytes):
        listed: list[Any] = several(entries)  # type: ignore[arg-type]
        if listed and all(isinstance(each, Mapping) and not is_frame(each) for each in listed):
            raise InputError(_ONE_TABLE)
        sources = [source_of(each, f"entries[{n}]") for n, each in enumerate(listed)]
        paths = [each for each in sources if isinstance(each, Path)]
        named = [_self_named(each) for each in sources if isinstance(each, SavedRows)]
    else:
        raise InputError(f"the entries must be {_ENTRIES}")

    given = {label: GivenEntry(path) for label, path in given_paths(paths).items()}
    for each in named:
        is_whole = isinstance(each.source, Path) and is_receipt(each.source)
        label = str(each.name) if is_whole else _label(str(each.name))
        if given.setdefault(label, each) is not each:
            raise InputError(
                f"two entries are called {each.name!r}; pass a dict that gives each its own name"
            )
    return dict(sorted(given.items()))


def given_paths(paths: Iterable[StrPath]) -> dict[str, Path]:
    """Each once and by its label, so that the order of the arguments changes no byte."""
    given = set(map(_absolute, several(paths)))
    # A glob matches a run's folder too, and whatever a file manager left.
    works = {path.parent / f"{path.name}.run" for path in given}
    return labelled(path for path in given - works if not _is_clutter(path))


def _absolute(path: StrPath) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100  links stay


def _is_clutter(path: Path) -> bool:
    return layout.is_clutter(path.name) or path.parent.name == "__MACOSX"


def _label(name: str) -> str:
    """As if it were a file. A page drops a label's suffix, and makes a safe file name of it."""
    return f"{name}.jsonl"


def _named(name: object, entry: object) -> GivenEntry:
    is_one_line = isinstance(name, str) and name.isprintable() and name == name.strip()
    if not is_one_line or not 0 < len(text := str(name)) <= _LONGEST_NAME:
        raise InputError(
            f"{excerpt(name)} cannot name an entry; use 1 to {_LONGEST_NAME} printable characters, "
            "with no space at either end"
        )
    if not PurePosixPath(_label(text)).suffix or not text.strip("./"):
        raise InputError(f"{text!r} cannot name an entry; end it with a letter or a digit")
    source = source_of(entry, text)
    if isinstance(source, Path):
        return GivenEntry(_absolute(source), text)
    return GivenEntry(replace(source, name=RowsName(text)), text)


def _self_named(rows: SavedRows) -> GivenEntry:
    """By its `forecaster` column, which must have the same name in every row."""
    names = set()
    for line in rows.data.splitlines():
        cells = canonical.parse_row(line, dict).items()
        name = next((cell for key, cell in cells if column_key(key) == "forecaster"), None)
        names.add(name if isinstance(name, str) else None)
    if len(names) != 1 or None in names:
        raise InputError(
            f"{rows}: it needs a name; give all its rows the same `forecaster`, or pass the entries "
            "as a dict from name to table"
        )
    return _named(names.pop(), rows)
