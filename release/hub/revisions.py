"""Finding the revision of a Hub dataset that holds the release with a given digest."""

import re
from dataclasses import dataclass

from foreseal.release import layout
from foreseal.release.checksums import digest_of
from foreseal.release.hub.repository import MAIN, Hub
from foreseal.release.sealed import Broken, read_bounded
from foreseal.schemas.findings import Finding
from foreseal.support import limits
from foreseal.support.errors import IncompleteError


@dataclass(frozen=True)
class SealedRevision:
    name: str
    commit: str
    digest: str


def revision_with(hub: Hub, digest: str, likely: str | None) -> SealedRevision:
    """A tag, or else main, which may hold half of an upload. The `likely` tag is tried first.

    Nothing else counts as published: anyone can add a commit, through a pull request.
    """
    tags = sorted(hub.refs()[1], key=lambda tag: (tag == likely, _by_number(tag)), reverse=True)
    for name in (*tags[: limits.TAGS_SEARCHED], MAIN):
        if (found := sealed_revision(hub, name)) and found.digest == digest:
            return found
    if len(tags) > limits.TAGS_SEARCHED:
        raise IncompleteError(
            f"The release {digest}: it is not on main, nor under the last {limits.TAGS_SEARCHED} "
            f"tags of {hub.repo}; name its revision, as in {hub.address('REVISION')}"
        )
    message = (
        f"it is about the release {digest}, which neither main nor any tag of {hub.repo} holds; "
        "ask the page's maker where that release is"
    )
    raise Broken(Finding("digest", layout.PAGE, message))


def sealed_revision(hub: Hub, name: str) -> SealedRevision | None:
    """None if it has no seal. This only downloads, which the Hub's limit on API calls spares."""
    if (found := hub.file_at(name, layout.SUMS)) is None:
        return None
    commit, size = found
    if size > limits.MANIFEST_BYTES:
        return None
    path = hub.fetch(commit, layout.SUMS, size, afresh=True)
    return SealedRevision(name, commit, digest_of(read_bounded(path, layout.SUMS)))


def _by_number(tag: str) -> str:
    """So that release-10 comes after release-9."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), tag)
