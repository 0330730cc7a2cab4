"""A release's tables, described for the Hub's loader and for Croissant."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec.inspect as types

from foreseal.builders.corpus.census import Census
from foreseal.release import layout
from foreseal.schemas.papers import Membership, Paper
from foreseal.schemas.recipe import Recipe

_DTYPES = {types.BoolType: "bool", types.IntType: "int64", types.DateType: "date32"}
# JSON leaves these bare in a string, and YAML would fold or refuse them.
_UNSAFE_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


@dataclass(frozen=True)
class Table:
    name: str
    path: str
    record: type
    rows: int


def tables(recipe: Recipe, census: Census, questions: int, answers: int) -> list[Table]:
    def every() -> Iterator[Table]:
        yield Table("questions", layout.QUESTIONS, recipe.question_kind, questions)
        yield Table("answers", layout.ANSWERS, recipe.answer_kind, answers)
        for field in recipe.fields:
            yield Table(f"corpus-{field}", layout.corpus(field), Paper, census.records[field])
            covered = census.tallies[field].total()
            yield Table(f"memberships-{field}", layout.memberships(field), Membership, covered)

    return [table for table in every() if table.rows]  # `datasets` cannot load an empty file


def features(record: type) -> list[dict[str, Any]]:
    """Declared types. Left to guess, a loader adds a time to each date and fails on null columns."""
    return list(_feature(types.type_info(record))["struct"])


def _feature(kind: types.Type) -> dict[str, Any]:
    match kind:
        case types.Metadata(type=inner):
            return _feature(inner)
        case types.UnionType(types=choices):
            return _feature(next(each for each in choices if not isinstance(each, types.NoneType)))
        case types.StructType(fields=fields):
            return {
                "struct": [{"name": field.encode_name, **_feature(field.type)} for field in fields]
            }
        case types.VarTupleType(item_type=item):
            return {"list": next(iter(_feature(item).values()))}
    return {"dtype": _DTYPES.get(type(kind), "string")}


def card_metadata(recipe: Recipe, tables: list[Table]) -> str:
    """The card's YAML header. Each value is written as JSON, so that none is read as another type."""
    about = recipe.dataset
    lines = [
        f"pretty_name: {_yaml(f'{about.name} {about.version}')}",
        f"license: {_yaml(about.license.lower())}",
        f"tags: {_yaml(['foreseal', 'forecasting', 'synthetic' if about.synthetic else 'arxiv'])}",
        "configs:",
    ]
    for table in tables:
        config = {"config_name": table.name, "data_files": [{"split": "train", "path": table.path}]}
        lines.append(f"- {_yaml(config | ({'default': True} if table is tables[0] else {}))}")
    lines.append("dataset_info:")
    lines += [f"- {_yaml({'config_name': t.name, 'features': features(t.record)})}" for t in tables]
    return "\n".join(["---", *lines, "---"])


def _yaml(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return _UNSAFE_IN_YAML.sub(lambda char: f"\\u{ord(char[0]):04x}", text)
