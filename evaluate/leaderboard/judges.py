"""Folders of judgments: which entry each is about, and whether a judge's key vouches for it."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from foreseal.release import layout
from foreseal.release.bundles import Files
from foreseal.release.folder import walk
from foreseal.release.sealed import Sealed
from foreseal.release.trust.attestations import signatures_in
from foreseal.release.trust.signatures import Signers
from foreseal.release.trust.signing_times import dating_files
from foreseal.release.trust.timestamps import Trust
from foreseal.verify.files import read_attestations


@dataclass(frozen=True)
class JudgeFolder:
    """A sealed folder's listed files and its sound signatures with their stamps, which `keys` made."""

    files: Files
    keys: frozenset[str]

    @classmethod
    def read(cls, folder: Path, trust: Trust) -> "JudgeFolder":
        sealed = Sealed.at(folder)
        files = {name: sealed.read(name) for name in sealed.hashes} | {layout.SUMS: sealed.sums}
        attestations = read_attestations(sealed, walk(folder))
        keys = signatures_in(attestations, sealed.sums).keys  # anything else is not ours to publish
        stamps = {name: dating_files(attestations, name, trust) for name in keys}
        # Of one key's signatures, one that is stamped comes last and stands.
        chosen = {keys[name]: name for name in sorted(keys, key=lambda name: bool(stamps[name]))}
        for key, name in chosen.items():
            kept = f"{layout.ATTESTATIONS}/{key.encode().hex()[-16:]}.sig"
            files[kept] = attestations[name]
            files |= {kept + path.removeprefix(name): data for path, data in stamps[name].items()}
        return cls(files, frozenset(chosen))

    def is_signed_by_teams_alone(
        self, signers: Signers, keys: Collection[str | None], names: Collection[str]
    ) -> bool:
        """Whether each listed key that signed is a team's: one of `keys`, or listed for `names`."""
        owners = {key: each for key in self.keys if (each := signers.names_ever(key))}
        return bool(owners) and all(
            key in keys or any(name.casefold() in names for name in each)
            for key, each in owners.items()
        )
