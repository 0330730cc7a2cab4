"""The pieces from which commands word their reports, each as lines of plain text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import wraps
from textwrap import TextWrapper
from typing import ParamSpec

P = ParamSpec("P")

THIN = "*: too few groups of questions, or no spread among them, to take this interval at its word."
_FEW = 5
_WIDTH = 80


def wrapped(lines: Iterable[str]) -> Iterator[str]:
    """Wrap long lines between words only, so that paths and hashes stay whole."""
    for line in lines:
        if len(line) <= _WIDTH:
            yield line
            continue
        indent = len(line) - len(line.lstrip(" "))
        wrapper = TextWrapper(
            _WIDTH,
            subsequent_indent=" " * (indent + 2),
            break_long_words=False,
            break_on_hyphens=False,
            replace_whitespace=False,
        )
        yield from wrapper.wrap(line)


def fitted(describe: Callable[P, Iterable[str]]) -> Callable[P, Iterator[str]]:
    """Decorate a description, so that its long lines are wrapped."""

    @wraps(describe)
    def fit(*arguments: P.args, **keywords: P.kwargs) -> Iterator[str]:
        return wrapped(describe(*arguments, **keywords))

    return fit


def few(lines: Sequence[str]) -> Iterator[str]:
    """The first few lines, indented, and how many more there are."""
    for line in lines[:_FEW]:
        yield f"  {line}"
    if len(lines) > _FEW:
        yield f"  ... and {len(lines) - _FEW:,} more (--json lists all)"


def section(title: str, lines: Sequence[str]) -> Iterator[str]:
    """A few lines under a title, or nothing if there are none."""
    if lines:
        yield f"{title} ({len(lines):,}):"
        yield from few(lines)


def table(rows: Sequence[Sequence[str]], left: int = 1) -> Iterator[str]:
    """Columns that line up, the first `left` of them on the left.

    rich's tables take 0.2 ms a cell, which nearly doubles the time of a large `score --by`.
    """
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [
            cell.ljust(widths[place]) if place < left else cell.rjust(widths[place])
            for place, cell in enumerate(row)
        ]
        yield "  ".join(cells).rstrip()


def synthetic(is_synthetic: bool) -> Iterator[str]:
    if is_synthetic:
        yield "SYNTHETIC data: it says nothing about the real world."


def advantages(is_privileged: bool, has_later_text: bool) -> Iterator[str]:
    """What a forecaster saw that others may not have."""
    if is_privileged:
        yield "Privileged: it saw exact memberships, which on state questions are the answer."
    if has_later_text:
        yield "LATER TEXT: this forecaster was allowed text that may be from after the cutoff."


def decimal(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def span(interval: tuple[float, float] | None, thin: bool = False) -> str:
    """A 95% interval, with the mark that THIN explains."""
    if interval is None:
        return "-"
    low, high = interval
    mark = "*" if thin or low == high else ""
    return f"{low:.3f} to {high:.3f}{mark}"
