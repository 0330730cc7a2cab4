"""Writes that leave the old state or the new one, however the process ends."""

import os
import shutil
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from foreseal.support.errors import InputError

STAGING_SUFFIX = ".partial"
_FLUSHES_AT_ONCE = 16  # a disk serves many faster than one after another


def write_file(path: Path, data: bytes) -> None:
    """Create or replace one file."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: this is not a regular file; name a file to write")
    path.parent.mkdir(parents=True, exist_ok=True)
    staging = _staging_path(path)
    try:
        staging.write_bytes(data)
        _flush(staging)
        staging.replace(path)
    finally:
        staging.unlink(missing_ok=True)
    _flush(path.parent)


def write_files(root: Path, files: Mapping[str, bytes]) -> None:
    """Fill a staging folder."""
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)


def require_vacant(target: Path) -> None:
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(
            f"{target}: this exists already and is never overwritten; choose a new path"
        )


@contextmanager
def new_folder(target: Path) -> Iterator[Path]:
    """A staging folder that becomes `target` if the block ends well, and vanishes otherwise."""
    require_vacant(target)
    staging = _staging_path(target.resolve())
    staging.mkdir(parents=True)
    try:
        yield staging
        put_in_place(staging, target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def put_in_place(staging: Path, target: Path) -> None:
    with ThreadPoolExecutor(_FLUSHES_AT_ONCE) as pool:
        list(pool.map(_flush, (*staging.rglob("*"), staging)))
    target = target.resolve()
    try:
        if target.exists():
            target.rmdir()
        # Both calls fail on a folder that has content, so of two rivals exactly one wins.
        staging.rename(target)
    except OSError:
        require_vacant(target)
        raise
    _flush(target.parent)


def _staging_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.urandom(4).hex()}{STAGING_SUFFIX}")


def _flush(path: Path) -> None:
    if os.name != "posix" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
