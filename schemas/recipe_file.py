"""A recipe as its author writes it in TOML: with paths, and with defaults left out."""

from typing import Annotated

from msgspec import Meta, field

from foreseal.protocols.attention.records import Task
from foreseal.protocols.ideas.records import TargetMonths
from foreseal.schemas.base import Count, Line, Record
from foreseal.schemas.periods import AnyPeriod, Month, Period
from foreseal.schemas.recipe import About, Corpus, RoundTable


class CorpusTable(Corpus, frozen=True):
    sources: tuple[Line, ...] = ()
    columns: dict[str, Line] = field(default_factory=dict)


class AttentionTable(Record, frozen=True):
    codebooks: Annotated[tuple[Line, ...], Meta(min_length=1)]
    periods: Annotated[tuple[Period, ...], Meta(min_length=1)]
    tasks: Annotated[tuple[Task, ...], Meta(min_length=1)] = ("trend", "comparison")


class IdeasTable(Record, frozen=True):
    topics: Annotated[tuple[Line, ...], Meta(min_length=1)]
    first_cutoff: Month
    last_cutoff: Month
    target_months: TargetMonths = 4
    min_history: Count = 2


class RecipeFile(Record, frozen=True):
    """It has exactly one of `attention` and `ideas`."""

    dataset: About
    corpus: CorpusTable
    attention: AttentionTable | None = None
    ideas: IdeasTable | None = None
    rounds: dict[AnyPeriod, RoundTable] = field(default_factory=dict)
