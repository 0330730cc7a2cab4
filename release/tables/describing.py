"""What a version records of a table: its columns, its number of rows, and a hash of the rows.

The hash is SHA-256 of the sorted names of the columns, as a line of JSON, and then of the sorted
SHA-256 of each row. A row is the texts of its values in that order, each after its length in
bytes and a colon. So neither the files nor the order of rows or columns make a difference.
"""

import hashlib
from typing import Any

from foreseal.release.tables.engine import OpenTable
from foreseal.schemas.versions import TableRecord
from foreseal.support import canonical

_ROWS_AT_ONCE = 100_000
_HASH_BYTES = 32


def record_of(table: OpenTable) -> TableRecord:
    return TableRecord(
        config=table.files.config,
        split=table.files.split,
        columns={name: column.kind for name, column in table.columns.items()},
        rows=table.size,
        sha256=_hash_of_rows(table),
    )


def _hash_of_rows(table: OpenTable) -> str:
    names = sorted(table.columns)

    def hash_of(result: Any) -> str:
        digest = hashlib.sha256(canonical.row(names))
        for batch in result.to_arrow_reader(_ROWS_AT_ONCE):
            digest.update(batch[0].buffers()[2][: len(batch) * _HASH_BYTES])
        return digest.hexdigest()

    if not names:
        return hashlib.sha256(canonical.row(names)).hexdigest()
    texts = (f"coalesce({table.columns[name].text}, '') AS t{n}" for n, name in enumerate(names))
    row = ", ".join(f"strlen(t{n}), ':', t{n}" for n in range(len(names)))
    hashes = (
        f"SELECT unhex(sha256(concat({row}))) FROM (SELECT {', '.join(texts)} FROM {table.view})"
    )
    return table.database.run(f"{hashes} ORDER BY 1", hash_of)
