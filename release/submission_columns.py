"""Which columns of a submission hold our keys, whatever the file calls them."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import chain
from typing import Any

from foreseal.schemas.plain_answers import ANSWER, OUTPUT
from foreseal.schemas.rules import Rules
from foreseal.support.errors import InputError, suggest
from foreseal.support.tables import Cells, column_key, nested

# What `run` says of itself in each row.
ABOUT = ("forecaster", "privileged", "later_text")
# What else a model's output goes by.
_LIKE_OUTPUT = ("prediction", "predictiontext", "pred", "response", "completion")


class SubmissionColumns:
    """A column that the user names goes first, then our own name, and then the recipe's.

    Args:
        protocol: The release's.
        recipe: The release's.
        named: The user's own name for each of some keys.
        only_ours: Know neither `output` nor any other name, as pages of format 1 did not.
    """

    def __init__(
        self, protocol: Rules, recipe: Any, named: Mapping[str, str], only_ours: bool
    ) -> None:
        forms = [*protocol.long_columns, *((key,) for key in protocol.forecast_keys)]
        self._forms = [form for form in forms if not only_ours or form != (OUTPUT,)]
        self._predicting = frozenset(chain.from_iterable(self._forms))
        keys = ("id", *ABOUT, *self._predicting)
        if unknown := [key for key in named if key not in keys]:
            raise InputError(
                *(f"--column: {key!r} is no key{suggest(key, keys)}" for key in unknown)
            )
        self._named = named
        self._keys = {column_key(key): key for key in keys}
        self._others = () if only_ours else protocol.column_names(recipe)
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
            if key in own:
                raise ValueError(f"the key {key!r} is given in two spellings; keep one")
            is_spelt = isinstance(row, Cells) and key not in (ANSWER, OUTPUT)
            own[key] = _filled(_from_cell(value) if is_spelt else value)
        if self._predicting.isdisjoint(own) and any(key in (ANSWER, OUTPUT) for key, _ in pairs):
            own[ANSWER] = ""  # a blank answer is an answer, and a wrong one
        return own

    def _pairs_of(self, names: tuple[str, ...]) -> list[tuple[str, str]]:
        """Our key for each of a row's names that has one."""
        written = {column_key(name): name for name in names}
        chosen = {key: column_key(name) for key, name in self._named.items()}
        pairs = [(key, written[name]) for key, name in chosen.items() if name in written]
        is_predicted = not self._predicting.isdisjoint(chosen)
        replaced = {*chosen, *((ANSWER, OUTPUT) if is_predicted else ())}
        for name in names:
            key = self._keys.get(column_key(name))
            is_best_spelling = key == name or key not in names
            is_taken = key in replaced or column_key(name) in chosen.values()
            if key and is_best_spelling and not is_taken:
                pairs.append((key, name))
        return self._with_others(pairs, written)

    def _with_others(
        self, pairs: list[tuple[str, str]], written: Mapping[str, str]
    ) -> list[tuple[str, str]]:
        predicted = self._predicting.intersection(key for key, _ in pairs)
        may_guess = self._predicting.isdisjoint(self._named)
        # Beside `answer` too: that may be the right answer, which must never be scored unasked.
        if may_guess and OUTPUT in self._predicting and predicted <= {ANSWER}:
            pairs += [(OUTPUT, written[name]) for name in _LIKE_OUTPUT if name in written]
        for key, name in self._others:
            found = dict(pairs)
            is_lacking = key not in found
            if key in self._predicting:
                is_lacking = may_guess and self._predicting.isdisjoint(found)
            if is_lacking and key not in self._named and column_key(name) in written:
                pairs.append((key, written[column_key(name)]))
        return pairs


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
