"""The JSON Schemas under json/. They are made from the typed records by `make schemas`."""

import json
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec

from foreseal.schemas.advance import Config
from foreseal.schemas.amendments import Amendment
from foreseal.schemas.audits import Statement
from foreseal.schemas.chains import Chain
from foreseal.schemas.lineage import Handover, Undo
from foreseal.schemas.manifests import Dataset
from foreseal.schemas.recipe import Scopes
from foreseal.schemas.registry import built_in_names, find_protocol, protocol_names
from foreseal.schemas.rounds import Commitment, Provenance, Roster
from foreseal.schemas.runs import RunManifest, Transcript
from foreseal.schemas.versions import VersionRecord
from foreseal.support import canonical
from foreseal.support.errors import InputError, suggest

_GENERIC: dict[str, Any] = {
    "advance-toml": Config,
    "audit": Statement,
    "chain": Chain,
    "amendment": Amendment,
    "commitment": Commitment,
    "dataset": Dataset,
    "handover": Handover,
    "provenance": Provenance,
    "roster": Roster,
    "run-manifest": RunManifest,
    "scopes": Scopes,
    "transcript": Transcript,
    "undo": Undo,
    "version": VersionRecord,
}


def records(protocols: Iterable[str]) -> dict[str, Any]:
    """The generic records and those of some protocols, by the names of their schemas."""
    own = (find_protocol(name).schemas() for name in protocols)
    return _GENERIC | {name: kind for schemas in own for name, kind in schemas.items()}


def schema(name: str) -> dict[str, Any]:
    """The published JSON Schema (draft 2020-12) of one kind of file or row.

    Args:
        name: Such as `question` or `commitment`. docs/format.md lists them.

    Returns:
        The schema, as plain JSON values.

    Raises:
        InputError: There is no schema of that name.
    """
    shipped = {each.name: each for each in (files(__package__) / "json").iterdir()}
    if file := shipped.get(f"{name}.schema.json"):
        return dict(json.loads(file.read_bytes()))
    if name not in (known := records(protocol_names())):
        raise InputError(f"there is no schema {name!r}{suggest(name, known)}")
    return dict(json.loads(generate(known[name])))


def generate(kind: Any) -> bytes:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return canonical.document(dialect | msgspec.json.schema(kind))


if __name__ == "__main__":
    for name, kind in records(built_in_names()).items():
        (Path(__file__).parent / "json" / f"{name}.schema.json").write_bytes(generate(kind))
