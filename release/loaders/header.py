"""A release's tables, described for the Hub's loader and for Croissant."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec.inspect as types

from foreseal.release.checksums import sha256
from foreseal.schemas.data_tables import Table
from foreseal.schemas.recipe import Recipe
from foreseal.schemas.rules import Rules

# The config that has the splits, and the same with each image left as text, as Inspect takes it.
DEFAULT_CONFIG = "default"
TEXT_CONFIG = "data-uris"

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
        f"pretty_name: {as_yaml(f'{about.name} {about.version}')}",
        f"license: {as_yaml(about.license.lower())}",
        f"tags: {as_yaml(['foreseal', protocol.genre(recipe), tag])}",
        "configs:",
    ]
    configs = [
        *_split_configs(protocol.splits(recipe)),
        *(_Config(t.name, {"train": t.path}, features(t.record, t.keys)) for t in tables),
    ]
    for each in configs:
        files = [{"split": split, "path": path} for split, path in each.splits.items()]
        default = {"default": True} if each is configs[0] else {}
        lines.append(f"- {as_yaml({'config_name': each.name, 'data_files': files} | default)}")
    lines.append("dataset_info:")
    lines += [f"- {as_yaml({'config_name': c.name, 'features': c.features})}" for c in configs]
    return "\n".join(["---", *lines, "---"])


class _Config(NamedTuple):
    name: str
    splits: Mapping[str, str]
    features: list[dict[str, Any]]


def _split_configs(splits: Sequence[Table]) -> Iterator[_Config]:
    if not splits:
        return
    paths = {each.name: each.path for each in splits}
    first = splits[0]
    plain = features(first.record, first.keys)
    typed = [each | {"dtype": "image"} if each["name"] in first.images else each for each in plain]
    yield _Config(DEFAULT_CONFIG, paths, typed)
    if first.images:
        yield _Config(TEXT_CONFIG, paths, plain)


def as_yaml(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return _UNSAFE_IN_YAML.sub(lambda char: f"\\u{ord(char[0]):04x}", text)
