"""A release's tables, described for the Hub's loader and for Croissant."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec.inspect as types

from foreseal.release.checksums import sha256
from foreseal.schemas.recipe import Recipe
from foreseal.schemas.rules import Rules

_DTYPES = {
    types.BoolType: "bool",
    types.IntType: "int64",
    types.FloatType: "float64",
    types.DateType: "date32",
}
# JSON leaves these bare in a string, and YAML would fold or refuse them.
_UNSAFE_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def features(record: type, keys: Mapping[str, Sequence[str]]) -> list[dict[str, Any]]:
    """Declared types. Left to guess, a loader adds a time to each date and fails on null columns."""
    columns = []
    for column in _feature(types.type_info(record))["struct"]:
        if (name := column["name"]) not in keys:
            columns.append(column)
        elif keys[name]:
            columns.append(
                {"name": name, "struct": [{"name": key, "dtype": "string"} for key in keys[name]]}
            )
    return columns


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


def card_metadata(protocol: Rules, recipe: Recipe, hashes: Mapping[str, str]) -> str:
    """The card's YAML header. Each value is written as JSON, so that none is read as another type."""
    about = recipe.dataset
    # `datasets` cannot load an empty file.
    tables = [table for table in protocol.tables(recipe) if hashes.get(table.path) != sha256(b"")]
    tag = "synthetic" if about.synthetic else protocol.tag(hashes)
    lines = [
        f"pretty_name: {_yaml(f'{about.name} {about.version}')}",
        f"license: {_yaml(about.license.lower())}",
        f"tags: {_yaml(['foreseal', 'forecasting', tag])}",
        "configs:",
    ]
    for table in tables:
        config = {"config_name": table.name, "data_files": [{"split": "train", "path": table.path}]}
        lines.append(f"- {_yaml(config | ({'default': True} if table is tables[0] else {}))}")
    lines.append("dataset_info:")
    lines += [
        f"- {_yaml({'config_name': t.name, 'features': features(t.record, t.keys)})}"
        for t in tables
    ]
    return "\n".join(["---", *lines, "---"])


def _yaml(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return _UNSAFE_IN_YAML.sub(lambda char: f"\\u{ord(char[0]):04x}", text)
