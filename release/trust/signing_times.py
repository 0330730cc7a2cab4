"""Decides by when a signature was made. No I/O here.

1. A signature `X.sig` is dated by the stamps `X.sig.*.tsr` of its own bytes. A stamp of what it signs
   does not date it, since a key that has lapsed could still sign that.
2. The earliest valid stamp counts. Any other is overlooked, since anyone can add one.
"""

from datetime import datetime

from foreseal.release.bundles import Files
from foreseal.release.trust.timestamps import Trust, check_stamps, stamp_files


def dates_a_signature(name: str) -> bool:
    return ".sig." in name and name.endswith((".tsr", ".pem"))


def beside(signature: str, stamps: Files) -> dict[str, bytes]:
    """A signature's stamps and chains, under the names that they are kept by."""
    return {f"{signature}.{name}": data for name, data in stamps.items()}


def signing_time(files: Files, signature: str, trust: Trust) -> datetime | None:
    stamps = check_stamps(files, files[signature], trust, f"{signature}.").values()
    return min((each.by for each in stamps if each.status == "valid"), default=None)


def dating_files(files: Files, signature: str, trust: Trust) -> dict[str, bytes]:
    """The valid stamps of a signature, with their chains."""
    kept: dict[str, bytes] = {}
    for name, each in check_stamps(files, files[signature], trust, f"{signature}.").items():
        if each.status == "valid":
            kept |= beside(signature, stamp_files(files[name], each))
    return kept
