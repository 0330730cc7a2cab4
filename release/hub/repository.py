"""One dataset or static Space on the Hugging Face Hub, through the real client.

Every call is retried a few times, is bounded in time, and fails with one of our errors.
"""

import hashlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from huggingface_hub import (
    CommitOperation,
    CommitOperationAdd,
    CommitOperationDelete,
    HfApi,
    RepoFile,
    get_session,
    hf_hub_url,
)
from huggingface_hub.errors import EntryNotFoundError, HFValidationError
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status, tqdm, validate_repo_id  # type: ignore[attr-defined]

from foreseal.release.hub.failures import CLIENT_ERRORS, translate
from foreseal.support import limits, web
from foreseal.support.errors import IncompleteError, InputError
from foreseal.support.retry import Outage, retry

T = TypeVar("T")

MAIN = "main"
TIMEOUT = 420.0  # inside a download, the client itself may sit out a five-minute rate limit
PAUSES = (1.0, 4.0, 15.0)
_LONGEST_PAUSE = 600.0
_SLOWEST = 2_000  # bytes a second
_COMMIT = re.compile("[0-9a-f]{40}")


@dataclass(frozen=True)
class Identity:
    size: int
    blob_id: str
    sha256: str


def identify(path: Path) -> Identity:
    size = path.stat().st_size
    blob = hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)
    plain = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(limits.MIB):
            blob.update(chunk)
            plain.update(chunk)
    return Identity(size, blob.hexdigest(), plain.hexdigest())


@dataclass(frozen=True)
class RemoteFile:
    """The server's claim about a file. It lists SHA-256 only for those that it keeps outside git."""

    size: int
    blob_id: str
    sha256: str | None

    def matches(self, file: Identity) -> bool:
        return self.sha256 == file.sha256 if self.sha256 else self.blob_id == file.blob_id


@dataclass(frozen=True)
class PullRequest:
    number: int
    title: str
    author: str
    is_open: bool
    opened: datetime


