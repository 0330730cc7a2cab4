"""The one writer of SHA256SUMS: for files in memory, for known hashes, and for any folder."""

import re
from collections.abc import Mapping
from pathlib import Path

from foreseal.release import layout
from foreseal.release.checksums import check_path, digest_of, format_sums, sha256
from foreseal.release.folder import (
    COLLISION,
    POINTER,
    LocalFolder,
    hash_files,
    is_pointer,
    require_folder,
)
from foreseal.schemas import rounds
from foreseal.schemas.base import Record
from foreseal.schemas.versions import TableRecord
from foreseal.support.atomic import STAGING_SUFFIX, write_file
from foreseal.support.errors import InputError

_OUR_LINE = re.compile(rb"\\?[0-9a-f]{64}  [^\r\n]+\n")


class SplitOverlap(Record, frozen=True):
    """So many `rows` of a test split are in the split `other` too, as far as these `columns` go."""

    config: str
    split: str
    other: str
    rows: int
    columns: tuple[str, ...]


class SealReport(Record, frozen=True, omit_defaults=True):
    """`replaced` is the digest of a different seal that the folder had before.

    The other keys are those of a version.
    """

    digest: str
    files: int
    replaced: str | None
    name: str | None = None
    version: str | None = None
    parent: str | None = None
    tables: tuple[TableRecord, ...] | None = None
    overlaps: tuple[SplitOverlap, ...] | None = None


def with_seal(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The same files, and the SHA256SUMS that lists them."""
    hashes = {name: sha256(data) for name, data in files.items()}
    return {**files, layout.SUMS: format_sums(hashes)}


def write_seal(root: Path, hashes: Mapping[str, str]) -> str:
    """Seal a folder whose files' hashes are known, and return its digest."""
    sums = format_sums(hashes)
    write_file(root / layout.SUMS, sums)
    return digest_of(sums)


def sealable_files(root: Path, force: bool) -> dict[str, Path]:
    """The files that a seal lists. Raises InputError if there is none, or one cannot be sealed."""
    require_folder(root)
    for leftover in root.glob(f".{layout.SUMS}.*{STAGING_SUFFIX}"):
        leftover.unlink()
    for leftover in root.glob(f"{layout.ABOUT_VERSIONS}/**/.*{STAGING_SUFFIX}"):
        leftover.unlink()
    entries = LocalFolder(root)
    sealable = (
        name
        for name in entries.names - {layout.SUMS}
        if not layout.is_attestation(name) and not layout.is_leftover(name)
    )
    # Names are listed as they are stored, since sha256sum looks for those very bytes.
    files = {
        path.relative_to(root).as_posix(): path for path in map(entries.locate, sorted(sealable))
    }
    problems = [f"{root / name}: {COLLISION}" for name in entries.collisions]
    problems += [f"{path}: {why}" for name, path in files.items() if (why := _unfit(name, path))]
    if problems or not files:
        raise InputError(*problems or [f"{root}: there is no file to seal"])
    if not force and (pointers := [path for path in files.values() if is_pointer(path)]):
        raise InputError(*(f"{path}: {POINTER}, or pass --force" for path in pointers))
    return files


def seal_folder(
    root: Path, *, force: bool = False, changes: Mapping[str, bytes | None] = {}
) -> SealReport:
    """Seal any folder. `changes` are files to write, or with None to delete, unless it is refused."""
    files = sealable_files(root, force)
    written = {name: data for name, data in changes.items() if data is not None}
    hashes = hash_files({name: path for name, path in files.items() if name not in changes})
    hashes |= {name: sha256(data) for name, data in written.items()}
    sums = format_sums(hashes)
    target = root / layout.SUMS
    before = target.read_bytes() if target.is_file() else sums
    is_attested = any(map(layout.is_attestation, LocalFolder(root).names - changes.keys()))
    if before != sums and is_attested and not force:
        raise InputError(
            f"{root}: its files changed since it was signed or stamped, and a new seal would void "
            "those attestations; run `foreseal verify` to see what changed, or pass --force"
        )
    if not force and not all(map(_OUR_LINE.fullmatch, before.splitlines(keepends=True))):
        raise InputError(
            f"{target}: Foreseal did not write this, so it is not replaced; move it away, or pass --force"
        )
    # The record goes last, so that it never names a parent of which there is no copy yet.
    for name in sorted(written, key=lambda name: name == layout.VERSION):
        write_file(root / name, written[name])
    for name in changes.keys() - written.keys():
        (root / name).unlink()
    replaced = digest_of(before) if before != sums else None
    return SealReport(write_seal(root, hashes), len(hashes), replaced)


def _unfit(name: str, path: Path) -> str | None:
    if not path.is_file():
        return "only regular files, and links to them, can be sealed"
    try:
        name.encode()
        check_path(name)
    except UnicodeError:
        return "its name is not UTF-8; rename it"
    except ValueError as error:
        return f"on some systems {error}; rename it"
    return None


def require_unsealed(output: Path) -> None:
    """Refuse an output path that would spoil a release, a receipt or a roster."""
    marks = {
        "release": (layout.SUMS, layout.DATASET),
        "receipt": (f"public/{rounds.COMMITMENT}",),
        "receipt's public part": (rounds.COMMITMENT, rounds.STAMPS),
        "receipt's private part": (layout.SUMS, rounds.SALT),
        "roster": (rounds.ROSTER, rounds.STAMPS),
    }
    for folder in output.resolve().parents:
        for kind, names in marks.items():
            if all((folder / name).exists() for name in names):
                raise InputError(f"{output}: this is inside the {kind} {folder}; write elsewhere")
