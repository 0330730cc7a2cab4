"""Source records on disk, grouped by id and sorted by (date, id) in bounded memory.

Workers normalise each record once and append it to one file, as its version and its canonical row.
Only where it starts is kept in SQLite, which does the grouping and sorting, on disk when they
outgrow its cache.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import accumulate, chain
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from msgspec.structs import replace

from foreseal.protocols.papers.rules.paper import Label, Paper
from foreseal.protocols.papers.rules.placing import Merged
from foreseal.protocols.papers.sources.columns import Columns
from foreseal.protocols.papers.sources.formats import Batch
from foreseal.schemas.times import Window
from foreseal.support import canonical, progress
from foreseal.support.errors import IncompleteError, InputError
from foreseal.support.parallel import Turns, parallel_map

_VERSION_DIGITS = 5
_UNKNOWN_VERSION = 99_999  # it ranks after every known one
_GROUPS_PER_BATCH = 10_000

_TABLES = """
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    PRAGMA cache_size = -65536;
    CREATE TABLE records (id TEXT, day INTEGER, start INTEGER);
    CREATE TABLE labels (id TEXT, field TEXT, directions TEXT, PRIMARY KEY (id, field)) WITHOUT ROWID;
"""
_ADD_LABEL = "INSERT OR IGNORE INTO labels VALUES (?, ?, ?)"
_SAME_LABEL = "labels WHERE id = ? AND field = ? AND directions = ?"
_MERGE = """
    CREATE TABLE papers AS
    SELECT id, min(day) AS day, group_concat(start) AS starts FROM records GROUP BY id
"""
_GROUPS = """
    SELECT starts, (SELECT group_concat(field || ' ' || directions) FROM labels WHERE id = papers.id)
    FROM papers WHERE day >= ? AND day < ? ORDER BY day, id
"""

# Where the records of one id start, and its imported labels.
Group = tuple[str, str | None]


@dataclass
class _Spooled:
    """What became of a batch: each good record's id, day and start, and each bad one's problem."""

    place: str
    ids: list[str] = field(default_factory=list)
    days: list[int] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    columns_used: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class _Normaliser:
    records: Path
    columns: Columns
    most_bad: int
    turns: Turns

    def __call__(self, numbered: tuple[int, Batch]) -> _Spooled:
        number, batch = numbered
        spooled = _Spooled(batch.place, columns_used=self.columns.used)
        with self.turns.item(number) as wait_for_turn:
            records = list(self._records(batch, spooled))
            block = b"".join(records)
            wait_for_turn()
            with self.records.open("ab") as file:
                first = file.tell()
                file.write(block)
        spooled.starts += accumulate(map(len, records), initial=first)
        spooled.starts.pop()
        return spooled

    def _records(self, batch: Batch, spooled: _Spooled) -> Iterator[bytes]:
        for number, row in batch.rows():
            try:
                paper, version = self.columns.read(row)
                line = canonical.row(paper)
            except ValueError as error:
                spooled.problems.append(f"{batch.place}{number}: {canonical.explain(error)}")
                if len(spooled.problems) > self.most_bad:
                    return
                continue
            spooled.ids.append(paper.id)
            spooled.days.append(paper.date.toordinal())
            yield b"%*d" % (_VERSION_DIGITS, version or _UNKNOWN_VERSION) + line


class Spool:
    def __init__(self, records: Path, index: sqlite3.Connection) -> None:
        self.records = records
        self._index = index
        self.invalid: list[str] = []
        self.rows: Counter[str] = Counter()
        self.released = 0

    def add_records(
        self, batches: Iterable[Batch], columns: Columns, workers: int, most_bad: int
    ) -> None:
        """Reading stops once there are more than `most_bad` bad records."""
        normalise = _Normaliser(self.records, columns, most_bad, Turns())
        with progress.track("Reading papers") as advance:
            for spooled in parallel_map(normalise, enumerate(batches), workers):
                entries = zip(spooled.ids, spooled.days, spooled.starts, strict=True)
                self._index.executemany("INSERT INTO records VALUES (?, ?, ?)", entries)
                self.invalid += spooled.problems
                self.rows[spooled.place] += len(spooled.ids) + len(spooled.problems)
                columns.used |= spooled.columns_used
                advance(len(spooled.ids))
                if len(self.invalid) > most_bad:
                    break
        self._index.execute(_MERGE)

    def add_labels(self, path: Path, labels: Iterable[tuple[int, Label]]) -> None:
        for number, label in labels:
            row = (label.id, label.field, " ".join(label.directions))
            is_new = self._index.execute(_ADD_LABEL, row).rowcount
            if not is_new and not self.count(_SAME_LABEL, *row):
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
            yield Spool(Path(folder) / "records", index)
        except sqlite3.OperationalError as error:
            places = f"{parent.parent} and {gettempdir()}"
            raise IncompleteError(f"sorting the papers in {places} failed: {error}") from None


def merged(records: Path, groups: Sequence[Group]) -> Merged:
    """Each group's one paper, whatever the order of its records."""
    starts = [list(map(int, each.split(","))) for each, _ in groups]
    found = {}
    with records.open("rb", buffering=1 << 14) as file:
        for start in sorted(chain.from_iterable(starts)):  # in order, the buffer serves many
            file.seek(start)
            found[start] = file.readline()
    lines = [
        found[own[0]][_VERSION_DIGITS:] if len(own) == 1 else _merge([found[each] for each in own])
        for own in starts
    ]
    labels = {number: _by_field(given) for number, (_, given) in enumerate(groups) if given}
    return Merged(list(map(canonical.decoder(Paper).decode, lines)), lines, labels)


def _by_field(labels: str) -> dict[str, tuple[str, ...]]:
    return {field: tuple(directions) for field, *directions in map(str.split, labels.split(","))}


def _merge(records: Sequence[bytes]) -> bytes:
    """The row of one paper from its several records. The earliest version gives the text."""

    def paper(record: bytes) -> Paper:
        return canonical.parse_row(record[_VERSION_DIGITS:], Paper)

    def rank(record: bytes) -> tuple[object, ...]:
        parsed = paper(record)
        return int(record[:_VERSION_DIGITS]), parsed.date, parsed.text, record

    ranked = list(map(paper, sorted(records, key=rank)))
    # A source without categories must not take a paper out of a recipe that filters by them.
    categories = next((each.categories for each in ranked if each.categories), ())
    first_day = min(each.date for each in ranked)
    return canonical.row(replace(ranked[0], date=first_day, categories=categories))
