"""Decides whether a dataset folder's version is true: of its tables, and of the versions before.

1. The record lists exactly the tables that the card and the files give, each as it is.
2. Each earlier version is kept whole, under this name, and no version's name stands twice.
"""

from collections.abc import Iterator

from foreseal.release import layout
from foreseal.release.folder import Folder
from foreseal.release.sealed import Broken, Sealed
from foreseal.release.tables.describing import record_of
from foreseal.release.tables.engine import open_database
from foreseal.release.tables.table_files import tables_in
from foreseal.release.versions import earlier_versions, version_of
from foreseal.schemas.findings import Finding
from foreseal.schemas.versions import VersionRecord
from foreseal.support.compare import differences
from foreseal.support.errors import IncompleteError, InputError
from foreseal.support.wording import counted
from foreseal.verify.files import Inventory
from foreseal.verify.report import Step


def check_version(folder: Folder, inventory: Inventory) -> list[Step]:
    tables = Step("tables", ran=True)
    lineage = Step("lineage", ran=True)
    sealed = inventory.sealed
    own = {name for name in sealed.hashes if layout.is_about_versions(name)}
    cards = sealed.hashes.keys() & set(layout.CARDS)
    if not inventory.sound.issuperset(own | cards):  # step 1 says why
        tables.lacks(f"The tables and the lineage, which need a sound card and {layout.VERSION}")
        return [tables]
    try:
        if (record := version_of(sealed)) is None:
            raise Broken(
                Finding("missing", layout.VERSION, "the earlier versions are here without it")
            )
    except Broken as broken:
        tables.findings += broken.findings
        return [tables]
    except IncompleteError as error:
        tables.lacks(str(error))
        return [tables]
    tables.notes.append(f"{record.name}, {record}")
    try:
        _check_tables(folder, inventory, record, tables)
    except InputError as error:
        tables.findings += [Finding("schema", layout.VERSION, each) for each in error.problems]
    try:
        lineage.findings += list(_check_lineage(sealed, record, lineage))
    except Broken as broken:
        lineage.findings += [Finding("lineage", e.path, e.message) for e in broken.findings]
    return [tables, lineage]


def _check_tables(folder: Folder, inventory: Inventory, record: VersionRecord, step: Step) -> None:
    listed = inventory.sealed.hashes
    found = tables_in(folder, listed)
    stated = [(each.config, each.split) for each in record.tables]
    if stated != [(each.config, each.split) for each in found]:
        names = ", ".join(map(str, found)) or "none"
        message = f"it does not list exactly the folder's tables, which are: {names}"
        step.findings.append(Finding("derivation", layout.VERSION, message))
        return
    for files, said in zip(found, record.tables, strict=True):
        if not inventory.sound.issuperset(files.names):
            step.lacks(f"The table {files}, since a file of it is absent or damaged")
            continue
        with open_database() as database:
            actual = record_of(database.open(folder, files))
        for difference in differences(said, actual, "the data"):
            step.findings.append(Finding("derivation", layout.VERSION, f"{files}: {difference}"))
        step.not_checked += files.doubts()
        step.notes.append(f"The table {files} has {counted(actual.rows, 'row')}")
    in_tables = {name for each in found for name in each.names}
    others = [name for name in listed.keys() - in_tables if not layout.is_about_versions(name)]
    if others := sorted(set(others) - {layout.CARD}):
        step.not_checked.append(
            f"The contents of {counted(len(others), 'file')} in no table, such as {others[0]}: "
            "checksums only"
        )


def _check_lineage(sealed: Sealed, record: VersionRecord, step: Step) -> Iterator[Finding]:
    versions = {record.version}
    homes = set()
    for copy, earlier in earlier_versions(sealed):
        homes.add(home := layout.earlier_version(copy.digest))
        step.notes.append(f"Descends from {copy.digest} ({earlier or 'it has no version'})")
        if earlier and earlier.name != record.name:
            yield Finding("lineage", home, f"it is of another dataset, {earlier.name!r}")
        if earlier and earlier.version in versions:
            yield Finding("lineage", home, f"the version {earlier.version!r} stands twice")
        versions.add(earlier.version if earlier else record.version)
        for name in filter(layout.is_earlier_version, copy.hashes):
            if sealed.hashes.get(name) != copy.hashes[name]:
                yield Finding(
                    "lineage", name, f"it was changed or removed since {copy.digest[:19]}"
                )
    for name in filter(layout.is_about_versions, sealed.hashes):
        if name != layout.VERSION and "/".join(name.split("/")[:3]) not in homes:
            yield Finding("lineage", name, "it belongs to no earlier version")
