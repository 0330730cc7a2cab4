"""Printing: results on standard output, and progress on standard error."""

import errno
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TextIO

from foreseal.support.errors import IncompleteError
from foreseal.support.progress import Advance


def say(*lines: str, file: TextIO | None = None) -> None:
    """Print lines of plain text, whatever the stream's encoding."""
    stream = file or sys.stdout
    encoding = stream.encoding or "utf-8"
    try:
        for line in map(_printable, lines):
            print(line.encode(encoding, "backslashreplace").decode(encoding), file=stream)
        stream.flush()
    except OSError as error:
        mute(stream)
        # A reader such as `head` has seen enough, or nobody can be told. The exit code must stand.
        if stream is not sys.stderr and error.errno not in (errno.EPIPE, errno.EBADF):
            raise IncompleteError(f"standard output: {error.strerror}") from None


def _printable(text: str) -> str:
    """The text with its control characters spelled out, so that no file drives the terminal."""
    return "".join(c if c.isprintable() or c == "\xa0" else ascii(c)[1:-1] for c in text)


def mute(stream: TextIO) -> None:
    """Discard whatever else is written, which Python would otherwise try again as it ends."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def say_json(report: object) -> None:
    from msgspec import to_builtins

    say(*json.dumps(to_builtins(report), indent=2).split("\n"))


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
        task = bar.add_task(label, total=total)
        drawn = monotonic()

        def advance(step: int) -> None:
            nonlocal drawn
            bar.advance(task, step)
            if monotonic() - drawn > 0.1:
                bar.refresh()
                drawn = monotonic()

        yield advance
