"""`score.py` of the built-in protocols, put together from a frame and the protocol's parts.

It is a second implementation, and shares no code with the package. Each protocol's
`templates/score.sha256` lists the hash of every one that was ever shipped; none may be removed.
"""

from foreseal.support.templates import template_text

_SOURCE = "score.py.in"
_PLACE = "$protocol\n"


def framed_evaluator(*packages: str) -> bytes:
    """The frame, filled with the `templates/score.py.in` of each package."""
    parts = "\n\n".join(template_text(_SOURCE, each) for each in packages)
    return template_text(_SOURCE, __package__).replace(_PLACE, parts).encode()
