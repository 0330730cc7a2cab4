"""The process around a command: its streams, its warnings and Ctrl-C."""

import errno
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

from foreseal.cli.terminal import mute, say
from foreseal.support.errors import IncompleteError, InputWarning

_GRACE = 3  # seconds
_STOPS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def as_command() -> Iterator[None]:
    """Run a block as the whole of this process's work."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # the caller closed it, and wants only the exit code
            setattr(sys, name, open(os.devnull, "w"))  # noqa: PTH123, SIM115
    with _stopping_once(), _printing_warnings():
        try:
            yield
        except OSError as error:  # public functions raise none, so this is from printing the help
            if error.errno != errno.ENOSPC or error.filename:
                raise
            mute(sys.stdout)
            raise IncompleteError(f"standard output: {error.strerror}") from None


@contextmanager
def _stopping_once() -> Iterator[None]:
    """The first signal starts the clean-up, which a second would leave hanging on its workers.

    One that comes after the grace ends the process at once.
    """
    first: float | None = None

    def stop(number: int, frame: object) -> None:
        nonlocal first
        if first is None:
            first = monotonic()
            raise KeyboardInterrupt
        if monotonic() - first > _GRACE:
            os._exit(128 + number)

    wanted = [each for each in _STOPS if signal.getsignal(each) != signal.SIG_IGN]
    before = {each: signal.signal(each, stop) for each in wanted}
    try:
        yield
    finally:
        if first is None:  # otherwise Python has yet to wait for the workers, as it ends
            for each, handler in before.items():
                signal.signal(each, handler)


@contextmanager
def _printing_warnings() -> Iterator[None]:
    usual = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *more: Any, **rest: Any) -> None:
        if category is InputWarning:
            say(f"warning: {message}", file=sys.stderr)
        else:
            usual(message, category, *more, **rest)

    with warnings.catch_warnings(action="default", category=InputWarning):
        warnings.showwarning = show
        yield
