"""Whose signatures a page rests on: those of its release, its audits and its judgments."""

from contextlib import suppress

from foreseal.evaluate.leaderboard.manifest import AUDITS, JUDGMENTS, PageManifest, place
from foreseal.release import layout
from foreseal.release.organisers import organisers
from foreseal.release.reader import Release, open_folder
from foreseal.release.sealed import Broken, Sealed
from foreseal.release.trust.attestations import signatures_in
from foreseal.release.trust.signatures import AUDIT_NAMESPACE, key_fingerprint, signing_key
from foreseal.schemas.audits import SIGNATURE, STATEMENT
from foreseal.support.paths import StrPath
from foreseal.verify.files import read_attestations


def keys_of_release(release: Release, location: StrPath) -> tuple[str, ...]:
    files = read_attestations(release.sealed, open_folder(location).names)
    return tuple(sorted(set(signatures_in(files, release.sealed.sums).keys.values())))


def keys_of_inputs(page: Sealed, manifest: PageManifest, release: Release) -> set[str]:
    """The keys that signed a page's audits and judgments, but for those of its organisers.

    The page is made again from exactly these inputs, so one that is about anything else fails it.
    """
    keys = set()
    for where in (place(AUDITS, label) for label in manifest.audits):
        with suppress(ValueError, Broken):
            signature, statement = (page.read(f"{where}/{name}") for name in (SIGNATURE, STATEMENT))
            keys.add(signing_key(signature, statement, AUDIT_NAMESPACE))
    for where in (place(JUDGMENTS, label) for label in manifest.judgments):
        with suppress(Broken):
            names = (
                name for name in page.hashes if name.startswith(f"{where}/{layout.ATTESTATIONS}/")
            )
            found = signatures_in(
                {name: page.read(name) for name in names}, page.read(f"{where}/{layout.SUMS}")
            )
            keys.update(found.keys.values())
    return keys - {key_fingerprint(key) for _, key in organisers(release) if key}
