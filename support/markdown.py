"""Writing Markdown in which other people's text stays text."""

import re
from collections.abc import Iterable, Sequence

from foreseal.support.text import visible

_SPECIAL = re.compile(r"[\\`*_{}\[\]<>#|~&$!@]|^[-+=:]|(?<=\d)[.)](?= |$)|:(?=[/\w])|(?<=www)\.")


def escape(text: str) -> str:
    """One line that renders as itself, with no markup, link or HTML."""
    return _SPECIAL.sub(r"\\\g<0>", visible(" ".join(text.split())))


def fenced(text: str) -> str:
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    lines = visible(text.strip().replace("\r\n", "\n"))
    return f"{fence}\n{lines}\n{fence}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([_cell(value) for value in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(value: object) -> str:
    return f"{value:,}" if isinstance(value, int) else escape(str(value))
