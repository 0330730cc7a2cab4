"""`dataset.json` and `corpus_manifest.json`."""

from typing import Literal

from msgspec import field

from foreseal.schemas.base import Digest, Line, Record, Sha256
from foreseal.schemas.recipe import Recipe, Round, RoundName
from foreseal.schemas.rules import Rules

FORMAT = 1
# Since format 2 a release declares its evaluator, and may hold amendments and further recipe keys.
# Since format 3 it keeps only what changed of its ancestors, and its rounds have stricter rules.
RELEASE_FORMAT = 3


class Evaluator(Record, frozen=True):
    """The program with which a release is scored where Foreseal is not installed."""

    path: Literal["score.py"]
    sha256: Sha256


class Dataset(Record, frozen=True, omit_defaults=True):
    """`files` holds the data files alone, which stay the same across tool versions.

    `row_digests` hashes each corpus row by row, so that it can be checked when a row is withdrawn.
    """

    format: int
    tool: Literal["foreseal"]
    tool_version: Line
    name: Line
    version: Line
    protocol: str
    protocol_version: int
    parent: Digest | None
    rounds: dict[RoundName, Round]
    files: dict[str, Sha256]
    evaluator: Evaluator | None = None
    row_digests: dict[str, Sha256] = field(default_factory=dict)


def describe(
    protocol: Rules,
    recipe: Recipe,
    files: dict[str, str],
    parent: str | None,
    tool_version: str,
    evaluator: Evaluator | None,
    row_digests: dict[str, str],
) -> Dataset:
    return Dataset(
        format=RELEASE_FORMAT,
        tool="foreseal",
        tool_version=tool_version,
        name=recipe.dataset.name,
        version=recipe.dataset.version,
        protocol=protocol.name,
        protocol_version=protocol.version,
        parent=parent,
        rounds=recipe.rounds,
        files=dict(sorted(files.items())),
        evaluator=evaluator,
        row_digests=row_digests,
    )


def too_new(document: object, newest: int = FORMAT) -> str | None:
    """Why this version cannot read a file that states its format, if that is so."""
    format = document.get("format") if isinstance(document, dict) else None
    if isinstance(format, int) and format > newest:
        return f"it has format {format} and this version reads format {newest}; upgrade foreseal"
    return None
