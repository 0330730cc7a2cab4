"""What `terms` keeps between runs, so that an edited codebook is answered at once."""

from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from foreseal.release.checksums import sha256
from foreseal.support.atomic import write_file
from foreseal.support.errors import ForesealError
from foreseal.support.paths import cache_folder

T = TypeVar("T")


class Cache:
    """Each recipe file has one place for each kind of thing. Without it, a run is only slower."""

    def __init__(self, recipe: Path) -> None:
        self._folder = cache_folder("terms") / sha256(bytes(recipe.resolve()))[:32]

    def load(self, name: str, kind: type[T]) -> T | None:
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.msgpack.decode((self._folder / name).read_bytes(), type=kind)
        return None

    def keep(self, name: str, value: object) -> None:
        with suppress(OSError, ForesealError):
            write_file(self._folder / name, msgspec.msgpack.encode(value))
