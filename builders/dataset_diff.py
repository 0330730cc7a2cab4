"""`diff` of two dataset folders: each table by its rows, and every other file by its hash."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from foreseal.builders.release_notes import release_notes
from foreseal.builders.report import DiffReport, TableDiff
from foreseal.builders.table_diff import UnfitKey, compare_tables
from foreseal.release import layout
from foreseal.release.folder import Folder
from foreseal.release.sealed import Broken, Sealed
from foreseal.release.tables.engine import open_database
from foreseal.release.tables.table_files import TableFiles, partition_of, tables_in
from foreseal.release.versions import version_of
from foreseal.schemas.amendments import changes
from foreseal.schemas.versions import VersionRecord
from foreseal.support.errors import InputError, suggest
from foreseal.support.wording import counted


@dataclass(frozen=True)
class FolderState:
    """A folder, with the real hash of each file."""

    folder: Folder
    hashes: Mapping[str, str]

    def tables(self, warnings: list[str]) -> dict[tuple[str, str], TableFiles]:
        try:
            return {(t.config, t.split): t for t in tables_in(self.folder, self.hashes)}
        except InputError as error:
            warnings += [f"no table was compared: {each}" for each in error.problems]
            return {}

    def version(self) -> tuple[str | None, VersionRecord | None]:
        """Its digest and its record, unless its files have changed since it was sealed."""
        with suppress(Broken):
            sealed = Sealed(self.folder.locate)
            if sealed.hashes == self.hashes:
                return sealed.digest, version_of(sealed)
        return None, None

    def content_of(self, table: TableFiles) -> object:
        files = sorted((self.hashes[name], *partition_of(name).items()) for name in table.names)
        return table.format, files, table.options


def compare_datasets(old: FolderState, new: FolderState, key: str | None) -> DiffReport:
    warnings: list[str] = []
    before = old.tables(warnings)
    after = new.tables(warnings)
    if warnings:
        before = after = {}
    tables = []
    compared = set[str]()
    columns = set[str]()
    for place in sorted(before.keys() | after.keys()):
        pair = before.get(place), after.get(place)
        try:
            tables.append(_compare(old, new, *pair, key, columns))
            compared.update(name for each in pair if each for name in each.names)
            if tables[-1].old_rows is not None:
                warnings += sorted({doubt for each in pair if each for doubt in each.doubts()})
        except UnfitKey:
            raise
        except InputError as error:
            warnings += [f"{'/'.join(place)} was not compared: {each}" for each in error.problems]
    if key and columns and key not in columns:
        raise InputError(f"--key: no table has {key!r} in both versions{suggest(key, columns)}")

    def others(state: FolderState) -> dict[str, str]:
        names = state.hashes.keys() - compared
        return {name: state.hashes[name] for name in names if not layout.is_about_versions(name)}

    old_digest, earlier = old.version()
    new_digest, record = new.version()
    report = DiffReport(
        kind="folder",
        summary="",
        files=changes(old.hashes, new.hashes),
        old=old_digest,
        new=new_digest,
        tables=tuple(tables),
        other_files=changes(others(old), others(new)),
        warnings=tuple(warnings),
    )
    notes = tuple(release_notes(report, earlier, record)) if tables else ()
    return replace(report, summary=" ".join(_summary(report)), release_notes=notes)


def _compare(
    old: FolderState,
    new: FolderState,
    before: TableFiles | None,
    after: TableFiles | None,
    key: str | None,
    columns: set[str],
) -> TableDiff:
    """`columns` gains those in which rows were compared."""
    if before and after and not key and old.content_of(before) == new.content_of(after):
        return TableDiff(config=after.config, split=after.split)
    with open_database() as database:
        states = ((old, before), (new, after))
        opened = [database.open(state.folder, files) for state, files in states if files]
        if len(opened) == 2:
            columns.update(opened[0].columns.keys() & opened[1].columns.keys())
            return compare_tables(opened[0], opened[1], key)
        [only] = opened
        size = only.size
        alone = TableDiff(config=only.files.config, split=only.files.split)
        if after:
            return replace(alone, status="added", added=size, old_rows=0, new_rows=size)
        return replace(alone, status="removed", removed=size, old_rows=size, new_rows=0)


def _summary(report: DiffReport) -> Iterator[str]:
    differing = [each for each in report.tables if not each.is_same]
    if not report.files:
        yield "The folders hold the same files."
    elif differing:
        verb = "differs" if len(differing) == 1 else "differ"
        yield f"{len(differing):,} of {counted(len(report.tables), 'table')} {verb}."
    elif report.tables and not report.warnings:
        yield "The tables have the same rows."
    else:
        yield "The folders' files differ."
        return
    if report.other_files:
        yield "Other files differ."
