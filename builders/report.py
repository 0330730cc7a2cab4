"""What `build` and `diff` report."""

from typing import Literal

from foreseal.schemas.amendments import Amendment, Changes
from foreseal.schemas.base import Record


class BuildReport(Record, frozen=True, kw_only=True):
    """What `build` or `resolve` made."""

    digest: str
    name: str
    version: str
    synthetic: bool
    questions: int
    scopes: dict[str, int]
    warnings: tuple[str, ...]


class DiffReport(Record, frozen=True):
    """What changed. Plain folders get `files` alone.

    `amendments` are those that the new release has and the old one lacks.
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
