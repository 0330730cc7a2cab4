"""Writes that leave the old state or the new one, however the process ends."""

import errno
import os
import shutil
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from foreseal.support.errors import InputError

STAGING_SUFFIX = ".partial"
INSIDE = f".foreseal{STAGING_SUFFIX}"  # one name, so that of two rivals only one can make it
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# A disk serves several faster than one after another, but each thread counts against `ulimit -v`.
_FLUSHES_AT_ONCE = 4


def write_file(path: Path, data: bytes) -> None:
    """Create or replace one file."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: this is not a regular file; name a file to write")
    path.parent.mkdir(parents=True, exist_ok=True)
    staging = _staging_path(path)
    try:
        with writing_to(path, staging):
            staging.write_bytes(data)
            _flush(staging)
            staging.replace(path)
    finally:
        with suppress(OSError):
            staging.unlink()
    _flush(path.parent)


def write_files(root: Path, files: Mapping[str, bytes]) -> None:
    """Fill a staging folder."""
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)


def write_secrets(folder: Path, files: Mapping[str, bytes]) -> list[Path]:
    """Make a folder that only its owner can read and that git overlooks. Returns its files."""
    files = {**files, ".gitignore": b"*\n"}
    with new_folder(folder) as root:
        root.chmod(0o700)
        write_files(root, files)
        for name in files:
            (root / name).chmod(0o600)
    return [folder / name for name in files]


@contextmanager
def writing_to(target: Path, staging: Path | None = None) -> Iterator[None]:
    """Name `target` in an error about its staging path, or about a full disk, which names none."""
    try:
        yield
    except OSError as error:
        if error.filename is None:
            is_ours = error.errno in NO_ROOM
        else:
            is_ours = staging is not None and str(error.filename).startswith(str(staging))
        if is_ours:
            error.filename = str(target)
            error.filename2 = None
        raise


def require_vacant(target: Path) -> None:
    """Refuse a path that is neither new nor an empty folder."""
    if (target / INSIDE).exists():
        raise InputError(
            f"{target}: another command is writing here, or was killed; if none is running, "
            f"delete {target / INSIDE}"
        )
    is_empty_folder = target.is_dir() and not any(target.iterdir())
    if target.exists() and not is_empty_folder:
        raise _taken(target)


@contextmanager
def new_folder(target: Path) -> Iterator[Path]:
    """A staging folder that becomes `target` if the block ends well, and vanishes otherwise."""
    require_vacant(target)
    staging = make_staging(target, _staging_path(target.resolve()))
    try:
        with writing_to(target, staging):
            yield staging
            put_in_place(staging, target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def make_staging(target: Path, beside: Path) -> Path:
    """Make the folder `beside` a vacant target, or one inside a target that cannot be replaced.

    That is so for the working folder, a mount point, and a folder under a read-only parent.
    """
    if not target.exists():
        with writing_to(target, beside):
            beside.mkdir(parents=True)
        return beside
    inside = target.resolve() / INSIDE
    with writing_to(target, inside):
        inside.mkdir()
    if not target.samefile("."):
        with suppress(OSError):  # what can be moved out now can be renamed into place later
            return inside.rename(beside)
    return inside


def put_in_place(staging: Path, target: Path) -> None:
    """Flush a staging folder and make it the target, or its content if it lies inside that."""
    with ThreadPoolExecutor(_FLUSHES_AT_ONCE) as pool:
        list(pool.map(_flush, (*staging.rglob("*"), staging)))
    target = target.resolve()
    if staging.is_relative_to(target):
        _move_up(staging, target)
        _flush(target)
        return
    try:
        if target.exists():
            target.rmdir()
        # Both calls fail on a folder that has content, so of two rivals exactly one wins.
        staging.rename(target)
    except OSError:
        require_vacant(target)
        raise
    _flush(target.parent)


def _move_up(staging: Path, target: Path) -> None:
    if any(entry.name != INSIDE for entry in target.iterdir()):
        raise _taken(target)
    with ExitStack() as undo:
        for entry in sorted(staging.iterdir()):
            moved = entry.rename(target / entry.name)
            undo.callback(moved.rename, entry)
        undo.pop_all()


def _taken(target: Path) -> InputError:
    return InputError(f"{target}: this exists already and is never overwritten; choose a new path")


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
