"""Small folders that are judged as bytes in memory: receipts, rosters and attestations."""

from collections.abc import Mapping
from pathlib import Path

from foreseal.release.folder import printable, require_folder, walk
from foreseal.release.sealed import read_bounded
from foreseal.support import limits
from foreseal.support.errors import InputError

Files = Mapping[str, bytes]


def read_bundle(root: Path) -> dict[str, bytes]:
    require_folder(root)
    files, room = {}, limits.DOCUMENT_BYTES
    for name in walk(root):
        if (root / name).is_file() and (room := room - (root / name).stat().st_size) < 0:
            raise InputError(
                f"{root}: larger than the limit of {limits.spell(limits.DOCUMENT_BYTES)}"
            )
        files[printable(name)] = read_bounded(root / name, printable(name))
    return files


def within(files: Files, folder: str) -> dict[str, bytes]:
    prefix = f"{folder}/"
    return {
        name.removeprefix(prefix): data for name, data in files.items() if name.startswith(prefix)
    }


def under(folder: str, files: Files) -> dict[str, bytes]:
    return {f"{folder}/{name}": data for name, data in files.items()}
