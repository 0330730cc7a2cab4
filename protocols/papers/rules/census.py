"""Counts that follow from the published corpora and memberships. They add up in any order."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

from foreseal.protocols.papers.rules import paper_layout
from foreseal.protocols.papers.rules.paper import FieldEntry, Membership, Paper, month_of_number
from foreseal.protocols.papers.rules.periods import month_of, period_of
from foreseal.protocols.papers.rules.recipe import Codebook, PaperRecipe

# Covered papers by (half-year, directions).
Tally = Counter[tuple[str, tuple[str, ...]]]

# A paper is never submitted after its id's month. A week's grace lets through the sources that
# date a paper by its listing.
_LISTING_DELAY = timedelta(days=31 + 7)


def tally(memberships: Iterable[Membership]) -> Tally:
    return Counter([(period_of(row.date), row.directions) for row in memberships])


@dataclass
class Census:
    """With `lists_papers`, it also keeps the date and id of each field's papers."""

    lists_papers: bool = False
    listings: defaultdict[str, list[tuple[date, str]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    by_day: Counter[date] = field(default_factory=Counter)
    # Distinct papers by the months of their date and of their text, if that is known.
    by_revision: Counter[tuple[str, str | None]] = field(default_factory=Counter)
    # Papers announced in a later month than their date's, by that date and that month.
    announced_later: Counter[tuple[date, date]] = field(default_factory=Counter)
    records: Counter[str] = field(default_factory=Counter)
    postdated: int = 0
    from_arxiv: int = 0
    tallies: defaultdict[str, Tally] = field(default_factory=lambda: defaultdict(Counter))

    @classmethod
    def for_recipe(cls, recipe: PaperRecipe) -> "Census":
        """Without directions, answers follow from the papers themselves, so those are listed."""
        return cls(lists_papers=not recipe.has_directions)

    @property
    def papers(self) -> int:
        return self.by_day.total()

    def add_papers(self, papers: Sequence[Paper]) -> None:
        """Count distinct papers. Most of them share their dates and their id's month with others."""
        alike = Counter(
            [(p.date, p.text_date, p.id.rpartition("/")[2][:5], "/" in p.id) for p in papers]
        )
        for (day, text_date, start, old_style), count in alike.items():
            self.by_day[day] += count
            self.by_revision[month_of(day), month_of(text_date) if text_date else None] += count
            if issued := month_of_number(start, old_style):
                self.from_arxiv += count
                if day > issued + _LISTING_DELAY:
                    self.postdated += count
                if day < issued:
                    self.announced_later[day, issued] += count

    def unannounced(self, cutoff: date) -> int:
        """How many papers are dated before a cutoff, but got their arXiv id only from then on."""
        return sum(n for (day, issued), n in self.announced_later.items() if day < cutoff <= issued)

    def add_records(self, name: str, papers: Sequence[Paper]) -> None:
        self.records[name] += len(papers)
        if self.lists_papers:
            self.listings[name] += [(paper.date, paper.id) for paper in papers]

    def add_memberships(self, name: str, rows: Iterable[Membership]) -> None:
        self.tallies[name].update(tally(rows))

    def update(self, other: "Census") -> None:
        self.by_day.update(other.by_day)
        self.by_revision.update(other.by_revision)
        self.announced_later.update(other.announced_later)
        self.records.update(other.records)
        self.postdated += other.postdated
        self.from_arxiv += other.from_arxiv
        for name, listing in other.listings.items():
            self.listings[name] += listing
        for name, counts in other.tallies.items():
            self.tallies[name].update(counts)


@dataclass(frozen=True)
class DerivedField:
    """What a protocol derives for one field from the census."""

    entry: FieldEntry
    questions: Sequence[Any]
    answers: Sequence[Any]


def notice_files(recipe: PaperRecipe, census: Census) -> Iterator[str]:
    """The notices that a release of these papers must carry."""
    if recipe.dataset.synthetic or census.from_arxiv:
        yield paper_layout.NOTICE
    if recipe.corpus.notice:
        yield paper_layout.OWN_NOTICE


# How a protocol makes one field's questions and answers from its recipe.
DeriveField = Callable[[Any, Codebook, Census], DerivedField]
