"""Replies on disk, keyed by the hash of the whole request, so that a killed job pays nothing twice."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from foreseal.support import canonical
from foreseal.support.atomic import writing_to
from foreseal.support.locks import locked

_decode = msgspec.json.Decoder(tuple[str, Any]).decode


class Journal:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._lock = threading.Lock()
        self._replies: dict[str, Any] = {}
        file.seek(0)
        for line in file:
            with suppress(ValueError):  # a line that a kill cut short
                self._replies.setdefault(*_decode(line))
        file.write(b"\n")

    def get(self, key: str) -> Any:
        return self._replies.get(key)

    def put(self, key: str, reply: Any) -> Any:
        """Returns the reply that counts: of two to one request, the first."""
        with self._lock:
            if key not in self._replies:
                self._file.write(canonical.row((key, reply)))
                self._file.flush()
                os.fsync(self._file.fileno())
            return self._replies.setdefault(key, reply)


@contextmanager
def open_journal(folder: Path) -> Iterator[Journal]:
    with (
        writing_to(folder),
        locked(folder, "another command is using this journal"),
        (folder / "journal.jsonl").open("a+b") as file,
    ):
        yield Journal(file)


def work_folder(output: Path) -> Path:
    """Where a job keeps its journal and records: beside its output, and named after it."""
    output = output.resolve() if output.name in ("", "..") else output
    return output.with_name(f"{output.name}.run")
