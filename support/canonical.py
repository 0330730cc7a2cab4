"""JSON: one way to write it, and strict ways to read it. Readers raise ValueError."""

import json
from collections.abc import Iterable
from functools import cache
from typing import Any, TypeVar

import msgspec

from foreseal.support import limits

T = TypeVar("T")

_ENCODER = msgspec.json.Encoder()


def row(record: object) -> bytes:
    return _ENCODER.encode(record) + b"\n"


def rows(records: Iterable[object]) -> bytes:
    return _ENCODER.encode_lines(records)


def document(record: object) -> bytes:
    return msgspec.json.format(_ENCODER.encode(record), indent=2) + b"\n"


@cache
def decoder(kind: type[T]) -> msgspec.json.Decoder[T]:
    return msgspec.json.Decoder(kind)


def parse_row(line: bytes, kind: type[T]) -> T:
    try:
        return decoder(kind).decode(line)  # type: ignore[arg-type, no-any-return]
    except RecursionError:
        raise too_deep() from None


def parse_document(data: bytes, kind: type[T]) -> T:
    loads(data.decode())  # msgspec would keep the last of two equal keys
    return parse_row(data, kind)


def loads(text: str) -> Any:
    """Plain JSON values, refusing a repeated key and nesting beyond the limit."""
    try:
        value = STRICT.decode(text)
    except RecursionError:
        raise too_deep() from None
    if text.count("[") + text.count("{") > limits.NESTING:
        check_depth(value)
    return value


def explain(error: ValueError) -> str:
    """The cause of a parsing error, without a position that counts from the wrong place."""
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
    if isinstance(error, UnicodeError):
        return "not valid UTF-8 text; save the file as UTF-8"
    return str(error)


def check_depth(value: object) -> None:
    level = [value]
    for _ in range(limits.NESTING + 1):
        nests = [v.values() if isinstance(v, dict) else v for v in level if type(v) in (dict, list)]
        if not nests:
            return
        level = [inner for nest in nests for inner in nest]  # type: ignore[attr-defined]
    raise too_deep()


def too_deep() -> ValueError:
    return ValueError(f"nested deeper than the limit of {limits.NESTING} levels")


def repeated_key(key: str) -> ValueError:
    return ValueError(f"the key {key!r} is repeated; keep one")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise repeated_key(key)
            seen.add(key)
    return found


STRICT = json.JSONDecoder(object_pairs_hook=_without_repeats)
