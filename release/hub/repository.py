"""One dataset repository on the Hugging Face Hub, through the real client.

Every call is retried a few times, is bounded in time, and fails with one of our errors.
"""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from json import JSONDecodeError
from pathlib import Path
from typing import Any, TypeVar

import httpx2
from huggingface_hub import (
    CommitOperation,
    CommitOperationAdd,
    CommitOperationDelete,
    HfApi,
    RepoFile,
    get_token,
)
from huggingface_hub.errors import (
    HfHubHTTPError,
    HFValidationError,
    LocalEntryNotFoundError,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)
from huggingface_hub.utils import tqdm, validate_repo_id  # type: ignore[attr-defined]

from foreseal.support import limits, progress, web
from foreseal.support.dates import retry_seconds
from foreseal.support.errors import ForesealError, IncompleteError, InputError
from foreseal.support.retry import Outage, is_transient, retry

T = TypeVar("T")

MAIN = "main"
TIMEOUT = 300.0
PAUSES = (1.0, 4.0, 15.0)
_LONGEST_PAUSE = 300.0
_SLOWEST = 2_000  # bytes a second
_UPLOADS_AT_ONCE = 32
_FAILURES = (
    httpx2.HTTPError,
    LocalEntryNotFoundError,
    RuntimeError,
    KeyError,
    TypeError,
    ValueError,
)


@dataclass(frozen=True)
class Identity:
    size: int
    blob_id: str
    sha256: str


def identify(path: Path) -> Identity:
    size = path.stat().st_size
    blob, plain = hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False), hashlib.sha256()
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


