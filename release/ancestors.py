"""A release through time: its ancestors, read from the copies that it carries, and its rounds."""

from collections.abc import Iterator
from pathlib import Path

from foreseal.release import layout
from foreseal.release.reader import Release, SmallFiles
from foreseal.release.sealed import Broken, Sealed
from foreseal.schemas.findings import Finding
from foreseal.support.errors import InputError, suggest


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


def open_round(release: Release, period: str | None) -> str:
    """The round that is meant: the one named, or else the only one that is open."""
    from foreseal.release.amendments import voided_rounds  # which reads the ancestors

    voided = voided_rounds(release)
    if period in voided:
        raise InputError(f"{period} was voided in version {voided[period].version}")
    unresolved = [
        each for each in release.recipe.rounds if release.is_open(each) and each not in voided
    ]
    if not unresolved:
        raise InputError("the release has no open round")
    if period is None and len(unresolved) > 1:
        raise InputError(
            f"several rounds are open; name one of {', '.join(unresolved)} with --round"
        )
    if period is not None and period not in unresolved:
        raise InputError(f"{period} is not an open round{suggest(period, unresolved)}")
    return period or unresolved[0]
