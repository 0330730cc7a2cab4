"""Source records on disk, grouped by id and sorted by (date, id) in bounded memory.

Workers normalise each record once and append it to a file of their own. Only where it went is
kept in SQLite, which does the grouping and sorting, on disk when they outgrow its cache.
"""

import os
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import BinaryIO, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from foreseal.builders.corpus.sources.batches import Batch
from foreseal.builders.corpus.sources.columns import Columns
from foreseal.schemas.papers import Label, Paper
from foreseal.schemas.periods import Window
from foreseal.support import canonical, progress
from foreseal.support.errors import IncompleteError, InputError
from foreseal.support.parallel import parallel_map

_UNKNOWN_VERSION = 1_000_000
_GROUPS_PER_BATCH = 5_000

_TABLES = """
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    PRAGMA cache_size = -65536;
    CREATE TABLE records (id TEXT, day INTEGER, place TEXT);
    CREATE TABLE labels (id TEXT, field TEXT, directions TEXT, PRIMARY KEY (id, field)) WITHOUT ROWID;
"""
_MERGE = """
    CREATE TABLE papers AS
    SELECT id, min(day) AS day, group_concat(place) AS places FROM records GROUP BY id
"""
_GROUPS = """
    SELECT places, (SELECT group_concat(field || ' ' || directions) FROM labels WHERE id = papers.id)
    FROM papers WHERE day >= ? AND day < ? ORDER BY day, id
"""

# Where the records of one id are, and its imported labels.
Group = tuple[str, str | None]


class Merged(Struct, gc=False):
    """The one paper of an id, with its canonical row and its imported labels by field."""

    paper: Paper
    line: bytes
    labels: dict[str, tuple[str, ...]]


class _Spooled(NamedTuple):
    entries: list[tuple[str, int, str]]
    problems: list[str]
    place: str
    columns_used: set[str]


@dataclass(frozen=True)
class _Normaliser:
    folder: Path
    columns: Columns
    most_bad: int

    def __call__(self, batch: Batch) -> _Spooled:
        entries, problems, writer = [], [], os.getpid()
        with (self.folder / str(writer)).open("ab", buffering=1 << 20) as file:
            offset = file.tell()
            for number, row in batch.rows():
                try:
                    paper, version = self.columns.read(row)
                    size = file.write(canonical.row(paper))
                except ValueError as error:
                    problems.append(f"{batch.place}{number}: {canonical.explain(error)}")
                    if len(problems) > self.most_bad:
                        break
                    continue
                place = f"{version or _UNKNOWN_VERSION} {writer} {offset} {size}"
                entries.append((paper.id, paper.date.toordinal(), place))
                offset += size
        return _Spooled(entries, problems, batch.place, self.columns.used)


class Spool:
    def __init__(self, folder: Path, index: sqlite3.Connection) -> None:
        self.folder = folder
        self._index = index
        self.invalid: list[str] = []
        self.rows: Counter[str] = Counter()
        self.released = 0

    def add_records(
        self, batches: Iterable[Batch], columns: Columns, workers: int, most_bad: int
    ) -> None:
        """Reading stops once there are more than `most_bad` bad records."""
        normalise = _Normaliser(self.folder, columns, most_bad)
        with progress.track("Reading papers") as advance:
            for spooled in parallel_map(normalise, batches, workers):
                self._index.executemany("INSERT INTO records VALUES (?, ?, ?)", spooled.entries)
                self.invalid += spooled.problems
                self.rows[spooled.place] += len(spooled.entries) + len(spooled.problems)
                columns.used |= spooled.columns_used
                advance(len(spooled.entries))
                if len(self.invalid) > most_bad:
                    break
        self._index.execute(_MERGE)

    def add_labels(self, path: Path, labels: Iterable[tuple[int, Label]]) -> None:
        for number, label in labels:
            row = (label.id, label.field, " ".join(label.directions))
            if not self._index.execute(
                "INSERT OR IGNORE INTO labels VALUES (?, ?, ?)", row
            ).rowcount:
                same = "labels WHERE id = ? AND field = ? AND directions = ?"
                if not self.count(same, *row):
                    raise InputError(
                        f"{path}:{number}: an earlier row gives {label.id} other directions "
                        f"in {label.field}; keep one"
                    )

    def drop_released(self, ids: Iterable[str]) -> None:
        """Set aside the papers that an earlier release has dealt with."""
        self._index.execute("CREATE INDEX IF NOT EXISTS ids ON papers (id)")
        dropped = self._index.executemany("DELETE FROM papers WHERE id = ?", ((id,) for id in ids))
        self.released += max(dropped.rowcount, 0)

    def count(self, rows: str, *values: object) -> int:
        return int(self._index.execute(f"SELECT count(*) FROM {rows}", values).fetchone()[0])

    def papers_in(self, window: Window) -> int:
        return self.count("papers WHERE day >= ? AND day < ?", *_days(window))

    def groups(self, window: Window) -> Iterator[list[Group]]:
        cursor = self._index.execute(_GROUPS, _days(window))
        while batch := cursor.fetchmany(_GROUPS_PER_BATCH):
            yield batch


def _days(window: Window) -> tuple[int, int]:
    return window.start.toordinal(), window.end.toordinal()


@contextmanager
def open_spool(parent: Path) -> Iterator[Spool]:
    with (
        TemporaryDirectory(dir=parent) as folder,
        closing(sqlite3.connect(Path(folder) / "index")) as index,
    ):
        try:
            index.executescript(_TABLES)
            yield Spool(Path(folder), index)
        except sqlite3.OperationalError as error:
            places = f"{parent.parent} and {gettempdir()}"
            raise IncompleteError(f"sorting the papers in {places} failed: {error}") from None


def merged(folder: Path, groups: list[Group]) -> Iterator[Merged]:
    """Each group's one paper, whatever the order of its records."""
    parse = canonical.decoder(Paper).decode
    with ExitStack() as stack:
        files: dict[str, BinaryIO] = {}

        def fetch(place: str) -> bytes:
            _, writer, offset, size = place.split()
            if (file := files.get(writer)) is None:
                file = files[writer] = stack.enter_context((folder / writer).open("rb"))
            file.seek(int(offset))
            return file.read(int(size))

        for places, labels in groups:
            if "," in places:
                paper = _merge([(int(p.split()[0]), parse(fetch(p))) for p in places.split(",")])
                line = canonical.row(paper)
            else:
                paper = parse(line := fetch(places))
            yield Merged(paper, line, _by_field(labels) if labels else {})


def _by_field(labels: str) -> dict[str, tuple[str, ...]]:
    return {field: tuple(directions) for field, *directions in map(str.split, labels.split(","))}


def _merge(records: list[tuple[int, Paper]]) -> Paper:
    ranked = [
        each
        for _, each in sorted(
            records, key=lambda r: (r[0], r[1].date, r[1].text, canonical.row(r[1]))
        )
    ]
    # A source without categories must not take a paper out of a recipe that filters by them.
    categories = next((each.categories for each in ranked if each.categories), ())
    return replace(ranked[0], date=min(each.date for each in ranked), categories=categories)
