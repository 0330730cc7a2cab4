"""Trying again through an outage."""

import math
import time
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


class Outage(Exception):
    """A failure that may pass. `asked` is the wait that the server asked for, in seconds."""

    def __init__(self, reason: object, asked: float = 0) -> None:
        super().__init__(reason)
        self.asked = asked


def retry(
    attempt: Callable[[], T],
    pauses: Iterable[float],
    longest: float = math.inf,
    wait: Callable[[float], object] | None = None,
) -> T:
    """Call `attempt` again after each pause, for as long as it raises Outage.

    It gives up early if the server asks for more than `longest` seconds, or `wait` returns true.
    """
    for pause in pauses:
        try:
            return attempt()
        except Outage as outage:
            if outage.asked > longest or (wait or time.sleep)(max(pause, outage.asked)):
                raise
    return attempt()


def is_transient(status: int) -> bool:
    return status in (408, 429) or status >= 500
