"""Which of a maintainer's columns holds each of our keys."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from foreseal.protocols.questions.recipe import Settings
from foreseal.protocols.questions.records import Question
from foreseal.support.errors import InputError, suggest
from foreseal.support.tables import column_key

QUESTION_KEYS: tuple[str, ...] = Question.__struct_fields__
# A column of this name holds answers too, and says that each is an option and not its position.
RIGHT_OPTION = "right_option"
# Why a question is void. It is kept as the answer's `source`.
REASON = "reason"
ANSWER_KEYS = ("id", "answer", "status", "source", RIGHT_OPTION, REASON)
KEYS = tuple(dict.fromkeys((*QUESTION_KEYS, *ANSWER_KEYS)))

# In a forecasting contest, a column of either name may be private, so it has to be asked for.
_MATERIAL = ("context", "image")
# A test with right answers has no use for these, and a recipe may keep such a column as a detail.
_MEASURES = ("unit", "quantiles")
# What published benchmarks call our keys.
_USUAL = {
    "text": ("question",),
    "options": ("choices",),
    "answer": ("answers",),
    "context": ("passage",),
    "scopes": ("split",),
}

# One column, or for options one each.
Names = str | tuple[str, ...]


@dataclass(frozen=True)
class ColumnNames:
    """`named` are the names given for this command, which go before those that `rules` remember."""

    named: Mapping[str, Names]
    rules: Settings
    has_documents: bool = False

    def __post_init__(self) -> None:
        for key, name in self.named.items():
            if key not in KEYS:
                raise InputError(f"columns: {key!r} is no key{suggest(key, KEYS)}")
            if not isinstance(name, str) and (key != "options" or len(name) < 2):
                raise InputError(f"columns: {key} takes one name; only options take two or more")

    def is_read(self, key: str) -> bool:
        is_asked_for = key in self.named or key in self.rules.columns
        if key in _MEASURES:
            is_a_detail = key in map(column_key, self.rules.details)
            return is_asked_for or not (is_a_detail or self.rules.asks_for_answers)
        if key == "cutoff":
            return is_asked_for or self.has_documents
        return key not in _MATERIAL or is_asked_for or self.rules.asks_for_answers

    def found(self, names: Sequence[str], keys: Sequence[str]) -> dict[str, Names]:
        """The columns of a table that hold some keys."""
        written = {column_key(name): name for name in names}
        found: dict[str, Names] = {}
        for key in filter(self.is_read, keys):
            for candidate in self._candidates(key, keys):
                own = tuple(written.get(column_key(each), each) for each in each_name(candidate))
                if column_key(own[0]) in written:
                    found[key] = own[0] if isinstance(candidate, str) else own
                    break
        return found

    def _candidates(self, key: str, keys: Sequence[str]) -> list[Names]:
        if key in self.named:
            is_id_of_answers = key == "id" and keys is ANSWER_KEYS
            return [self.named[key], key] if is_id_of_answers else [self.named[key]]
        usual = _USUAL.get(key, ()) if self.rules.asks_for_answers else ()
        # A column that has another use is never taken for this key by its name alone.
        taken = {*self.named.values(), *self.rules.details}
        free = [name for name in usual if name not in taken]
        return [self.rules.columns.get(key, key), key, *free]


def each_name(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else names