class Hub:
    def __init__(self, repo: str) -> None:
        try:
            validate_repo_id(repo)
            _, _ = repo.split("/")
        except (HFValidationError, ValueError):
            raise InputError(f"{repo!r} is not a repository; write it as OWNER/NAME") from None
        self.repo = repo
        self._api = HfApi()

    def address(self, revision: str) -> str:
        return f"hf://datasets/{self.repo}@{revision}"

    def exists(self) -> bool:
        return self._call(lambda: self._api.repo_exists(self.repo, repo_type="dataset"))

    def is_private(self) -> bool:
        return bool(self._call(lambda: self._api.dataset_info(self.repo)).private)

    def create(self, private: bool) -> None:
        api, visibility = self._api, private or None
        self._call(
            lambda: api.create_repo(
                self.repo, repo_type="dataset", private=visibility, exist_ok=True
            )
        )

    def refs(self) -> tuple[set[str], set[str]]:
        """The names of the branches, and of the tags."""
        refs = self._call(lambda: self._api.list_repo_refs(self.repo, repo_type="dataset"))
        return {ref.name for ref in refs.branches}, {ref.name for ref in refs.tags}

    def commit_of(self, revision: str) -> str:
        """Always asks the server: the client's own fallback to a cache can make any revision exist."""
        commit = self._call(lambda: self._api.dataset_info(self.repo, revision=revision)).sha
        if not commit or not re.fullmatch("[0-9a-f]{40}", commit):
            raise IncompleteError(f"{self.address(revision)}: the server named no commit")
        if revision != commit and all(revision in names for names in self.refs()):
            raise InputError(
                f"{revision!r} is both a branch and a tag of {self.repo}; name a commit"
            )
        return commit

    def tree(self, commit: str) -> dict[str, RemoteFile]:
        listing = self._call(
            lambda: list(
                self._api.list_repo_tree(
                    self.repo, recursive=True, revision=commit, repo_type="dataset"
                )
            )
        )
        return {
            each.path: RemoteFile(each.size, each.blob_id, each.lfs.sha256 if each.lfs else None)
            for each in listing
            if isinstance(each, RepoFile)
        }

    def fetch(
        self, commit: str, path: str, size: int, *, afresh: bool, into: Path | None = None
    ) -> Path:
        """Download a file into a folder, or else into the client's cache."""
        request = partial(self._api.hf_hub_download, self.repo, path, repo_type="dataset")
        request = partial(request, revision=commit, local_dir=into, force_download=afresh)
        return Path(self._call(lambda: request(tqdm_class=_NoBar), size))

    def commit(
        self,
        parent: str,
        message: str,
        files: Mapping[str, Path | bytes],
        large: Sequence[str],
        deleted: Sequence[str],
    ) -> str:
        """One commit on main, refused if main has moved. The `large` files go up ahead of it."""
        additions = [CommitOperationAdd(name, content) for name, content in files.items()]
        for addition in additions:
            # The Hub would take files of up to 10 MB inside the commit request, and hundreds of
            # those exceed its limit. The client has no public switch for this.
            if addition.path_in_repo in large:
                addition._upload_mode = "lfs"
        with progress.track(
            "Uploading", sum(each.upload_info.size for each in additions)
        ) as advance:
            for start in range(0, len(additions), _UPLOADS_AT_ONCE):
                self._upload(batch := additions[start : start + _UPLOADS_AT_ONCE])
                advance(sum(each.upload_info.size for each in batch))
        operations: list[CommitOperation] = [
            *additions,
            *(CommitOperationDelete(name, is_folder=False) for name in deleted),
        ]
        return self._call(
            lambda: self._api.create_commit(
                self.repo,
                operations,
                commit_message=message,
                repo_type="dataset",
                revision=MAIN,
                parent_commit=parent,
            )
        ).oid

    def tag(self, name: str, commit: str, message: str) -> None:
        """Leaves a tag of that name where it is, so the caller must read it back."""
        self._call(
            lambda: self._api.create_tag(
                self.repo,
                tag=name,
                tag_message=message,
                revision=commit,
                repo_type="dataset",
                exist_ok=True,
            )
        )

    def _upload(self, additions: list[CommitOperationAdd]) -> None:
        self._call(
            lambda: self._api.preupload_lfs_files(
                self.repo,
                additions,
                repo_type="dataset",
                free_memory=False,
                gitignore_content="# none\n",
            ),
            sum(each.upload_info.size for each in additions),
        )

    def _call(self, request: Callable[[], T], size: int = 0) -> T:
        """`size` is that of the files that it moves, which earn it more time."""

        def attempt() -> T:
            try:
                return web.within(TIMEOUT + size / _SLOWEST, request)  # the client waits for ever
            except _FAILURES as error:
                cause = _root_cause(error)
                if _is_transient(cause):
                    raise Outage(self._translate(cause), _retry_after(cause)) from None
                raise self._translate(cause) from None

        try:
            return retry(attempt, PAUSES)
        except Outage as outage:
            raise IncompleteError(str(outage)) from None

    def _translate(self, error: BaseException) -> ForesealError:
        if isinstance(error, RevisionNotFoundError):
            return InputError(f"{self.repo} has no such revision")
        if isinstance(error, RepositoryNotFoundError):
            return InputError(
                f"there is no dataset {self.repo}, or it is private; `hf auth login` logs in"
            )
        words = " ".join(str(error).split()) or type(error).__name__
        if isinstance(error, HfHubHTTPError):
            status = error.response.status_code
            words = {
                401: "the Hub does not accept your login (401); run `hf auth login`",
                403: "the Hub forbids this (403); check your token's rights and your quota",
                412: "someone else committed meanwhile (412); look at that commit, then run this again",
            }.get(
                status,
                f"the Hub answered HTTP {status}: {error.server_message or 'no reason given'}",
            )
        elif isinstance(error, httpx2.HTTPError):
            words = f"the Hub gave no answer ({words})"
        elif isinstance(error, KeyError | TypeError | JSONDecodeError):
            words = f"the reply is not one of the Hub's; check HF_ENDPOINT and any proxy ({words})"
        words = re.sub(r"Bearer \S+", "Bearer ***", words)
        # Upload addresses carry their credentials in the query.
        words = re.sub(r"(https?://[^\s?]*)\?\S*", r"\1", words)
        return IncompleteError(f"{self.repo}: {words.replace(get_token() or chr(0), '***')}")


class _NoBar(tqdm):
    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings | {"disable": True})  # type: ignore[no-untyped-call]


def _root_cause(error: BaseException) -> BaseException:
    """The client wraps network errors in RuntimeError and ValueError."""
    while not isinstance(error, httpx2.HTTPError) and error.__cause__:
        error = error.__cause__
    return error


def _is_transient(error: BaseException) -> bool:
    if isinstance(error, HfHubHTTPError):
        return is_transient(error.response.status_code)
    return isinstance(error, httpx2.TransportError)


def _retry_after(error: BaseException) -> float:
    if not isinstance(error, HfHubHTTPError):
        return 0
    return min(retry_seconds(error.response.headers.get("Retry-After", "")), _LONGEST_PAUSE)
