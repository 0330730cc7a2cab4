"""Finding a server's reason for an error, which each kind of server keeps somewhere else."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from foreseal.support.text import encodable

# In the order that they are shown. OpenRouter has its provider's whole reply in `metadata.raw`.
_PLACES = (
    "error",
    "message",
    "detail",
    "loc",
    "msg",
    "metadata",
    "raw",
    "reasons",
    "param",
    "code",
)
_DEEPEST = 12
_LONGEST = 20_000
_UNKNOWN_STATUS = 502


def reason_in(body: object) -> str:
    """The words of an error's body, on one line."""
    said = ": ".join(dict.fromkeys(_words(body, _DEEPEST))) or str(body)
    return encodable(" ".join(said[:_LONGEST].split()))


def error_in(reply: Any) -> tuple[int, object] | None:
    """The status and body of an error that came under HTTP 200, as a router sends it once it has begun."""
    match reply:
        case {"error": error} if error:
            pass
        case {"choices": [{"error": error}, *_]} | [{"error": error}, *_] if error:
            pass
        case _:
            return None
    code = error.get("code") if isinstance(error, dict) else None
    return code if isinstance(code, int) and 400 <= code < 600 else _UNKNOWN_STATUS, error


def _words(value: object, depth: int) -> Iterator[str]:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, dict):
        value = [value.get(place) for place in _PLACES]
    if isinstance(value, list) and depth:
        for part in value:
            yield from _words(part, depth - 1)
    elif isinstance(value, str) and value:
        yield value
