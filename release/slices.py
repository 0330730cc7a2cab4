"""Slices: the part of a scope that a user picks out by its questions' keys, such as one period."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from foreseal.release.reader import Release
from foreseal.schemas.base import Record
from foreseal.support.dates import day_given
from foreseal.support.errors import InputError, excerpt, suggest

# For each key, the value or values that a question may have.
Where = Mapping[str, str | Sequence[str]]


class Slice(Record, frozen=True):
    """The questions that have one of the values of each key in `where`, from a cutoff on."""

    where: dict[str, tuple[str, ...]]
    from_cutoff: date | None = None

    @classmethod
    def given(
        cls,
        where: Where | None = None,
        cutoff: date | str | None = None,
        from_cutoff: date | str | None = None,
        **keys: str | Sequence[str],
    ) -> "Slice | None":
        """The slice that a command's options name, or None if they name none."""
        if cutoff is not None:
            keys["cutoff"] = day_given("--cutoff", cutoff).isoformat()
        allowed: dict[str, list[str]] = defaultdict(list)
        for key, values in (*keys.items(), *(where or {}).items()):
            allowed[key] += map(str, values if isinstance(values, list | tuple | set) else [values])
        named = {key: tuple(sorted(set(allowed[key]))) for key in sorted(allowed) if allowed[key]}
        first = None if from_cutoff is None else day_given("--from-cutoff", from_cutoff)
        return cls(named, first) if named or first else None

    def of(self, release: Release, questions: Sequence[Any]) -> list[Any]:
        """Raises InputError for a key or value that no question has, and if nothing is left."""
        for key, values in self.where.items():
            groups = grouped(release, questions, key)
            if unknown := [value for value in values if value not in groups]:
                raise InputError(
                    *(
                        f"none of these questions has the {key} {excerpt(value)}"
                        f"{suggest(value[:300], groups)}"
                        for value in unknown
                    )
                )
        chosen = [each for each in questions if self.admits(release, each)]
        if not chosen:
            raise InputError(f"none of these questions has {self}")
        return chosen

    def admits(self, release: Release, question: Any) -> bool:
        facets = release.protocol.facets(question) if self.where else {}
        cutoff, _ = release.protocol.occasion(question)
        matches = all(facets.get(key, "") in values for key, values in self.where.items())
        return matches and cutoff >= (self.from_cutoff or date.min)

    def __str__(self) -> str:
        parts = [f"the {key} {' or '.join(values)}" for key, values in self.where.items()]
        parts += [f"a cutoff from {self.from_cutoff} on"] if self.from_cutoff else []
        return ", ".join(parts)


def sliced(release: Release, questions: Sequence[Any], part: Slice | None) -> list[Any]:
    return part.of(release, questions) if part else list(questions)


def grouped(release: Release, questions: Sequence[Any], key: str) -> dict[str, list[Any]]:
    """The questions by their value of a key, in its order. Those without one are under ""."""
    groups = defaultdict(list)
    known = set[str]()
    for question in questions:
        facets = release.protocol.facets(question)
        known.update(facets)
        groups[facets.get(key, "")].append(question)
    if key not in known:
        raise InputError(f"these questions have no key {excerpt(key)}{suggest(key[:300], known)}")
    return dict(sorted(groups.items()))
