"""Keeping a second command out of a folder. It is apart from `atomic`, which every command imports."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from foreseal.support.errors import IncompleteError


@contextmanager
def locked(folder: Path, busy: str, name: str = ".lock") -> Iterator[None]:
    """Make a folder and hold its lock. If another command holds it, fail at once with `busy`."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / name, timeout=0):
            yield
    except Timeout:
        raise IncompleteError(f"{folder}: {busy}") from None
