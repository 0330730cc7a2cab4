"""Saying how a published record differs from the one that it should be."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from foreseal.support.errors import excerpt


def differences(published: object, expected: object, source: str) -> Iterator[str]:
    """One line for each key that differs. `source` says where the expected value comes from."""
    if published != expected:
        yield from _walk(_plain(published), _plain(expected), source, "")


def _plain(value: object) -> Any:
    return msgspec.json.decode(msgspec.json.encode(value))


def _walk(published: Any, expected: Any, source: str, place: str) -> Iterator[str]:
    if published == expected:
        return
    if isinstance(published, Mapping) and isinstance(expected, Mapping):
        for key in sorted(published.keys() | expected.keys()):
            inner = f"{place} > {key}" if place else key
            if key not in published:
                yield f"{inner} is absent, but {source} has it"
            elif key not in expected:
                yield f"{inner} is there, but {source} does not have it"
            else:
                yield from _walk(published[key], expected[key], source, inner)
    elif _are_tables(published, expected):
        for number, pair in enumerate(zip(published, expected, strict=True), 1):
            yield from _walk(*pair, source, f"{place} > {pair[1].get('id', number)}")
    elif isinstance(published, list) and isinstance(expected, list) and len(expected) > 8:
        ours = set(map(str, published))
        theirs = set(map(str, expected))
        yield from (f"{place} lacks {item}, which {source} has" for item in sorted(theirs - ours))
        yield from (f"{place} holds {item}, which {source} lacks" for item in sorted(ours - theirs))
        if ours == theirs:
            yield f"{place} has repeats, or another order than in {source}"
    else:
        yield f"{place} is {excerpt(published)}, but {source} gives {excerpt(expected)}"


def _are_tables(one: object, other: object) -> bool:
    if not isinstance(one, list) or not isinstance(other, list):
        return False
    return len(one) == len(other) and all(isinstance(item, dict) for item in one + other)
