"""The metrics and diagnostics of idea forecasts, from one judge's judgments."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from msgspec.structs import replace

from foreseal.evaluate.sheets import FEWEST_GROUPS, Column, tabulate
from foreseal.evaluate.task_table import TaskTable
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
from foreseal.schemas.metrics import Interval, Metric
from foreseal.support.tokens import tokens

Values = dict[str, float]

# The first one ranks.
METRICS = (
    Metric("hit", lower_is_better=False, lowest=0, highest=1),
    Metric("precision", lower_is_better=False, lowest=0, highest=1),
    Metric("mrr", lower_is_better=False, lowest=0, highest=1),
    Metric("novelty", lower_is_better=False, lowest=0, highest=2),
    Metric("soft", lower_is_better=False, lowest=0, highest=1),
    Metric("coverage", lower_is_better=False, lowest=0, highest=1),
    Metric("multiplicity", lower_is_better=False, lowest=0, highest=CANDIDATES),
)


class Credit(Record, frozen=True):
    """An idea, and the paper credited to it. The title is null where the corpus is absent."""

    episode: str
    idea: str
    paper: str | None
    title: str | None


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


def ideas_result(table: TaskTable, unscored: int, knowledge: date | None) -> IdeasResult:
    """The result record of a table whose forecasts are ScoredEpisodes."""
    outcomes: list[ScoredEpisode] = [case.forecast for case in table.scored]

    def means(columns: Mapping[str, Column]) -> Means | None:
        if not columns or not (episodes := len(columns["hit"].ids)):
            return None
        intervals = {name: column.interval(table.method) for name, column in columns.items()}
        return Means(episodes, {name: column.mean for name, column in columns.items()}, intervals)

    def among(ids: set[str]) -> Means | None:
        return means({name: column.only(ids) for name, column in table.columns.items()})

    before = after = None
    if knowledge:
        before = among({each.episode.id for each in outcomes if each.episode.cutoff < knowledge})
        after = among({each.episode.id for each in outcomes if each.episode.cutoff >= knowledge})
    strict = _control((each, each.credited(STRICT)) for each in outcomes)
    past = _control(
        (each, credit(idea.past or () for idea in each.rated))
        for each in outcomes
        if each.rated and all(idea.past is not None for idea in each.rated)
    )
    candidates = (c for each in outcomes for idea in each.rated for c in idea.candidates)
    slots = [len(each.ideas) / MOST_IDEAS for each in outcomes]
    matches = _matches_by_generality(outcomes)
    levels = [level for level, hits in matches.items() for _ in hits]
    return IdeasResult(
        **table.means,
        scored=len(outcomes),
        unscored=unscored,
        intervals=table.intervals,
        null_judgments=sum(each.rating.scores is None for each in candidates),
        slots_filled=_mean(slots) if slots else None,
        repeated_titles=_repeated_titles(outcomes),
        strict=means(strict),
        generality=_mean(levels) if levels else None,
        by_generality={level: MatchRate(len(hits), _mean(hits)) for level, hits in matches.items()},
        past=means(past),
        over_past=means({name: table.columns[name].less(column) for name, column in past.items()}),
        before=before,
        after=after,
        too_early=sum(each.lost_matches for each in outcomes),
        thin=len({each.episode.field for each in outcomes}) < FEWEST_GROUPS,
    )


def episode_values(outcome: ScoredEpisode) -> Values:
    credited = outcome.credited()
    papers = [each for each in credited if each]
    clusters = {}
    if outcome.judged:
        clusters = dict(zip(outcome.targets, outcome.judged.clusters, strict=True))
    clusters_hit = {clusters[each.id] for each in papers}
    return _ranked(credited) | {
        "novelty": _mean([1 - (idea.nearest_history or 0) for idea in outcome.rated]),
        "soft": _mean([sum(each.rating.scores or ()) / 9 for each in papers]),
        "coverage": len(clusters_hit) / min(CLUSTERS, len(outcome.targets)),
        "multiplicity": _mean([sum(map(passes, idea.candidates)) for idea in outcome.rated]),
    }


def _control(rows: Iterable[tuple[ScoredEpisode, Sequence[Candidate | None]]]) -> dict[str, Column]:
    """The columns of the ranking metrics, had these papers been credited to each episode."""
    values = ((each.episode.id, each.episode.field, _ranked(papers)) for each, papers in rows)
    return tabulate(METRICS, values)


def _matches_by_generality(outcomes: Sequence[ScoredEpisode]) -> dict[int, list[bool]]:
    """For each level of generality, rising, whether each idea of that level was credited."""
    matches = defaultdict(list)
    for each in outcomes:
        for idea, paper in zip(each.rated, each.credited(), strict=True):
            if idea.generality and idea.generality.scores is not None:
                matches[12 - sum(idea.generality.scores)].append(paper is not None)
    return dict(sorted(matches.items()))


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
