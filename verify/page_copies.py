"""Decides which files are checked of a page that comes as a zip, or that lies on a Space.

1. A zip is read only if every program would unpack it alike, and no name leads out of it.
2. A page's own archive has the digest of the folder that it lies in, since it gives that folder back.
3. Of a Space, the listed files and the attestations are checked. Any other file is a fault if a page
   could have it, and otherwise a gap, since the Space serves it too.
4. What a browser loads is fetched from the Space itself, and never taken from the archive.
"""

import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from foreseal.release import layout
from foreseal.release.bundles import unwrapped
from foreseal.release.checksums import check_path, digest_of, normal_name, parse_sums, sha256
from foreseal.release.folder import COLLISION, LocalFolder, printable
from foreseal.release.reader import is_remote
from foreseal.release.sealed import Broken, Sealed, read_bounded
from foreseal.release.spaces import is_space, space_at
from foreseal.release.write_seal import write_seal
from foreseal.schemas.findings import Finding
from foreseal.support import limits
from foreseal.support.atomic import NO_ROOM
from foreseal.support.errors import InputError, excerpt
from foreseal.support.file_names import is_litter
from foreseal.support.packing import too_large
from foreseal.support.paths import StrPath
from foreseal.support.strict_zip import UnsoundZip, zip_members
from foreseal.verify.report import Step

if TYPE_CHECKING:
    from foreseal.release.hub.remote_folder import HubFolder

# A browser numbers a second download, as in "page (1).zip".
_ARCHIVE_NAME = re.compile(r"page(?:\W+\d+\)?)?\.zip")
_INPUTS = ("entries/", "judgments/", "audits/")
_MOST_NAMED = 20
_NOT_THE_SITE = (
    "Whether a website shows this very page: open the index.html of this zip, or verify the address "
    "of the page's Space"
)
_NO_ATTESTATIONS = (
    f"Any signature or stamp of the page: those lie beside {layout.PAGE_ARCHIVE}, so verify the "
    "page's folder or Space for them"
)


def is_page_copy(location: StrPath) -> bool:
    """Whether this is a Space or a zipped page. Ask this first, since a page may hold receipts."""
    if is_space(location):
        return True
    if is_remote(location) or (path := Path(location)).is_dir():
        return False
    if _ARCHIVE_NAME.fullmatch(path.name):  # whatever its maker has put under that name
        return True
    if not path.is_file():
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return False
    tops = _page_among(dict.fromkeys(names, b"")).keys()
    return layout.PAGE in tops or len(tops & set(layout.PAGE_FILES)) > 1


@contextmanager
def page_folder(location: StrPath, step: Step, digest: str | None) -> Iterator[LocalFolder]:
    """The page on this machine. `step` learns where it is from, and what lay beside it."""
    if not is_page_copy(location):
        if is_remote(location):
            raise InputError(f"{location}: a page is a folder, a zip or a Space; download it first")
        yield LocalFolder(Path(location))
        return
    with TemporaryDirectory() as scratch:
        if is_space(location):
            _fetch(location, Path(scratch), step)
        else:
            _unpack(Path(location), Path(scratch), step, digest)
        yield LocalFolder(Path(scratch))


def _unpack(path: Path, root: Path, step: Step, digest: str | None) -> None:
    if not path.exists():
        raise InputError(
            f"{path}: no such file; download it from the page, or if your browser has unpacked it, "
            "name that folder"
        )
    name = printable(path.name)
    data = read_bounded(path, name, limits.PAGE_ARCHIVE_BYTES)
    try:
        members = _files_of(data, path)
        _write(root, files := _page_among(members))
    except UnsoundZip as error:
        message = f"{error}; download it again, or unpack it and name the folder"
        raise Broken(Finding("mismatch", name, message)) from None
    step.not_checked.append(_NOT_THE_SITE)
    if not any(map(layout.is_attestation, files)):
        step.not_checked.append(_NO_ATTESTATIONS)
    # Rule 2. A reader may also have the digest of the unpacked files, which pins them just as well.
    sums = members.get(layout.SUMS, b"")
    listed, faults = parse_sums(sums)
    is_own = members.keys() == {*listed, layout.SUMS} and layout.PAGE_ARCHIVE not in listed
    if is_own and not faults and digest != digest_of(sums):
        (root / layout.PAGE_ARCHIVE).write_bytes(data)
        write_seal(root, listed | {layout.PAGE_ARCHIVE: sha256(data)})


