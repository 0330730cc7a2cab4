"""Whose lineage it is: the key that must sign the next release, and how it passes to another."""

from collections.abc import Iterator

from foreseal.release import layout
from foreseal.release.ancestors import oldest_first
from foreseal.release.reader import Release
from foreseal.schemas.lineage import Handover


def handover_of(release: Release) -> Handover | None:
    """The record by which a release passes its lineage to another key, if it does."""
    parent = release.dataset.parent
    if release.dataset.format < 3 or not parent:
        return None
    name = layout.handover(parent)
    return release.sealed.document(name, Handover) if name in release.sealed.hashes else None


def organisers(release: Release) -> Iterator[tuple[Release, str | None]]:
    """Each release of a lineage, the oldest first, with the public key that must sign its child.

    That is the first organiser that a round named, until a handover. Before format 3 any new round
    could name another.
    """
    key = None
    for each in oldest_first(release):
        if handover := handover_of(each):
            key = handover.organiser
        elif key is None or each.dataset.format < 3:
            rounds = sorted(each.recipe.rounds.values(), key=lambda round: round.closes)
            key = next((round.organiser for round in reversed(rounds) if round.organiser), key)
        yield each, key


def organiser_of(release: Release) -> str | None:
    """The public key that must sign a release's child."""
    return [key for _, key in organisers(release)][-1]
