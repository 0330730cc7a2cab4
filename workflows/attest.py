"""`sign` and `stamp`: vouching for a sealed folder, whose digest they leave as it is."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from foreseal.release import layout
from foreseal.release.checksums import sha256
from foreseal.release.sealed import Broken, Sealed
from foreseal.release.trust.anchors import load_trust
from foreseal.release.trust.request_stamps import obtain_stamps
from foreseal.release.trust.ssh_keygen import make_signature
from foreseal.schemas.base import Record
from foreseal.support.atomic import write_file
from foreseal.support.errors import public
from foreseal.support.paths import StrPath
from foreseal.verify.steps import verify


class AttestReport(Record, frozen=True):
    """`key` is set by `sign`; `stamped_by` and `authorities` by `stamp`."""

    digest: str
    synthetic: bool
    files: tuple[str, ...]
    key: str | None = None
    stamped_by: datetime | None = None
    authorities: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


@public
def sign(release: StrPath, *, key: StrPath) -> AttestReport:
    """Sign a folder's SHA256SUMS with an SSH key, once its files match it."""
    sealed, synthetic = _sound(release)
    signature, fingerprint = make_signature(sealed.sums, key)
    files = _attach(release, {f"{sha256(fingerprint.encode())[:16]}.sig": signature})
    return AttestReport(sealed.digest, synthetic, files, key=fingerprint)


@public
def stamp(
    release: StrPath, *, tsa: Sequence[str] = (), trust: Sequence[StrPath] = ()
) -> AttestReport:
    """Have RFC 3161 authorities (by default two public ones) timestamp a folder's SHA256SUMS."""
    sealed, synthetic = _sound(release)
    stamped = obtain_stamps(sealed.sums, tsa, load_trust(trust))
    files = _attach(release, stamped.files)
    by = stamped.earliest.by
    return AttestReport(
        sealed.digest, synthetic, files, None, by, stamped.authorities, stamped.warnings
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
