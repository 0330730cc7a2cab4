"""Every error that Foreseal raises on purpose, with the exit code that it stands for."""

import warnings
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import wraps
from typing import ParamSpec, TypeVar

from foreseal.support import limits

_SHOWN = 10

P = ParamSpec("P")
T = TypeVar("T")


class ForesealError(Exception):
    """Base error. `problems` holds every cause; the message shows the first few."""

    exit_code = 3

    @property
    def problems(self) -> tuple[str, ...]:
        return self.args

    def __str__(self) -> str:
        lines = list(self.problems[:_SHOWN])
        if len(self.problems) > _SHOWN:
            lines.append(f"... and {len(self.problems) - _SHOWN:,} more")
        return "\n".join(lines)


class CheckError(ForesealError):
    """A check failed: the bytes are not what they claim to be."""

    exit_code = 1


class InputError(ForesealError):
    """Wrong usage, or input that cannot be read."""

    exit_code = 2


class IncompleteError(ForesealError):
    """The job could not be finished or checked: the network, the disk, a newer format."""

    exit_code = 3


class InputWarning(UserWarning):
    """Input was read in a way that may not be the one that was meant."""


def warn(message: str) -> None:
    """Warn where there is no report to do it. The command line prints this on standard error."""
    warnings.warn(message, InputWarning, stacklevel=2)


class RowsName(str):
    """What messages call a table in memory, which has rows and no lines."""


def line_in_words(name: object, line: int) -> str:
    """Rows in memory count from 0, as Python does."""
    return f"row {line - 1}" if isinstance(name, RowsName) else f"line {line}"


def line_of(name: object, line: int) -> str:
    """How a message about one line of a file begins."""
    if isinstance(name, RowsName):
        return f"{name}, {line_in_words(name, line)}"
    return f"{name}:{line}"


class Problems:
    """The problems of one file, by line. Reading ends when there are too many to be of use."""

    def __init__(self, name: object, most: int | None = None) -> None:
        self.name = name
        self._most = most or limits.PROBLEMS
        self._found: list[tuple[int, str]] = []

    def __len__(self) -> int:
        return len(self._found)

    def add(self, line: int, message: str) -> None:
        """Note one problem. Past the limit, raise an InputError that holds those so far."""
        if len(self._found) == self._most:
            more = f"{self.name}: it has more than {self._most:,} problems; these are the first"
            raise InputError(more, *self.placed())
        self._found.append((line, message))

    def raise_any(self) -> None:
        """Raise one InputError that holds them all, if there are any."""
        if self._found:
            raise InputError(*self.placed())

    def placed(self) -> list[str]:
        return [f"{line_of(self.name, line)}: {message}" for line, message in sorted(self._found)]


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or the choices."""
    choices = sorted(known)
    if nearest := get_close_matches(word.lower(), choices, n=1) or get_close_matches(word, choices):
        return f"; did you mean {nearest[0]!r}?"
    return f"; choose from {', '.join(choices)}" if 0 < len(choices) <= 20 else ""


def excerpt(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 80 else text[:77] + "..."


def public(function: Callable[P, T]) -> Callable[P, T]:
    """Mark an entry point, so that trouble with the file system leaves it as one of our errors."""

    @wraps(function)
    def entry(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return function(*args, **kwargs)
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            wrong_path = (
                FileNotFoundError | FileExistsError | IsADirectoryError | NotADirectoryError
            )
            kind = InputError if isinstance(error, wrong_path) else IncompleteError
            raise kind(f"{place}{error.strerror or error}") from error
        except MemoryError:
            raise IncompleteError("there is not enough memory to go on") from None

    return entry
