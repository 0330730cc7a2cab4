"""A hash of a corpus that can still be made when some of its papers have been withdrawn.

It covers one line for each paper, with its id, its date and the hash of its row. An amendment keeps
those three of a withdrawn paper, and so every other paper can still be held to the earlier version.
"""

import datetime as dt
import hashlib
from collections.abc import Iterable

from foreseal.release.checksums import sha256
from foreseal.schemas.base import Record, Sha256


class WithdrawnPaper(Record, frozen=True):
    """What is kept of a paper whose text is gone. `sha256` is of its row, with the line's end."""

    id: str
    date: dt.date
    sha256: Sha256


def line_of(row: bytes) -> bytes:
    """A paper's row as the digest covers it, which is the row of a WithdrawnPaper."""
    id_and_date = row.partition(b',"title":')[0]
    return b'%b,"sha256":"%b"}\n' % (id_and_date, sha256(row).encode())


def row_digest(lines: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for line in lines:
        digest.update(line)
    return digest.hexdigest()
