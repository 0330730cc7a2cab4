"""Long jobs announce their progress here. Nothing is shown unless a display is installed."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

display: ContextVar[Display | None] = ContextVar("display", default=None)


def track(label: str, total: int | None = None) -> AbstractContextManager[Advance]:
    show = display.get()
    return show(label, total) if show else nullcontext(lambda _: None)
