"""What a repository's other commits say about a release. They are not verified, so this only warns."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile

from foreseal.release import layout
from foreseal.release.hub.remote_folder import HubFolder
from foreseal.release.hub.repository import MAIN, Hub
from foreseal.release.sealed import Broken, Sealed
from foreseal.release.versions import earlier_versions, version_of
from foreseal.schemas.amendments import Amendment
from foreseal.schemas.versions import VersionRecord
from foreseal.support import limits
from foreseal.support.errors import ForesealError, InputError


def namesakes(hub: Hub, ours: Sealed) -> Iterator[str]:
    """A warning for each tag, or the head, that has this name and version with another digest."""
    identity = _name_and_version(ours)
    maker = "seal --version" if layout.VERSION in ours.hashes else "amend"
    seen = {ours.digest}
    for revision in (*sorted(hub.refs()[1])[-limits.TAGS_COMPARED :], MAIN):
        with suppress(Broken, InputError):  # it holds no release
            theirs = Sealed(HubFolder(hub, revision).locate)
            if theirs.digest not in seen and _name_and_version(theirs) == identity:
                seen.add(theirs.digest)
                yield (
                    f"{hub.address(revision)} has this name and version too, with the digest "
                    f"{theirs.digest}; a correction needs a new version, from `foreseal {maker}`"
                )


def later_amendments(hub: Hub, commit: str, ours: Sealed) -> Iterator[str]:
    """A warning for each amendment that the head has made since this release, or each version."""
    try:
        has_lineage = layout.DATASET in ours.hashes or layout.VERSION in ours.hashes
        if not has_lineage or hub.commit_of(MAIN) == commit:
            return
        head = HubFolder(hub, MAIN)
        if not layout.descends_from(head.names, ours.digest):
            return
        for name in sorted(filter(layout.is_amendment, head.names - ours.hashes.keys())):
            record = Sealed(head.locate).document(name, Amendment)
            yield f"{head.origin} descends from this release, and amends it in {record}"
        if layout.VERSION in ours.hashes:
            for later in _versions_since(ours.digest, Sealed(head.locate)):
                yield f"{head.origin} descends from this version, and replaces it in {later}"
    except ForesealError as error:
        yield f"could not tell whether this release was amended since: {error.problems[0]}"


def _versions_since(digest: str, head: Sealed) -> list[VersionRecord]:
    """The oldest first."""
    before = takewhile(lambda each: each[0].digest != digest, earlier_versions(head))
    records = [version_of(head), *(record for _, record in before)]
    return [*filter(None, reversed(records))]


def _name_and_version(sealed: Sealed) -> tuple[object, object]:
    name = layout.VERSION if layout.VERSION in sealed.hashes else layout.DATASET
    dataset = sealed.document(name, dict)
    return dataset.get("name"), dataset.get("version")
