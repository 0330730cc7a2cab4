"""A folder's tables in DuckDB, which sorts and joins on disk whatever does not fit in memory.

SQL knows a column only by its place, as c0, c1 and so on, so no name of a user's is ever SQL.
"""

import glob
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import duckdb
import pyarrow as pa

from foreseal.release.folder import Folder, cores
from foreseal.release.tables import values
from foreseal.release.tables.spooling import Spooled, TableSpool
from foreseal.release.tables.table_files import TableFiles
from foreseal.schemas.versions import ValueKind
from foreseal.support import limits
from foreseal.support.errors import IncompleteError, InputError

T = TypeVar("T")
# The name and the type of each column in turn.
_Schema = tuple[tuple[str, Any], ...]

_MEMORY = "550MB"
_MOST_THREADS = 4  # each needs its share of that memory
# These act on the least and greatest values that a Parquet file states, which may be false.
_TRUST_STATISTICS = (
    "compressed_materialization",
    "filter_pushdown",
    "join_filter_pushdown",
    "row_group_pruner",
    "statistics_propagation",
    "top_n",
)


class Database:
    """The tables that one command has opened."""

    def __init__(self, scratch: Path) -> None:
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "disabled_optimizers": ",".join(_TRUST_STATISTICS),
            "memory_limit": _MEMORY,
            "temp_directory": str(scratch / "spilled"),
            "threads": min(cores(), _MOST_THREADS),
        }
        self.connection = duckdb.connect(config=settings)
        self.connection.execute("SET enable_progress_bar = false; SET GLOBAL TimeZone = 'UTC'")
        self._spool = TableSpool(scratch)
        self._names = (f"table{number}" for number in count())

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self.run(sql, lambda result: list(result.fetchall()) if result is not None else [])

    def number(self, sql: str) -> int:
        return int(self.rows(sql)[0][0] or 0)

    def run(self, sql: str, read: Callable[[Any], T]) -> T:
        """Run a query, and `read` its result."""
        pa.default_memory_pool().release_unused()  # or both libraries' peaks would add up
        try:
            return read(self.connection.sql(sql))
        except duckdb.OutOfMemoryException:
            # A page of a Parquet file is read whole, and one with images can pass the usual limit.
            self.connection.execute("RESET memory_limit")
            return read(self.connection.sql(sql))

    def keep(self, sql: str, form: str = "TABLE") -> str:
        """Keep the result of a query, and return its name."""
        self.rows(f"CREATE {form} {(name := next(self._names))} AS {sql}")
        return name

    def hold(self, rows: Any) -> str:
        """Make an Arrow table known to queries, and return its name."""
        self.connection.register(name := next(self._names), rows)
        return name

    def stream(self, sql: str, rows_at_once: int) -> Any:
        """A query's result as batches of Arrow. Other queries may run meanwhile."""
        own = self.connection.cursor().execute("SET enable_progress_bar = false")
        return own.sql(sql).to_arrow_reader(rows_at_once)

    def open(self, folder: Folder, files: TableFiles) -> "OpenTable":
        paths = folder.locate_all(files.names)
        parts = [
            part for name in files.names for part in self._spool.parts(paths[name], name, files)
        ]
        return OpenTable(self, files, parts)


@dataclass(frozen=True)
class TableColumn:
    """One column of an open table. `stored` is its type, and `sql` its name in the table's view.

    `declared` is the kind that the files state. Plain text has none, and a CSV file only that.
    """

    table: "OpenTable"
    sql: str
    stored: Any
    declared: ValueKind | None

    @cached_property
    def kind(self) -> ValueKind:
        if self.declared:
            return self.declared
        # JSON has no type for times. It has one for numbers, so there "1.0" is text on purpose.
        kinds: list[ValueKind] = [*values.SPELLINGS] if self.table.is_untyped else ["time"]
        return next(filter(self._is_spelled_as, kinds), "text")

    @property
    def text(self) -> str:
        """SQL for the text of each value, which is NULL where it is empty."""
        if self.declared:
            return f"nullif({values.text_of_typed(self.sql, self.stored)}, '')"
        return f"nullif({values.text_of_spelled(self.sql, self.kind)}, '')"

    def _is_spelled_as(self, kind: ValueKind) -> bool:
        filled = f"SELECT 1 FROM {self.table.view} WHERE {self.sql} <> ''"
        fits = f"regexp_full_match({self.sql}, {values.literal(values.SPELLINGS[kind])})"
        rows = self.table.database.rows
        return not rows(f"{filled} AND NOT {fits} LIMIT 1") and bool(rows(f"{filled} LIMIT 1"))


