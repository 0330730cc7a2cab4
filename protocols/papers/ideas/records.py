"""The published records of the idea-forecasting protocol, and its recipe."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import Annotated, ClassVar, Literal, Self

from msgspec import UNSET, Meta, convert
from msgspec.structs import asdict, replace

from foreseal.protocols.papers.ideas.fixed_judge import fixed
from foreseal.protocols.papers.rules.periods import Month, month_of, month_start, months_between
from foreseal.protocols.papers.rules.recipe import (
    Codebook,
    Labeller,
    Labels,
    NotTerms,
    PaperRecipe,
    field_flaws,
)
from foreseal.schemas.base import Count, Line, Name, Record
from foreseal.schemas.recipe import Flaw, Round, RoundTable
from foreseal.schemas.runs import LOCAL_EMBEDDER
from foreseal.schemas.times import Window, add_months
from foreseal.support.errors import InputError

MOST_IDEAS = 5
# The other metrics reward vague or odd ideas, so they are only shown.
RANKING_METRICS = ("hit", "precision", "mrr")

TargetMonths = Annotated[int, Meta(ge=1, le=120)]


class Episode(Record, frozen=True):
    id: str
    field: Name
    task: Literal["ideas"]
    setting: Literal["forecast"]
    period: Month
    cutoff: date
    target: Window


class RenderedEpisode(Record, frozen=True):
    """An episode as a forecaster sees it."""

    id: str
    field: str
    field_name: str
    task: Literal["ideas"]
    period: str
    cutoff: date
    target: Window

    @property
    def text(self) -> str:
        """The episode in words."""
        last = self.target.end - timedelta(days=1)
        return (
            f"Topic: {self.field_name}\n"
            f"Only papers first submitted before {self.cutoff} are known.\n"
            f"Propose up to {MOST_IDEAS} ideas that papers on this topic will carry out from "
            f"{self.target.start} to {last}, the likeliest first. Give each a title, a rationale, "
            "an approach and a list of key terms."
        )


class Targets(Record, frozen=True):
    """An episode's answer: its target's ids in corpus order, and how many papers its history has."""

    id: str
    targets: tuple[str, ...]
    history: Count
    unscored: Literal["short_history", "no_target", "void"] | None

    def voided(self) -> "Targets":
        return replace(self, unscored="void")


class Idea(Record, frozen=True, forbid_unknown_fields=False):
    title: Annotated[str, Meta(min_length=1)]
    rationale: str = ""
    approach: str = ""
    key_terms: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        parts = self.title, self.rationale, self.approach, ", ".join(self.key_terms)
        return " ".join(filter(None, parts))


class Topic(Record, frozen=True):
    id: Name
    name: Line
    core: bool
    terms: Annotated[tuple[str, ...], Meta(min_length=1)]
    not_terms: NotTerms = UNSET


class IdeasTable(Record, frozen=True):
    topics: Annotated[tuple[Line, ...], Meta(min_length=1)]
    first_cutoff: Month
    last_cutoff: Month
    target_months: TargetMonths = 4
    min_history: Count = 2


class Ideas(Record, frozen=True):
    first_cutoff: Month
    last_cutoff: Month
    target_months: TargetMonths
    min_history: Count
    topics: Annotated[tuple[Topic, ...], Meta(min_length=1)]


class IdeasRecipe(PaperRecipe, frozen=True):
    """A period is named by its cutoff month, and ends with its target window."""

    ideas: Ideas

    table: ClassVar = "ideas"
    ranking_metrics: ClassVar = RANKING_METRICS

    @property
    def codebooks(self) -> Sequence[Codebook]:
        return [Codebook(**asdict(topic), directions=()) for topic in self.ideas.topics]

    @property
    def periods(self) -> Sequence[str]:
        first, last = map(month_start, (self.ideas.first_cutoff, self.ideas.last_cutoff))
        count = months_between(first, last) + 1
        return [month_of(add_months(first, step)) for step in range(count)]

    def window(self, period: str) -> Window:
        try:
            start = month_start(convert(period, Month))
        except ValueError:
            raise ValueError(
                f"this protocol takes a month such as 2027-01, not {period!r}"
            ) from None
        return Window(start, add_months(start, self.ideas.target_months))

    def with_period(self, period: str) -> Self:
        last = max(self.ideas.last_cutoff, period)
        return replace(self, ideas=replace(self.ideas, last_cutoff=last))

    def with_periods_of(self, ancestor: PaperRecipe) -> Self:
        last = min(self.ideas.last_cutoff, ancestor.periods[-1])
        return replace(self, ideas=replace(self.ideas, last_cutoff=last))

    def with_labels(self, labels: Labels, labeller: Labeller | None) -> Self:
        if labels != "derived":
            raise InputError("an [ideas] recipe has no directions, so it takes no labels")
        return self

    def new_round(self, name: str, asked: RoundTable) -> Round:
        asked = replace(asked, embedder=asked.embedder or LOCAL_EMBEDDER)
        return fixed(PaperRecipe.new_round(self, name, asked))

    def flaws(self) -> Iterator[Flaw]:
        yield from PaperRecipe.flaws(self)
        if self.ideas.first_cutoff > self.ideas.last_cutoff:
            yield ("ideas", "last_cutoff"), "it must not be before first_cutoff"
        if month_start(self.ideas.first_cutoff) <= self.corpus.start:
            message = f"it must be after the corpus starts, on {self.corpus.start}"
            yield ("ideas", "first_cutoff"), message
        for period, round in self.rounds.items():
            if not round.judge or not round.embedder:
                yield ("rounds", period), "a round of ideas must name its judge model when it opens"
            parts = round.judge_key, round.judge_prompts, round.judge_settings
            if any(parts) and not all(parts):
                yield ("rounds", period), "judge_prompts and judge_settings go with a judge_key"
        yield from field_flaws(("ideas", "topics"), self.codebooks)
