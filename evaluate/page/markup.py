"""HTML and JSON in which other people's text stays text."""

from collections.abc import Iterable

from jinja2 import Environment, StrictUndefined

from foreseal.support import canonical
from foreseal.support.text import visible

_PRINTABLE_ASCII = bytes(range(0x20, 0x7F))


def page_environment() -> Environment:
    return Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_inert,
        optimized=False,  # a template is used once, and this takes longer than it saves
    )


def script_json(data: object) -> str:
    """JSON that is safe inside a script element."""
    return _spelled_out(canonical.row(data).decode()).replace("<", "\\u003c")


def shown_files(html: str, markdown: Iterable[str]) -> dict[str, bytes]:
    """The two files that people read, given the paragraphs of the second."""
    return {"index.html": html.encode(), "results.md": ("\n\n".join(markdown) + "\n").encode()}


def _inert(value: object) -> object:
    return visible(value) if type(value) is str else value


def _spelled_out(json: str) -> str:
    """Control characters spelled out, each after a second backslash that keeps the JSON valid."""
    unusual = json.encode().translate(None, _PRINTABLE_ASCII).decode()  # far less to search
    if visible(unusual) == unusual:
        return json
    return "".join(char if (text := visible(char)) == char else f"\\{text}" for char in json)
