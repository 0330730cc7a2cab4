"""`publish`: one guarded commit on the Hub, read back before it is tagged."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from foreseal.release import layout
from foreseal.release.folder import LocalFolder
from foreseal.release.hub.gitattributes import GITATTRIBUTES, with_our_rules
from foreseal.release.hub.repository import MAIN, Hub, Identity, RemoteFile, identify
from foreseal.release.sealed import Broken, Sealed
from foreseal.schemas.base import Record
from foreseal.schemas.findings import Finding
from foreseal.support.errors import CheckError, IncompleteError, InputError, public
from foreseal.support.paths import StrPath
from foreseal.support.text import decode
from foreseal.verify.steps import require_verified

# Files of this size go to large-file storage, where the Hub lists their SHA-256.
LARGE = 256 * 1024
_TAG = re.compile(r"(?!.*\.\.|.*\.lock$|[0-9a-f]{7,40}$)\w(?:[\w.+-]{0,98}\w)?", re.ASCII)


class PublishReport(Record, frozen=True):
    """After a dry run, `commit` is null unless the tag holds this release already."""

    repo: str
    tag: str
    digest: str
    synthetic: bool
    dry_run: bool
    commit: str | None
    added: tuple[str, ...]
    changed: tuple[str, ...]
    deleted: tuple[str, ...]
    command: str


class _Plan:
    """What it takes to turn a tree into the release."""

    def __init__(self, ours: Mapping[str, Identity], tree: Mapping[str, RemoteFile]) -> None:
        self.added = tuple(sorted(ours.keys() - tree.keys()))
        self.changed = tuple(
            sorted(n for n in ours.keys() & tree.keys() if not tree[n].matches(ours[n]))
        )
        self.deleted = tuple(sorted(tree.keys() - ours.keys() - {GITATTRIBUTES}))

    @property
    def paths(self) -> tuple[str, ...]:
        return *self.added, *self.changed, *self.deleted


@public
def publish(
    release: StrPath,
    repo: str,
    *,
    tag: str,
    dry_run: bool = False,
    private: bool = False,
    trust: Sequence[StrPath] = (),
) -> PublishReport:
    """Verify a sealed folder, make it the content of a Hub dataset, and tag that commit.

    A tag is never moved. After any failure, it is safe to call this again.
    """
    if not _TAG.fullmatch(tag) or tag == MAIN:
        raise InputError(
            f"{tag!r} cannot be a tag; use a name such as v2026.07 that is not like a commit"
        )
    hub, folder = Hub(repo), LocalFolder(Path(release))
    verified = require_verified(release, digest=Sealed(folder.locate).digest, trust=trust)
    digest, ours = str(verified.digest), _identities(folder, str(verified.digest))
    if not dry_run:
        hub.create(private)
    exists = not dry_run or hub.exists()
    if private and exists and not hub.is_private():
        raise InputError(f"{repo} exists and is public; make it private, or drop --private")
    commit = _tagged(hub, tag, ours) if exists else None
    head = commit or (hub.commit_of(MAIN) if exists else None)
    tree = hub.tree(head) if head else {}
    plan = _Plan(ours, tree)
    if head and not commit and not dry_run:
        commit = _commit(hub, head, tree, folder, ours, f"Release {tag} ({digest})")
        hub.tag(tag, commit, digest)
        if (found := hub.commit_of(tag)) != commit:
            raise CheckError(
                f"the tag {tag} is on {found}, not on our commit {commit}; choose a new tag"
            )
    command = (
        f"foreseal download {repo} --revision {tag} --digest {digest} -o {repo.partition('/')[2]}"
    )
    return PublishReport(
        repo,
        tag,
        digest,
        verified.synthetic,
        dry_run,
        commit,
        plan.added,
        plan.changed,
        plan.deleted,
        command,
    )


def _identities(folder: LocalFolder, digest: str) -> dict[str, Identity]:
    """Git's id of each file, taken from the very bytes that hash as SHA256SUMS says."""
    hashes = Sealed(folder.locate).hashes | {layout.SUMS: digest.removeprefix("sha256:")}
    names = {*hashes, *filter(layout.is_attestation, folder.names)}
    ours = {name: identify(folder.locate(name)) for name in names}
    if changed := sorted(name for name in hashes if ours[name].sha256 != hashes[name]):
        raise Broken(
            *(Finding("mismatch", name, "it changed while it was being read") for name in changed)
        )
    if reserved := sorted(filter(layout.is_reserved, names)):
        raise InputError(
            *(f"{name}: the Hub takes no such path; remove it and seal again" for name in reserved)
        )
    if layout.CARD in names:
        decode(folder.locate(layout.CARD).read_bytes(), folder.locate(layout.CARD))
    # By their names as stored, which is how sha256sum will look for them.
    return {
        folder.locate(name).relative_to(folder.root).as_posix(): each for name, each in ours.items()
    }


def _tagged(hub: Hub, tag: str, ours: Mapping[str, Identity]) -> str | None:
    """The tag's commit, if an earlier run finished."""
    branches, tags = hub.refs()
    if tag in branches:
        raise InputError(
            f"{hub.repo} has a branch named {tag}, which would hide the tag; choose another"
        )
    if tag not in tags:
        return None
    commit = hub.commit_of(tag)
    if paths := _Plan(ours, hub.tree(commit)).paths:
        raise InputError(
            f"the tag {tag} exists with other content, and a tag is never moved; choose a new one",
            *(f"{path} differs" for path in paths),
        )
    return commit


def _commit(
    hub: Hub,
    head: str,
    tree: Mapping[str, RemoteFile],
    folder: LocalFolder,
    ours: Mapping[str, Identity],
    message: str,
) -> str:
    plan = _Plan(ours, tree)
    files: dict[str, Path | bytes] = {
        name: folder.locate(name) for name in (*plan.added, *plan.changed)
    }
    large: list[str] = []
    if GITATTRIBUTES not in ours:  # a folder that seals its own decides for itself
        readable = (layout.CARD, layout.SUMS)  # the Hub must see the card, and people the hashes
        large = [name for name in files if ours[name].size >= LARGE and name not in readable]
        before = (
            hub.fetch(head, GITATTRIBUTES, tree[GITATTRIBUTES].size, afresh=True).read_bytes()
            if GITATTRIBUTES in tree
            else b""
        )
        if (after := with_our_rules(before, large)) != before:
            files[GITATTRIBUTES] = after
    try:
        commit = (
            hub.commit(head, message, files, large, plan.deleted) if files or plan.deleted else head
        )
    except IncompleteError:
        # A commit whose reply was lost may have landed all the same.
        commit = hub.commit_of(MAIN)
        if commit == head or _Plan(ours, hub.tree(commit)).paths:
            raise
    if paths := _Plan(ours, hub.tree(commit)).paths:
        raise CheckError(
            f"the commit {commit} does not hold this release, so it was not tagged; "
            "a .gitignore in the repository may have dropped files. Run this again",
            *(f"{path} differs" for path in paths),
        )
    return commit
