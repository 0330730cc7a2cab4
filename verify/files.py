"""Decides step 1: every listed file is there with its hash, and no other file is."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from foreseal.release import layout
from foreseal.release.checksums import stray_sums
from foreseal.release.folder import (
    COLLISION,
    Folder,
    explain_mismatch,
    hash_files,
    is_pointer,
    printable,
)
from foreseal.release.sealed import Broken, Sealed, read_bounded
from foreseal.schemas.findings import Finding
from foreseal.support import limits
from foreseal.support.wording import counted
from foreseal.verify.report import Kind, Step


@dataclass(frozen=True)
class Inventory:
    """A folder after step 1. Later steps parse only the files that are `sound`."""

    sealed: Sealed
    sound: frozenset[str]
    absent: tuple[str, ...]
    attestations: tuple[str, ...]

    def readable_attestations(self) -> dict[str, bytes]:
        """Step 2 says what is wrong with the others."""
        return read_attestations(self.sealed, self.attestations)


def read_attestations(sealed: Sealed, names: Iterable[str]) -> dict[str, bytes]:
    """Those of a folder's files that are attestations, and can be read."""
    files = {}
    for name in sorted(filter(layout.is_attestation, names)):
        with suppress(Broken):
            files[name] = read_bounded(sealed.locate(name), name, limits.MIB)
    return files


def check_files(
    folder: Folder, step: Step, quick: bool, partial: bool, workers: int, kind: Kind
) -> Inventory:
    if not folder.has(layout.SUMS) and (mend := stray_sums(folder.names)):
        raise Broken(Finding("missing", layout.SUMS, f"there is no such file; {mend}"))
    sealed = Sealed(folder.locate)
    listed = dict(sorted(sealed.hashes.items()))
    if listed.pop(layout.SUMS, None):
        message = "it lists itself, but a list cannot hold its own hash; remove that line"
        step.findings.append(Finding("bad-manifest", layout.SUMS, message))
    step.findings += [Finding("unexpected", name, COLLISION) for name in folder.collisions]
    absent = {name for name in listed if not folder.has(name)}
    if partial:
        step.lacks(
            f"{counted(len(absent), 'absent file')}, and the checks that need what is absent"
            if absent
            else "No file is absent, but --partial never gives a full verdict; run again without it"
        )
    else:
        step.findings += [_missing(name, folder) for name in sorted(absent)]

    present = {name: hash for name, hash in listed.items() if name not in absent}
    sound = _check_hashes(folder, present, step, quick, workers)
    unlisted = sorted(folder.names - listed.keys() - {layout.SUMS})
    _check_unlisted(folder, unlisted, step, kind)
    attestations = tuple(filter(layout.is_attestation, unlisted))
    return Inventory(sealed, sound, tuple(sorted(absent)) if partial else (), attestations)


def listing_findings(remote: Folder, sealed: Sealed) -> list[Finding]:
    """What is wrong with a repository, as far as its list of files shows without fetching them."""
    step = Step("files")
    listed = sealed.hashes
    step.findings += [Finding("unexpected", name, COLLISION) for name in remote.collisions]
    step.findings += [_missing(name, remote) for name in sorted(listed) if not remote.has(name)]
    _check_claims(remote, {name: listed[name] for name in filter(remote.has, listed)}, step)
    _check_unlisted(remote, sorted(remote.names - listed.keys() - {layout.SUMS}), step, "folder")
    return step.findings


def _check_claims(folder: Folder, listed: Mapping[str, str], step: Step) -> dict[str, str]:
    """Returns the hashes that a server states."""
    claims = {name: claim for name in listed if (claim := folder.claimed_hash(name))}
    for name, claim in claims.items():
        if claim != listed[name]:
            message = f"the server says that its SHA-256 is {claim}, but {listed[name]} is listed"
            step.findings.append(Finding("mismatch", name, message))
    return claims


def _check_hashes(
    folder: Folder, listed: dict[str, str], step: Step, quick: bool, workers: int
) -> frozenset[str]:
    """Returns the files whose bytes were read, and hash as listed."""
    claims = _check_claims(folder, listed, step) if quick else {}
    if claims:
        step.not_checked.append(
            f"The bytes of {counted(len(claims), 'large file')}: each hash is the server's claim"
        )

    paths = folder.locate_all([name for name in listed if name not in claims])
    hashes = hash_files({name: path for name, path in paths.items() if path.is_file()}, workers)
    for name, path in paths.items():
        if name not in hashes:
            step.findings.append(
                Finding("mismatch", name, "it is not a regular file, and was not read")
            )
        elif hashes[name] != listed[name]:
            step.findings.append(explain_mismatch(name, path, listed[name], hashes[name]))
        elif is_pointer(path):
            step.notes.append(f"Warning: {name} was sealed as a Git LFS pointer, without its data")
    return frozenset(name for name in hashes if hashes[name] == listed[name])


def _check_unlisted(folder: Folder, unlisted: list[str], step: Step, kind: Kind) -> None:
    if kind == "page":
        unlisted = [name for name in unlisted if not layout.is_site_setting(name)]
    for name in filter(layout.is_bytecode, unlisted):
        _check_bytecode(name, folder, step)
    step.findings += [
        Finding("unexpected", printable(name), f"it is there, but {layout.SUMS} does not list it")
        for name in unlisted
        if not layout.is_attestation(name) and not layout.is_leftover(name)
    ]


def _check_bytecode(name: str, folder: Folder, step: Step) -> None:
    from foreseal.verify.bytecode import state_of

    cause = "Python would run it in place of the sealed script"
    state = "unknown" if folder.origin else state_of(folder.locate(name))
    if state == "other code":
        message = f"{cause}, and it is other code; delete it"
        step.findings.append(Finding("unexpected", printable(name), message))
    elif state == "unknown":
        step.lacks(
            f"{printable(name)}: {cause}, and it cannot be compared with that here; delete it"
        )


def _missing(name: str, folder: Folder) -> Finding:
    if name.rstrip() in folder.names:
        return Finding("missing", name, f"its line in {layout.SUMS} ends in a space; remove that")
    return Finding("missing", name, "it is listed, but is not there")
