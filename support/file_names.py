"""What a file's name says of it: that it is litter, lies beside the data, or cannot be had on Windows."""

import re

_LITTER = re.compile(
    r"(?:^|/)(?:__MACOSX(?:/|$)|(?i:\.DS_Store|Thumbs\.db|desktop\.ini)$|\._[^/]*$)"
    r"|[:\uf03a]Zone\.Identifier$"  # as Linux and Windows see it
)
# Hidden files, an office program's locks, and what authors add. `licensed.csv` is data.
_BESIDE = re.compile(
    r"(?:^|/)(?:\.[^./]|~\$|(?:README|LICEN[CS]E)[^/]*$|(?:NOTICE|CITATION|CHANGELOG)(?:\.(?:txt|cff))?$)"
    r"|(?i:(?:^|/)(?:readme|licen[cs]e|sha256sums)(?:\.(?:txt|rst))?$"
    r"|(?:^|/)manifest\.json$|\.(?:md|py|png|jpg)$)"
)
_DEVICE = re.compile(r"(?:con|prn|aux|nul|(?:com|lpt)[0-9])(?:\..*)?", re.IGNORECASE)


def is_litter(path: str) -> bool:
    """Whether an archiver or a file manager added this."""
    return bool(_LITTER.search(path))


def lies_beside_data(path: str) -> bool:
    """Whether a file of a folder or an archive is litter, hidden, or about the data."""
    return is_litter(path) or bool(_BESIDE.search(path))


def reserved_problem(name: str) -> str | None:
    """Why a new name cannot be that of a file or folder on every system, if it cannot."""
    if _DEVICE.fullmatch(name):
        return f"Windows reserves the name {name!r}, and no file can have it there; choose another"
    return None
