"""Printing: results on standard output, and progress on standard error."""

import errno
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from textwrap import TextWrapper
from time import monotonic
from typing import TextIO, TypeVar

from foreseal.support.errors import IncompleteError
from foreseal.support.progress import Advance

T = TypeVar("T")

FEW = 5
WIDTH = 80


def say(*lines: str, file: TextIO | None = None) -> None:
    """Print lines, with control characters spelled out so that no file's text drives the terminal."""
    stream = file or sys.stdout
    encoding = stream.encoding or "utf-8"
    plain = (
        "".join(c if c.isprintable() or c == "\xa0" else ascii(c)[1:-1] for c in line)
        for line in lines
    )
    try:
        for line in plain:
            print(line.encode(encoding, "backslashreplace").decode(encoding), file=stream)
        stream.flush()
    except OSError as error:
        mute(stream)
        # A reader such as `head` has seen enough, or nobody can be told. The exit code must stand.
        if stream is not sys.stderr and error.errno not in (errno.EPIPE, errno.EBADF):
            raise IncompleteError(f"standard output: {error.strerror}") from None


def mute(stream: TextIO) -> None:
    """Discard whatever else is written, which Python would otherwise try again as it ends."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def show(report: T, as_json: bool, describe: Callable[[T], Iterable[str]]) -> None:
    from msgspec import to_builtins

    say(*(json.dumps(to_builtins(report), indent=2).split("\n") if as_json else describe(report)))


def fitted(describe: Callable[[T], Iterable[str]]) -> Callable[[T], Iterator[str]]:
    """Wrap a description's long lines, between words only, so that paths and hashes stay whole."""

    def wrapped(report: T) -> Iterator[str]:
        for line in describe(report):
            indent = " " * (len(line) - len(line.lstrip(" ")) + 2)
            wrapper = TextWrapper(WIDTH, "", indent, break_long_words=False, break_on_hyphens=False)
            wrapper.replace_whitespace = False
            yield from wrapper.wrap(line) if len(line) > WIDTH else [line]

    return wrapped


def few(lines: Sequence[str], indent: str = "  ") -> Iterator[str]:
    yield from (indent + line for line in lines[:FEW])
    if len(lines) > FEW:
        yield f"{indent}... and {len(lines) - FEW:,} more (--json lists all)"


def table(rows: Sequence[Sequence[str]], left: int = 1) -> Iterator[str]:
    """Columns that line up, the first `left` of them on the left."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, widths, strict=True)
        yield "  ".join(
            cell.ljust(width) if place < left else cell.rjust(width)
            for place, (cell, width) in enumerate(cells)
        ).rstrip()


@contextmanager
def progress_bar(label: str, total: int | None) -> Iterator[Advance]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    amount = TextColumn("{task.percentage:3.0f}%" if total else "{task.completed:,}")
    columns = TextColumn(label, markup=False), BarColumn(), amount, TimeElapsedColumn()
    # No refresh thread: workers are forked, and a thread could be holding a lock just then.
    with Progress(
        *columns, console=Console(stderr=True), auto_refresh=False, transient=True
    ) as bar:
        task, drawn = bar.add_task(label, total=total), monotonic()

        def advance(step: int) -> None:
            nonlocal drawn
            bar.advance(task, step)
            if monotonic() - drawn > 0.1:
                bar.refresh()
                drawn = monotonic()

        yield advance