def _files_of(data: bytes, name: object) -> dict[str, bytes]:
    """Rule 1."""
    members = zip_members(data)
    allowed = min(limits.PAGE_BYTES, limits.unpacked(len(data)))
    if sum(each.size for each in members.values()) > allowed:
        raise too_large(name, allowed)
    for stored in members:
        try:
            check_path(stored.removesuffix("/"))
        except ValueError as error:
            raise UnsoundZip(str(error)) from None
        if layout.is_reserved(stored):
            raise UnsoundZip(f"{excerpt(stored)} would be written into a tool's own folder")
    return {stored: each.content() for stored, each in members.items()}


def _page_among(members: Mapping[str, bytes]) -> Mapping[str, bytes]:
    """Without what an archiver adds: litter, and the folder around the page."""
    return unwrapped({n: members[n] for n in members if not n.endswith("/") and not is_litter(n)})


def _write(root: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        try:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            with (root / name).open("xb") as file:  # some systems take two names for the same
                file.write(data)
        except OSError as error:
            if error.errno in NO_ROOM:
                raise
            raise UnsoundZip(f"no file can have its name {excerpt(name)}") from None


def _fetch(location: StrPath, root: Path, step: Step) -> None:
    # The client takes long to import.
    from foreseal.release.hub.remote_folder import HubFolder
    from foreseal.release.hub.repository import MAIN, Hub

    repo, revision = space_at(location)
    hub = Hub(repo, "space")
    space = HubFolder(hub, revision or MAIN, into=root)
    step.notes.append(f"Read from {space.origin}")
    if revision not in (None, MAIN) and hub.commit_of(MAIN) != space.commit:
        step.not_checked.append("What the Space shows now: that is main, which is another commit")
    listed = Sealed(space.locate).hashes
    if reserved := sorted(filter(layout.is_reserved, listed)):
        message = f"{reserved[0]!r} would be written into a tool's own folder"
        raise Broken(Finding("bad-manifest", layout.SUMS, message))
    step.findings += [Finding("unexpected", name, COLLISION) for name in space.collisions]
    wanted = {*filter(space.has, listed), *filter(layout.is_attestation, space.names)}
    _report_others(set(map(normal_name, space.tree)) - wanted - {layout.SUMS}, step)
    if layout.PAGE_ARCHIVE in wanted:
        _take_inputs_from_archive(space, wanted, root)
    space.locate_all(wanted)


def _report_others(names: Iterable[str], step: Step) -> None:
    """Rule 3."""
    others = []
    for name in sorted(names):
        if layout.is_of_a_page(name):
            message = f"it is there, but {layout.SUMS} does not list it"
            step.findings.append(Finding("unexpected", name, message))
        elif name != ".gitattributes" and not layout.is_site_setting(name):
            others.append(name)
    if others:
        more = f" and {len(others) - _MOST_NAMED:,} more" if len(others) > _MOST_NAMED else ""
        step.lacks(
            f"{', '.join(others[:_MOST_NAMED])}{more}: the Space also serves this, and it is no part "
            "of the page; its owner can delete it"
        )


def _take_inputs_from_archive(space: "HubFolder", wanted: set[str], root: Path) -> None:
    """Spares a request for each file of each receipt. One that the Space has otherwise is fetched."""
    path = space.locate(layout.PAGE_ARCHIVE)
    with suppress(UnsoundZip, InputError, Broken):  # a later check says what is wrong with it
        files = _files_of(read_bounded(path, path.name, limits.PAGE_ARCHIVE_BYTES), path.name)
        inputs = wanted & files.keys() & space.tree.keys()
        _write(root, {name: files[name] for name in inputs if name.startswith(_INPUTS)})
