"""`sign` and `stamp`: vouching for a sealed folder, whose digest they leave as it is."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from foreseal.release import layout
from foreseal.release.checksums import sha256
from foreseal.release.sealed import Broken, Sealed
from foreseal.release.trust.anchors import load_trust
from foreseal.release.trust.request_stamps import obtain_stamps
from foreseal.release.trust.root import Root
from foreseal.release.trust.ssh_keygen import make_signature
from foreseal.schemas.base import Record
from foreseal.support.atomic import write_file
from foreseal.support.errors import public
from foreseal.support.paths import StrPath
from foreseal.verify.steps import verify


class AttestReport(Record, frozen=True):
    """The attestations that were written. `sign` sets `key`, and `stamp` the fields after it.

    `roots` has one root for each of the `authorities`, and `root` is that of the stamp which gives
    `stamped_by`.
    """

    digest: str
    synthetic: bool
    files: tuple[str, ...]
    key: str | None = None
    stamped_by: datetime | None = None
    authorities: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    root: Root | None = None
    roots: tuple[Root, ...] = ()


@public
def sign(release: StrPath, *, key: StrPath) -> AttestReport:
    """Sign a folder's SHA256SUMS with an SSH key, once its files match it.

    Args:
        release: A release, or any sealed folder.
        key: The private key's file, as ssh-keygen takes it.

    Returns:
        The key's fingerprint and the file that was added.

    Raises:
        CheckError: The folder does not match its checksums.
        InputError: The folder is not sealed, or the key cannot sign.
        IncompleteError: ssh-keygen is not installed.
    """
    sealed, synthetic = _sound(release)
    signature, fingerprint = make_signature(sealed.sums, key)
    files = _attach(release, {f"{sha256(fingerprint.encode())[:16]}.sig": signature})
    return AttestReport(sealed.digest, synthetic, files, key=fingerprint)


@public
def stamp(
    release: StrPath, *, tsa: Sequence[str] = (), trust: Sequence[StrPath] = ()
) -> AttestReport:
    """Have RFC 3161 authorities timestamp a folder's SHA256SUMS, once its files match it.

    Args:
        release: A release, or any sealed folder.
        tsa: Addresses of RFC 3161 timestamp authorities, in place of DigiCert and Sigstore.
        trust: PEM files with roots to trust beside the built-in ones.

    Returns:
        The time that is proven, by whom, and the files that were added.

    Raises:
        CheckError: The folder does not match its checksums.
        InputError: The folder is not sealed, or an address or a PEM file is unusable.
        IncompleteError: No authority gave a stamp that verifies.
    """
    sealed, synthetic = _sound(release)
    stamped = obtain_stamps(sealed.sums, tsa, load_trust(trust))
    return AttestReport(
        sealed.digest,
        synthetic,
        _attach(release, stamped.files),
        stamped_by=stamped.earliest.by,
        authorities=stamped.authorities,
        warnings=stamped.warnings,
        root=stamped.earliest.root,
        roots=stamped.roots,
    )


def _sound(release: StrPath) -> tuple[Sealed, bool]:
    sealed = Sealed.at(Path(release))
    report = verify(release, quick=True, digest=sealed.digest)
    # Old attestations are no obstacle to a new one.
    if findings := [each for each in report.findings if each.code not in ("signature", "stamp")]:
        raise Broken(*findings)
    return sealed, report.synthetic


def _attach(release: StrPath, files: dict[str, bytes]) -> tuple[str, ...]:
    for name, data in sorted(files.items()):  # a chain before its token
        write_file(Path(release) / layout.ATTESTATIONS / name, data)
    return tuple(f"{layout.ATTESTATIONS}/{name}" for name in sorted(files))
