"""Decides who vouches for a sealed folder, by signatures and stamps of its seal. No I/O here.

1. With a list of signers, one of its keys must have signed. Without one, no key has a name.
2. The earliest valid stamp counts. Each valid one is shown with its root.
3. Once one signature holds, the other signatures can only warn. The same goes for stamps.
4. Until then, an invalid one fails the folder, and one that we cannot check leaves it incomplete.
5. Anyone can add a file to `attestations/`. So where the verifier's digest pins the folder, an invalid
   one can only warn, and so can a signature that cannot be checked and is not needed.
"""

from dataclasses import dataclass, field
from datetime import datetime

from foreseal.release import layout
from foreseal.release.bundles import Files
from foreseal.release.trust.signatures import Signers, Uncheckable, signing_key
from foreseal.release.trust.timestamps import Trust, check_stamps
from foreseal.schemas.findings import Finding
from foreseal.schemas.times import spell_time


@dataclass
class Vouching:
    """What the attestations show. `findings` fail the folder, and `gaps` leave it incomplete."""

    findings: list[Finding] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    asides: list[str] = field(default_factory=list)
    stamped_by: datetime | None = None
    is_signed: bool = False


def weigh(
    files: Files, sums: bytes, signers: Signers | None, trust: Trust, is_pinned: bool = False
) -> Vouching:
    """Apply the rules to the files of a folder's attestations."""
    vouching = Vouching()
    _weigh_signatures(files, sums, signers, is_pinned, vouching)
    _weigh_stamps(files, sums, trust, is_pinned, vouching)
    return vouching


def _weigh_signatures(
    files: Files, sums: bytes, signers: Signers | None, is_pinned: bool, into: Vouching
) -> None:
    keys = []
    invalid = []
    claims = {}
    for name in (name for name in files if name.endswith(".sig")):
        try:
            keys.append(signing_key(files[name], sums))
        except Uncheckable as claim:
            claims[f"{name}: {claim}"] = claim
        except ValueError as error:
            invalid.append(Finding("signature", name, str(error)))
    if signers is None:
        into.asides += [f"Whose key {key} is: it signed this, but pass --signers" for key in keys]
    else:
        strangers = keys
        keys = [key for key in keys if signers.names(key)]
        into.notes += [f"Signed by {signers.names(key)[0]} with the key {key}" for key in keys]
        if not keys and not any(map(signers.might_allow, claims.values())):
            others = ", ".join(map(signers.describe, strangers))
            message = "no key in --signers has signed this release"
            message += f"; it is signed by {others}" if others else ""
            into.findings.append(Finding("signature", layout.ATTESTATIONS, message))
    into.is_signed = signers is not None and bool(keys)
    if keys or (is_pinned and signers is None):
        into.notes += [f"Warning: {each}" for each in (*invalid, *claims)]
    else:
        into.findings += invalid
        into.gaps += claims


def _weigh_stamps(files: Files, sums: bytes, trust: Trust, is_pinned: bool, into: Vouching) -> None:
    stamps = check_stamps(files, sums, trust)
    valid = sorted((s for s in stamps.values() if s.status == "valid"), key=lambda stamp: stamp.by)
    into.stamped_by = valid[0].by if valid else None
    into.notes += [
        f"Existed by {spell_time(each.by)}, as {each.authority} attests ({each.root})"
        for each in valid
    ]
    for name, each in stamps.items():
        is_outweighed = valid and each.status != "valid"
        if is_outweighed or (is_pinned and each.status == "invalid"):
            into.notes.append(f"Warning: {name}: {each.reason}")
        elif each.status == "invalid":
            into.findings.append(Finding("stamp", name, each.reason))
        elif each.status == "untrusted":
            into.gaps.append(f"{name}: {each.reason}")
