"""Finding the answer in a reply. Stored judgments are read again by this rule, so it must not drift."""

import re
from typing import Any

from foreseal.support import canonical

_THINK = "think(?:ing)?>"
_MARK = re.compile(f"[{{}}]|</?{_THINK}")
_LIKE_AN_OBJECT = re.compile(r"""\{\s*(?:["'}]|\w+\s*:)""")


def said_in(content: str) -> str:
    """The prose of a reply without its thoughts, which a token limit may have left unclosed."""
    after_thoughts = re.split(f"</{_THINK}", content)[-1]
    return re.split(f"<{_THINK}", after_thoughts)[0]


def answer_in(content: str, is_cut: bool) -> dict[str, Any]:
    """The last JSON object of a reply, past any think block, prose or fence."""
    if is_cut:  # an object in it may be a draft, or a part of the real one
        raise ValueError("the reply was cut off at the token limit")
    found = None
    at = 0
    is_thinking = False
    open_braces = 0
    while mark := _MARK.search(content, at):
        at = mark.end()
        if mark[0].startswith("</"):  # some servers leave out the opening tag
            found = None
            is_thinking = False
            open_braces = 0
        elif is_thinking or mark[0].startswith("<"):
            is_thinking = True
        elif open_braces:
            open_braces += 1 if mark[0] == "{" else -1
        elif _LIKE_AN_OBJECT.match(content, mark.start()):
            try:
                found, at = canonical.STRICT.raw_decode(content, mark.start())
            except (ValueError, RecursionError):
                # A broken object takes back any draft before it, and nothing inside it counts.
                found = None
                open_braces = 1
    if found is None:
        raise ValueError("the reply holds no valid JSON object")
    return dict(found)
