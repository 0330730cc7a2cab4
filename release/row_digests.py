"""A hash of a corpus that can still be made when some of its documents have been withdrawn.

It covers one line for each document, with its id, its date and the hash of its row. An amendment keeps
those three of a withdrawn one, and so every other can still be held to the earlier version.
"""

import hashlib
from collections.abc import Iterable

from foreseal.release.checksums import sha256


def line_of(row: bytes) -> bytes:
    """A document's row as the digest covers it, which is the row of a WithdrawnRow."""
    id_and_date = row.partition(b',"title":')[0]
    return b'%b,"sha256":"%b"}\n' % (id_and_date, sha256(row).encode())


def row_digest(lines: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for line in lines:
        digest.update(line)
    return digest.hexdigest()
