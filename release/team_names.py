"""A team's name, from the name of a file or from what a person typed. It is never an address."""

import re
import unicodedata

from foreseal.release.checksums import sha256
from foreseal.support.file_names import reserved_problem

# What the teams are called that gave an e-mail address and no name.
NAMELESS = "anon-"
ADDRESS = re.compile(r"""[^\s@/\\<>"',;]{1,200}@[^\s@/\\<>"',;]{1,200}""")

# A table's ending, perhaps packed, after the mark that a browser gives a second download.
_ENDING = re.compile(
    r"(?: ?\(\d+\))?(?:\.(?:csv|tsv|jsonl?|xlsx))?(?:\.tar)?\.\w{1,8}$", re.IGNORECASE
)
_LONGEST = 60
_SIGNS = "+#*$%"  # which tell C++ from C#


def team_of_file(name: str, round: str) -> str:
    """Such as `red-team` for `Red Team (1).csv`. A forecast hub puts the round before the name."""
    stem = _ENDING.sub("", name)
    return team_name(stem.removeprefix(f"{round}-") or stem)


def team_name(written: str) -> str:
    """Where letters are lost, a mark keeps two names from becoming one."""
    folded = " ".join(unicodedata.normalize("NFKC", written).casefold().split())
    parts = unicodedata.normalize("NFKD", folded)
    letters = "".join(each for each in parts if not unicodedata.combining(each))
    name = re.sub(r"[^a-z0-9_-]+", "-", letters).strip("-")
    has_lost_letters = any(
        each in _SIGNS or (each.isalnum() and not each.isascii()) for each in letters
    )
    if name and not has_lost_letters and len(name) <= _LONGEST and not reserved_problem(name):
        return name
    mark = sha256(folded.encode(errors="replace"))[:6]
    return f"{name[:_LONGEST] or 'team'}-{mark}"


def without_addresses(text: str) -> str:
    return ADDRESS.sub("(an e-mail address)", text)
