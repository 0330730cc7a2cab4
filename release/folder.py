"""The files of a folder on disk, and their hashes."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from foreseal.release.checksums import normal_name
from foreseal.release.layout import is_clutter
from foreseal.schemas.findings import Finding
from foreseal.support import limits, progress
from foreseal.support.errors import InputError
from foreseal.support.packing import read_packed
from foreseal.support.text import LFS_POINTER

COLLISION = "another file's name differs only in how accents are stored"
POINTER = "this is a Git LFS pointer, not the file itself; run `git lfs pull`"
# One process feeds every worker, and cannot keep more than this many busy.
_MOST_BY_DEFAULT = 8


def require_folder(root: Path) -> None:
    if not root.exists():
        raise InputError(f"{root}: no such folder")
    if not root.is_dir():
        mend = "if it is an archive, unpack it and name the folder"
        raise InputError(f"{root}: this is not a folder; {mend}")


def cores() -> int:
    usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    return len(usable) if usable else os.cpu_count() or 1


def worker_count(workers: int | None) -> int:
    if workers is not None and workers < 1:
        raise InputError(f"the number of workers must be at least 1, not {workers}")
    return workers or min(cores(), _MOST_BY_DEFAULT)


def walk(root: Path, prefix: str = "") -> Iterator[str]:
    """Everything but folders and clutter, by relative path. Links to folders are not entered."""
    if prefix.count("/") > limits.NESTING:
        raise InputError(
            f"{root}: its folders are nested deeper than the limit of {limits.NESTING}"
        )
    with os.scandir(root / prefix) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        path = prefix + entry.name
        if not entry.is_dir(follow_symlinks=False):
            if not is_clutter(path):
                yield path
        elif not is_clutter(f"{path}/"):
            yield from walk(root, f"{path}/")


def printable(name: str) -> str:
    """A file name that is not UTF-8, spelled so that it can be reported."""
    return name.encode(errors="backslashreplace").decode()


def index_names(paths: Iterable[str]) -> tuple[dict[str, str], list[str]]:
    """Each path under its normal name, and the paths whose name collides with another's."""
    stored: dict[str, str] = {}
    return stored, [path for path in paths if stored.setdefault(normal_name(path), path) != path]


class Folder(ABC):
    """Files by their normal names, on disk or on the Hub. `names` leaves out clutter."""

    names: set[str]
    collisions: list[str]
    origin: str | None = None

    @abstractmethod
    def has(self, name: str) -> bool: ...

    @abstractmethod
    def locate(self, name: str) -> Path:
        """Where the file is on this machine."""

    def read(self, name: str) -> bytes:
        """A small file, which nothing has checked."""
        return read_packed(self.locate(name), name)

    def locate_all(self, names: Collection[str]) -> dict[str, Path]:
        return {name: self.locate(name) for name in names}

    def claimed_hash(self, name: str) -> str | None:
        """The SHA-256 that a server states for a file, which spares a download."""
        return None


class LocalFolder(Folder):
    def __init__(self, root: Path) -> None:
        require_folder(root)
        self.root = root
        self._stored, self.collisions = index_names(walk(root))
        self.names = set(self._stored)

    def has(self, name: str) -> bool:
        # Other people's manifests may list what we count as clutter.
        return (name in self.names or is_clutter(name)) and self.locate(name).exists()

    def locate(self, name: str) -> Path:
        return self.root / self._stored.get(name, name)


def hash_file(path: Path, size: int | None = None) -> str:
    """The hash of a file, or of its first `size` bytes."""
    with path.open("rb") as file:
        if size is None:
            return hashlib.file_digest(file, "sha256").hexdigest()
        hasher = hashlib.sha256()
        while chunk := file.read(min(limits.MIB, size - file.tell())):
            hasher.update(chunk)
        return hasher.hexdigest()


def hash_files(files: Mapping[str, Path], workers: int | None = None) -> dict[str, str]:
    sizes = {name: path.stat().st_size for name, path in files.items()}
    largest_first = sorted(files, key=lambda name: -sizes[name])
    hashes = {}
    pool = ThreadPoolExecutor(workers or cores())
    try:
        with progress.track("Hashing", sum(sizes.values())) as advance:
            results = pool.map(hash_file, (files[name] for name in largest_first))
            for name, hash in zip(largest_first, results, strict=True):
                hashes[name] = hash
                advance(sizes[name])
    finally:
        pool.shutdown(cancel_futures=True)
    return dict(sorted(hashes.items()))


def is_pointer(path: Path) -> bool:
    """Whether git left a pointer in place of a large file."""
    return path.stat().st_size < 1024 and path.read_bytes().startswith(LFS_POINTER)


def explain_mismatch(name: str, path: Path, listed: str, actual: str) -> Finding:
    """Name the two usual innocent causes of a wrong hash."""
    if is_pointer(path):
        return Finding("lfs-pointer", name, POINTER)
    as_lf = hashlib.sha256()
    held = b""
    with path.open("rb") as file:
        while chunk := file.read(limits.MIB):
            chunk = held + chunk
            held = b"\r" if chunk.endswith(b"\r") else b""
            as_lf.update(chunk.removesuffix(held).replace(b"\r\n", b"\n"))
    as_lf.update(held)
    if as_lf.hexdigest() == listed:
        message = "its line ends were changed to CRLF; clone again with core.autocrlf=false"
        return Finding("line-endings", name, message)
    return Finding("mismatch", name, f"its SHA-256 is {actual}, but {listed} is listed")
