"""The earlier states of a large mapping, each of which takes only the room of what differs."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping
from operator import itemgetter
from typing import TypeVar

T = TypeVar("T")


class EarlierState(Mapping[str, T]):
    """A mapping as it was one step before `newer`. Make at most one for each newer state.

    Args:
        newer: The state after it.
        changed: What it held under each key that differs, or None where it held nothing.
    """

    def __init__(self, newer: Mapping[str, T], changed: Mapping[str, T | None]) -> None:
        self.newer = newer
        self.changed = changed.keys()
        was_there = sum(value is not None for value in changed.values())
        self._size = len(newer) - sum(key in newer for key in changed) + was_there
        # All the states share the newest one, and each key's values by how many steps back they lie.
        self._newest: Mapping[str, T] = newer
        self._values: dict[str, list[tuple[int, T | None]]] = {}
        self._steps: int = 1
        if isinstance(newer, EarlierState):
            self._newest = newer._newest
            self._values = newer._values
            self._steps = newer._steps + 1
        for key, value in changed.items():
            self._values.setdefault(key, []).append((self._steps, value))

    def __getitem__(self, key: str) -> T:
        if (value := self._value(key)) is None:
            raise KeyError(key)
        return value

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and self._value(key) is not None

    def __iter__(self) -> Iterator[str]:
        return filter(self.__contains__, sorted(self._newest.keys() | self._values.keys()))

    def __len__(self) -> int:
        return self._size

    def _value(self, key: str) -> T | None:
        values = self._values.get(key, ())
        changes = bisect_right(values, self._steps, key=itemgetter(0))
        return values[changes - 1][1] if changes else self._newest.get(key)


def changed_keys(newer: Mapping[str, T], older: Mapping[str, T]) -> Collection[str]:
    """All the keys under which two mappings differ, and perhaps a few more."""
    if isinstance(older, EarlierState) and older.newer is newer:
        return older.changed
    return {key for key in newer.keys() | older.keys() if newer.get(key) != older.get(key)}
