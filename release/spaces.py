"""The address of a Space on the Hub, as Foreseal writes it or as a browser shows it."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from foreseal.support.errors import InputError
from foreseal.support.paths import StrPath

_REPO = r"(?P<repo>[^/@?#]+/[^/@?#]+)"
# As a path, an address has lost one of its first two slashes.
_OURS = r"hf://?spaces/"
_LINK = r"https?://?(?:www\.)?(?:huggingface|hf)\.co/spaces/"
_ADDRESSES = (
    re.compile(rf"{_OURS}{_REPO}(?:@(?P<revision>.+?))?/?"),
    re.compile(rf"{_LINK}{_REPO}(?:/tree/(?P<revision>[^/?#]+))?/?(?:[?#].*)?"),
)
# A Space's own host joins its owner and its name with a hyphen, so it cannot be read back.
_MEANS_A_SPACE = re.compile(rf"{_OURS}|{_LINK}|https?://?[\w.-]+\.hf\.space\b")


class SpaceAddress(NamedTuple):
    repo: str
    revision: str | None


def is_space(location: StrPath) -> bool:
    """Whether this is meant as the address of a Space, even if it is miswritten."""
    return bool(_MEANS_A_SPACE.match(str(location)))


def space_at(location: StrPath) -> SpaceAddress:
    for pattern in _ADDRESSES:
        if match := pattern.fullmatch(str(location)):
            return SpaceAddress(match["repo"], match["revision"] and unquote(match["revision"]))
    raise InputError(
        f"{location}: write the address of a Space as https://huggingface.co/spaces/OWNER/NAME, or "
        "as hf://spaces/OWNER/NAME"
    )
