"""The record of a correction: why it was made, and exactly what it changed."""

import datetime as dt
from collections.abc import Mapping
from typing import Any, Literal

from msgspec import UNSET, UnsetType

from foreseal.schemas.base import Digest, Line, Name, Record
from foreseal.schemas.recipe import RoundName
from foreseal.support.errors import excerpt
from foreseal.support.wording import counted

# The rule that changes when withheld answers are corrected. It does not tell which, or how many.
HIDDEN_CORRECTIONS = ("questions", "corrections")
_IN_SECRET = "withheld answers corrected"


class Changes(Record, frozen=True):
    """The keys in which one mapping differs from an earlier one."""

    added: tuple[str, ...]
    removed: tuple[str, ...]
    changed: tuple[str, ...]

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed)

    @property
    def ids(self) -> frozenset[str]:
        return frozenset((*self.added, *self.removed, *self.changed))


def changes(old: Mapping[str, object], new: Mapping[str, object]) -> Changes:
    changed = sorted(key for key in old.keys() & new.keys() if old[key] != new[key])
    return Changes(tuple(sorted(new.keys() - old)), tuple(sorted(old.keys() - new)), tuple(changed))


class RuleChange(Record, frozen=True):
    """One value of the recipe, which is null where it is absent. `key` names a table by its id."""

    key: tuple[str, ...]
    old: Any
    new: Any

    def __str__(self) -> str:
        if self.key == HIDDEN_CORRECTIONS:
            return f"{_IN_SECRET}, under a new commitment"
        place = " > ".join(self.key)
        if isinstance(self.old, list) and isinstance(self.new, list):
            steps = [f"{excerpt(each)} added" for each in self.new if each not in self.old]
            steps += [f"{excerpt(each)} removed" for each in self.old if each not in self.new]
            return f"{place}: {', '.join(steps) or 'put in another order'}"
        old, new = ("nothing" if each is None else excerpt(each) for each in (self.old, self.new))
        return f"{place}: from {old} to {new}"


class PaperChange(Record, frozen=True):
    """A paper's directions in one field. They are null where it is not in that field's corpus."""

    field: Name
    id: str
    date: dt.date
    old: tuple[Name, ...] | None
    new: tuple[Name, ...] | None


class Amendment(Record, frozen=True, kw_only=True):
    """How the release `version` corrects its parent. `files` are the maintainer's own."""

    format: Literal[1] = 1
    parent: Digest
    version: Line
    reason: Line
    withdrawn: tuple[str, ...]
    voided_questions: tuple[str, ...]
    voided_rounds: tuple[RoundName, ...]
    rules: tuple[RuleChange, ...]
    questions: Changes
    answers: Changes
    scopes: Changes
    files: Changes
    papers: tuple[PaperChange, ...]
    # What the withdrawn ones are, if they are not papers.
    withdrawn_kind: Literal["document"] | UnsetType = UNSET

    def __str__(self) -> str:
        return f"version {self.version} ({self.summary}): {self.reason}"

    @property
    def summary(self) -> str:
        """What changed, counted in one line. It is empty if nothing did."""
        moved = {each.id for each in self.papers}.difference(self.withdrawn)
        rules = [each for each in self.rules if each.key != HIDDEN_CORRECTIONS]
        parts = (
            (self.withdrawn, self.withdrawn_kind or "paper", "withdrawn"),
            (self.voided_rounds, "round", "voided"),
            (self.voided_questions, "question", "voided"),
            (rules, "rule", "changed"),
            (moved, "paper", "placed otherwise"),
            (self.questions.ids, "question", "changed"),
            (self.answers.ids, "answer", "changed"),
            (self.files.ids, "file", "changed"),
        )
        words = [f"{counted(len(ids), noun)} {verb}" for ids, noun, verb in parts if ids]
        if len(rules) < len(self.rules):
            words.append(_IN_SECRET)
        return ", ".join(words)
