"""`recipe.json`: every rule of a release, with defaults filled in and no local path."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from typing import Annotated, Any, ClassVar, Literal, Self

from msgspec import Meta, field

from foreseal.schemas.base import Line, Name, Record, whole
from foreseal.schemas.periods import AnyPeriod, Window, midnight, spell_time
from foreseal.support.tokens import tokens

# With longer, a team could choose among its forecasts after seeing the outcome.
LATEST_CLOSE = timedelta(days=7)
USUAL_CLOSE = timedelta(days=3)

Labels = Literal["derived", "asserted"]
Time = Annotated[datetime, Meta(tz=True)]
License = Annotated[
    str, Meta(pattern=whole("[A-Za-z0-9.+_-]+"), description="a licence id such as cc-by-4.0")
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


class Corpus(Record, frozen=True):
    start: date = field(name="from")
    until: date
    categories: tuple[Line, ...] = ()

    @property
    def window(self) -> Window:
        return Window(self.start, self.until)

    def admits(self, categories: tuple[str, ...]) -> bool:
        return not self.categories or any(name in self.categories for name in categories)


class Direction(Record, frozen=True):
    id: Name
    name: Line
    scope: str
    terms: tuple[str, ...] = ()


class Codebook(Record, frozen=True, kw_only=True):
    """One field. `selected` is null where the corpus decides it."""

    id: Name
    name: Line
    core: bool = False
    terms: Annotated[tuple[str, ...], Meta(min_length=1)]
    selected: Annotated[tuple[Name, ...], Meta(min_length=2)] | None = None
    directions: Annotated[tuple[Direction, ...], Meta(min_length=2)]


class Labeller(Record, frozen=True):
    """Who or what made imported memberships."""

    kind: Literal["model", "people", "other"]
    name: Line
    details: dict[str, str] = field(default_factory=dict)


class Round(Record, frozen=True, omit_defaults=True):
    """An ideas round also names its `judge` and `embedder`, before any forecast is seen."""

    deadline: Time
    closes: Time
    judge: Line | None = None
    embedder: Line | None = None


class _Rounds(Record, frozen=True, kw_only=True):  # keyword-only, so that this key is written last
    rounds: dict[AnyPeriod, Round]


class Recipe(_Rounds, frozen=True):
    """What the protocols share. Each adds one table, and says through these methods what it means."""

    dataset: About
    corpus: Corpus

    protocol: ClassVar[str]
    question_kind: ClassVar[Any]
    answer_kind: ClassVar[Any]

    @property
    def codebooks(self) -> Sequence[Codebook]:
        raise NotImplementedError

    @property
    def periods(self) -> Sequence[str]:
        raise NotImplementedError

    @property
    def labels(self) -> Labels:
        return "derived"

    @property
    def labeller(self) -> Labeller | None:
        return None

    @property
    def fields(self) -> list[str]:
        return [codebook.id for codebook in self.codebooks]

    def window(self, period: str) -> Window:
        """The days whose papers decide a period's answers. Raises ValueError for another kind of period."""
        raise NotImplementedError

    def has_ended(self, period: str) -> bool:
        return self.window(period).end <= self.corpus.until

    def with_period(self, period: str) -> Self:
        raise NotImplementedError

    def with_periods_of(self, ancestor: "Recipe") -> Self:
        """Without the periods that `resolve` may have added since."""
        raise NotImplementedError

    def with_labels(self, labels: Labels, labeller: Labeller | None) -> Self:
        raise NotImplementedError

    def new_round(self, period: str, asked: "RoundTable") -> Round:
        deadline = asked.deadline or midnight(self.window(period).start)
        return Round(deadline, asked.closes or deadline + USUAL_CLOSE, asked.judge, asked.embedder)

    def flaws(self) -> Iterator[Flaw]:
        """The rules that a schema cannot state, each with the key that breaks it."""
        if self.corpus.start >= self.corpus.until:
            message = f"until ({self.corpus.until}) must be after from ({self.corpus.start})"
            yield ("corpus", "until"), message
        if self.periods and not any(
            self.has_ended(each) or each in self.rounds for each in self.periods
        ):
            yield (
                (self.protocol, "periods"),
                (
                    f"no period ends by until ({self.corpus.until}), so there is nothing to ask; "
                    f"move `until`, or open a round with [rounds.{self.periods[0]}]"
                ),
            )
        for period, round in self.rounds.items():
            if period not in self.periods:
                yield ("rounds", period), f"the round {period} is not among the listed periods"
                continue
            latest = midnight(self.window(period).start) + LATEST_CLOSE
            if not round.deadline <= round.closes <= latest:
                yield (
                    ("rounds", period),
                    (
                        f"a round needs deadline <= closes <= {spell_time(latest)}, but has the deadline "
                        f"{spell_time(round.deadline)} and closes {spell_time(round.closes)}"
                    ),
                )


class RoundTable(Record, frozen=True):
    """A round as it is asked for, with defaults left out."""

    deadline: Time | None = None
    closes: Time | None = None
    judge: Line | None = None
    embedder: Line | None = None


def field_flaws(home: Key, codebooks: Sequence[Codebook]) -> Iterator[Flaw]:
    seen = set()
    for place, codebook in enumerate(codebooks):
        if codebook.id in seen:
            yield (*home, place, "id"), f"another codebook also has the id {codebook.id!r}"
        seen.add(codebook.id)
        yield from term_flaws((*home, place, "terms"), codebook.terms)


def term_flaws(key: Key, terms: tuple[str, ...]) -> Iterator[Flaw]:
    for term in terms:
        if not tokens(term):
            yield key, f"the term {term!r} has no ASCII letter or digit, so it can match nothing"
