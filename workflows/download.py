"""`download`: fetch one commit, verify it, and only then put the folder in place."""

import shutil
from collections.abc import Collection, Sequence
from pathlib import Path
from tempfile import mkdtemp
from typing import Literal

from filelock import FileLock, Timeout
from msgspec.structs import replace

from foreseal.release import layout
from foreseal.release.checksums import digest_of, normal_name, parse_digest
from foreseal.release.folder import LocalFolder
from foreseal.release.hub.gitattributes import GITATTRIBUTES
from foreseal.release.hub.remote_folder import HubFolder
from foreseal.release.hub.repository import MAIN, Hub
from foreseal.release.sealed import Broken, Sealed, read_bounded
from foreseal.release.spaces import is_space, space_at
from foreseal.release.trust.anchors import load_signers, load_trust
from foreseal.release.write_seal import require_unsealed
from foreseal.schemas.base import Record
from foreseal.schemas.findings import Finding
from foreseal.support.atomic import (
    INSIDE,
    STAGING_SUFFIX,
    make_staging,
    put_in_place,
    require_vacant,
    writing_to,
)
from foreseal.support.errors import ForesealError, IncompleteError, InputError, public
from foreseal.support.paths import StrPath
from foreseal.verify.next_command import next_command
from foreseal.verify.report import VerifyReport
from foreseal.verify.steps import verify
from foreseal.workflows.hub_versions import later_amendments


class DownloadReport(Record, frozen=True):
    """What `download` fetched, and how it verified.

    `unlisted` are files of the commit that SHA256SUMS does not vouch for; none was fetched.
    """

    repo: str
    revision: str
    commit: str
    output: str
    corpora: bool
    unlisted: tuple[str, ...]
    verify: VerifyReport
    warnings: tuple[str, ...] = ()

    @property
    def exit_code(self) -> int:
        """Leaving out the corpora on purpose is no failure to finish, nor is a withdrawn paper."""
        if self.verify.excused:
            return 0
        status = {check.name: check.status for check in self.verify.checks}
        as_asked = status["identity"] != "incomplete" and status.get("derivation") != "skipped"
        return 0 if not self.corpora and as_asked else self.verify.exit_code


