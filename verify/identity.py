"""Decides step 2: whether this is the release that the verifier meant, who signed it, and when."""

from collections.abc import Sequence

from foreseal.release import layout
from foreseal.schemas.findings import Finding
from foreseal.support.paths import StrPath
from foreseal.verify.files import Inventory
from foreseal.verify.report import Step

_NAME_THE_ARCHIVE = f"; if you unpacked this from {layout.PAGE_ARCHIVE}, name the zip itself"


def check_identity(
    inventory: Inventory,
    step: Step,
    digest: str | None,
    signers: StrPath | None,
    trust: Sequence[StrPath],
) -> None:
    actual = inventory.sealed.digest
    step.ran = digest is not None
    if digest not in (None, actual):
        listed = inventory.sealed.hashes
        may_be_unpacked = layout.PAGE in listed and layout.PAGE_ARCHIVE not in listed
        mend = _NAME_THE_ARCHIVE if may_be_unpacked else ""
        step.findings.append(
            Finding("digest", layout.SUMS, f"the digest is {actual}, not {digest}{mend}")
        )
    if digest == actual:
        step.identified_by = "digest"
    if digest is None and signers is None:
        step.not_checked.append("Who made it: without --digest or --signers, nothing shows that")
    if inventory.attestations or signers is not None or trust:
        # Imported here, since the cryptography would double the time of most --quick checks.
        from foreseal.verify.attestations import check_attestations

        check_attestations(inventory, step, signers, trust)
    if step.findings:
        step.identified_by = None
