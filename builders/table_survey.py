"""What `seal` finds in a folder's tables: their records, and test rows that another split has."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from foreseal.builders.comparable import comparable, is_an_id
from foreseal.release.checksums import normal_name
from foreseal.release.folder import Folder
from foreseal.release.tables.configs import SPLIT_WORDS
from foreseal.release.tables.describing import record_of
from foreseal.release.tables.engine import OpenTable, open_database
from foreseal.release.tables.table_files import tables_in
from foreseal.release.write_seal import SplitOverlap
from foreseal.schemas.versions import TableRecord
from foreseal.support.errors import warn

_ENDS_IN_ID = re.compile("[_ -](?i:id)$|[a-z]Id$")


def survey(
    folder: Folder, names: Collection[str], *, with_overlaps: bool = True
) -> tuple[tuple[TableRecord, ...], tuple[SplitOverlap, ...]]:
    records: list[TableRecord] = []
    overlaps: list[SplitOverlap] = []
    found = tables_in(folder, set(map(normal_name, names)))
    for doubt in (doubt for each in found for doubt in each.doubts()):
        warn(doubt)
    for _, splits in groupby(found, lambda each: each.config):
        with open_database() as database:
            tables = [database.open(folder, each) for each in splits]
            records += map(record_of, tables)
            if with_overlaps:
                overlaps += _overlaps(tables)
    return tuple(records), tuple(overlaps)


def _overlaps(splits: Sequence[OpenTable]) -> Iterator[SplitOverlap]:
    tests = [each for each in splits if _is_for_testing(each.files.split)]
    for place, test in enumerate(tests):
        for other in splits:
            if other not in tests[: place + 1] and (overlap := _overlap(test, other)):
                yield overlap


def _is_for_testing(split: str) -> bool:
    return not set(re.findall("[a-z]+", split.lower())).isdisjoint(SPLIT_WORDS["test"])


def _overlap(test: OpenTable, other: OpenTable) -> SplitOverlap | None:
    """A row that was copied often gets a new id, so ids are left out if more than labels is left."""
    shared = [name for name in test.columns if name in other.columns]
    names = [name for name in shared if not is_an_id(name) and not _ENDS_IN_ID.search(name)]
    if len(names) < 2 and all(test.columns[name].kind in ("number", "boolean") for name in names):
        names = shared
    if not names:
        return None
    own, theirs = comparable(test, other, names)
    alike = " AND ".join(f"own.v{n} IS NOT DISTINCT FROM theirs.v{n}" for n in range(len(names)))
    rows = test.database.number(
        f"SELECT count(*) FROM ({own}) own SEMI JOIN ({theirs}) theirs ON {alike}"
    )
    files = test.files
    return (
        SplitOverlap(files.config, files.split, other.files.split, rows, tuple(names))
        if rows
        else None
    )
