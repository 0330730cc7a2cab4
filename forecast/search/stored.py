"""A release's corpus with an index on disk, which is built once and serves every cutoff and run."""

import os
import shutil
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from threading import Lock

import numpy as np
import pyarrow as pa
from filelock import FileLock

from foreseal.forecast.search.arrays import ArrayFolder, Arrays, Ints, SortedTexts
from foreseal.forecast.search.index import Index, write_index
from foreseal.forecast.search.shelf import Shelf
from foreseal.release.corpus import read_part, require_parts
from foreseal.release.sealed import Broken, Sealed
from foreseal.schemas.corpus import CorpusDocument, CorpusPart, CorpusRules, part_path
from foreseal.schemas.findings import Finding
from foreseal.support import canonical, progress
from foreseal.support.atomic import new_folder
from foreseal.support.paths import cache_folder

_LAYOUT = 1  # of the arrays, so that a cache from another version is not misread
_INDEXES_KEPT = 4
_HASH_BYTES = 16


@dataclass
class StoredCorpus:
    """With `allow_later_text`, a document is known from its date, whenever its text was captured."""

    sealed: Sealed
    rules: CorpusRules
    allow_later_text: bool

    def __post_init__(self) -> None:
        self._lock = Lock()
        self._arrays: Arrays | None = None

    def known_since(self, document: CorpusDocument, part: CorpusPart) -> date:
        """Only a cutoff after this day sees the document."""
        captured = None if self.allow_later_text else document.text_date
        return max(document.date, captured or date.min, part.unseen_until or date.min)

    def known_before(self, cutoff: date) -> Iterator[CorpusDocument]:
        """In the order of the files, and without an index."""
        for path, part in zip(self.rules.paths, self.rules.parts, strict=True):
            for document, _ in read_part(self.sealed, path):
                if self.known_since(document, part) < cutoff:
                    yield document

    @property
    def arrays(self) -> Arrays:
        with self._lock:
            self._arrays = self._arrays or self._open()
        return self._arrays

    def read(self, arrays: Arrays, place: int) -> CorpusDocument:
        """Each row is checked as it is read, since a server may outlast its files."""
        name = part_path(int(arrays["parts"][place]))
        with self.sealed.locate(name).open("rb") as file:
            file.seek(int(arrays["starts"][place]))
            line = file.read(int(arrays["sizes"][place]))
        due = arrays["hashes"][place * _HASH_BYTES : (place + 1) * _HASH_BYTES]
        if _hash(line) != due.tobytes():
            raise Broken(Finding("mismatch", name, "it changed while it was being read"))
        return canonical.parse_row(line, CorpusDocument)

    def _open(self) -> Arrays:
        require_parts(self.sealed, self.rules.paths)
        hashes = [self.sealed.hashes[path] for path in self.rules.paths]
        contents = canonical.row([_LAYOUT, hashes, self.rules.parts, self.allow_later_text])
        folder = cache_folder("indexes") / sha256(contents).hexdigest()
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / ".lock"):  # so that shards of a run wait for one build
            if not folder.is_dir():
                _make_room(folder.parent)
                with new_folder(folder) as staging:
                    self._write(ArrayFolder(staging))
            os.utime(folder)
            return ArrayFolder(folder).arrays()

    def _write(self, store: ArrayFolder) -> None:
        rows = array("q")
        hashes = bytearray()
        ids = []
        for number, (path, part) in enumerate(zip(self.rules.paths, self.rules.parts, strict=True)):
            start = 0
            for document, line in read_part(self.sealed, path):
                since = self.known_since(document, part).toordinal()
                rows.extend((since, document.date.toordinal(), number, start, len(line)))
                hashes += _hash(line)
                ids.append(document.id)
                start += len(line)
        table = np.frombuffer(rows, np.int64).reshape(-1, 5)
        sorted_ids, ranks = SortedTexts.of(pa.array(ids, pa.large_binary()))
        del ids
        order = np.lexsort((ranks, table[:, 0]))
        known, days, parts, starts, sizes = table[order].T
        catalogue: Arrays = {
            "known": known.astype(np.int32),
            "days": days.astype(np.int32),
            "parts": parts,
            "starts": starts,
            "sizes": sizes,
            "hashes": np.frombuffer(hashes, np.uint8).reshape(-1, _HASH_BYTES)[order].ravel(),
            "id_ranks": ranks[order],
            "by_id": np.argsort(ranks[order]),
            "id_letters": sorted_ids.letters,
            "id_bounds": sorted_ids.bounds,
        }
        store.add(**catalogue)
        with progress.track("Indexing", len(order)) as advance:
            write_index(self._texts(catalogue, advance), store)

    def _texts(self, catalogue: Arrays, advance: Callable[[int], None]) -> Iterator[str]:
        for place in range(len(catalogue["days"])):
            yield self.read(catalogue, place).searched_text
            advance(1)


class StoredShelf(Shelf):
    """The documents that were known before a cutoff. Nothing is opened until one is asked for."""

    def __init__(self, corpus: StoredCorpus, cutoff: date) -> None:
        self._corpus = corpus
        self._cutoff = cutoff

    @cached_property
    def _arrays(self) -> Arrays:
        return self._corpus.arrays

    @cached_property
    def days(self) -> Ints:
        return self._arrays["days"][: self.count_before(self._cutoff)]

    @cached_property
    def words(self) -> Index:
        return Index(self._arrays)

    def count_before(self, cutoff: date) -> int:
        day = np.int32(min(cutoff, self._cutoff).toordinal())
        return int(self._arrays["known"].searchsorted(day))

    def id_order(self, place: int) -> int:
        return int(self._arrays["id_ranks"][place])

    def with_id(self, id: str) -> CorpusDocument | None:
        ids = SortedTexts(self._arrays["id_letters"], self._arrays["id_bounds"])
        if (rank := ids.find(id.encode(errors="replace"))) is None:
            return None
        place = int(self._arrays["by_id"][rank])
        return self.at(place) if place < len(self) else None

    def at(self, place: int) -> CorpusDocument:
        return self._corpus.read(self._arrays, place)


def _hash(line: bytes) -> bytes:
    return sha256(line).digest()[:_HASH_BYTES]


def _make_room(cache: Path) -> None:
    """Delete the indexes that were used longest ago, and what a killed build left."""
    folders = sorted(filter(Path.is_dir, cache.iterdir()), key=lambda each: -each.stat().st_mtime)
    finished = [each for each in folders if not each.name.startswith(".")]
    for folder in set(folders) - set(finished[: _INDEXES_KEPT - 1]):
        shutil.rmtree(folder, ignore_errors=True)
