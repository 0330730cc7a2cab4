"""A release through time: its ancestors, read from the copies that it carries, and its rounds."""

from collections.abc import Iterator
from pathlib import Path

from foreseal.release import layout
from foreseal.release.reader import Release, SmallFiles
from foreseal.release.sealed import Broken, Sealed
from foreseal.schemas.findings import Finding


def ancestors(release: Release) -> Iterator[Release]:
    """From the parent upwards. Each reads only bytes that hash to the digest that its child names."""
    child = release
    while digest := child.dataset.parent:
        child = _ancestor(release, digest)
        yield child


def _ancestor(release: Release, digest: str) -> Release:
    folder = layout.ancestor(digest)

    def locate(name: str) -> Path:
        # An ancestor's own history is part of the release's, under the same names.
        return release.sealed.locate(name if layout.is_history(name) else f"{folder}/{name}")

    with Broken.inside(folder):
        sealed = Sealed(locate)
        if sealed.digest != digest:
            raise Broken(
                Finding("lineage", layout.SUMS, "it does not hash to its ancestor's digest")
            )
        copy = SmallFiles(sealed).open()
        # Read them all now, so that any fault is reported under the copy's own path.
        _ = copy.dataset, copy.recipe, copy.questions, copy.scopes, copy.answers
    return copy
