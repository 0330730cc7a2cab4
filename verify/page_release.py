"""Decides which revision a page is checked against, where the reader names only a Hub dataset."""

import re
from urllib.parse import unquote

from foreseal.support.paths import StrPath
from foreseal.verify.report import Step

_WITHOUT_REVISION = re.compile(r"hf://?datasets/(?P<repo>[^/@]+/[^/@]+)/?")


def release_of_page(
    location: StrPath, digest: str | None, made_from: str | None, step: Step
) -> StrPath:
    """The address of the commit with this digest, or without one of main. Any other location stays.

    `made_from` is the page's own word, so it only says which tag to try first.
    """
    if not (match := _WITHOUT_REVISION.fullmatch(str(location))):
        return location
    # The client takes long to import.
    from foreseal.release.hub.repository import MAIN, Hub
    from foreseal.release.hub.revisions import revision_with, sealed_revision

    hub = Hub(match["repo"])
    if digest is None:
        return hub.address(hub.commit_of(MAIN))
    found = revision_with(hub, digest, made_from and unquote(made_from.partition("@")[2]))
    step.notes.append(f"Found its release as {hub.address(found.name)}")
    head = found if found.name == MAIN else sealed_revision(hub, MAIN)
    if head and head.digest != digest:
        step.not_checked.append(
            f"Whether these standings still hold: main of {hub.repo} has another release now, "
            "which may have later or corrected answers"
        )
    return hub.address(found.commit)
