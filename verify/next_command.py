"""The command that checks a page in full, for a reader who has checked only its hashes."""

import re
import shlex
from contextlib import suppress

from foreseal.release import layout
from foreseal.release.sealed import Broken, Sealed
from foreseal.support.paths import StrPath

_REPO = r"\w[\w.-]{0,95}/\w[\w.-]{0,95}"
_ADDRESS = re.compile(rf"hf://?datasets/({_REPO})@([\w.+%/-]{{1,200}}?)/?", re.ASCII)
_IN_A_COMMAND = re.compile(rf"(?:foreseal download |--release hf://datasets/)({_REPO})".encode())


def next_command(location: StrPath, page: Sealed, digest: str | None) -> str:
    words = ["verify", str(location), "--release", _address_of_release(page) or "RELEASE"]
    pin = ["--digest", digest] if digest else []
    return f"foreseal {shlex.join([*words, *pin])}"


def _address_of_release(page: Sealed) -> str | None:
    """Where the page was made from, or else the one dataset that its own commands name."""
    with suppress(Broken):
        manifest = page.document(layout.PAGE, dict)
        if match := _ADDRESS.fullmatch(str(manifest.get("address"))):
            repo, revision = match.groups()
            # Main moves on, and withheld answers are revealed by a later release.
            is_lasting = revision != "main" and manifest.get("hidden") is None
            return f"hf://datasets/{repo}@{revision}" if is_lasting else f"hf://datasets/{repo}"
        named = set(_IN_A_COMMAND.findall(page.read("index.html"))) - {b"OWNER/NAME"}
        if len(named) == 1:
            return f"hf://datasets/{named.pop().decode()}"
    return None
