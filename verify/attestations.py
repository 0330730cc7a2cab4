"""Decides step 2's signatures and timestamps, by the rules of release/trust/attestations.py."""

from collections.abc import Sequence

from foreseal.release.sealed import Broken, read_bounded
from foreseal.release.trust.anchors import load_signers, load_trust
from foreseal.release.trust.attestations import weigh
from foreseal.support import limits
from foreseal.support.paths import StrPath
from foreseal.verify.files import Inventory
from foreseal.verify.report import Step


def check_attestations(
    inventory: Inventory, step: Step, signers: StrPath | None, trust: Sequence[StrPath]
) -> None:
    files = {}
    is_pinned = step.identified_by == "digest"
    for name in sorted(inventory.attestations):
        try:
            files[name] = read_bounded(inventory.sealed.locate(name), name, limits.MIB)
        except Broken as broken:
            if is_pinned:
                step.notes += [f"Warning: {each}" for each in broken.findings]
            else:
                step.findings += broken.findings
    vouching = weigh(
        files, inventory.sealed.sums, load_signers(signers), load_trust(trust), is_pinned
    )
    if vouching.is_signed:
        step.identified_by = "signature"
    step.ran |= bool(vouching.notes or vouching.gaps)
    step.findings += vouching.findings
    step.notes += vouching.notes
    step.not_checked += vouching.asides
    step.stamped_by = vouching.stamped_by
    for gap in vouching.gaps:
        step.lacks(gap)
