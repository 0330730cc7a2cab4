"""What `build` and `diff` report."""

from typing import Literal

from foreseal.schemas.amendments import Amendment, Changes
from foreseal.schemas.base import Record


class BuildReport(Record, frozen=True, kw_only=True):
    """What `build` or `resolve` made. `documents` counts those of a question set that has any."""

    digest: str
    name: str
    version: str
    synthetic: bool
    questions: int
    scopes: dict[str, int]
    warnings: tuple[str, ...]
    documents: int | None = None


class RowChange(Record, frozen=True):
    """One row that differs, with its values as text. Of a changed one, only those that changed."""

    change: Literal["added", "removed", "changed"]
    key: dict[str, str | None]
    old: dict[str, str | None] | None
    new: dict[str, str | None] | None


class TableDiff(Record, frozen=True, kw_only=True):
    """How the rows of one split of one config differ.

    `key` are the columns that told a changed row from a new one, and `columns` counts the changed
    rows in each column that has any. Files that are the same byte for byte are not read, and then
    the numbers of rows are null.
    """

    config: str
    split: str
    status: Literal["in both", "added", "removed"] = "in both"
    added: int = 0
    removed: int = 0
    changed: int = 0
    old_rows: int | None = None
    new_rows: int | None = None
    key: tuple[str, ...] = ()
    columns: dict[str, int] = {}  # noqa: RUF012  msgspec copies it
    columns_added: tuple[str, ...] = ()
    columns_removed: tuple[str, ...] = ()
    columns_retyped: tuple[str, ...] = ()
    examples: tuple[RowChange, ...] = ()

    @property
    def is_same(self) -> bool:
        rows = self.added, self.removed, self.changed
        columns = self.columns_added, self.columns_removed, self.columns_retyped
        return self.status == "in both" and not any((*rows, *columns))

    def __str__(self) -> str:
        return f"{self.config}/{self.split}"


class DiffReport(Record, frozen=True):
    """What changed.

    Two releases get the keys up to `amendments`, which are those that only the new one has. Other
    folders get `files` and the keys after that. `other_files` are the files of no table.
    """

    kind: Literal["release", "folder"]
    summary: str
    files: Changes
    old: str | None = None
    new: str | None = None
    synthetic: bool = False
    comparable: bool | None = None
    comparable_scopes: tuple[str, ...] = ()
    questions: Changes | None = None
    answers: Changes | None = None
    flipped: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    amendments: tuple[Amendment, ...] = ()
    tables: tuple[TableDiff, ...] = ()
    other_files: Changes | None = None
    release_notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
