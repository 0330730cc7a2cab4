"""Folders of judgments: which entry each is about, and whether a judge's key vouches for it."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from foreseal.release import layout
from foreseal.release.bundles import Files
from foreseal.release.folder import walk
from foreseal.release.sealed import Sealed, read_bounded
from foreseal.release.trust.signatures import Signers, signing_key
from foreseal.support import limits
from foreseal.support.errors import ForesealError


@dataclass(frozen=True)
class JudgeFolder:
    """A sealed folder's listed files and its sound signatures, which `keys` made."""

    files: Files
    keys: frozenset[str]

    @classmethod
    def read(cls, folder: Path) -> "JudgeFolder":
        sealed = Sealed.at(folder)
        keys = set()
        files = {name: sealed.read(name) for name in sealed.hashes} | {layout.SUMS: sealed.sums}
        for name in filter(layout.is_attestation, walk(folder)):
            with suppress(ValueError, ForesealError):  # anything else is not ours to publish
                signature = read_bounded(folder / name, name, limits.MIB)
                keys.add(key := signing_key(signature, sealed.sums))
                files[f"{layout.ATTESTATIONS}/{key.encode().hex()[-16:]}.sig"] = signature
        return cls(files, frozenset(keys))

    def is_signed_by_teams_alone(
        self, signers: Signers, keys: Collection[str | None], names: Collection[str]
    ) -> bool:
        """Whether each listed key that signed is a team's: one of `keys`, or listed for `names`."""
        listed = {key: ",".join(signers.names(key)).split(",") for key in self.keys}
        owners = {key: each for key, each in listed.items() if signers.names(key)}
        return bool(owners) and all(
            key in keys or any(name.casefold() in names for name in each)
            for key, each in owners.items()
        )
