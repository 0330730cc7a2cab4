"""Whose signatures a page rests on: those of its release, its audits and its judgments."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress

from foreseal.evaluate.leaderboard.manifest import AUDITS, JUDGMENTS
from foreseal.release import layout
from foreseal.release.organisers import organisers
from foreseal.release.reader import Release, open_folder
from foreseal.release.sealed import Broken, Sealed
from foreseal.release.trust.attestations import signatures_in
from foreseal.release.trust.signatures import AUDIT_NAMESPACE, Signers, key_fingerprint, signing_key
from foreseal.support.paths import StrPath
from foreseal.verify.files import read_attestations


def keys_of_release(release: Release, location: StrPath) -> tuple[str, ...]:
    files = read_attestations(release.sealed, open_folder(location).names)
    return tuple(sorted(set(signatures_in(files, release.sealed.sums).keys.values())))


def names_a_maintainer(signers: Signers, page: Sealed, release: Release) -> bool:
    """Whether a reader's list has any key besides those of the page's own auditors and judges."""
    organising = set()
    with suppress(Broken):  # `verify` will say what is wrong with the release
        organising = {key_fingerprint(key) for _, key in organisers(release) if key}
    others = set(_keys_of_inputs(page)) - organising
    return any(each.key not in others for each in signers.lines)


def _keys_of_inputs(page: Sealed) -> Iterator[str]:
    for name in (each for each in page.hashes if each.endswith(".sig")):
        with suppress(ValueError, Broken):
            if name.startswith(f"{AUDITS}/"):
                statement = page.read(name.removesuffix(".sig"))
                yield signing_key(page.read(name), statement, AUDIT_NAMESPACE)
            elif name.startswith(f"{JUDGMENTS}/"):
                folder = posixpath.dirname(posixpath.dirname(name))
                sums = page.read(f"{folder}/{layout.SUMS}")
                yield signing_key(page.read(name), sums)
