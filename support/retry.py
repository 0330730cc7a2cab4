"""Trying again through an outage."""

import math
import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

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
    import tenacity

    planned = list(pauses)

    def may_pass(error: BaseException) -> bool:
        return isinstance(error, Outage) and error.asked <= longest

    def sit_out(state: Any) -> None:
        outage = state.outcome.exception()
        if (wait or time.sleep)(max(planned[state.attempt_number - 1], outage.asked)):
            raise outage

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception(may_pass),
        stop=tenacity.stop_after_attempt(len(planned) + 1),
        before_sleep=sit_out,
        sleep=lambda seconds: None,  # tenacity's own sleep cannot end the attempts
        reraise=True,
    )(attempt)


def is_transient(status: int) -> bool:
    return status in (408, 429) or status >= 500
