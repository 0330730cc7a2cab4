"""SHA256SUMS: written in one form, and read in all those that people have."""

import codecs
import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from io import StringIO

from foreseal.release.layout import SUMS, is_history
from foreseal.schemas.findings import Finding
from foreseal.support import limits
from foreseal.support.errors import InputError, excerpt

_GNU = re.compile(r"(?P<escaped>\\?)(?P<hash>[0-9a-fA-F]{64})[ \t][ *]?(?P<name>.+)")
_BSD = re.compile(r"(?P<escaped>\\?)SHA2?-?256 ?\((?P<name>.+)\) ?= (?P<hash>[0-9a-fA-F]{64})\s*")
_OTHER_LIST = re.compile(r"(?:sha256[_-]?sums?|checksums?)(?:\.\w+)?|[^/]*\.sha256", re.IGNORECASE)
_ESCAPES = {"\\\\": "\\", "\\n": "\n", "\\r": "\r"}
_LEAVES = re.compile(r"^[/\\]|^[A-Za-z]:|(?:^|[/\\])\.\.(?:[/\\]|$)")


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest_of(data: bytes) -> str:
    return f"sha256:{sha256(data)}"


def parse_digest(text: str) -> str:
    match = re.fullmatch(r"(?:sha256:)?([0-9a-f]{64})", text.strip().lower())
    if not match:
        raise InputError(f"{excerpt(text)} is not a digest; give sha256: and all 64 hex digits")
    return f"sha256:{match[1]}"


def normal_name(path: str) -> str:
    """File systems differ in how they store accents, so names are compared in NFC."""
    return unicodedata.normalize("NFC", path)


def format_sums(hashes: Mapping[str, str]) -> bytes:
    lines = []
    for path, hash in sorted(hashes.items()):
        name = path.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r")
        marker = "\\" if name != path else ""
        lines.append(f"{marker}{hash}  {'./-' if name == '-' else name}\n")  # - is standard input
    return "".join(lines).encode()


def parse_sums(data: bytes) -> tuple[dict[str, str], list[Finding]]:
    """Hashes by normal name, and whatever is wrong with the list."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        return {}, [Finding("bad-manifest", SUMS, "it is neither UTF-8 nor UTF-16 text")]
    if "\n" not in text:  # otherwise a carriage return can be part of a name
        text = text.replace("\r", "\n")
    hashes: dict[str, str] = {}
    problems = []
    for number, line in enumerate(StringIO(text, newline="\n"), 1):
        line = line.removesuffix("\n").removesuffix("\r").lstrip(" \t")
        if not line or line.startswith("#"):
            continue
        try:
            path, hash = _entry(line)
            if path in hashes:
                raise ValueError(f"{path!r} is listed twice")
            hashes[path] = hash
        except ValueError as error:
            problems.append(f"line {number}: {error}")
            if len(problems) == limits.PROBLEMS:
                break
    if not hashes and not problems:
        problems.append("it lists no file")
    return hashes, [Finding("bad-manifest", SUMS, problem) for problem in problems]


def stray_sums(names: Iterable[str]) -> str | None:
    """What to do about a list of hashes that a folder has deeper down, or under another name."""
    for name in sorted(names, key=lambda name: (name.count("/"), name)):
        folder, _, last = name.rpartition("/")
        if last == SUMS and folder and not is_history(name):
            return f"there is one in {folder!r}, so name that folder"
        if _OTHER_LIST.fullmatch(name):
            return f"if {name!r} is the list of hashes, rename it to {SUMS}"
    return None


def check_path(path: str) -> None:
    """Refuse a name that leaves its folder on any system."""
    if _LEAVES.search(path):
        raise ValueError(f"{excerpt(path)} leads out of the folder")
    if "\0" in path or any(part in ("", ".") for part in path.split("/")):
        raise ValueError(f"{excerpt(path)} is not the plain path of a file")


def _entry(line: str) -> tuple[str, str]:
    match = _GNU.fullmatch(line) or _BSD.fullmatch(line)
    if not match:
        raise ValueError(f"{excerpt(line)} is not a SHA-256 hash and a file name")
    name = match["name"]
    if match["escaped"]:
        name = re.sub(r"\\[\\nr]", lambda escape: _ESCAPES[escape[0]], name)
    else:  # sha256sum escapes a backslash that is part of a name, so this one is Windows' slash
        name = name.replace("\\", "/")
    name = name.removeprefix("./")
    check_path(name)
    return normal_name(name), match["hash"].lower()
