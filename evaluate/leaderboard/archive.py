"""`page.zip`: a page's folder as one download. Decides whether it holds just what the folder does."""

import io
import stat
import zipfile
from collections.abc import Iterator, Mapping

from foreseal.evaluate.leaderboard.manifest import PARQUET
from foreseal.release import layout
from foreseal.release.checksums import format_sums, normal_name, sha256
from foreseal.release.sealed import Sealed
from foreseal.release.write_seal import with_seal
from foreseal.schemas.findings import Finding
from foreseal.support import limits
from foreseal.support.errors import excerpt, warn
from foreseal.support.strict_zip import UnsoundZip, ZipMember, zip_members

_FASTEST = 1
_UNIX = 3


def with_archive(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """A page's files, and the zip that holds them with a seal of its own."""
    sealed = with_seal(files)
    if len(sealed) > limits.MEMBERS or sum(map(len, sealed.values())) > limits.PAGE_BYTES:
        warn(
            f"the page has no {layout.PAGE_ARCHIVE}, which holds at most {limits.MEMBERS:,} files "
            f"and {limits.spell(limits.PAGE_BYTES)}; share its folder, or make several pages"
        )
        return dict(files)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in sorted(sealed):
            entry = zipfile.ZipInfo(name)  # its time is always the same
            entry.create_system = _UNIX
            entry.external_attr = (stat.S_IFREG | 0o644) << 16
            method = zipfile.ZIP_STORED if name.endswith(PARQUET) else zipfile.ZIP_DEFLATED
            archive.writestr(entry, sealed[name], method, _FASTEST)
    return {**files, layout.PAGE_ARCHIVE: packed.getvalue()}


def archive_findings(page: Sealed) -> list[Finding]:
    """How the archive differs from its folder, whose files must have been found as listed."""
    if layout.PAGE_ARCHIVE not in page.hashes:
        return []
    try:
        members = zip_members(page.read(layout.PAGE_ARCHIVE, limits.PAGE_ARCHIVE_BYTES))
        problems = list(_differences(page, members))
    except UnsoundZip as error:
        problems = [str(error)]
    return [Finding("mismatch", layout.PAGE_ARCHIVE, each) for each in problems[: limits.PROBLEMS]]


def _differences(page: Sealed, members: Mapping[str, ZipMember]) -> Iterator[str]:
    """By content, since versions of zlib pack the same bytes differently."""
    due = {name: hash for name, hash in page.hashes.items() if name != layout.PAGE_ARCHIVE}
    sizes = {name: page.locate(name).stat().st_size for name in due}
    sums = format_sums(due)
    due[layout.SUMS] = sha256(sums)
    sizes[layout.SUMS] = len(sums)
    for member in members.values():
        name = normal_name(member.name)
        if (hash := due.pop(name, None)) is None:
            yield f"it holds {excerpt(member.name)}, which is no part of this page"
        elif member.size != sizes[name] or sha256(member.content()) != hash:
            yield f"its {excerpt(name)} is not that of this page"
    yield from (f"it lacks {excerpt(name)}" for name in due)
