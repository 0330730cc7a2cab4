"""`recipe.json`: every rule of a release, with defaults filled in and no local path."""

from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Annotated, ClassVar, Self

from msgspec import Meta
from msgspec.structs import replace

from foreseal.schemas.base import Line, Record, whole
from foreseal.schemas.periods import spell_time
from foreseal.support.errors import InputError

Time = Annotated[datetime, Meta(tz=True)]
License = Annotated[
    str, Meta(pattern=whole("[A-Za-z0-9.+_-]+"), description="a licence id such as cc-by-4.0")
]
RoundName = Annotated[
    str,
    Meta(
        pattern=whole("[A-Za-z0-9](?:[A-Za-z0-9._-]{0,98}[A-Za-z0-9])?"),
        description="a name of letters, digits, '.', '_' and '-', such as 2027H1 or 2027-01-16",
    ),
]
Key = tuple[str | int, ...]
Flaw = tuple[Key, str]


class About(Record, frozen=True):
    name: Line
    version: Line
    license: License
    description: str = ""
    citation: str = ""
    synthetic: bool = False


class Round(Record, frozen=True, omit_defaults=True):
    """When forecasts are due, and when the roster is. A judged round also names its models."""

    deadline: Time
    closes: Time
    judge: Line | None = None
    embedder: Line | None = None


class RoundTable(Record, frozen=True):
    """A round as it is asked for, with defaults left out."""

    deadline: Time | None = None
    closes: Time | None = None
    judge: Line | None = None
    embedder: Line | None = None


class _Rounds(Record, frozen=True, kw_only=True):  # keyword-only, so that this key is written last
    rounds: dict[RoundName, Round]


class Recipe(_Rounds, frozen=True):
    """The rules of a release. A protocol's subclass adds one table, named after the protocol."""

    dataset: About

    # How long after its deadline a round closes, unless it says so itself.
    usual_close: ClassVar[timedelta] = timedelta(hours=6)

    @property
    def not_before(self) -> datetime | None:
        """The first moment at which a release with these rules can honestly exist, if they tell."""
        return None

    def flaws(self) -> Iterator[Flaw]:
        """The rules that a schema cannot state, each with the key that breaks it."""
        folded = Counter(map(str.lower, self.rounds))
        for name, round in self.rounds.items():
            if round.deadline > round.closes:
                times = f"{spell_time(round.deadline)} and closes {spell_time(round.closes)}"
                yield (
                    ("rounds", name),
                    f"a round needs deadline <= closes, but has the deadline {times}",
                )
            if folded[name.lower()] > 1:
                yield ("rounds", name), "another round's name differs from this only in case"

    def new_round(self, name: str, asked: RoundTable) -> Round:
        """Fill in a round's defaults. Raises ValueError if it cannot be had."""
        if asked.deadline is None:
            raise ValueError(f"the round {name} needs a deadline, such as 2027-01-13T23:00:00Z")
        closes = asked.closes or asked.deadline + self.usual_close
        return Round(asked.deadline, closes, asked.judge, asked.embedder)

    def with_round(self, name: str, asked: RoundTable) -> Self:
        """The recipe with one more round. Raises ValueError if it cannot be opened."""
        rounds = self.rounds | {name: self.new_round(name, asked)}
        return replace(self, rounds=dict(sorted(rounds.items())))

    def advanced(self, until: date | None) -> Self:
        """The recipe of the next release, before it gets its version and any new round."""
        if until is not None:
            raise InputError("--until is for a release of papers")
        return self

    def rewound(self, ancestor: Self) -> Self:
        """The recipe with all that `resolve` may change taken back. It must equal the ancestor's."""
        about = replace(ancestor.dataset, name=self.dataset.name, synthetic=self.dataset.synthetic)
        rounds = {name: each for name, each in self.rounds.items() if name in ancestor.rounds}
        return replace(self, dataset=about, rounds=rounds)


# The sorted ids of each named set of questions.
Scopes = dict[str, tuple[str, ...]]
