"""The recipe of a release that is made from papers: its corpus, fields and periods."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from itertools import filterfalse
from typing import Annotated, ClassVar, Literal, Self

from msgspec import UNSET, Meta, UnsetType, field
from msgspec.structs import replace

from foreseal.protocols.papers.rules.calibrations import Calibration
from foreseal.protocols.papers.rules.own_scopes import OwnScope, scope_flaws
from foreseal.schemas.base import Line, Name, Record
from foreseal.schemas.recipe import Flaw, Key, Recipe, Round, RoundTable
from foreseal.schemas.times import Window, midnight, spell_time
from foreseal.support.errors import InputError
from foreseal.support.tokens import tokens

# With longer, a team could choose among its forecasts after seeing the outcome.
LATEST_CLOSE = timedelta(days=7)
USUAL_CLOSE = timedelta(days=3)
Labels = Literal["derived", "asserted"]
# Terms that keep a paper out, whatever else it matches. The key is written only if it is set.
NotTerms = tuple[str, ...] | UnsetType


class Corpus(Record, frozen=True):
    start: date = field(name="from")
    until: date
    categories: tuple[Line, ...] = ()
    # The terms of records that are not arXiv's. It is left out of `recipe.json` unless it is set.
    notice: str | UnsetType = UNSET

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
    not_terms: NotTerms = UNSET


class Codebook(Record, frozen=True, kw_only=True):
    """One field. `selected` is null where the corpus decides it."""

    id: Name
    name: Line
    core: bool = False
    terms: Annotated[tuple[str, ...], Meta(min_length=1)]
    not_terms: NotTerms = UNSET
    selected: Annotated[tuple[Name, ...], Meta(min_length=2)] | None = None
    directions: Annotated[tuple[Direction, ...], Meta(min_length=2)]


class Labeller(Record, frozen=True):
    """Who or what made imported memberships."""

    kind: Literal["model", "people", "other"]
    name: Line
    details: dict[str, str] = field(default_factory=dict)


class CorpusTable(Corpus, frozen=True):
    """The table `[corpus]` as its author writes it, with what stays on their machine."""

    sources: tuple[Line, ...] = ()
    columns: dict[str, Line] = field(default_factory=dict)
    encoding: Line | None = None
    calibrations: tuple[Line, ...] = ()


class _Scoped(Recipe, frozen=True, kw_only=True, omit_defaults=True):  # written last, and if set
    scopes: dict[Name, OwnScope] = field(default_factory=dict)
    calibrations: tuple[Calibration, ...] = ()


class PaperRecipe(_Scoped, frozen=True):
    """Rules whose answers follow from the papers of each field and period."""

    corpus: Corpus

    usual_close: ClassVar = USUAL_CLOSE
    fixed_keys: ClassVar = (("corpus", "until"),)
    descriptive_keys: ClassVar = (("dataset",), ("calibrations",), ("corpus", "notice"))
    # The table that holds the periods.
    table: ClassVar[str]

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

    @property
    def has_directions(self) -> bool:
        return any(codebook.directions for codebook in self.codebooks)

    @property
    def not_before(self) -> datetime | None:
        return None if self.dataset.synthetic else midnight(self.corpus.until)

    def window(self, period: str) -> Window:
        """The days whose papers decide a period. Raises ValueError for another kind of period."""
        raise NotImplementedError

    def has_ended(self, period: str) -> bool:
        return self.window(period).end <= self.corpus.until

    def with_period(self, period: str) -> Self:
        raise NotImplementedError

    def with_periods_of(self, ancestor: "PaperRecipe") -> Self:
        """The recipe without the periods that `resolve` may have added since."""
        raise NotImplementedError

    def with_labels(self, labels: Labels, labeller: Labeller | None) -> Self:
        raise NotImplementedError

    def new_round(self, name: str, asked: RoundTable) -> Round:
        start = midnight(self.window(name).start)
        return Recipe.new_round(self, name, replace(asked, deadline=asked.deadline or start))

    def with_round(self, name: str, asked: RoundTable) -> Self:
        if self.window(name).end <= self.corpus.until or name < self.periods[0]:
            raise ValueError(f"{name} cannot be opened: it has ended, or precedes the first period")
        return Recipe.with_round(self.with_period(name), name, asked)

    def advanced(self, until: date | None) -> Self:
        if until is None:  # the next release only adds a roster, or hands over
            return self
        if until <= self.corpus.until:
            raise InputError(f"--until must be later than the release's own, {self.corpus.until}")
        return replace(self, corpus=replace(self.corpus, until=until))

    def rewound(self, ancestor: Self) -> Self:
        recipe = Recipe.rewound(self.with_periods_of(ancestor), ancestor)
        # A round for a period that had ended was added after the fact, and must show as a change.
        belated = {name: each for name, each in self.rounds.items() if ancestor.has_ended(name)}
        corpus = replace(self.corpus, until=min(self.corpus.until, ancestor.corpus.until))
        return replace(recipe, corpus=corpus, rounds=recipe.rounds | belated)

    def flaws(self) -> Iterator[Flaw]:
        yield from Recipe.flaws(self)
        yield from scope_flaws(self.scopes, self.fields, self.periods)
        if self.corpus.start >= self.corpus.until:
            message = f"until ({self.corpus.until}) must be after from ({self.corpus.start})"
            yield ("corpus", "until"), message
        asked = [each for each in self.periods if self.has_ended(each) or each in self.rounds]
        if self.periods and not asked:
            message = (
                f"no period ends by until ({self.corpus.until}), so there is nothing to ask; "
                f"move `until`, or open a round with [rounds.{self.periods[0]}]"
            )
            yield (self.table, "periods"), message
        for period, round in self.rounds.items():
            if period not in self.periods:
                yield ("rounds", period), f"the round {period} is not among the listed periods"
            elif round.closes > (latest := midnight(self.window(period).start) + LATEST_CLOSE):
                message = f"a round needs deadline <= closes <= {spell_time(latest)}"
                yield ("rounds", period), f"{message}, but closes {spell_time(round.closes)}"


def field_flaws(home: Key, codebooks: Sequence[Codebook]) -> Iterator[Flaw]:
    seen = set()
    for place, codebook in enumerate(codebooks):
        if codebook.id in seen:
            yield (*home, place, "id"), f"another codebook also has the id {codebook.id!r}"
        seen.add(codebook.id)
        yield from term_flaws((*home, place), codebook)


def term_flaws(home: Key, owner: Codebook | Direction) -> Iterator[Flaw]:
    for name, terms in (("terms", owner.terms), ("not_terms", owner.not_terms or ())):
        key = (*home, name)
        for term in filterfalse(tokens, terms):
            yield key, f"the term {term!r} has no ASCII letter or digit, so it can match nothing"
