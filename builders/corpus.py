"""Writing a release's documents: its parent's parts, less any withdrawn, and one part of new ones."""

import hashlib
import shutil
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from msgspec.structs import replace

from foreseal.builders.document_tables import DocumentTables
from foreseal.builders.locations import Source
from foreseal.release.corpus import DocumentRow, PartTally, manifest_of, read_part, trace_of
from foreseal.release.reader import Release
from foreseal.schemas.corpus import (
    CorpusDocument,
    CorpusPart,
    CorpusRules,
    DocumentsManifest,
    PartEntry,
    part_path,
)
from foreseal.support import canonical, limits
from foreseal.support.errors import InputError, excerpt

_TELLING_TEXT = 80  # characters. A shorter text may well stand elsewhere by chance.


@dataclass
class NewCorpus:
    """The corpus of a release that is being made under `root`."""

    root: Path
    rules: CorpusRules
    entries: list[PartEntry] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # The texts of the documents that it withdraws, by their ids.
    withdrawn_texts: dict[str, str] = field(default_factory=dict)

    @property
    def manifest(self) -> bytes:
        return canonical.document(DocumentsManifest(tuple(self.entries)))

    def carry_on(self, parent: Release, withdraw: Collection[str] = ()) -> None:
        """Take a verified parent's documents, without those of some ids."""
        sought = set(withdraw)
        for entry in manifest_of(parent.sealed).corpora:
            if sought:
                entry = self._without(parent, entry, sought)
            else:
                shutil.copyfile(parent.sealed.locate(entry.path), self._target(entry.path))
            self.entries.append(entry)
        if sought:
            raise InputError(
                *(f"--withdraw: the release has no document {excerpt(id)}" for id in sorted(sought))
            )

    def add(
        self,
        tables: DocumentTables,
        sources: Sequence[Source],
        parent: Release | None = None,
        unseen_until: date | None = None,
    ) -> None:
        """Make a part of whatever the sources have that the parent has not."""
        with TemporaryFile(dir=self.root) as file:
            spool = _NewRows(file)
            if parent:
                spool.know(parent)
            tables.read(sources, spool.take)
            self.warnings += [*tables.warnings, *spool.warnings(unseen_until)]
            if not spool.places:
                return
            if len(self.entries) == limits.CORPUS_PARTS:
                raise InputError(f"a corpus can grow at most {limits.CORPUS_PARTS:,} times")
            tally = PartTally(part_path(len(self.entries)))
            self.entries.append(self._write(tally, spool.in_order()))
        self.rules = replace(self.rules, parts=(*self.rules.parts, CorpusPart(unseen_until)))

    def _without(self, parent: Release, entry: PartEntry, sought: set[str]) -> PartEntry:
        withdrawn = list(entry.withdrawn)

        def stays(row: DocumentRow) -> bool:
            document = row[0]
            if document.id not in sought:
                return True
            sought.remove(document.id)
            withdrawn.append(trace_of(*row))
            if len(document.text) >= _TELLING_TEXT:
                self.withdrawn_texts[document.id] = document.text
            return False

        rows = filter(stays, read_part(parent.sealed, entry.path))
        return self._write(PartTally(entry.path, withdrawn), rows)

    def _write(self, tally: PartTally, rows: Iterable[DocumentRow]) -> PartEntry:
        with self._target(tally.path).open("wb", buffering=limits.MIB) as file:
            for document, line in rows:
                tally.add(document, line)
                file.write(line)
        return tally.entry()

    def _target(self, name: str) -> Path:
        (path := self.root / name).parent.mkdir(exist_ok=True)
        return path


class _NewRows:
    """Rows on disk in the order in which they came. Memory holds only where each is."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._size = 0
        # The date, id, start and length of each.
        self.places: list[tuple[date, str, int, int]] = []
        # A short hash of the row of each id so far, or None if it was withdrawn.
        self._known: dict[str, bytes | None] = {}
        self._barred = 0

    def know(self, parent: Release) -> None:
        for entry in manifest_of(parent.sealed).corpora:
            self._known |= dict.fromkeys(each.id for each in entry.withdrawn)
            for document, line in read_part(parent.sealed, entry.path):
                self._known[document.id] = _short_hash(line)

    def take(self, document: CorpusDocument) -> None:
        """Raises ValueError with the cause. The same row twice is one document."""
        line = canonical.row(document)
        if len(line) > limits.LINE_BYTES:
            raise ValueError(f"it is longer than the limit of {limits.spell(limits.LINE_BYTES)}")
        hash = _short_hash(line)
        if document.id not in self._known:
            if len(self._known) == limits.DOCUMENTS:
                raise InputError(f"a corpus has at most {limits.DOCUMENTS:,} documents")
            self._known[document.id] = hash
            self.places.append((document.date, document.id, self._size, len(line)))
            self._size += self._file.write(line)
        elif self._known[document.id] is None:
            self._barred += 1
        elif self._known[document.id] != hash:
            raise ValueError(
                f"there is another document with the id {excerpt(document.id)}, and a document "
                "cannot change; give a revised text an id of its own"
            )

    def in_order(self) -> Iterable[DocumentRow]:
        self.places.sort()
        for _, _, start, length in self.places:
            self._file.seek(start)
            line = self._file.read(length)
            yield canonical.parse_row(line, CorpusDocument), line

    def warnings(self, unseen_until: date | None) -> Iterable[str]:
        if self._barred:
            yield f"documents left out, as they were withdrawn before: {self._barred:,}"
        if unseen_until and (late := sum(day < unseen_until for day, *_ in self.places)):
            yield (
                f"new documents that are dated before {unseen_until}: {late:,}; only later cutoffs "
                "see them, since a question with that cutoff has its answer already"
            )


def _short_hash(line: bytes) -> bytes:
    return hashlib.sha256(line).digest()[:12]
