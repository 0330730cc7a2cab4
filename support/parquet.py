"""Writing Parquet. Its bytes depend on the version of pyarrow, so two files are compared by their rows."""

from io import BytesIO
from typing import Any

import pyarrow.parquet as pq

from foreseal.support.column_tables import read_with_arrow


def as_parquet(table: Any) -> bytes:
    out = BytesIO()
    pq.write_table(table, out, use_dictionary=False, write_statistics=False)
    return out.getvalue()


def holds(data: bytes, table: Any) -> bool:
    """Whether a file has just the columns and the rows of a table."""
    found = read_with_arrow(data, "", lambda _: True, ())
    if found is None or list(found.columns) != table.column_names:
        return False
    return all(column.equals(table[name].chunk(0)) for name, column in found.columns.items())
