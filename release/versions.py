"""The version that a sealed dataset folder states, and the earlier ones that it keeps."""

from collections.abc import Iterator
from pathlib import Path

from foreseal.release import layout
from foreseal.release.sealed import Broken, Sealed
from foreseal.schemas.findings import Finding
from foreseal.schemas.manifests import too_new
from foreseal.schemas.versions import VersionRecord
from foreseal.support.errors import IncompleteError


def version_of(sealed: Sealed) -> VersionRecord | None:
    """Raises Broken if the record is damaged, and IncompleteError if it is of a newer format."""
    if layout.VERSION not in sealed.hashes:
        return None
    if reason := too_new(sealed.document(layout.VERSION, dict)):
        raise IncompleteError(f"{layout.VERSION}: {reason}")
    return sealed.document(layout.VERSION, VersionRecord)


def earlier_versions(sealed: Sealed) -> Iterator[tuple[Sealed, VersionRecord | None]]:
    """From the parent upwards. The oldest has no record if it was sealed without a version."""
    record = version_of(sealed)
    while record and record.parent:
        copy = _copy_of(record.parent, sealed)
        with Broken.inside(layout.earlier_version(record.parent)):
            record = version_of(copy)
        yield copy, record


def kept_of_parent(parent: Sealed) -> dict[str, bytes]:
    """The files by which a version keeps its parent, and all that the parent kept."""
    home = layout.earlier_version(parent.digest)
    files = {name: parent.read(name) for name in parent.hashes if layout.is_earlier_version(name)}
    files[f"{home}/{layout.SUMS}"] = parent.sums
    if layout.VERSION in parent.hashes:
        files[f"{home}/{Path(layout.VERSION).name}"] = parent.read(layout.VERSION)
    return files


def _copy_of(digest: str, sealed: Sealed) -> Sealed:
    home = layout.earlier_version(digest)
    sealed.read(f"{home}/{layout.SUMS}")
    with Broken.inside(home):
        copy = Sealed(lambda name: sealed.locate(f"{home}/{Path(name).name}"))
        if copy.digest != digest:
            raise Broken(
                Finding("lineage", layout.SUMS, "it does not hash to its version's digest")
            )
    return copy
