"""The checks before anything is loaded, and a private copy of the files that passed them.

A folder is verified whole. Of a repository, the list of files is held to the seal, and only the
files that are needed are fetched and verified.
"""

import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from foreseal.release import layout
from foreseal.release.folder import Folder
from foreseal.release.reader import SmallFiles
from foreseal.release.sealed import Broken, Sealed, require_as_listed
from foreseal.release.versions import version_of
from foreseal.support.errors import IncompleteError
from foreseal.support.paths import StrPath
from foreseal.verify.files import listing_findings
from foreseal.verify.report import VerifyReport
from foreseal.verify.steps import verify


@dataclass(frozen=True)
class Expectation:
    """What the user holds the source to, as `verify` takes it."""

    digest: str | None
    signers: StrPath | None
    trust: Sequence[StrPath]

    def require_ok(self, root: Path, sealed: Sealed, is_partial: bool = False) -> None:
        """`sealed` is the seal that was read, which must be the one that verifies."""
        report = verify(
            root,
            partial=is_partial,
            digest=sealed.digest,
            signers=self.signers,
            trust=self.trust,
        )
        if report.findings:
            raise Broken(*report.findings)
        if not report and not (is_partial and _lacks_only_files(report)):
            raise IncompleteError("it could not be verified in full", *report.not_checked)


def fetch_verified(
    remote: Folder, sealed: Sealed, needed: Collection[str], expected: Expectation, into: Path
) -> None:
    """Fetch what it takes to verify some of a repository's files, and verify that."""
    if findings := listing_findings(remote, sealed):
        raise Broken(*findings)
    version_of(sealed)  # which raises if this installation cannot read it
    wanted = {*needed, *_for_verifying(sealed, is_pinned=bool(expected.digest or expected.signers))}
    copy_checked(remote, sealed, wanted, into)
    (into / layout.SUMS).write_bytes(sealed.sums)
    for name in filter(layout.is_attestation, remote.names - sealed.hashes.keys()):
        _copy(remote.locate(name), into / name)
    expected.require_ok(into, sealed, is_partial=not wanted >= sealed.hashes.keys())


def copy_checked(folder: Folder, sealed: Sealed, names: Collection[str], into: Path) -> None:
    """The copies are what is hashed, so nothing can change between the check and the loading."""
    for name, path in folder.locate_all(names).items():
        _copy(path, into / name)
    require_as_listed({name: into / name for name in names}, sealed.hashes)


def _for_verifying(sealed: Sealed, is_pinned: bool) -> list[str]:
    """A release's answers are derived from its corpora, unless its maker vouches for them."""
    listed = sealed.hashes
    if SmallFiles(sealed).is_ours or layout.has_our_layout(listed):
        return [name for name in listed if not (is_pinned and layout.is_corpus(name))]
    return [name for name in listed if name in layout.CARDS or layout.is_about_versions(name)]


def _lacks_only_files(report: VerifyReport) -> bool:
    status = {check.name: check.status for check in report.checks}
    is_known = report.kind == "folder" or status.get("derivation", "skipped") != "skipped"
    return is_known and status["identity"] == "ok"


def _copy(path: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(path, target)
