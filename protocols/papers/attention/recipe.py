"""The recipe of an attention release."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Annotated, ClassVar, Self

from msgspec import Meta, convert
from msgspec.structs import replace

from foreseal.protocols.papers.attention.records import SHARES_SHOWN, Task
from foreseal.protocols.papers.rules.periods import Period, shift, window
from foreseal.protocols.papers.rules.recipe import (
    Codebook,
    Labeller,
    Labels,
    PaperRecipe,
    field_flaws,
    term_flaws,
)
from foreseal.schemas.base import Line, Record
from foreseal.schemas.recipe import Flaw, Key
from foreseal.schemas.times import Window
from foreseal.support.errors import suggest


class AttentionTable(Record, frozen=True):
    codebooks: Annotated[tuple[Line, ...], Meta(min_length=1)]
    periods: Annotated[tuple[Period, ...], Meta(min_length=1)]
    tasks: Annotated[tuple[Task, ...], Meta(min_length=1)] = ("trend", "comparison")


class Attention(Record, frozen=True):
    periods: Annotated[tuple[Period, ...], Meta(min_length=1)]
    tasks: Annotated[tuple[Task, ...], Meta(min_length=1)]
    labels: Labels
    labeller: Labeller | None
    codebooks: Annotated[tuple[Codebook, ...], Meta(min_length=1)]


class AttentionRecipe(PaperRecipe, frozen=True):
    attention: Attention

    table: ClassVar = "attention"
    ranking_metrics: ClassVar = ("accuracy", "brier", "spearman")

    @property
    def codebooks(self) -> Sequence[Codebook]:
        return self.attention.codebooks

    @property
    def periods(self) -> Sequence[str]:
        return self.attention.periods

    @property
    def labels(self) -> Labels:
        return self.attention.labels

    @property
    def labeller(self) -> Labeller | None:
        return self.attention.labeller

    def window(self, period: str) -> Window:
        try:
            return window(convert(period, Period))
        except ValueError:
            raise ValueError(
                f"this protocol takes a half-year such as 2027H1, not {period!r}"
            ) from None

    def has_ended(self, period: str) -> bool:
        return window(period).end <= self.corpus.until  # asked often, of periods known to be sound

    def with_period(self, period: str) -> Self:
        return self._with(periods=tuple(sorted({*self.periods, period})))

    def with_periods_of(self, ancestor: PaperRecipe) -> Self:
        listed = ancestor.periods
        kept = (p for p in self.periods if p in listed or p < listed[0] or ancestor.has_ended(p))
        return self._with(periods=tuple(kept))

    def with_labels(self, labels: Labels, labeller: Labeller | None) -> Self:
        return self._with(labels=labels, labeller=labeller)

    def _with(self, **changes: object) -> Self:
        return replace(self, attention=replace(self.attention, **changes))

    def flaws(self) -> Iterator[Flaw]:
        yield from PaperRecipe.flaws(self)
        key = ("attention", "periods")
        if list(self.periods) != sorted(set(self.periods)):
            yield key, "list the periods in ascending order, each once"
        for period in self.periods:
            if (start := window(shift(period, -1)).start) < self.corpus.start:
                message = (
                    f"{period} is compared with the half-year from {start}, but the corpus starts "
                    f"on {self.corpus.start}; drop the period or move `from` back"
                )
                yield key, message
        for period, round in self.rounds.items():
            if round.judge or round.embedder:
                yield ("rounds", period), "only a round of ideas has a judge and an embedder"
        home = ("attention", "codebooks")
        yield from field_flaws(home, self.codebooks)
        for place, codebook in enumerate(self.codebooks):
            for inner, message in _codebook_flaws(codebook, self):
                yield (*home, place, *inner), message


def _codebook_flaws(codebook: Codebook, recipe: AttentionRecipe) -> Iterator[Flaw]:
    attention = recipe.attention
    ids = [direction.id for direction in codebook.directions]
    for place, direction in enumerate(codebook.directions):
        key: Key = ("directions", place)
        if direction.id in ids[:place]:
            yield (*key, "id"), f"the direction {direction.id!r} is declared twice"
        if attention.labels == "derived" and not direction.terms:
            yield key, f"{direction.id!r} has no terms; add some, or build with --memberships"
        yield from term_flaws(key, direction)
    for name, times in Counter(codebook.selected or ()).items():
        if name not in ids:
            yield ("selected",), f"{name!r} is not a direction{suggest(name, ids)}"
        if times > 1:
            yield ("selected",), f"{name!r} is selected twice"
    basis = shift(attention.periods[0], -1)
    if not recipe.has_ended(basis):
        cause = f"directions are chosen from {basis}, which ends after `until`"
        if codebook.selected is None:
            yield ("id",), f"{cause}; declare `selected`, or list an earlier period"
        elif "shares" in attention.tasks and len(ids) > SHARES_SHOWN:
            yield ("id",), f"the Shares task's {cause}; drop the task, or list an earlier period"
