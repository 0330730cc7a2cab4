"""`score.py`: the evaluator that a release carries, put together from a frame and its protocol's parts.

It is a second implementation, and shares no code with the package. Each protocol's
`templates/score.sha256` lists the hash of every one that was ever shipped; none may be removed.
"""

from functools import cache
from typing import Any

from foreseal.builders.card.readme import template_text
from foreseal.schemas.protocol import Protocol

_SOURCE, _HASHES, _PLACE = "score.py.in", "score.sha256", "$protocol\n"


@cache
def evaluator(protocol: Protocol[Any]) -> bytes | None:
    """The file that this version writes, if the protocol has one."""
    if not protocol.evaluator_packages:
        return None
    parts = "\n\n".join(template_text(_SOURCE, each) for each in protocol.evaluator_packages)
    return template_text(_SOURCE, __package__).replace(_PLACE, parts).encode()


def shipped_hashes(protocol: Protocol[Any]) -> list[str]:
    packages = protocol.evaluator_packages
    return template_text(_HASHES, packages[-1]).split() if packages else []
