"""Reading a release's documents, which may be far too many to hold in memory."""

import hashlib
import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from foreseal.release import layout
from foreseal.release.checksums import sha256
from foreseal.release.folder import explain_mismatch
from foreseal.release.row_digests import line_of, row_digest
from foreseal.release.sealed import Broken, Sealed, parse_document, read_bounded, require_as_listed
from foreseal.schemas.corpus import CorpusDocument, DocumentsManifest, PartEntry, WithdrawnRow
from foreseal.schemas.findings import Finding
from foreseal.support import canonical, limits

# A document, and the line that holds it.
DocumentRow = tuple[CorpusDocument, bytes]


def read_part(sealed: Sealed, name: str) -> Iterator[DocumentRow]:
    """Raises Broken at the end if the file is not as listed, so use nothing before the end."""
    path = _located(sealed, name)
    digest = hashlib.sha256()
    for document, line in _rows(path, name):
        digest.update(line)
        yield document, line
    if digest.hexdigest() != sealed.hashes[name]:
        raise Broken(explain_mismatch(name, path, sealed.hashes[name], digest.hexdigest()))


def require_parts(sealed: Sealed, names: Iterable[str]) -> None:
    """Raise Broken unless these files are as listed."""
    require_as_listed({name: _located(sealed, name) for name in names}, sealed.hashes)


def _located(sealed: Sealed, name: str) -> Path:
    if name not in sealed.hashes or not (path := sealed.locate(name)).is_file():
        message = "the documents are needed, and this file is not here; download the whole release"
        raise Broken(Finding("missing", name, message))
    return path


def manifest_of(sealed: Sealed) -> DocumentsManifest:
    return sealed.document(layout.CORPUS_MANIFEST, DocumentsManifest)


@dataclass
class PartTally:
    """Works out a part's entry in the manifest, from each of its rows in turn."""

    path: str
    withdrawn: Sequence[WithdrawnRow] = ()
    _records: int = 0
    _bytes: int = 0
    _first_undated: date | None = None
    _digest: "hashlib._Hash" = field(default_factory=hashlib.sha256)

    def add(self, document: CorpusDocument, line: bytes) -> None:
        self._records += 1
        self._bytes += len(line)
        self._digest.update(line)
        if document.text_date is None:
            self._first_undated = min(document.date, self._first_undated or date.max)

    def entry(self) -> PartEntry:
        return PartEntry(
            path=self.path,
            records=self._records,
            bytes=self._bytes,
            sha256=self._digest.hexdigest(),
            first_undated=self._first_undated,
            withdrawn=tuple(sorted(self.withdrawn, key=place_of)),
        )


def place_of(row: CorpusDocument | WithdrawnRow) -> tuple[date, str]:
    """The order of a part's rows."""
    return row.date, row.id


def trace_of(document: CorpusDocument, line: bytes) -> WithdrawnRow:
    return WithdrawnRow(document.id, document.date, sha256(line))


def part_digests(paths: Iterable[str], locate: Callable[[str], Path]) -> dict[str, str]:
    """A hash of each part's rows, those withdrawn included. So it is the same in every version."""
    name = layout.CORPUS_MANIFEST
    manifest = parse_document(read_bounded(locate(name), name), name, DocumentsManifest)
    withdrawn = {each.path: each.withdrawn for each in manifest.corpora}
    return {path: _digest(locate(path), path, withdrawn.get(path, ())) for path in paths}


def _digest(path: Path, name: str, withdrawn: Sequence[WithdrawnRow]) -> str:
    if not withdrawn:  # which spares parsing the rows
        return row_digest(map(line_of, _lines(path, name)))
    kept = (trace_of(*row) for row in _rows(path, name))
    return row_digest(map(canonical.row, heapq.merge(kept, withdrawn, key=place_of)))


def _rows(path: Path, name: str) -> Iterator[DocumentRow]:
    for number, line in enumerate(_lines(path, name), 1):
        try:
            yield canonical.parse_row(line, CorpusDocument), line
        except ValueError as error:
            message = f"line {number}: {canonical.explain(error)}"
            raise Broken(Finding("schema", name, message)) from None


def _lines(path: Path, name: str) -> Iterator[bytes]:
    with path.open("rb", buffering=limits.MIB) as file:
        while line := file.readline(limits.LINE_BYTES + 1):
            if len(line) > limits.LINE_BYTES:
                limit = limits.spell(limits.LINE_BYTES)
                raise Broken(Finding("schema", name, f"a line is longer than the limit of {limit}"))
            yield line
