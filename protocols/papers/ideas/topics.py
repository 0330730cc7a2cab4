"""The topics of an ideas recipe: codebooks without their directions, or IdeaForecastBench's YAML."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unicodedata import normalize

import yaml

from foreseal.builders.documents import Document
from foreseal.protocols.papers.ideas.records import Topic
from foreseal.support.errors import InputError
from foreseal.support.text import encodable, read_text
from foreseal.support.written import check_yaml


def read_topics(path: Path) -> Iterator[tuple[Topic, Document]]:
    for document in (
        _yaml_topics(path) if path.suffix.lower() in (".yaml", ".yml") else [Document.read(path)]
    ):
        document.data.setdefault("core", False)
        for ignored in ("directions", "selected"):
            document.data.pop(ignored, None)
        yield document.convert("topic", Topic), document


def _yaml_topics(path: Path) -> Iterator[Document]:
    """Nodes and not values, so that `no` and `2024.10` stay text and each entry keeps its line."""
    try:
        check_yaml(text := read_text(path), path)
        topics = _keys(yaml.compose(text, yaml.BaseLoader), path).get("topics")
    except (yaml.YAMLError, RecursionError) as error:
        line = mark.line + 1 if (mark := getattr(error, "problem_mark", None)) else 1
        raise InputError(
            f"{path}:{line}: not valid YAML: {getattr(error, 'problem', 'it cannot be read')}"
        ) from None
    if not isinstance(topics, yaml.SequenceNode) or not topics.value:
        raise InputError(
            f"{path}:1: it needs `topics`: a list of entries with id, name, aliases and keywords"
        )
    for node in topics.value:
        entry = _keys(node, path)
        data: dict[str, object] = {
            key: " ".join(_texts(entry[key], path)) for key in ("id", "name") if key in entry
        }
        terms = [
            text
            for key in ("name", "aliases", "keywords")
            if key in entry
            for text in _texts(entry[key], path)
        ]
        if "not_terms" in entry:
            data["not_terms"] = _texts(entry["not_terms"], path)
        yield Document(
            path, "", data | {"terms": list(dict.fromkeys(terms))}, node.start_mark.line + 1
        )


def _keys(node: yaml.Node | None, path: Path) -> dict[str, yaml.Node]:
    if not isinstance(node, yaml.MappingNode):
        return {}
    found = {key.value: value for key, value in node.value if isinstance(key, yaml.ScalarNode)}
    if len(found) < len(node.value):
        raise InputError(f"{path}:{node.start_mark.line + 1}: a key is repeated here; keep one")
    return found


def _texts(node: yaml.Node, path: Path) -> list[str]:
    items: list[Any] = node.value if isinstance(node, yaml.SequenceNode) else [node]
    if not all(isinstance(each, yaml.ScalarNode) for each in items):
        raise InputError(
            f"{path}:{node.start_mark.line + 1}: this must be text, or a list of texts"
        )
    texts = (each for each in items if each.style or each.value not in ("", "~", "null"))
    return [normalize("NFC", encodable(each.value).strip()) for each in texts]
