"""Step 2's signatures and timestamps over SHA256SUMS. Once one of a kind holds, the rest only warn."""

from collections.abc import Sequence

from foreseal.release import layout
from foreseal.release.bundles import Files
from foreseal.release.sealed import Broken, read_bounded
from foreseal.release.trust.anchors import load_signers, load_trust
from foreseal.release.trust.signatures import Signers, signing_key
from foreseal.release.trust.timestamps import Trust, check_stamps, deciding
from foreseal.schemas.findings import Finding
from foreseal.schemas.periods import spell_time
from foreseal.support import limits
from foreseal.support.paths import StrPath
from foreseal.verify.files import Inventory
from foreseal.verify.report import Step


def check_attestations(
    inventory: Inventory, step: Step, signers: StrPath | None, trust: Sequence[StrPath]
) -> None:
    files = {}
    for name in inventory.attestations:
        try:
            files[name] = read_bounded(inventory.sealed.locate(name), name, limits.MIB)
        except Broken as broken:
            step.findings += broken.findings
    _check_signatures(files, inventory.sealed.sums, load_signers(signers), step)
    _check_stamps(files, inventory.sealed.sums, load_trust(trust), step)


def _check_signatures(files: Files, sums: bytes, signers: Signers | None, step: Step) -> None:
    keys, invalid = [], []
    for name in (name for name in files if name.endswith(".sig")):
        try:
            keys.append(signing_key(files[name], sums))
        except ValueError as error:
            invalid.append(Finding("signature", name, str(error)))
    if signers is None:
        step.not_checked += [
            f"Whose key {key} is: it signed this, but pass --signers" for key in keys
        ]
    else:
        step.ran = True
        strangers, keys = keys, [key for key in keys if signers.names(key)]
        step.notes += [f"Signed by {signers.names(key)[0]} with the key {key}" for key in keys]
        if not keys:
            others = f"; it is signed by {', '.join(strangers)}" if strangers else ""
            message = f"no key in --signers has signed this release{others}"
            step.findings.append(Finding("signature", layout.ATTESTATIONS, message))
    if keys:
        step.notes += [f"Warning: {finding}" for finding in invalid]
    else:
        step.findings += invalid


def _check_stamps(files: Files, sums: bytes, trust: Trust, step: Step) -> None:
    if not (stamps := check_stamps(files, sums, trust)):
        return
    step.ran = True
    stamp = deciding(stamps.values())
    if stamp.status == "valid":
        step.stamped_by = stamp.by
        step.notes.append(f"Existed by {spell_time(stamp.by)}, as {stamp.authority} attests")
    for name, each in stamps.items():
        if stamp.status == "valid" and each.status != "valid":
            step.notes.append(f"Warning: {name}: {each.reason}")
        elif each.status == "invalid":
            step.findings.append(Finding("stamp", name, each.reason))
        elif each.status == "untrusted":
            step.lacks(f"{name}: {each.reason}")
