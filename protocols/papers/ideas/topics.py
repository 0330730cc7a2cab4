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

_READ = ("id", "name", "aliases", "keywords", "not_terms")


def read_topics(path: Path) -> Iterator[tuple[Topic, Document]]:
    is_yaml = path.suffix.lower() in (".yaml", ".yml")
    for document in _yaml_topics(path) if is_yaml else [Document.read(path)]:
        document.data.setdefault("core", False)
        for ignored in ("directions", "selected"):
            document.data.pop(ignored, None)
        yield document.convert("topic", Topic), document


def _yaml_topics(path: Path) -> Iterator[Document]:
    """The topics, read as nodes so that `no` and `2024.10` stay text and each keeps its line."""
    text = read_text(path)
    try:
        check_yaml(text, path)
        topics = _keys(yaml.compose(text, yaml.BaseLoader), path).get("topics")
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 1 if mark else 1
        problem = getattr(error, "problem", "it cannot be read")
        raise InputError(f"{path}:{line}: not valid YAML: {problem}") from None
    if not isinstance(topics, yaml.SequenceNode) or not topics.value:
        raise InputError(
            f"{path}:1: it needs `topics`: a list of entries with id, name, aliases and keywords"
        )
    for node in topics.value:
        entry = _keys(node, path)
        texts = {key: _texts(entry[key], path) for key in _READ if key in entry}
        data: dict[str, object] = {k: " ".join(texts[k]) for k in ("id", "name") if k in texts}
        if "not_terms" in texts:
            data["not_terms"] = texts["not_terms"]
        terms = (text for key in ("name", "aliases", "keywords") for text in texts.get(key, ()))
        data["terms"] = list(dict.fromkeys(terms))
        yield Document(path, "", data, node.start_mark.line + 1)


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
