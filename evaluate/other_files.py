"""Entries that are no table, such as a harness's log. A protocol that knows one turns it into rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from foreseal.release.reader import Release
from foreseal.release.submissions import ReadOptions
from foreseal.schemas.registry import Part
from foreseal.support import canonical
from foreseal.support.errors import InputError


class FoundRows(NamedTuple):
    """Rows of a submission, and what their reader should be told."""

    rows: list[dict[str, Any]]
    notes: Sequence[str] = ()


class OtherFiles(Part):
    """As much of a protocol's scoring as reading an entry needs."""

    module = "scoring"

    def predictions_in(
        self, release: Any, data: bytes, name: object, scope: str | None, encoding: str | None
    ) -> FoundRows | None:
        """The predictions in another program's file. None if this is no such file."""
        return None


def as_table(
    release: Release, data: bytes, name: object, scope: str | None, reading: ReadOptions
) -> tuple[bytes, ReadOptions, Sequence[str]]:
    """A file as the reader of submissions takes it, how to read that, and any warnings."""
    if reading.by_cell:
        return data, reading, ()
    protocol = OtherFiles.of(release.protocol)
    if (found := protocol.predictions_in(release, data, name, scope, reading.encoding)) is None:
        return data, reading, ()
    if not found.rows:
        raise InputError(f"{name}: it holds no valid forecast")
    try:
        return canonical.rows(found.rows), replace(reading, columns={}), found.notes
    except UnicodeError:
        raise InputError(f"{name}: a \\u escape in it is half a character; remove that") from None
