"""Every entry that was ever scored on a hidden test set, kept in its private folder.

The Ladder and the limits hold from one page to the next only because of this record. Its copies of
the entries are also what checks those pages once the answers are revealed.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from foreseal.evaluate.leaderboard.manifest import ENTRIES, HiddenEntry
from foreseal.release.checksums import sha256
from foreseal.schemas.base import Record
from foreseal.support import canonical
from foreseal.support.atomic import write_file
from foreseal.support.errors import CheckError, InputError
from foreseal.support.locks import locked

LEDGER = "ledger.jsonl"


class LedgerRow(Record, frozen=True):
    """An entry, and the scope on which it was scored."""

    scope: str
    entry: HiddenEntry


class Ledger:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        path = folder / LEDGER
        lines = path.read_bytes().splitlines() if path.exists() else []
        try:
            self.rows = [canonical.parse_row(line, LedgerRow) for line in lines]
        except ValueError as error:
            raise InputError(f"{path}: it is damaged ({error}); restore it from a copy") from None

    def read(self, entry: HiddenEntry) -> bytes:
        path = self._folder / entry.sha256
        if sha256(data := path.read_bytes()) != entry.sha256:
            raise CheckError(f"{path}: this entry of {entry.team} was changed since it was scored")
        return data

    def add(self, row: LedgerRow, data: bytes) -> None:
        write_file(self._folder / row.entry.sha256, data)
        self.rows.append(row)
        write_file(self._folder / LEDGER, canonical.rows(self.rows))


@contextmanager
def open_ledger(private: Path) -> Iterator[Ledger]:
    with locked(private / ENTRIES, "another command is scoring entries on these answers"):
        yield Ledger(private / ENTRIES)
