"""The cap on what one command may pay for."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from foreseal.schemas.runs import Model
from foreseal.support.errors import IncompleteError

_CHARACTERS_PER_TOKEN = 4


def rough_tokens(value: object) -> int:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return len(text) // _CHARACTERS_PER_TOKEN + 1


class Budget:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._lock = threading.Lock()
        self.calls = self._tokens = 0

    @contextmanager
    def reserving(self, tokens: int) -> Iterator[None]:
        """Hold a call's worst cost while it runs, so that calls in flight cannot pass the cap together."""
        with self._lock:
            for flag, cap, need in (
                ("--max-calls", self._model.max_calls, self.calls + 1),
                ("--max-tokens", self._model.max_tokens, self._tokens + tokens),
            ):
                if cap is not None and need > cap:
                    raise IncompleteError(
                        f"the next call could pass {flag} {cap}; run this again to go on"
                    )
            self.calls += 1
            self._tokens += tokens
        try:
            yield
        finally:
            self.spend(-tokens)

    def spend(self, tokens: int) -> None:
        with self._lock:
            self._tokens += tokens
