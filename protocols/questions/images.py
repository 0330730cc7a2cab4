"""The images of questions. Each is a file that is named after its hash, so its question pins it."""

import re
from base64 import b64encode
from collections.abc import Callable
from pathlib import Path

from foreseal.release.checksums import sha256
from foreseal.support import limits
from foreseal.support.errors import InputError, excerpt

_SIGNATURES = {
    "png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "jpeg": re.compile(rb"\xff\xd8\xff"),
    "gif": re.compile(rb"GIF8[79]a"),
    "webp": re.compile(rb"RIFF.{4}WEBP", re.DOTALL),
}

# A file's bytes, given its path in a release.
ReadFile = Callable[[str], bytes]


def path_of(data: bytes) -> str:
    """Where a release keeps an image. Raises ValueError if this is none."""
    if len(data) > limits.LINE_BYTES:
        raise ValueError(f"it is larger than the limit of {limits.spell(limits.LINE_BYTES)}")
    for kind, signature in _SIGNATURES.items():
        if signature.match(data):
            return f"images/{sha256(data)}.{kind}"
    raise ValueError("it is not a PNG, JPEG, GIF or WebP image")


def as_uri(path: str, read: ReadFile) -> str:
    """An image as models and loaders take one within text."""
    return f"data:image/{path.rpartition('.')[2]};base64,{b64encode(read(path)).decode()}"


class Images:
    """Gathers the images that the cells of tables hold or name. `files` has them by their paths."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self._size = 0

    def add(self, cell: object, folder: Path) -> str:
        """The path that an image gets. `folder` is that of its table. Raises ValueError."""
        if isinstance(cell, dict):  # as `datasets` saves one
            cell = cell.get("bytes") or cell.get("path")
        data = cell if isinstance(cell, bytes) else _read(cell, folder)
        if (path := path_of(data)) not in self.files:
            self.files[path] = data
            self._size += len(data)
        if self._size > limits.IMAGES_BYTES:
            raise InputError(f"the images exceed the limit of {limits.spell(limits.IMAGES_BYTES)}")
        return path


def _read(name: object, folder: Path) -> bytes:
    # A table from elsewhere must not get the builder's other pictures published.
    path = (folder / str(name).strip().replace("\\", "/")).resolve()
    if not path.is_relative_to(folder.resolve()) or not path.is_file():
        raise ValueError(f"there is no file {excerpt(name)} in the folder of this table")
    with path.open("rb") as file:
        return file.read(limits.LINE_BYTES + 1)
