"""How a stranger checks a page from its link alone, in commands that can be pasted as they are."""

import shlex
from collections.abc import Iterator

from foreseal.evaluate.leaderboard.manifest import PageManifest
from foreseal.release.layout import PAGE_ARCHIVE
from foreseal.schemas.recipe import About

# The folder for a release that has no address.
RELEASE = "release"
# The keys of a recipe's `[dataset]` that a reader needs, with what each tells.
NEEDED = {
    "maintainer": "who keeps this benchmark",
    "repository": "where to get its release",
    "tool": "where to get Foreseal",
}
_HUB = "hf://datasets/"


def unnamed(manifest: PageManifest, about: About) -> tuple[str, ...]:
    known = {
        "maintainer": about.maintainer,
        "repository": address(manifest, about) or about.homepage,
        "tool": about.tool,
    }
    return tuple(key for key in NEEDED if not known[key])


def address(manifest: PageManifest, about: About) -> str | None:
    """The release's, on the Hub. Without a revision, `verify` finds the one that the page is of."""
    if manifest.address and manifest.hidden is None:
        return manifest.address.removesuffix("@main")
    if manifest.address:  # a later version will reveal the answers
        return manifest.address.partition("@")[0]
    return f"{_HUB}{about.repository}" if about.repository else None


def link(manifest: PageManifest, about: About) -> str | None:
    """The same place, for a browser."""
    if (found := address(manifest, about)) is None:
        return None
    return f"https://huggingface.co/{found.removeprefix('hf:').lstrip('/').partition('@')[0]}"


def install(about: About) -> str | None:
    return shlex.join(["pip", "install", about.tool]) if about.tool else None


def command(manifest: PageManifest, about: About) -> str:
    """It names none of the maker's roots and signers, since those are the reader's to choose."""
    words = ["foreseal", "verify", PAGE_ARCHIVE, "--release", address(manifest, about) or RELEASE]
    return shlex.join(words if manifest.hidden is None else [*words, "--entries", "entries"])


def trust_cautions(manifest: PageManifest) -> Iterator[str]:
    for root in manifest.roots:
        yield (
            "The maker of this page trusted a timestamp root that is not built in, with the "
            f"fingerprint {root}. Add its file with --trust only if you have your own reason to trust "
            "it, from someone other than the maker. Without it, the check ends as incomplete."
        )
    if manifest.signers_hash:
        yield (
            "This page rests on signatures. With --signers, add your own list of the keys of the "
            "maintainer, judges and auditors whom you trust. Without it, the check may end as incomplete."
        )
