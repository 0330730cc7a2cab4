"""Croissant 1.0 metadata, with the true hash of every data file."""

from collections.abc import Iterator, Mapping
from typing import Any

from foreseal.release.loaders.header import features
from foreseal.schemas.recipe import Recipe
from foreseal.schemas.rules import Rules

_TERMS = (
    "citeAs column data dataType equivalentProperty examples extract field fileObject fileProperty "
    "fileSet format includes isLiveDataset jsonPath key md5 parentField path recordSet references "
    "regex repeated replace samplingRate separator source subField transform"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    **{term: f"cr:{term}" for term in _TERMS.split()},
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
}
_TYPES = {
    "string": "sc:Text",
    "date32": "sc:Date",
    "bool": "sc:Boolean",
    "int64": "sc:Integer",
    "float64": "sc:Float",
}
_LINES = "application/jsonlines"


def croissant(protocol: Rules, recipe: Recipe, hashes: Mapping[str, str]) -> dict[str, Any]:
    about = recipe.dataset
    subject = protocol.subject
    files = [
        {
            "@type": "cr:FileObject",
            "@id": path,
            "name": path,
            "contentUrl": path,
            "encodingFormat": _format_of(path),
            "sha256": hash,
        }
        for path, hash in sorted(hashes.items())
    ]
    sets = [
        {
            "@type": "cr:FileSet",
            "@id": each.id,
            "name": each.id,
            "includes": each.pattern,
            "encodingFormat": _LINES,
        }
        for each in protocol.file_sets(recipe)
    ]
    in_sets = {each.record for each in protocol.file_sets(recipe)}
    record_sets = [
        _record_set(each.name, features(each.record, each.keys), {"fileObject": {"@id": each.path}})
        for each in protocol.tables(recipe)
        if each.record not in in_sets
    ]
    record_sets += [
        _record_set(each.name, features(each.record, {}), {"fileSet": {"@id": each.id}})
        for each in protocol.file_sets(recipe)
    ]
    kind = "Synthetic data in the form of a" if about.synthetic else "A"
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": about.name,
        "version": about.version,
        "license": about.license,
        "description": f"{kind} benchmark of {subject}. {about.description}".strip(),
        **({"citeAs": about.citation} if about.citation else {}),
        **({"url": about.homepage} if about.homepage else {}),
        "distribution": [*files, *sets],
        "recordSet": record_sets,
    }


def _format_of(path: str) -> str:
    if path == "eval.yaml":
        return "application/yaml"
    return _LINES if path.endswith(".jsonl") else "application/json"


def _record_set(name: str, columns: list[dict[str, Any]], source: dict[str, Any]) -> dict[str, Any]:
    return {
        "@type": "cr:RecordSet",
        "@id": name,
        "name": name,
        "field": list(_fields(name, columns, source)),
    }


def _fields(
    table: str, columns: list[dict[str, Any]], source: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """The columns of plain values and of lists of them. The JSON Schemas describe the nested ones."""
    for feature in columns:
        if isinstance(dtype := feature.get("dtype") or feature.get("list"), str):
            yield {
                "@type": "cr:Field",
                "@id": f"{table}/{feature['name']}",
                "name": feature["name"],
                "dataType": _TYPES[dtype],
                **({"repeated": True} if "list" in feature else {}),
                "source": source | {"extract": {"column": feature["name"]}},
            }
