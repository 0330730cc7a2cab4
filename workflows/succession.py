"""Making a child as its lineage's organiser: with the right key, signed, and perhaps handed over."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from foreseal.release import layout
from foreseal.release.organisers import organiser_of
from foreseal.release.reader import Release
from foreseal.release.trust.signatures import key_fingerprint
from foreseal.release.trust.ssh_keygen import fingerprint_of, make_signature
from foreseal.schemas.lineage import Handover
from foreseal.support import canonical
from foreseal.support.errors import InputError
from foreseal.support.paths import StrPath
from foreseal.workflows.attest import sign


@dataclass(frozen=True)
class Succession:
    """The parent of a release that is being made, and the private `key` that is to sign it."""

    parent: Release
    key: StrPath | None
    tsa: Sequence[str] | None
    trust: Sequence[StrPath]

    def require_organiser(self) -> None:
        """Refuse at once what `verify` would fail later."""
        given = None if self.key is None else fingerprint_of(self.key)
        if (organiser := organiser_of(self.parent)) and given != key_fingerprint(organiser):
            mend = f"the key given is {given}" if given else "pass its private half as --key"
            raise InputError(
                f"the next release counts only if the organiser of its rounds signs it, with the "
                f"key {key_fingerprint(organiser)}; {mend}"
            )

    def handover(self, successor: str) -> dict[str, bytes]:
        """The signed record that passes the lineage to a public key."""
        if self.key is None or organiser_of(self.parent) is None:
            raise InputError("--hand-over: no round of this release has an organiser yet")
        name = layout.handover(self.parent.digest)
        record = canonical.document(Handover(1, self.parent.digest, successor))
        return {name: record, f"{name}.sig": make_signature(record, self.key)[0]}

    def sign(self, child: Path) -> tuple[str, ...]:
        """Returns warnings."""
        if self.key is None:
            return ()
        return sign(child, key=self.key, tsa=self.tsa, trust=self.trust).warnings
