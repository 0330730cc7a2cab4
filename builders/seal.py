"""`seal`: the hashes of any dataset folder, and with a version, a record of what it holds."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from foreseal.release import layout
from foreseal.release.folder import LocalFolder
from foreseal.release.reader import SmallFiles, open_folder
from foreseal.release.sealed import Broken, Sealed, parse_document
from foreseal.release.versions import earlier_versions, kept_of_parent, version_of
from foreseal.release.write_seal import SealReport, seal_folder, sealable_files
from foreseal.schemas.versions import VersionRecord
from foreseal.support import canonical
from foreseal.support.errors import InputError, public
from foreseal.support.options import one_line
from foreseal.support.paths import StrPath
from foreseal.verify.kinds import kind_of


@public
def seal(
    folder: StrPath,
    *,
    name: str | None = None,
    version: str | None = None,
    parent: StrPath | None = None,
    reason: str | None = None,
    force: bool = False,
) -> SealReport:
    """Write SHA256SUMS for any dataset folder. With a version, also record what its tables hold.

    Args:
        folder: The folder, whose files are all listed, apart from clutter and attestations.
        name: The dataset's name. By default, that of the version before.
        version: This version's name, such as 1.1.
        parent: The version before: a sealed folder, or a Hub address. By default, the version that
            this folder was last sealed as.
        reason: Why there is a new version.
        force: Seal Git LFS pointers, and replace a seal that Foreseal did not write, or that is
            signed or stamped, which voids those.

    Returns:
        The new digest, and the one that it replaced. With a version, also the tables, and how many
        rows of a test split are in another split too.

    Raises:
        InputError: The folder is empty, has a file that cannot be sealed or a table that cannot be
            read, or cannot be the next version of its parent.
    """
    root = Path(folder)
    if version is not None:
        return _seal_version(root, name, one_line("--version", version), parent, reason, force)
    if (name, parent, reason) != (None, None, None):
        raise InputError("--name, --parent and --reason describe a version; pass --version too")
    if last := _last_record(root):
        _require_same_tables(root, last, force)
    return seal_folder(root, force=force)


def _seal_version(
    root: Path,
    name: str | None,
    version: str,
    parent: StrPath | None,
    reason: str | None,
    force: bool,
) -> SealReport:
    from foreseal.builders.table_survey import survey  # the engine takes long to import

    files = sealable_files(root, force)
    folder = LocalFolder(root)
    if (kind := kind_of(folder)) != "folder":
        mend = "; `foreseal amend` makes its next version" if kind == "release" else ""
        raise InputError(f"{root}: this is a {kind}, so it takes no --version{mend}")
    last = _last_record(root)
    is_again = last is not None and last.version == version
    before = _parent(root, parent, last, is_again)
    if last and is_again and reason is None:
        reason = last.reason
    record = VersionRecord(
        format=1,
        name=_name(name, before, last),
        version=version,
        parent=before.digest if before else None,
        reason=None if reason is None else one_line("--reason", reason),
        tables=(),
    )
    if before:
        _require_new(record, before)
    tables, overlaps = survey(folder, files)
    record = replace(record, tables=tables)
    changes = _history(folder, before, force) | {layout.VERSION: canonical.document(record)}
    report = seal_folder(root, force=force, changes=changes)
    replaced = None if report.replaced == record.parent else report.replaced
    return replace(
        report,
        replaced=replaced,
        name=record.name,
        version=version,
        parent=record.parent,
        tables=tables,
        overlaps=overlaps,
    )


def _last_record(root: Path) -> VersionRecord | None:
    """The version that the folder was last sealed as."""
    if not (path := root / layout.VERSION).is_file():
        return None
    try:
        return parse_document(path.read_bytes(), str(path), VersionRecord)
    except Broken as broken:
        raise InputError(*broken.problems) from None


def _parent(
    root: Path, given: StrPath | None, last: VersionRecord | None, is_again: bool
) -> Sealed | None:
    """A version that is sealed again keeps its parent."""
    if given is not None:
        folder = open_folder(given)
        if not folder.has(layout.SUMS):
            raise InputError(
                f"{given}: the --parent is not sealed; run `foreseal seal` on it first"
            )
        sealed = Sealed(folder.locate)
        if SmallFiles(sealed).is_ours:
            raise InputError(f"{given}: this is a release; `foreseal amend` makes its next version")
        return sealed
    if last is None:
        return None
    if not is_again:
        return Sealed.at(root)
    if last.parent is None:
        return None
    home = root / layout.earlier_version(last.parent)
    return Sealed(
        lambda name: root / name if layout.is_earlier_version(name) else home / Path(name).name
    )


def _name(given: str | None, parent: Sealed | None, last: VersionRecord | None) -> str:
    earlier = (version_of(parent) if parent else None) or last
    if given is None and earlier is None:
        raise InputError("a first version needs the dataset's name; pass --name")
    return one_line("--name", earlier.name if given is None and earlier else str(given))


def _require_new(record: VersionRecord, parent: Sealed) -> None:
    records = [version_of(parent), *(each for _, each in earlier_versions(parent))]
    for earlier in filter(None, records):
        if earlier.name != record.name:
            raise InputError(
                f"the version before is of {earlier.name!r}, and a dataset keeps its name; to start "
                f"another, leave out --parent and delete the folder's {layout.ABOUT_VERSIONS}"
            )
        if earlier.version == record.version:
            raise InputError(
                f"{record.name} has a version {record.version!r} already; choose a new one"
            )


def _history(folder: LocalFolder, parent: Sealed | None, force: bool) -> dict[str, bytes | None]:
    """The files that keep the earlier versions, and None for each that is there and must go."""
    changes: dict[str, bytes | None] = dict.fromkeys(
        filter(layout.is_earlier_version, folder.names)
    )
    if parent:
        changes |= kept_of_parent(parent) | dict(_attestations_of(parent, folder))
    going = sorted(name for name, data in changes.items() if data is None)
    lost = [name for name in going if f"/{layout.ATTESTATIONS}/" in name]
    if lost and not force:
        raise InputError(
            f"{folder.root}: with another parent it would lose {lost[0]}, which attests an earlier "
            "version; keep a copy, and pass --force"
        )
    return changes


def _attestations_of(parent: Sealed, folder: LocalFolder) -> Iterator[tuple[str, bytes | None]]:
    """The parent's signatures and stamps, if the folder has them, move to the copy of its seal."""
    home = layout.earlier_version(parent.digest)
    for name in folder.names:
        if name.startswith(f"{home}/{layout.ATTESTATIONS}/"):
            yield name, folder.locate(name).read_bytes()
    if folder.has(layout.SUMS) and folder.locate(layout.SUMS).read_bytes() == parent.sums:
        for name in filter(layout.is_attestation, folder.names):
            yield f"{home}/{name}", folder.locate(name).read_bytes()
            yield name, None


def _require_same_tables(root: Path, last: VersionRecord, force: bool) -> None:
    """A seal over a record that is no longer true would not verify."""
    from foreseal.builders.table_survey import survey

    tables, _ = survey(LocalFolder(root), sealable_files(root, force), with_overlaps=False)
    if tables != last.tables:
        raise InputError(
            f"{root}: its tables changed since it was sealed as version {last.version}; pass "
            f"--version with a new name, or with {last.version} if that was never published"
        )
