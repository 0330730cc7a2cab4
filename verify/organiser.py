"""Decides whether a release is its organiser's, so that no entrant can supply the answers.

1. From format 3 on, once a round has named an organiser, every later release needs that key's
   signature. The newest one's vouches for its ancestors too, since it names their digests.
2. The lineage passes to another key only by a record that the key before it signed.
3. An older release needs no signature, and the report says what that leaves open.
"""

from collections.abc import Iterator
from itertools import pairwise

from foreseal.release import layout
from foreseal.release.bundles import Files
from foreseal.release.organisers import handover_of, organisers
from foreseal.release.reader import Release
from foreseal.release.trust.attestations import signatures_in
from foreseal.release.trust.signatures import key_fingerprint, signing_key
from foreseal.schemas.findings import Finding
from foreseal.verify.report import Step


def check_organiser(release: Release, attestations: Files, step: Step) -> None:
    """Rules 1 and 3."""
    line = list(organisers(release))
    if len(line) < 2 or (organiser := line[-2][1]) is None:
        return
    signed = signatures_in(attestations, release.sealed.sums)
    vouching = set(signed.keys.values())
    key = key_fingerprint(organiser)
    if key in vouching:
        step.notes.append(f"Signed by its organiser, with the key {key}")
    elif release.dataset.format >= 3:
        message = f"the organiser of its rounds, with the key {key}, did not sign it"
        if key in (each.key for each in signed.claims.values()):
            step.lacks("Whether its organiser signed it: that signature cannot be checked")
        else:
            step.findings.append(Finding("signature", layout.ATTESTATIONS, message))
        return

    for (_, before), (each, after) in pairwise(line):
        if each.dataset.format >= 3:
            vouching |= {key_fingerprint(one) for one in (before, after) if one}
        if before and after and handover_of(each):
            old, new = map(key_fingerprint, (before, after))
            step.notes.append(f"In version {each.dataset.version}, {old} handed over to {new}")
    step.not_checked += [
        f"That the answers to {name} are its organiser's: format 2 needed no signature of that key"
        for name, round in release.recipe.rounds.items()
        if round.organiser and key_fingerprint(round.organiser) not in vouching
        if not release.is_open(name)
    ]


def handover_findings(release: Release) -> Iterator[tuple[Release, Finding]]:
    """Rule 2, along a lineage."""
    for (parent, organiser), (child, _) in pairwise(organisers(release)):
        if (record := handover_of(child)) is None:
            continue
        name = layout.handover(parent.digest)
        try:
            signer = signing_key(child.sealed.read(f"{name}.sig"), child.sealed.read(name))
            if record.parent != parent.digest:
                raise ValueError("it is the handover of another release")
            if organiser is None or signer != key_fingerprint(organiser):
                raise ValueError("the organiser before it did not sign this handover")
        except ValueError as error:
            yield child, Finding("signature", name, str(error))
