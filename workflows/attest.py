"""`sign` and `stamp`: vouching for a sealed folder, whose digest they leave as it is."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from foreseal.release import layout
from foreseal.release.checksums import sha256
from foreseal.release.folder import walk
from foreseal.release.sealed import Broken, Sealed
from foreseal.release.trust.anchors import load_trust
from foreseal.release.trust.attestations import signatures_in
from foreseal.release.trust.request_stamps import Stamped, date_signature, obtain_stamps
from foreseal.release.trust.root import Root
from foreseal.release.trust.signing_times import beside, signing_time
from foreseal.release.trust.ssh_keygen import make_signature
from foreseal.schemas.base import Record
from foreseal.support.atomic import write_file
from foreseal.support.errors import public
from foreseal.support.paths import StrPath
from foreseal.verify.files import read_attestations
from foreseal.verify.steps import verify


class AttestReport(Record, frozen=True):
    """The attestations that were written. `sign` sets `key`, and a stamp the fields after it.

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
def sign(
    release: StrPath, *, key: StrPath, tsa: Sequence[str] | None = (), trust: Sequence[StrPath] = ()
) -> AttestReport:
    """Sign a folder's SHA256SUMS with an SSH key, once its files match it.

    The signature is timestamped, so that it still counts once the key has expired.

    Args:
        release: A release, or any sealed folder.
        key: The private key's file, as ssh-keygen takes it.
        tsa: Addresses of RFC 3161 timestamp authorities, in place of DigiCert and Sigstore, which
            are not asked for a synthetic release. With None, from Python, none is asked.
        trust: PEM files with roots to trust beside the built-in ones.

    Returns:
        The key's fingerprint and the file that was added.

    Raises:
        CheckError: The folder does not match its checksums.
        InputError: The folder is not sealed, or the key cannot sign.
        IncompleteError: ssh-keygen is not installed.
    """
    sealed, synthetic = _sound(release)
    roots = load_trust(trust)
    signature, fingerprint = make_signature(sealed.sums, key)
    name = f"{sha256(fingerprint.encode())[:16]}.sig"
    path = f"{layout.ATTESTATIONS}/{name}"
    held = read_attestations(sealed, walk(Path(release)))
    if signatures_in(held, sealed.sums).keys.get(path) == fingerprint:
        signature = held[path]  # a new one would lose the stamps of the first
        if signed_by := signing_time(held, path, roots):
            return AttestReport(sealed.digest, synthetic, (), fingerprint, signed_by)

    stamped, warnings = date_signature(signature, tsa, roots, synthetic)
    files = _attach(release, {name: signature} | beside(name, stamped.files if stamped else {}))
    report = AttestReport(sealed.digest, synthetic, files, key=fingerprint, warnings=warnings)
    return _with_stamps(report, stamped) if stamped else report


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
    report = AttestReport(sealed.digest, synthetic, _attach(release, stamped.files))
    return _with_stamps(report, stamped)


def _with_stamps(report: AttestReport, stamped: Stamped) -> AttestReport:
    return replace(
        report,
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
