"""The JSON Schemas under json/. They are made from the typed records by `make schemas`."""

import json
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec

from foreseal.protocols.attention.recipe import AttentionRecipe
from foreseal.protocols.attention.records import Answer, Question
from foreseal.protocols.ideas.judge.records import JudgedEpisode, JudgmentsManifest
from foreseal.protocols.ideas.mdf.records import CheckpointManifest
from foreseal.protocols.ideas.records import Episode, IdeasRecipe, Targets, Topic
from foreseal.schemas.harvest import HarvestState
from foreseal.schemas.manifests import CorpusManifest, Dataset, Scopes
from foreseal.schemas.papers import FieldEntry, Label, Membership, Paper
from foreseal.schemas.recipe import Codebook, Labeller
from foreseal.schemas.recipe_file import RecipeFile
from foreseal.schemas.rounds import Commitment, LatePaper, Provenance, Roster
from foreseal.schemas.runs import RunManifest, Transcript
from foreseal.schemas.submission import SubmissionRow
from foreseal.support import canonical
from foreseal.support.errors import InputError, suggest

RECORDS: dict[str, Any] = {
    "answer": Answer,
    "codebook": FieldEntry,
    "codebook-toml": Codebook,
    "checkpoint": CheckpointManifest,
    "commitment": Commitment,
    "corpus-manifest": CorpusManifest,
    "dataset": Dataset,
    "harvest": HarvestState,
    "judged-episode": JudgedEpisode,
    "judgments": JudgmentsManifest,
    "label": Label,
    "labeller": Labeller,
    "late-paper": LatePaper,
    "membership": Membership,
    "paper": Paper,
    "provenance": Provenance,
    "question": Question,
    "recipe": AttentionRecipe,
    "ideas-recipe": IdeasRecipe,
    "episode": Episode,
    "targets": Targets,
    "topic": Topic,
    "recipe-toml": RecipeFile,
    "roster": Roster,
    "run-manifest": RunManifest,
    "scopes": Scopes,
    "submission": SubmissionRow,
    "transcript": Transcript,
}


def schema(name: str) -> dict[str, Any]:
    """The published JSON Schema (draft 2020-12) of one kind of file or row."""
    if name not in RECORDS:
        raise InputError(f"there is no schema {name!r}{suggest(name, RECORDS)}")
    return dict(json.loads((files(__package__) / "json" / f"{name}.schema.json").read_bytes()))


def schema_name(kind: type) -> str:
    return next(name for name, record in RECORDS.items() if record is kind)


def generate(name: str) -> bytes:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return canonical.document(dialect | msgspec.json.schema(RECORDS[name]))


if __name__ == "__main__":
    for record in RECORDS:
        (Path(__file__).parent / "json" / f"{record}.schema.json").write_bytes(generate(record))
