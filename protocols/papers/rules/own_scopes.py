"""`[scopes]`: a maintainer's own sets of questions about papers, by field and period."""

from collections.abc import Collection, Iterator, Mapping
from fnmatch import fnmatchcase

from foreseal.schemas.base import Line, Record
from foreseal.schemas.recipe import Flaw
from foreseal.schemas.rounds import round_scope
from foreseal.support.errors import suggest

_RESERVED = ("auxiliary", "core", "extended")


class OwnScope(Record, frozen=True, omit_defaults=True):
    """A part of `extended`. A list that is left out admits all, and `*` stands for any text."""

    fields: tuple[Line, ...] = ()
    periods: tuple[Line, ...] = ()

    def admits(self, field: str, period: str) -> bool:
        return _matches(field, self.fields) and _matches(period, self.periods)


def scope_flaws(
    scopes: Mapping[str, OwnScope], fields: Collection[str], periods: Collection[str]
) -> Iterator[Flaw]:
    for name, scope in scopes.items():
        if name in _RESERVED or name.startswith(round_scope("")):
            yield ("scopes", name), "this name is reserved; choose another"
        for key, known in (("fields", fields), ("periods", periods)):
            for pattern in getattr(scope, key):
                if not any(_matches(each, [pattern]) for each in known):
                    message = f"{pattern!r} is none of the recipe's {key}{suggest(pattern, known)}"
                    yield ("scopes", name, key), message


def _matches(name: str, patterns: Collection[str]) -> bool:
    return not patterns or any(fnmatchcase(name, pattern) for pattern in patterns)
