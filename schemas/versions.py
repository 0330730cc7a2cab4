"""`.foreseal/version.json`: the name and version of any dataset folder, and what its tables hold."""

from typing import Literal

from foreseal.schemas.base import Count, Digest, Line, Record, Sha256

ValueKind = Literal["number", "boolean", "time", "text", "bytes", "list", "record"]


class TableRecord(Record, frozen=True):
    """One split of one config. `sha256` is of its rows, whatever files hold them."""

    config: str
    split: str
    columns: dict[str, ValueKind]
    rows: Count
    sha256: Sha256

    def __str__(self) -> str:
        return f"{self.config}/{self.split}"


class VersionRecord(Record, frozen=True):
    """`parent` is the digest of the version before, and `reason` says why this one was made."""

    format: Literal[1]
    name: Line
    version: Line
    parent: Digest | None
    reason: Line | None
    tables: tuple[TableRecord, ...]

    def __str__(self) -> str:
        return f"version {self.version}" + (f": {self.reason}" if self.reason else "")