@public
def download(
    repo: str,
    output: StrPath,
    *,
    revision: str | None = None,
    digest: str | None = None,
    expect: Literal["release"] | None = None,
    corpora: bool = True,
    signers: StrPath | None = None,
    trust: Sequence[StrPath] = (),
) -> DownloadReport:
    """Download a sealed dataset or a leaderboard's Space from the Hub, and verify it.

    Any finding raises, and leaves `output` as it was.
    A download that was interrupted resumes with the files that it lacks.

    Args:
        repo: The dataset, as OWNER/NAME. Or a Space, as its link or as hf://spaces/OWNER/NAME.
        output: A new folder, or one that holds this very download.
        revision: A tag, branch or commit. A dataset needs one, and for a Space it is main by default.
        digest: The digest that it must have, as sha256:HEX.
        expect: With "release", any other sealed folder fails.
        corpora: Whether to fetch `corpora/`, which scoring with a digest does not need.
        signers: A list of allowed signers, one of whom must have signed it.
        trust: Further root certificates for its timestamps.

    Returns:
        The commit that was fetched, and what `verify` found.

    Raises:
        InputError: There is no such dataset or revision, it is gated, or `output` is taken.
        CheckError: It does not verify, or is not what was expected.
        IncompleteError: The Hub or the disk failed.
    """
    if expect not in (None, "release"):
        raise InputError(f"--expect takes the word release, not {expect!r}")
    hub, revision = _source(repo, revision)
    expected = parse_digest(digest) if digest is not None else None
    load_signers(signers), load_trust(trust)  # a wrong path should not wait for the whole download
    target = Path(output).resolve()
    require_unsealed(target)
    done = (target / layout.SUMS).is_file()
    # For a download that is done, only the hashes are fetched.
    workshop = Path(mkdtemp()) if done else _workshop(target)
    staging = workshop / "files"
    try:
        with writing_to(target), FileLock(workshop / "lock", timeout=0):
            remote = HubFolder(hub, revision, into=staging)
            _prune(staging, remote.tree.keys())
            sealed = Sealed(remote.locate)
            if expected not in (None, sealed.digest):
                message = (
                    f"{revision} has the digest {sealed.digest}, not {expected}; was the tag moved?"
                )
                raise Broken(Finding("digest", layout.SUMS, message))
            if done and digest_of(read_bounded(target / layout.SUMS, layout.SUMS)) != sealed.digest:
                require_vacant(target)
            wanted = _wanted(remote, sealed, corpora)
            if done and (absent := sorted(wanted - LocalFolder(target).names - {GITATTRIBUTES})):
                raise InputError(
                    f"{output}: it holds this release without {absent[0]}; download to a new folder"
                )
            if not done:
                remote.locate_all(wanted)
                _prune(staging, {layout.SUMS, *wanted})
            partial = not wanted >= sealed.hashes.keys()
            report = verify(
                target if done else staging,
                partial=partial,
                digest=expected,
                expect=expect,
                signers=signers,
                trust=trust,
            )
            if report.findings:
                raise Broken(*report.findings)
            if not done:
                put_in_place(staging, target)
    except Timeout:  # it must skip the clean-up below, since the workshop is the other command's
        raise IncompleteError(f"{output}: another download into this folder is running") from None
    except ForesealError:
        resumable = set(staging.glob("*")) - {staging / layout.SUMS, staging / ".cache"}
        if not resumable:
            shutil.rmtree(workshop, ignore_errors=True)
        raise
    shutil.rmtree(workshop, ignore_errors=True)
    unlisted = sorted(remote.names - sealed.hashes.keys() - wanted - {layout.SUMS})
    warnings = tuple(later_amendments(hub, remote.commit, sealed))
    if report.next_command:  # it names the folder in which the files gathered
        report = replace(report, next_command=next_command(output, Sealed.at(target), expected))
    return DownloadReport(
        hub.repo,
        revision,
        remote.commit,
        str(output),
        not partial,
        tuple(unlisted),
        report,
        warnings,
    )


def _source(repo: str, revision: str | None) -> tuple[Hub, str]:
    if not is_space(repo):
        if revision is None:
            raise InputError(f"{repo}: a dataset needs --revision, with a tag, branch or commit")
        return Hub(repo), revision
    space = space_at(repo)
    if revision and space.revision not in (None, revision):
        raise InputError(f"{repo}: this names another revision than --revision; give only one")
    return Hub(space.repo, "space"), revision or space.revision or MAIN


def _workshop(target: Path) -> Path:
    """The folder in which the files gather: that of an earlier try, if one stopped."""
    if (target / INSIDE / "files").is_dir():
        return target / INSIDE
    require_vacant(target)
    beside = target.with_name(f".{target.name}.download{STAGING_SUFFIX}")
    return beside if beside.is_dir() else make_staging(target, beside)


def _wanted(remote: HubFolder, sealed: Sealed, corpora: bool) -> set[str]:
    findings = [
        Finding("missing", name, f"it is listed, but {remote.origin} lacks it")
        for name in sealed.hashes
        if not remote.has(name)
    ]
    findings += [
        Finding("bad-manifest", layout.SUMS, f"{name!r} would be written into a tool's own folder")
        for name in sealed.hashes
        if layout.is_reserved(name)
    ]
    if findings:
        raise Broken(*findings)
    listed = {name for name in sealed.hashes if corpora or not name.startswith("corpora/")}
    return listed | set(filter(layout.is_attestation, remote.names))


def _prune(staging: Path, keep: Collection[str]) -> None:
    """Remove links, the client's notes, and whatever an earlier revision left."""
    if staging.is_symlink():
        staging.unlink()
    keep = set(map(normal_name, keep))
    for path in sorted(staging.rglob("*"), reverse=True):
        if path.is_dir() and not path.is_symlink():
            if not any(path.iterdir()):
                path.rmdir()
        elif path.is_symlink() or normal_name(path.relative_to(staging).as_posix()) not in keep:
            path.unlink()
