"""An ordered map over processes that holds only a few items at a time."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TypeVar

from foreseal.support.errors import IncompleteError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Forking spares callers the `if __name__ == "__main__"` guard, but is safe on Linux alone.
_CONTEXT = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")

_job: Callable[[Any], Any]


def parallel_map(
    job: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[Result]:
    """Each item's result, in order. `job` goes to a worker once, so it may be large or cache."""
    items = iter(items)
    head = list(islice(items, 2))
    if workers == 1 or len(head) < 2:
        yield from map(job, chain(head, items))
        return
    pool = ProcessPoolExecutor(workers, _CONTEXT, _start, (job,))
    try:
        yield from in_order(pool, _work, chain(head, items), 2 * workers + 1)
    except BrokenProcessPool:
        raise IncompleteError("a worker died, perhaps out of memory; try --workers 1") from None
    finally:
        pool.shutdown(cancel_futures=True)


def in_order(
    pool: Executor, job: Callable[[Item], Result], items: Iterable[Item], at_once: int
) -> Iterator[Result]:
    """Like `pool.map`, but it takes only `at_once` items ahead of the results that were read."""
    pending: deque[Future[Result]] = deque()
    for item in items:
        pending.append(pool.submit(job, item))
        if len(pending) >= at_once:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


class Turns:
    """A queue in which a `parallel_map`'s items, numbered from 0, do one part of their work."""

    def __init__(self) -> None:
        self._changed = _CONTEXT.Condition()
        self._current = _CONTEXT.RawValue("q")

    @contextmanager
    def item(self, number: int) -> Iterator[Callable[[], object]]:
        """The function that waits for the turn. The turn passes on even after an error."""

        def wait() -> None:
            with self._changed:
                self._changed.wait_for(lambda: self._current.value == number)

        try:
            yield wait
        finally:
            wait()
            with self._changed:
                self._current.value += 1
                self._changed.notify_all()


def _start(job: Callable[[Any], Any]) -> None:
    global _job
    _job = job
    gc.disable()  # an item makes very many records and few cycles, so it is collected once
    gc.freeze()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_follow_parent, daemon=True).start()


def _follow_parent() -> None:
    """End this worker if its parent is killed. It would otherwise wait for work for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(item: Any) -> Any:
    gc.collect()
    return _job(item)
