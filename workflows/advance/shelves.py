"""Where the releases are published: in plain folders, or on the Hub."""

import re
import shutil
from pathlib import Path

from foreseal.release import layout
from foreseal.release.reader import Release, is_remote, open_release
from foreseal.release.sealed import Sealed
from foreseal.release.stores import hub_at, open_store
from foreseal.release.trust.anchors import load_trust
from foreseal.release.trust.attestations import signatures_in
from foreseal.release.trust.signing_times import dating_files
from foreseal.support.atomic import new_folder, write_files
from foreseal.support.errors import CheckError, InputError
from foreseal.verify.steps import require_verified

_OWN_TAG = re.compile(r"release-(\d+)", re.ASCII)


class Releases:
    """A lineage, with each release under a tag: a tag of a Hub dataset, or a folder's subfolder.

    The Hub's main branch tells nothing, since it may hold half of an interrupted upload.
    """

    def __init__(self, place: str) -> None:
        self.place = place
        self._hub = hub_at(place) if is_remote(place) else None

    def newest(self) -> tuple[str, Release] | None:
        """The one with the most ancestors. A tag made by hand, as for a correction, counts too."""
        tags = self._tags()
        own = {int(match[1]): tag for tag in tags if (match := _OWN_TAG.fullmatch(tag))}
        wanted = sorted(tags - set(own.values())) + ([own[max(own)]] if own else [])
        found = {location: open_release(location) for location in map(self._location, wanted)}
        most = max(map(generation, found.values()), default=0)
        heads = {each.digest: place for place, each in found.items() if generation(each) == most}
        if len(heads) > 1:
            raise InputError(
                f"{' and '.join(heads.values())} are different releases, and neither descends from "
                "the other; remove the one that is not to go on"
            )
        return next(((place, found[place]) for place in heads.values()), None)

    def publish(self, folder: Path, trust: list[str]) -> str:
        """Returns where it is. If another run has taken its tag meanwhile, that one's stands."""
        tag = f"release-{generation(open_release(folder))}"
        try:
            if self._hub:
                from foreseal.workflows.publish import publish

                publish(folder, self._hub.repo, tag=tag, trust=trust)
            else:
                require_verified(folder, opened=None, trust=trust)
                _copy(folder, Path(self.place, tag))
        except (CheckError, InputError):
            if tag not in self._tags():
                raise
        return self._location(tag)

    def resume_signing(self, folder: Path, trust: list[str]) -> None:
        """Take up the stamped signature that a run left on the Hub, so that no upload starts afresh."""
        if not self._hub:
            return
        left = open_store(self.place).files(layout.ATTESTATIONS)
        for name in signatures_in(left, Sealed.at(folder).sums).keys:
            kept = {name: left[name]} | dating_files(left, name, load_trust(trust))
            write_files(folder / layout.ATTESTATIONS, kept)

    def _tags(self) -> set[str]:
        if self._hub:
            return self._hub.refs()[1] if self._hub.exists() else set()
        if Path(self.place, layout.SUMS).exists():
            raise InputError(f"{self.place}: this is one release; name a folder to hold them all")
        sealed = Path(self.place).glob(f"*/{layout.SUMS}")
        return {each.parent.name for each in sealed if not each.parent.name.startswith(".")}

    def _location(self, tag: str) -> str:
        return self._hub.address(tag) if self._hub else str(Path(self.place, tag))


def generation(release: Release) -> int:
    """One for a first release, and one more for each ancestor."""
    copies = (name for name in release.sealed.hashes if name.startswith(f"{layout.LINEAGE}/"))
    return 1 + len({name.split("/")[1] for name in copies})


def _copy(folder: Path, target: Path) -> None:
    with new_folder(target) as staging:
        shutil.copytree(folder, staging, dirs_exist_ok=True)
