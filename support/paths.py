"""Paths as callers give them."""

from collections.abc import Iterable
from os import PathLike
from typing import TypeVar, cast

StrPath = str | PathLike[str]
T = TypeVar("T", bound=StrPath)


def several(values: Iterable[T]) -> list[T]:
    """A lone string or path counts as one value, and not as its letters."""
    return [cast(T, values)] if isinstance(values, str | PathLike) else list(values)
