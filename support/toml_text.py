"""Writing TOML whose values are text, numbers, lists of those, and tables."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any


def as_toml(tables: Mapping[str, Any]) -> str:
    """None and an empty table are left out."""
    return "\n".join(_lines(tables, ())).lstrip("\n") + "\n"


def _lines(table: Mapping[str, Any], path: tuple[str, ...]) -> Iterator[str]:
    plain = {k: v for k, v in table.items() if v is not None and not isinstance(v, Mapping)}
    if path and plain:
        yield f"\n[{'.'.join(path)}]"
    yield from (f"{_key(key)} = {_value(value)}" for key, value in plain.items())
    for key, inner in table.items():
        if isinstance(inner, Mapping):
            yield from _lines(inner, (*path, _key(key)))


def _key(key: str) -> str:
    return key if re.fullmatch("[A-Za-z0-9_-]+", key) else _value(key)


def _value(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
