"""The metrics and diagnostics of idea forecasts, from one judge's judgments."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from msgspec.structs import replace

from foreseal.evaluate.intervals import Interval, IntervalMethod
from foreseal.evaluate.sheets import FEWEST_GROUPS, Column, tabulate
from foreseal.protocols.papers.ideas.judge.judgments import (
    CANDIDATES,
    CLUSTERS,
    Candidate,
    JudgedEpisode,
    JudgedIdea,
)
from foreseal.protocols.papers.ideas.judge.ratings import STRICT, USUAL, credit, passes
from foreseal.protocols.papers.ideas.records import MOST_IDEAS, Episode, Idea
from foreseal.schemas.base import Record
from foreseal.schemas.metrics import Metric
from foreseal.support.tokens import tokens

Values = dict[str, float]

# The first one ranks.
METRICS = tuple(
    Metric(
        name,
        lower_is_better=False,
        lowest=0,
        highest={"novelty": 2, "multiplicity": CANDIDATES}.get(name, 1),
    )
    for name in ("hit", "precision", "mrr", "novelty", "soft", "coverage", "multiplicity")
)


class Means(Record, frozen=True):
    episodes: int
    means: Values
    intervals: dict[str, Interval | None]


class MatchRate(Record, frozen=True):
    ideas: int
    credited: float


class IdeasResult(Record, frozen=True):
    """Means over the scored episodes, in which one without ideas counts as 0.

    `past` is the control on the months before the cutoff, and `over_past` the paired difference of
    the target's scores from it. `before` and `after` divide the episodes at the knowledge date.
    `too_early` counts the matches that earned nothing, their papers being dated on or before the
    day on which the round closed. If `thin`, there are too few topics to trust the intervals.
    """

    hit: float | None
    precision: float | None
    mrr: float | None
    novelty: float | None
    soft: float | None
    coverage: float | None
    multiplicity: float | None
    scored: int
    unscored: int
    intervals: dict[str, Interval | None]
    null_judgments: int
    slots_filled: float | None
    repeated_titles: int
    strict: Means | None
    generality: float | None
    by_generality: dict[int, MatchRate]
    past: Means | None
    over_past: Means | None
    before: Means | None
    after: Means | None
    too_early: int = 0
    thin: bool = False


@dataclass(frozen=True)
class ScoredEpisode:
    """A scored episode. `judged` is null if it has no ideas. `too_early` papers earn no credit."""

    episode: Episode
    targets: Sequence[str]
    ideas: Sequence[Idea]
    judged: JudgedEpisode | None
    too_early: Container[str] = ()

    @cached_property
    def rated(self) -> Sequence[JudgedIdea]:
        """The judged ideas, each with the candidates that may earn it credit."""
        return [
            replace(
                idea, candidates=tuple(c for c in idea.candidates if c.id not in self.too_early)
            )
            for idea in (self.judged.ideas if self.judged else ())
        ]

    @property
    def lost_matches(self) -> int:
        ideas = self.judged.ideas if self.judged else ()
        return sum(passes(c) for idea in ideas for c in idea.candidates if c.id in self.too_early)

    def credited(self, gate: int = USUAL) -> list[Candidate | None]:
        return credit((idea.candidates for idea in self.rated), gate)


def columns_of(rows: Iterable[tuple[ScoredEpisode, Values]]) -> dict[str, Column]:
    return tabulate(
        METRICS, ((each.episode.id, each.episode.field, values) for each, values in rows)
    )


def ideas_result(
    outcomes: Sequence[ScoredEpisode],
    columns: Mapping[str, Column],
    unscored: int,
    method: IntervalMethod,
    knowledge: date | None,
) -> IdeasResult:
    def means(table: Mapping[str, Column]) -> Means | None:
        if not table or not (episodes := len(table["hit"].ids)):
            return None
        intervals = {name: column.interval(method) for name, column in table.items()}
        return Means(episodes, {name: column.mean for name, column in table.items()}, intervals)

    def among(ids: set[str]) -> Means | None:
        return (
            means({name: column.only(ids) for name, column in columns.items()})
            if knowledge
            else None
        )

    whole = means(columns) or Means(0, {}, {})
    past = columns_of(
        (each, _ranked(credit(idea.past or () for idea in each.rated)))
        for each in outcomes
        if each.rated and all(idea.past is not None for idea in each.rated)
    )
    early = {each.episode.id for each in outcomes if knowledge and each.episode.cutoff < knowledge}
    breadths = defaultdict(list)
    for each in outcomes:
        for idea, paper in zip(each.rated, each.credited(), strict=True):
            if idea.generality and idea.generality.scores is not None:
                breadths[12 - sum(idea.generality.scores)].append(paper is not None)
    return IdeasResult(
        **{each.name: whole.means.get(each.name) for each in METRICS},
        scored=len(outcomes),
        unscored=unscored,
        intervals=whole.intervals,
        null_judgments=sum(
            c.rating.scores is None
            for each in outcomes
            for idea in each.rated
            for c in idea.candidates
        ),
        slots_filled=_mean([len(each.ideas) / MOST_IDEAS for each in outcomes])
        if outcomes
        else None,
        repeated_titles=_repeated_titles(outcomes),
        strict=means(columns_of((each, _ranked(each.credited(STRICT))) for each in outcomes)),
        generality=_mean([level for level, hits in breadths.items() for _ in hits])
        if breadths
        else None,
        by_generality={
            level: MatchRate(len(hits), _mean(hits)) for level, hits in sorted(breadths.items())
        },
        past=means(past),
        over_past=means({name: columns[name].less(column) for name, column in past.items()}),
        before=among(early),
        after=among({each.episode.id for each in outcomes} - early),
        too_early=sum(each.lost_matches for each in outcomes),
        thin=len({each.episode.field for each in outcomes}) < FEWEST_GROUPS,
    )


def episode_values(outcome: ScoredEpisode) -> Values:
    credited, ideas = outcome.credited(), outcome.rated
    papers = [each for each in credited if each]
    clusters = (
        dict(zip(outcome.targets, outcome.judged.clusters, strict=True)) if outcome.judged else {}
    )
    return _ranked(credited) | {
        "novelty": _mean([1 - (idea.nearest_history or 0) for idea in ideas]),
        "soft": _mean([sum(each.rating.scores or ()) / 9 for each in papers]),
        "coverage": len({clusters[each.id] for each in papers})
        / min(CLUSTERS, len(outcome.targets)),
        "multiplicity": _mean([sum(map(passes, idea.candidates)) for idea in ideas]),
    }


def _ranked(credited: Sequence[Candidate | None]) -> Values:
    ranks = [rank for rank, each in enumerate(credited, 1) if each]
    return {
        "hit": float(bool(ranks)),
        "precision": len(ranks) / MOST_IDEAS,
        "mrr": 1 / ranks[0] if ranks else 0.0,
    }


def _repeated_titles(outcomes: Sequence[ScoredEpisode]) -> int:
    """Ideas whose title the same topic had at an earlier cutoff."""
    seen: set[tuple[str, bytes]] = set()
    repeats = 0
    for each in sorted(outcomes, key=lambda each: each.episode.cutoff):
        titles = [
            (each.episode.field, b" ".join(tokens(idea.title)) or idea.title.encode())
            for idea in each.ideas
        ]
        repeats += sum(title in seen for title in titles)
        seen.update(titles)
    return repeats


def _mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values) if values else 0.0
