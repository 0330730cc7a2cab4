"""Decides who vouches for a sealed folder, by signatures and stamps of its seal. No I/O here.

1. With a list of signers, one of its keys must have signed, at a time when the list allows it. Without
   a list, no key has a name.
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
from foreseal.release.trust.signatures import UNDATED, Signers, Uncheckable, signing_key
from foreseal.release.trust.signing_times import dates_a_signature, signing_time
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


@dataclass
class Signatures:
    """By their files: the keys that signed, and the signatures that cannot be checked."""

    keys: dict[str, str] = field(default_factory=dict)
    claims: dict[str, Uncheckable] = field(default_factory=dict)
    invalid: list[Finding] = field(default_factory=list)


def weigh(
    files: Files, sums: bytes, signers: Signers | None, trust: Trust, is_pinned: bool = False
) -> Vouching:
    """Apply the rules to the files of a folder's attestations."""
    vouching = Vouching()
    _weigh_signatures(files, sums, signers, trust, is_pinned, vouching)
    of_the_seal = {name: data for name, data in files.items() if not dates_a_signature(name)}
    _weigh_stamps(of_the_seal, sums, trust, is_pinned, vouching)
    return vouching


def signatures_in(files: Files, sums: bytes) -> Signatures:
    found = Signatures()
    for name in (name for name in files if name.endswith(".sig")):
        try:
            found.keys[name] = signing_key(files[name], sums)
        except Uncheckable as claim:
            found.claims[name] = claim
        except ValueError as error:
            found.invalid.append(Finding("signature", name, str(error)))
    return found


def _weigh_signatures(
    files: Files,
    sums: bytes,
    signers: Signers | None,
    trust: Trust,
    is_pinned: bool,
    into: Vouching,
) -> None:
    found = signatures_in(files, sums)
    claims = [f"{name}: {claim}" for name, claim in found.claims.items()]
    if signers is None:
        into.asides += [
            f"Whose key {key} is: it signed this, but pass --signers" for key in found.keys.values()
        ]
    else:
        _require_listed(files, found, signers, trust, into)

    if into.is_signed or (signers is None and (found.keys or is_pinned)):
        into.notes += [f"Warning: {each}" for each in (*found.invalid, *claims)]
    else:
        into.findings += found.invalid
        into.gaps += claims


def _require_listed(
    files: Files, found: Signatures, signers: Signers, trust: Trust, into: Vouching
) -> None:
    """Rule 1."""
    strangers = []
    undated = []
    for name, key in found.keys.items():
        then = signers.at(signing_time(files, name, trust))
        if names := then.names(key):
            when = f", by {spell_time(then.signed_by)}" if then.signed_by else ""
            into.notes.append(f"Signed by {names[0]} with the key {key}{when}")
            into.is_signed = True
        elif then.allowed_once(key):
            undated.append(f"{name}: {UNDATED}")
        else:
            strangers.append(then.describe(key))
    if into.is_signed:
        return
    into.gaps += undated
    if not undated and not any(map(signers.might_allow, found.claims.values())):
        message = "no key in --signers has signed this release"
        message += f"; it is signed by {', '.join(strangers)}" if strangers else ""
        into.findings.append(Finding("signature", layout.ATTESTATIONS, message))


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
