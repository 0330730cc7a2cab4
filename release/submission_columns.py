"""Which columns of a submission hold our keys, whatever the file calls them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

from foreseal.schemas.plain_answers import ANSWER, OUTPUT, TEXT_SHOWN
from foreseal.schemas.rules import Rules
from foreseal.support.errors import InputError, excerpt, suggest
from foreseal.support.tables import UNSAVED, Cells, column_key, nested

# What `run` says of itself in each row.
ABOUT = ("forecaster", "privileged", "later_text")
# What else a model's output goes by.
_OTHER_OUTPUTS = ("prediction", "predictiontext", "pred", "response", "completion", "generation")
# A column that may hold the model's answers, while the one that we would read holds the right ones.
_SUSPECT = re.compile("pred|output|respon|complet|generat|guess|.answer|answer.")
_MEASURE = re.compile("token|time|length|at$|start$")


class SubmissionColumns:
    """A column that the user names goes first, then our own name, and then the recipe's.

    Args:
        protocol: The release's.
        recipe: The release's.
        keys: Those under which a row may give a prediction.
        named: The user's own name for each of some keys.
        only_ours: Know neither `output` nor any other name, as pages of format 1 did not.
    """

    def __init__(
        self,
        protocol: Rules,
        recipe: Any,
        keys: Sequence[str],
        named: Mapping[str, str],
        only_ours: bool,
    ) -> None:
        forms = [*protocol.long_columns, *((key,) for key in keys)]
        self._forms = [form for form in forms if not only_ours or form != (OUTPUT,)]
        self._predicting = frozenset(chain.from_iterable(self._forms))
        keys = ("id", *ABOUT, *self._predicting)
        if unknown := [key for key in named if key not in keys]:
            raise InputError(
                *(f"--column: {key!r} is no key{suggest(key, keys)}" for key in unknown)
            )
        self._named = named
        self._keys = {column_key(key): key for key in (*keys, TEXT_SHOWN)}
        self._others = () if only_ours else protocol.column_names(recipe)
        self._only_ours = only_ours
        self._pairs = lru_cache(self._pairs_of)

    @property
    def wanted(self) -> str:
        """The columns that a table needs, in words."""
        if self._named:
            return " and ".join(map(repr, ({"id": "id"} | dict(self._named)).values()))
        return " or ".join(", ".join(("id", *form)) for form in self._forms)

    def is_header(self, names: list[str]) -> bool:
        keys = {key for key, _ in self._pairs(tuple(names))}
        return {"id", *self._named} <= keys and any(map(keys.issuperset, self._forms))

    def own_keys(self, row: dict[str, Any]) -> dict[str, Any]:
        """A row with only the keys that mean something and have a value. Raises ValueError."""
        own: dict[str, Any] = {}
        pairs = self._pairs(tuple(row))
        for key, name in pairs:
            if (value := row[name]) is None or (isinstance(value, str) and not value.strip()):
                continue
            if isinstance(value, dict) and UNSAVED in value:
                kind = excerpt(value[UNSAVED])
                raise ValueError(
                    f"{name!r} holds an object of the type {kind}; give text or numbers"
                )
            if key in own:
                raise ValueError(f"the key {key!r} is given in two spellings; keep one")
            is_spelt = isinstance(row, Cells) and key not in (ANSWER, OUTPUT, TEXT_SHOWN)
            own[key] = _filled(_from_cell(value) if is_spelt else value)
        plain = [name for key, name in pairs if key in (ANSWER, OUTPUT)]
        if plain and self._predicting.intersection(own) <= {ANSWER, OUTPUT}:
            self._require_one(tuple(row), tuple(plain))
            if not own.keys() & {ANSWER, OUTPUT}:
                own[ANSWER] = ""  # a blank answer is an answer, and a wrong one
        return own

    def _require_one(self, names: tuple[str, ...], plain: tuple[str, ...]) -> None:
        """An entrant's table often has the right answers too. Those must never be scored unasked."""
        is_chosen = self._only_ours or not self._predicting.isdisjoint(self._named)
        if is_chosen:
            return
        rivals = list(plain[1:])
        if dict(self._pairs(names)).get(ANSWER) in plain:
            rivals += [name for name in _suspects(names) if name not in plain]
        if rivals:
            raise ValueError(
                f"both {plain[0]!r} and {rivals[0]!r} could hold the model's answers; name the one to "
                f"score, as in --column answer={rivals[0]}"
            )

    def _pairs_of(self, names: tuple[str, ...]) -> list[tuple[str, str]]:
        """Our key for each of a row's names that has one."""
        written = {column_key(name): name for name in names}
        named = [(key, written.get(column_key(name))) for key, name in self._named.items()]
        pairs = [(key, name) for key, name in named if name is not None]
        pairs += self._under_our_names(names)

        def is_lacking(key: str) -> bool:
            found = {*self._named, *(each for each, _ in pairs)}
            return (
                self._predicting.isdisjoint(found) if key in self._predicting else key not in found
            )

        if OUTPUT in self._predicting and is_lacking(OUTPUT):
            pairs += [(OUTPUT, written[name]) for name in _OTHER_OUTPUTS if name in written]
        for key, name in self._others:
            if is_lacking(key) and column_key(name) in written:
                pairs.append((key, written[column_key(name)]))
        return pairs

    def _under_our_names(self, names: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        """But for the keys and the columns that the user has chosen otherwise."""
        replaced = set(self._named)
        if not self._predicting.isdisjoint(self._named):
            replaced |= {ANSWER, OUTPUT}
        taken = set(map(column_key, self._named.values()))
        for name in names:
            key = self._keys.get(column_key(name))
            is_best_spelling = key == name or key not in names
            if key and is_best_spelling and key not in replaced and column_key(name) not in taken:
                yield key, name


@lru_cache
def _suspects(names: tuple[str, ...]) -> list[str]:
    keys = {name: column_key(name) for name in names}
    return [name for name, key in keys.items() if _SUSPECT.search(key) and not _MEASURE.search(key)]


def _from_cell(cell: object) -> object:
    """The object, or list of objects, that a cell spells. An option such as `[0,10]` stays text."""
    value = nested(cell)
    parts = value if isinstance(value, list) else [value]
    return value if all(isinstance(part, dict) for part in parts) else cell


def _filled(value: object) -> object:
    """An object without its nulls: Parquet and `datasets` give each row the keys of all rows."""
    if isinstance(value, dict) and None in value.values():
        return {key: inner for key, inner in value.items() if inner is not None}
    return value