class Hub:
    def __init__(self, repo: str, kind: str = "dataset") -> None:
        try:
            validate_repo_id(repo)
            _, _ = repo.split("/")
        except (HFValidationError, ValueError):
            raise InputError(f"{repo!r} is not a repository; write it as OWNER/NAME") from None
        self.repo = repo
        self.kind = kind
        self._api = HfApi()

    def address(self, revision: str) -> str:
        return f"hf://{self.kind}s/{self.repo}@{revision}"

    def exists(self) -> bool:
        return self._call(lambda: self._api.repo_exists(self.repo, repo_type=self.kind))

    def is_private(self) -> bool:
        return bool(self._call(lambda: self._api.repo_info(self.repo, repo_type=self.kind)).private)

    def create(self, private: bool) -> None:
        api = self._api
        visibility = private or None
        sdk = "static" if self.kind == "space" else None
        self._call(
            lambda: api.create_repo(
                self.repo, repo_type=self.kind, private=visibility, exist_ok=True, space_sdk=sdk
            )
        )

    def refs(self) -> tuple[set[str], set[str]]:
        """The names of the branches, and of the tags."""
        refs = self._call(lambda: self._api.list_repo_refs(self.repo, repo_type=self.kind))
        return {ref.name for ref in refs.branches}, {ref.name for ref in refs.tags}

    def commit_of(self, revision: str) -> str:
        """The commit that a revision names now. The client's cache could make any revision exist."""
        commit = self._call(
            lambda: self._api.repo_info(self.repo, revision=revision, repo_type=self.kind)
        ).sha
        if not commit or not _COMMIT.fullmatch(commit):
            raise IncompleteError(f"{self.address(revision)}: the server named no commit")
        if (
            revision != commit
            and not revision.startswith("refs/")
            and all(revision in names for names in self.refs())
        ):
            raise InputError(
                f"{revision!r} is both a branch and a tag of {self.repo}; name a commit"
            )
        return commit

    def tree(self, commit: str, folder: str | None = None) -> dict[str, RemoteFile]:
        """All the files of a commit, or those in one folder of it."""

        def request() -> list[Any]:
            listing = partial(self._api.list_repo_tree, self.repo, folder, repo_type=self.kind)
            try:
                return list(listing(recursive=True, revision=commit))
            except EntryNotFoundError:
                if folder is None:
                    raise
                return []

        listing = self._call(request)
        return {
            each.path: RemoteFile(each.size, each.blob_id, each.lfs.sha256 if each.lfs else None)
            for each in listing
            if isinstance(each, RepoFile)
        }

    def file_at(self, revision: str, path: str) -> tuple[str, int] | None:
        """The commit that a revision names now, and a file's size there. None if it has no such file."""
        url = hf_hub_url(self.repo, path, repo_type=self.kind, revision=revision)

        def request() -> tuple[str | None, int | None] | None:
            try:
                found = self._api.get_hf_file_metadata(url=url)
            except EntryNotFoundError:
                return None
            return found.commit_hash, found.size

        if (found := self._call(request)) is None:
            return None
        commit, size = found
        if not commit or not _COMMIT.fullmatch(commit) or size is None:
            raise IncompleteError(f"{self.address(revision)}: the server named no commit")
        return commit, size

    def fetch(
        self, commit: str, path: str, size: int, *, afresh: bool, into: Path | None = None
    ) -> Path:
        """Download a file into a folder, or else into the client's cache."""
        request = partial(self._api.hf_hub_download, self.repo, path, repo_type=self.kind)
        request = partial(request, revision=commit, local_dir=into, force_download=afresh)
        return Path(self._call(lambda: request(tqdm_class=_NoBar), size))

    def card_faults(self, card: str) -> list[str]:
        """Why the Hub would refuse a commit that holds this card."""

        # The client's public check sends the card rewritten, and its commits send it as it is.
        def request() -> list[str]:
            reply = get_session().post(
                f"{self._api.endpoint}/api/validate-yaml",
                json={"content": card, "repoType": "dataset"},
                headers=build_hf_headers(),
            )
            if reply.status_code == 413:
                return [f"at {len(card.encode()):,} bytes, it is too large for the Hub to check"]
            if reply.status_code == 400:
                return [each["message"] for each in reply.json().get("errors", ())] or [reply.text]
            hf_raise_for_status(reply)
            return []

        return self._call(request)

    def commit(self, parent: str, message: str, changes: Mapping[str, Path | bytes | None]) -> str:
        """Make one commit on main, unless main has moved. A file whose content is None is deleted."""
        additions = [
            CommitOperationAdd(name, content)
            for name, content in changes.items()
            if content is not None
        ]
        deletions = [
            CommitOperationDelete(name, is_folder=False)
            for name, content in changes.items()
            if content is None
        ]
        operations: list[CommitOperation] = [*deletions, *additions]
        self._upload(additions)
        return self._call(
            lambda: self._api.create_commit(
                self.repo,
                operations,
                commit_message=message,
                repo_type=self.kind,
                revision=MAIN,
                parent_commit=parent,
            )
        ).oid

    def tag(self, name: str, commit: str, message: str) -> None:
        """Tag a commit. A tag of that name stays where it is, so the caller must read it back."""
        self._call(
            lambda: self._api.create_tag(
                self.repo,
                tag=name,
                tag_message=message,
                revision=commit,
                repo_type=self.kind,
                exist_ok=True,
            )
        )

    def propose(self, title: str, files: Mapping[str, bytes]) -> int:
        """Open a pull request that adds some files, and return its number."""
        made = self._call(
            lambda: self._api.create_commit(
                self.repo,
                [CommitOperationAdd(name, data) for name, data in files.items()],
                commit_message=title,
                repo_type=self.kind,
                create_pr=True,
            ),
            sum(map(len, files.values())),
        )
        if made.pr_num is None:
            raise IncompleteError(f"{self.repo}: the Hub named no pull request; run this again")
        return made.pr_num

    def requests(self, only_open: bool) -> list[PullRequest]:
        """The pull requests, the oldest first."""
        listing = partial(self._api.get_repo_discussions, self.repo, repo_type=self.kind)
        listing = partial(listing, discussion_type="pull_request")
        found = self._call(lambda: list(listing(discussion_status="open" if only_open else "all")))
        return [
            PullRequest(each.num, each.title, each.author, each.status == "open", each.created_at)
            for each in sorted(found, key=lambda each: each.num)
        ]

    def close_request(self, number: int, comment: str) -> None:
        """Answer a pull request and close it, in one step."""
        self._call(
            lambda: self._api.change_discussion_status(
                self.repo, number, "closed", comment=comment, repo_type=self.kind
            )
        )

    def _upload(self, additions: list[CommitOperationAdd]) -> None:
        self._call(
            lambda: self._api.preupload_lfs_files(
                self.repo,
                additions,
                repo_type=self.kind,
                free_memory=False,
                gitignore_content="# none\n",
            ),
            sum(each.upload_info.size for each in additions),
        )

    def _call(self, request: Callable[[], T], size: int = 0) -> T:
        """Make a request, with retries. The `size` of the files that it moves earns it more time."""

        def attempt() -> T:
            try:
                return web.within(TIMEOUT + size / _SLOWEST, request)  # the client waits for ever
            except CLIENT_ERRORS as error:
                raise translate(self.repo, error, self.kind) from None

        try:
            return retry(attempt, PAUSES, _LONGEST_PAUSE)
        except Outage as outage:
            raise IncompleteError(str(outage)) from None


class _NoBar(tqdm):
    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings | {"disable": True})  # type: ignore[no-untyped-call]