class OpenTable:
    """All the files of a split as one `view`, with its `columns` by their names."""

    def __init__(self, database: Database, files: TableFiles, parts: Sequence[Spooled]) -> None:
        self.database = database
        self.files = files
        self.is_untyped = files.format == "CSV"
        names = list(dict.fromkeys(name for part in parts for name in part.all_columns))
        if len(names) > limits.COLUMNS:
            raise InputError(f"{files}: it has more than the limit of {limits.COLUMNS:,} columns")
        self.classes = {name: own for part in parts for name, own in part.classes.items() if own}
        groups = self._alike(parts)
        self.columns = {
            name: self._column(f"c{place}", name, groups, parts) for place, name in enumerate(names)
        }
        selects = [self._select(dict(schema), alike) for schema, alike in groups.items()]
        self.view = database.keep(" UNION ALL ".join(selects) or "SELECT 1 LIMIT 0", "VIEW")

    @cached_property
    def size(self) -> int:
        return self.database.number(f"SELECT count(*) FROM {self.view}")

    def _alike(self, parts: Sequence[Spooled]) -> dict[_Schema, list[Spooled]]:
        """The parts of each schema."""
        groups = defaultdict(list)
        for part in parts:
            types = self.database.connection.sql(f"FROM {_scan([part])}").types
            groups[tuple(zip(part.all_columns, types, strict=True))].append(part)
        return groups

    def _column(
        self, sql: str, name: str, schemas: Iterable[_Schema], parts: Sequence[Spooled]
    ) -> TableColumn:
        """Where the files differ in a column's type, the view has the texts of its values."""
        types = {stored for schema in schemas for own, stored in schema if own == name}
        kinds = {kind for part in parts for kind in part.kinds.get(name, ())}
        kinds = kinds or set(map(values.kind_of_type, types))
        stored = types.pop() if len(types) == 1 else duckdb.sqltype("VARCHAR")
        kind = kinds.pop() if len(kinds) == 1 else "text"
        is_plain_text = kind == "text" and stored.id == "varchar"
        return TableColumn(self, sql, stored, None if is_plain_text else kind)

    def _select(self, schema: Mapping[str, Any], parts: Sequence[Spooled]) -> str:
        own = {name: f"s{place}" for place, name in enumerate(schema)}
        cells = []
        for name, column in self.columns.items():
            if name not in schema:
                cells.append(f"NULL AS {column.sql}")
            elif schema[name] == column.stored:
                cells.append(f"{own[name]} AS {column.sql}")
            else:
                cells.append(f"{values.text_of_typed(own[name], schema[name])} AS {column.sql}")
        return f"SELECT {', '.join(cells)} FROM {_scan(parts)} AS file({', '.join(own.values())})"


def _scan(parts: Sequence[Spooled]) -> str:
    """The rows of parts that have the same columns."""
    # DuckDB would take a bracket in a path for a pattern, and any folder above for a partition.
    paths = ", ".join(values.literal(glob.escape(str(each.path.absolute()))) for each in parts)
    cells = ["*"]
    for key in parts[0].partition:
        of_each_file = ", ".join(_constant(each.partition[key]) for each in parts)
        cells.append(f"[{of_each_file}][file_index::BIGINT + 1]")
    stored = ", ".join(f"s{place}" for place in range(len(parts[0].columns)))
    files = f"read_parquet([{paths}], hive_partitioning = false) AS stored({stored})"
    return f"(SELECT {', '.join(cells)} FROM {files})"


def _constant(value: int | str | None) -> str:
    if isinstance(value, str):
        return values.literal(value)
    return f"({'NULL' if value is None else value})::BIGINT"


@contextmanager
def open_database() -> Iterator[Database]:
    """Whatever the engine cannot read leaves this block as an InputError."""
    with TemporaryDirectory(prefix="foreseal-") as scratch:
        database = Database(Path(scratch))
        try:
            yield database
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            raise _translated(error, scratch) from None
        finally:
            database.connection.close()


def _translated(error: Exception, scratch: str) -> BaseException:
    if getattr(error, "errno", None):  # the system's own, which says nothing of the table
        return error
    cause = " ".join(str(error).split())[:300]
    if "INTERRUPT" in cause.upper():
        return KeyboardInterrupt()
    if "Out of Memory" in cause or "No space left" in cause:
        return IncompleteError(
            f"there is too little memory, or too little room in {scratch}: {cause}"
        )
    return InputError(f"a table is damaged, or cannot be read: {cause}")
