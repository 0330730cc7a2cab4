"""Placing the entries of one table, be it one round's board or the standings across rounds."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from foreseal.evaluate.intervals import IntervalMethod
from foreseal.evaluate.leaderboard import verdicts
from foreseal.evaluate.leaderboard.matrix import Floats, Grid
from foreseal.evaluate.leaderboard.results import Group
from foreseal.evaluate.leaderboard.skill import skills
from foreseal.evaluate.leaderboard.verdicts import Margin
from foreseal.evaluate.leaderboard.wording import Wording
from foreseal.evaluate.scoring import Scoring
from foreseal.evaluate.sheets import Column, Score, Sheet
from foreseal.evaluate.sign_flips import SIGNIFICANCE
from foreseal.release.ancestors import ancestors
from foreseal.release.reader import Release
from foreseal.schemas.metrics import Lead, Metric

LEAST_PARTICIPATION = 0.75


class Footing(NamedTuple):
    """What entries must have in common to be ranked together."""

    task: str
    group: Group
    judge: str | None
    roots: tuple[str, ...]


@dataclass(frozen=True)
class PageRules:
    """How a page ranks. `rank_by` applies to the tasks that have such a metric."""

    wording: Wording
    method: IntervalMethod
    rank_by: str | None
    baseline: str | None


@dataclass(frozen=True)
class Contender:
    """An entry, or a team with a sheet for each round. It `forfeits` the questions with these ids."""

    name: str
    sheets: Sequence[Sheet]
    privileged: bool
    forfeits: Sequence[str] = ()


class Field:
    """The contenders of one table, best first.

    Args:
        footing: What they have in common.
        contenders: At least one of them has a value.
        questions: All that could be scored, by id.
        due: The ids against which participation is measured.
        rules: How the page ranks.
    """

    def __init__(
        self,
        footing: Footing,
        contenders: Sequence[Contender],
        questions: Mapping[str, Any],
        due: Collection[str],
        rules: PageRules,
    ) -> None:
        self.footing = footing
        self.questions = questions
        self.rules = rules
        self.protocol = rules.wording.release.protocol
        self.groups = {id: self.protocol.group_of(each) for id, each in questions.items()}
        self.sheets = [sheet for each in contenders for sheet in each.sheets]
        self.metrics = {n: c.metric for sheet in self.sheets for n, c in sheet.columns.items()}
        self.metric = self.metrics.get(rules.rank_by or "") or next(iter(self.metrics.values()))
        self.grid = Grid(self.metric, self.groups, rules.method)
        self._undefined = self._without_a_value()
        self._due = [self.grid.places[id] for id in due if id not in self._undefined]
        # Ranks decide the order of the rows, and everything else is worked out in that order.
        self._seat(contenders)
        ranks = self.skills.ranks
        order = sorted(range(len(ranks)), key=lambda n: (ranks[n] or math.inf, -self.shares[n]))
        self._seat([contenders[place] for place in order])

    def _seat(self, contenders: Sequence[Contender]) -> None:
        self.contenders = contenders
        self.names = [each.name for each in contenders]
        self.columns = [self._ranking_column(each) for each in contenders]
        self.values = self.grid.rows(self.columns)
        answered = np.count_nonzero(~np.isnan(self.values[:, self._due]), axis=1)
        self.shares: list[float] = (answered / max(len(self._due), 1)).tolist()
        self.unranked = list(map(self._why_unranked, contenders, self.shares))
        self.baseline = self.rules.baseline if self.rules.baseline in self.names else None
        self.skills = skills(
            self.values,
            self.metric.lower_is_better,
            [reason is None for reason in self.unranked],
            self.names.index(self.baseline) if self.baseline else None,
        )

    def summary(self) -> dict[str, Any]:
        """The keys of a Contest, but for its baselines."""
        return self.footing._asdict() | {
            "metric": self.metric.name,
            "lower_is_better": self.metric.lower_is_better,
            "ranked_by": self.skills.ranked_by,
            "scored": len(self.questions),
            "leader": self.names[self.rivals[0]] if self.rivals else None,
            "guess": self.guess,
            "baseline": self.baseline,
            "verdict": tuple(self._verdict()),
        }

    def placings(self) -> Iterator[dict[str, Any]]:
        """For each contender, the keys of a Placing."""
        leader = self.rivals[0] if self.rivals else None
        to_leader = self._leads_over(None if leader is None else self.values[leader])
        to_guess = self._leads_over(self._guess_row)
        periods = {id: self.protocol.period_of(each) for id, each in self.questions.items()}
        for place, (each, column) in enumerate(zip(self.contenders, self.columns, strict=True)):
            saw_answers = self._saw_answers(each)
            yield {
                "rank": self.skills.ranks[place],
                "unranked": self.unranked[place],
                "relative_skill": self.skills.relative[place],
                "ranked_skill": self.skills.ranked[place],
                "mean_difference": self.skills.differences[place],
                "scored": len(column.ids) if column else 0,
                "participation": self.shares[place],
                "privileged": each.privileged,
                "saw_answers": saw_answers,
                "scores": self._scores(each, column),
                "to_leader": None if saw_answers or place == leader else to_leader[place],
                "to_guess": None if saw_answers else to_guess[place],
                "by_period": means_by(periods, column),
                "cautions": tuple(dict.fromkeys(c for s in each.sheets for c in s.cautions)),
            }

    @cached_property
    def rivals(self) -> list[int]:
        """The places of those about whom a claim can be made: they are ranked, and saw no answer."""
        return [
            place
            for place, each in enumerate(self.contenders)
            if self.skills.ranks[place] and not self._saw_answers(each)
        ]

    @cached_property
    def guess(self) -> str | None:
        return next((list(each.baselines)[-1] for each in self.sheets if each.guess), None)

    def guessed(self, metric: str) -> Column | None:
        """What the guess scores on each question that anyone answered."""
        return joined(each.guess.get(metric) for each in self.sheets)

    @cached_property
    def _guess_row(self) -> Floats | None:
        """Where a task has no guess of its own, the entry named as the baseline stands in."""
        if self.guess:
            return self.grid.rows([self.guessed(self.metric.name)])
        return self.values[[self.names.index(self.baseline)]] if self.baseline else None

    def _without_a_value(self) -> set[str]:
        """The questions that were answered, but on which the ranking metric is not defined."""
        undefined = set()
        for sheet in (each for each in self.sheets if each.columns):
            first = next(iter(sheet.columns.values()))
            ranking = sheet.columns.get(self.metric.name)
            if ranking is not first:
                undefined |= set(first.ids).difference(ranking.ids if ranking else ())
        return undefined

    def _ranking_column(self, contender: Contender) -> Column | None:
        parts = [each.columns.get(self.metric.name) for each in contender.sheets]
        lost = [id for id in contender.forfeits if id not in self._undefined]
        if lost and math.isfinite(value := worst(self.metric)):
            groups = [self.groups[id] for id in lost]
            parts.append(Column(self.metric, lost, groups, [value] * len(lost)))
        return joined(parts)

    def _why_unranked(self, contender: Contender, share: float) -> str | None:
        if self.footing.group == "self-judged":
            return "self-judged"
        if contender.forfeits and not math.isfinite(worst(self.metric)):
            return "it forfeited a round, and this score has no worst value to give it"
        if share < LEAST_PARTICIPATION:
            return f"it answered under {LEAST_PARTICIPATION:.0%} of the questions"
        return None

    def _saw_answers(self, contender: Contender) -> bool:
        if not contender.privileged:
            return False
        return Scoring.of(self.protocol).privilege_is_answer(self.footing.task)

    def _scores(self, contender: Contender, ranking: Column | None) -> dict[str, Score]:
        if contender.forfeits:  # any other score would leave out the rounds that it kept back
            return {self.metric.name: ranking.score(self.rules.method)} if ranking else {}
        if len(contender.sheets) == 1:
            return contender.sheets[0].scores
        tables = [each.columns | each.asides for each in contender.sheets]
        names = dict.fromkeys(name for table in tables for name in table)
        pooled = {name: joined(table.get(name) for table in tables) for name in names}
        return {name: each.score(self.rules.method) for name, each in pooled.items() if each}

    def _leads_over(self, row: Floats | None) -> Sequence[Lead | None]:
        return [None] * len(self.values) if row is None else self.grid.leads(self.values, row)

    def _verdict(self) -> Iterator[str]:
        if self.footing.group == "self-judged":
            yield verdicts.SELF_JUDGED
            return
        seen = [each.name for each in self.contenders if self._saw_answers(each)]
        yield from verdicts.of_those_who_saw(seen)
        if not self.rivals:
            if len(seen) < len(self.names):
                yield "No entry is ranked."
            return
        leader, *others = self.rivals
        ranks = self.skills.ranks
        wording = self.rules.wording
        yield verdicts.of_the_leader(
            self.names[leader],
            [self.names[each] for each in others if ranks[each] == ranks[leader]],
            self._margins([leader], [self.names[each] for each in others], self.values[others]),
            has_company=len(self.rivals) < len(self.names),
        )
        tried = [each for each in self.rivals if self.guess or self.names[each] != self.baseline]
        if self._guess_row is None:
            yield verdicts.NO_GUESS
        elif tried:
            name = wording.guess(self.guess).name if self.guess else f"baseline, {self.baseline}"
            yield verdicts.of_the_guess(self._margins(tried, [f"the {name}"], self._guess_row))
        yield from verdicts.of_the_evidence(len(set(self.groups.values())), wording.group_noun)

    def _margins(self, places: list[int], rivals: list[str], theirs: Floats) -> list[Margin]:
        """One contender against several rivals, or several against one."""
        pairs = [(self.names[place], rival) for place in places for rival in rivals]
        if not pairs:
            return []
        alone = self.grid.leads(self.values[places], theirs)
        together = self.grid.leads(self.values[places], theirs, SIGNIFICANCE / len(pairs))
        sign = -1 if self.metric.lower_is_better else 1
        nothing = Lead(0, None)
        return [
            Margin(*pair, sign * (one or nothing).difference, _is_clear(one), _is_clear(strict))
            for pair, one, strict in zip(pairs, alone, together, strict=True)
        ]


def chosen_metric(release: Release) -> str | None:
    """The recipe's `rank_by`, as it was when the first round opened. No amendment moves a winner."""
    line = [*reversed(list(ancestors(release))), release]
    first_with_a_round = next((each for each in line if each.recipe.rounds), release)
    return first_with_a_round.recipe.dataset.rank_by or None


def worst(metric: Metric) -> float:
    return metric.highest if metric.lower_is_better else metric.lowest


def joined(columns: Iterable[Column | None]) -> Column | None:
    """Columns of one metric as one. Where two have a question, the first counts."""
    parts = [each for each in columns if each]
    if len(parts) < 2:
        return parts[0] if parts else None
    cells: dict[str, tuple[str, str, float]] = {}
    for part in parts:
        for cell in zip(part.ids, part.groups, part.values, strict=True):
            cells.setdefault(cell[0], cell)
    return Column(parts[0].metric, *zip(*cells.values(), strict=True))


def means_by(keys: Mapping[str, str], column: Column | None) -> dict[str, float]:
    """A column's mean for each key, given the key of each question."""
    parts = defaultdict(list)
    for id, value in zip(column.ids, column.values, strict=True) if column else ():
        parts[keys[id]].append(value)
    return {key: fmean(each) for key, each in sorted(parts.items())}


def _is_clear(lead: Lead | None) -> bool:
    return lead is not None and lead.clear
