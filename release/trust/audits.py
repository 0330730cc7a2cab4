"""Decides whose word an audit is, and whether it is independent. No I/O here.

1. A statement is about one release, by its digest.
2. Its signature is in a namespace of its own, so that no other signature passes for an audit's, and
   an audit's vouches for no release.
3. It is independent only if a key in the verifier's list of signers made it, and that key is not an
   organiser's. Anyone can write and seal a statement that agrees with anything.
4. Nor is it independent if its maker signed the release, or is an entrant, by key or by name.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from foreseal.release.sealed import Broken
from foreseal.release.trust.signatures import (
    AUDIT_NAMESPACE,
    Signers,
    Uncheckable,
    key_fingerprint,
    signing_key,
)
from foreseal.schemas import audits
from foreseal.schemas.findings import Finding
from foreseal.schemas.recipe import Round


@dataclass(frozen=True)
class Auditor:
    """`name` is what the verifier's list calls `key`. `doubt` is why it is not independent."""

    key: str | None
    name: str | None
    doubt: str | None

    @property
    def is_independent(self) -> bool:
        return self.doubt is None


def identify(
    statement: bytes, signature: bytes | None, signers: Signers | None, rounds: Iterable[Round]
) -> Auditor:
    """Rules 2 and 3."""
    if signature is None:
        return Auditor(None, None, "it is not signed")
    try:
        key = signing_key(signature, statement, AUDIT_NAMESPACE)
    except Uncheckable as error:
        return Auditor(None, None, f"it is signed, but {error}")
    except ValueError as error:
        raise Broken(Finding("signature", audits.SIGNATURE, str(error))) from None
    name = next(iter(signers.names(key)), None) if signers else None
    if key in {key_fingerprint(each.organiser) for each in rounds if each.organiser}:
        return Auditor(key, name, "the organiser signed it")
    return Auditor(key, name, None if name else "no key in --signers signed it")


def with_interests(
    auditor: Auditor, signers: Signers | None, interested: Mapping[str, Collection[str]]
) -> Auditor:
    """Rule 4. `interested` has the keys and names of each kind of party, by the words for it."""
    if auditor.doubt or auditor.key is None or signers is None:
        return auditor
    names = {each.casefold() for each in signers.names_ever(auditor.key)}
    keys = {line.key for line in signers.lines if names & set(line.names.casefold().split(","))}
    for party, marks in interested.items():
        if not (names | keys).isdisjoint(marks):
            return replace(auditor, doubt=f"{party} signed it")
    return auditor
