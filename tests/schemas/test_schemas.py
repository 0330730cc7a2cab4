import json

import pytest
from helpers.releases import ROOT, read_rows
from jsonschema import Draft202012Validator

import foreseal
from foreseal.schemas import published
from foreseal.schemas.registry import built_in_names

FILES = {
    "dataset.json": "dataset",
    "recipe.json": "recipe",
    "scopes.json": "scopes",
    "corpus_manifest.json": "corpus-manifest",
    "codebooks/*": "codebook",
    "questions.jsonl": "question",
    "references/*": "answer",
    "corpora/*": "paper",
    "memberships/*": "membership",
}


def test_the_published_schemas_are_those_of_the_types():
    on_disk = {path.name: path.read_bytes() for path in (ROOT / "schemas/json").iterdir()}
    assert on_disk == {
        f"{name}.schema.json": published.generate(kind)
        for name, kind in published.records(built_in_names()).items()
    }


@pytest.mark.parametrize("pattern", FILES)
def test_a_release_meets_the_published_schemas(pattern, pristine):
    schema = foreseal.schema(FILES[pattern])
    Draft202012Validator.check_schema(schema)
    validator = Draft202012Validator(schema)
    records = [
        record
        for path in pristine.glob(pattern)
        for record in (
            read_rows(path) if path.suffix == ".jsonl" else [json.loads(path.read_bytes())]
        )
    ]
    assert records
    for record in records:
        validator.validate(record)
    assert not validator.is_valid(records[0] | {"extra": 1})
