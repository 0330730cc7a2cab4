"""`dataset.json` and `corpus_manifest.json`."""

from typing import Literal

from foreseal.schemas.base import Count, Digest, Line, Name, Record, Sha256
from foreseal.schemas.periods import AnyPeriod
from foreseal.schemas.protocols import VERSIONS
from foreseal.schemas.recipe import Recipe, Round

FORMAT = 1


class Dataset(Record, frozen=True):
    """`files` holds the data files alone, which stay the same across tool versions."""

    format: int
    tool: Literal["foreseal"]
    tool_version: Line
    name: Line
    version: Line
    protocol: str
    protocol_version: int
    parent: Digest | None
    rounds: dict[AnyPeriod, Round]
    files: dict[str, Sha256]


class CorpusEntry(Record, frozen=True):
    field: Name
    path: str
    records: Count
    bytes: Count
    sha256: Sha256


class CorpusManifest(Record, frozen=True):
    corpora: tuple[CorpusEntry, ...]


def describe(
    recipe: Recipe, files: dict[str, str], parent: str | None, tool_version: str
) -> Dataset:
    return Dataset(
        format=FORMAT,
        tool="foreseal",
        tool_version=tool_version,
        name=recipe.dataset.name,
        version=recipe.dataset.version,
        protocol=recipe.protocol,
        protocol_version=VERSIONS[recipe.protocol],
        parent=parent,
        rounds=recipe.rounds,
        files=dict(sorted(files.items())),
    )


def too_new(document: object) -> str | None:
    """Why this version cannot read a file that states its format, if that is so."""
    if not isinstance(document, dict):
        return None
    format, protocol = document.get("format"), document.get("protocol")
    version = document.get("protocol_version")
    if isinstance(format, int) and format > FORMAT:
        return f"it has format {format} and this version reads format {FORMAT}; upgrade foreseal"
    if (
        isinstance(protocol, str)
        and isinstance(version, int)
        and version > VERSIONS.get(protocol, 0)
    ):
        return f"it uses version {version} of the protocol {protocol!r}; upgrade foreseal"
    return None


Scopes = dict[str, tuple[str, ...]]
