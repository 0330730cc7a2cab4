"""What a release keeps of an ancestor, and the record that names a lineage's next organiser."""

from typing import Literal

from foreseal.schemas.base import Digest, Record, Sha256
from foreseal.schemas.recipe import PublicKey
from foreseal.support.pieces import Piece


class Undo(Record, frozen=True):
    """How to get a release's small files back from those of its child.

    Its SHA256SUMS lists `own`, and all of the child's `lineage/` and `rosters/` but the `newer`.
    Each other small file is its `pieces`, joined. A piece is a line, or a run of the child's
    lines: from a place, counted from 0, up to another.
    """

    format: Literal[1]
    own: dict[str, Sha256]
    newer: tuple[str, ...]
    pieces: dict[str, tuple[Piece, ...]]


class Handover(Record, frozen=True):
    """The organiser's word that the releases after the child of `parent` are another key's."""

    format: Literal[1]
    parent: Digest
    organiser: PublicKey
