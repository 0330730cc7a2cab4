"""Placing the entries of one table, be it one round's board or the standings across rounds."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from msgspec import UNSET
from numpy.typing import NDArray

from foreseal.evaluate.intervals import IntervalMethod
from foreseal.evaluate.leaderboard import verdicts
from foreseal.evaluate.leaderboard.matrix import Floats, Grid
from foreseal.evaluate.leaderboard.results import Group, StandIn
from foreseal.evaluate.leaderboard.skill import Skills, hub_ranks, ranks_by_mean, skills
from foreseal.evaluate.leaderboard.stand_ins import Bid, StandIns, worst
from foreseal.evaluate.leaderboard.verdicts import Margin
from foreseal.evaluate.leaderboard.wording import Wording
from foreseal.evaluate.scoring import Scoring
from foreseal.evaluate.sheets import Column, Score, Sheet, added_up
from foreseal.evaluate.sign_flips import SIGNIFICANCE
from foreseal.release.ancestors import oldest_first
from foreseal.release.reader import Release
from foreseal.release.slices import Slice
from foreseal.schemas.metrics import ACCURACY, Lead
from foreseal.schemas.recipe import HUB_RULE

LEAST_PARTICIPATION = 0.75


class Footing(NamedTuple):
    """What entries must have in common to be ranked together."""

    task: str
    group: Group
    judge: str | None
    roots: tuple[str, ...]


@dataclass(frozen=True)
class PageRules:
    """How a page of some `format` ranks. `rank_by` applies to the tasks that have such a metric."""

    wording: Wording
    method: IntervalMethod
    rank_by: str | None
    baseline: str | None
    format: int
    # The release's own `rank_by`, which `rank_by` is unless the page's maker chose another.
    own_rule: str | None
    # The names under which the page may show the entry that a recipe names.
    shown_as: Callable[[str], Sequence[str]] = lambda name: [name]
    # The slice that the page ranks on, if any, and the ids of the questions in it.
    slice: Slice | None = None
    slice_ids: frozenset[str] = frozenset()
    is_of_a_hub: bool = False

    def covers(self, question: Any) -> bool:
        return self.slice is None or question.id in self.slice_ids


@dataclass(frozen=True)
class Contender:
    """An entry, or a team with a sheet for each round.

    It `forfeits` the questions with these ids, which are those of its `lost_rounds` that are scored.
    """

    name: str
    sheets: Sequence[Sheet]
    privileged: bool
    forfeits: Sequence[str] = ()
    lost_rounds: Collection[str] = ()
    forecasts: Mapping[str, Any] = field(default_factory=dict)


class Field:
    """The contenders of one table, best first.

    `given` has a row of values for each, and `values` the same with its gaps filled in. Under the
    hubs' rule nothing is filled in, and the ranks follow relative skill.

    Args:
        footing: What they have in common.
        contenders: At least one of them has a value.
        questions: All that could be scored, by id.
        due: The ids against which participation is measured.
        rules: How the page ranks.
        home: The release whose rules and answer a question is scored by, given its id.
    """

    def __init__(
        self,
        footing: Footing,
        contenders: Sequence[Contender],
        questions: Mapping[str, Any],
        due: Collection[str],
        rules: PageRules,
        home: Callable[[str], Release],
    ) -> None:
        self.footing = footing
        self.questions = questions
        self.rules = rules
        self.protocol = rules.wording.release.protocol
        self.groups = {id: self.protocol.group_of(each) for id, each in questions.items()}
        self.sheets = [sheet for each in contenders for sheet in each.sheets]
        self.metrics = {n: c.metric for sheet in self.sheets for n, c in sheet.columns.items()}
        # Accuracy is the one metric that entries with and without probabilities share.
        self._answering = [c.name for c in contenders if any(s.is_of_answers for s in c.sheets)]
        usual = ACCURACY if self._answering else next(iter(self.metrics.values()))
        self.metric = self.metrics.get(rules.rank_by or "", usual)
        self.grid = Grid(self.metric, self.groups, rules.method)
        self.undefined = self._without_a_value()
        self.due = {id: self.grid.places[id] for id in due if id not in self.undefined}
        self._due = list(self.due.values())
        self._home = home
        forecasts = {each.name: each.forecasts for each in contenders}
        is_judged = footing.judge is not None
        self.stand_ins = StandIns(
            Scoring.of(self.protocol),
            self.metric,
            forecasts,
            is_judged,
            rules.shown_as,
            bool(self._answering),
        )
        self.is_by_hub_rule = rules.format < 3 or self._asks_for_hub_rule()
        self.baseline = self._baseline_among(forecasts)
        self._filled: dict[str, tuple[StandIn, float]] = {}
        # Ranks decide the order of the rows, and everything else is worked out in that order.
        columns = list(map(self._ranking_column, contenders))
        given = self.grid.rows(columns)
        self._seat(contenders, columns, given)
        # Noted now, since it still unsettles the lead if the hubs' rule takes over below.
        self.lacks_baseline = any(kind == "absent baseline" for kind, _ in self._filled.values())
        if not self.is_by_hub_rule and self._is_nobody_whole():
            self.is_by_hub_rule = True
            self._filled.clear()
            self._seat(contenders, columns, given)
        ranks = self.ranks
        order = sorted(range(len(ranks)), key=lambda n: (ranks[n] or math.inf, -self.shares[n]))
        self._seat([contenders[n] for n in order], [columns[n] for n in order], given[order])

    def _seat(
        self, contenders: Sequence[Contender], columns: Sequence[Column | None], given: Floats
    ) -> None:
        self.contenders = contenders
        self.names = [each.name for each in contenders]
        self.columns = columns
        self.given = given
        answered = np.count_nonzero(~np.isnan(self.given[:, self._due]), axis=1)
        asked = max(len(self._due), 1)
        self.shares: list[float] = (answered / asked).tolist()
        # A hub asks optional tasks that no team takes up, so its fullest entry sets the measure.
        whole = int(answered.max(initial=1)) if self.rules.is_of_a_hub else asked
        self._enough = LEAST_PARTICIPATION * whole / asked
        self.unranked = list(map(self._why_unranked, contenders, self.shares))
        self.may_rank = [reason is None for reason in self.unranked]
        self.skills = skills(
            self.given,
            self.metric.lower_is_better,
            [
                may and share >= self._enough
                for may, share in zip(self.may_rank, self.shares, strict=True)
            ],
            self.names.index(self.baseline) if self.baseline else None,
        )
        if self.is_by_hub_rule:
            self.values = self.given
            self.ranks = self.skills.ranks
        else:
            self.values = self._filled_in()
            self.ranks = ranks_by_mean(self.values, self.metric.lower_is_better, self.may_rank)

    def _baseline_among(self, names: Collection[str]) -> str | None:
        """The one that the page's maker named, or else the one that the release names throughout."""
        if self.rules.baseline or self.rules.format < 4:
            return self.rules.baseline if self.rules.baseline in names else None
        one_of_each = {self.protocol.period_of(each): each for each in self.questions.values()}
        named = {self.protocol.baseline(self._home(q.id).recipe, q) for q in one_of_each.values()}
        if len(own := [each for each in named if each]) != 1:
            return None
        return next((each for each in self.rules.shown_as(own[0]) if each in names), None)

    def _asks_for_hub_rule(self) -> bool:
        """By name, or as a lineage from before format 3 in which numbers had no stand-in."""
        release = self.rules.wording.release
        if HUB_RULE in (self.rules.rank_by, self.rules.own_rule):
            return True
        if not self.questions or not self.protocol.may_skip(release.recipe):
            return False
        cases = ((self._home(id).recipe, each) for id, each in self.questions.items())
        has_stand_in = any(
            self.protocol.no_skill(*case) is not None or self.protocol.baseline(*case)
            for case in cases
        )
        return not has_stand_in and oldest_first(release)[0].dataset.format < 3

    def _is_nobody_whole(self) -> bool:
        """Whether every entry lacks a number for which nothing stands in, so that all would tie."""
        lacking = [self.due[id] for id, (_, value) in self._filled.items() if math.isinf(value)]
        gaps = np.isnan(self.given[self.may_rank][:, lacking])
        return bool(lacking) and bool(gaps.any(axis=1).all())

    def _filled_in(self) -> Floats:
        values = np.full_like(self.given, np.nan)
        values[:, self._due] = self.given[:, self._due]
        gaps = np.isnan(values) & np.array(self.may_rank)[:, None]
        for id, place in self.due.items():
            if gaps[:, place].any():
                if id not in self._filled:
                    self._filled[id] = self.stand_in(id)
                values[gaps[:, place], place] = self._filled[id][1]
        return values

    def stand_in(self, id: str) -> tuple[StandIn, float]:
        """What stands in for an entry that lacks a scored question, and what that scores."""
        release = self._home(id)
        question = self.questions[id]
        kind, bid = self.stand_ins.for_question(release.recipe, question)
        return kind, self.stand_ins.value(bid, release.recipe, question, release.answers[id])

    def bid_of(self, contender: Contender, recipe: Any, question: Any) -> Bid:
        """What counts for a contender on a question, whatever its answer."""
        if self.protocol.period_of(question) in contender.lost_rounds:
            return Bid(fixed=worst(self.metric))
        if question.id in contender.forecasts:
            return Bid(contender.forecasts[question.id])
        return Bid() if self.is_by_hub_rule else self.stand_ins.for_question(recipe, question)[1]

    def ranks_of(self, values: Floats) -> list[int | None]:
        """The ranks that other rows of values would give, by this table's rule."""
        rank = hub_ranks if self.is_by_hub_rule else ranks_by_mean
        return rank(values, self.metric.lower_is_better, self.may_rank)

    def within(self, columns: NDArray[np.intp]) -> tuple[list[int | None], Skills | None]:
        """The ranks on some of the questions, and under the hubs' rule the skills that they follow."""
        is_loss = self.metric.lower_is_better
        if not self.is_by_hub_rule:
            return ranks_by_mean(self.values[:, columns], is_loss, self.may_rank), None
        given = self.given[:, columns]
        answered = np.count_nonzero(~np.isnan(given), axis=1)
        whole = answered.max(initial=1) if self.rules.is_of_a_hub else len(columns)
        has_enough = answered >= LEAST_PARTICIPATION * whole
        is_eligible = np.array([self._why_unranked(each, 1) is None for each in self.contenders])
        baseline = self.names.index(self.baseline) if self.baseline else None
        found = skills(given, is_loss, (is_eligible & has_enough).tolist(), baseline)
        return found.ranks, found

    def summary(self) -> dict[str, Any]:
        """The keys of a Contest, but for its baselines."""
        kinds = tuple(sorted({kind for kind, _ in self._filled.values()}))
        newer: dict[str, Any] = {"stand_ins": kinds} if self.rules.format >= 3 else {}
        if self.rules.slice:
            newer["slice"] = self.rules.slice
        return (
            self.footing._asdict()
            | newer
            | {
                "metric": self.metric.name,
                "lower_is_better": self.metric.lower_is_better,
                "ranked_by": self.skills.ranked_by if self.is_by_hub_rule else "score",
                "scored": len(self.questions),
                "leader": self.names[self.rivals[0]] if self.rivals else None,
                "guess": self.guess,
                "baseline": self.baseline,
                "verdict": tuple(self._verdict()),
            }
        )

    def placings(self) -> Iterator[dict[str, Any]]:
        """For each contender, the keys of a Placing."""
        leader = self.rivals[0] if self.rivals else None
        to_leader = self._leads_over(None if leader is None else self.values[leader])
        to_guess = self._leads_over(self._guess_row)
        to_baseline = self._leads_over(self._second_row)
        periods = {id: self.protocol.period_of(each) for id, each in self.questions.items()}
        for place, (each, column) in enumerate(zip(self.contenders, self.columns, strict=True)):
            saw_answers = self.saw_answers(each)
            scores = self._scores(each, column)
            yield self._as_ranked(place, scores) | {
                "rank": self.ranks[place],
                "unranked": self.unranked[place],
                "relative_skill": self.skills.relative[place],
                "ranked_skill": self.skills.ranked[place],
                "mean_difference": self.skills.differences[place],
                "scored": len(column.ids) if column else 0,
                "participation": self.shares[place],
                "privileged": each.privileged,
                "saw_answers": saw_answers,
                "scores": scores,
                "to_leader": None if saw_answers or place == leader else to_leader[place],
                "to_guess": None if saw_answers else to_guess[place],
                "to_baseline": (not saw_answers and to_baseline[place]) or UNSET,
                "by_period": means_by(periods, column),
                "cautions": self._cautions(each),
            }

    def _cautions(self, contender: Contender) -> tuple[str, ...]:
        cautions = [each for sheet in contender.sheets for each in sheet.cautions]
        if self.rules.format < 4:
            return tuple(dict.fromkeys(cautions))
        return added_up(cautions)

    def _as_ranked(self, place: int, scores: Mapping[str, Score]) -> dict[str, Any]:
        if self.rules.format < 3:
            return {}
        row = self.values[place]
        score = scores.get(self.metric.name) if self.ranks[place] else None
        if self.ranks[place] and not np.array_equal(row, self.given[place], equal_nan=True):
            ids = [id for id, column in self.due.items() if not math.isnan(row[column])]
            values = row[[self.due[id] for id in ids]].tolist()
            groups = [self.groups[id] for id in ids]
            score = Column(self.metric, ids, groups, values).score(self.rules.method)
        filled = np.isnan(self.given[place]) & ~np.isnan(row)
        return {"ranked_score": None if self.is_by_hub_rule else score, "filled": int(filled.sum())}

    @cached_property
    def rivals(self) -> list[int]:
        """The places of those about whom a claim can be made: they are ranked, and saw no answer."""
        return [
            place
            for place, each in enumerate(self.contenders)
            if self.ranks[place] and not self.saw_answers(each)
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

    @cached_property
    def _second_row(self) -> Floats | None:
        """The baseline's, where the guess has taken the first place."""
        if not self.guess or not self.baseline or self.rules.format < 4:
            return None
        return self.values[[self.names.index(self.baseline)]]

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
        lost = [id for id in contender.forfeits if id not in self.undefined]
        if lost and math.isfinite(value := worst(self.metric)):
            groups = [self.groups[id] for id in lost]
            parts.append(Column(self.metric, lost, groups, [value] * len(lost)))
        return joined(parts)

    def _why_unranked(self, contender: Contender, share: float) -> str | None:
        if self.footing.group == "self-judged":
            return "self-judged"
        if contender.forfeits and not math.isfinite(worst(self.metric)):
            return "it forfeited a round, and this score has no worst value to give it"
        if self.is_by_hub_rule and share < self._enough:
            under = f"it answered under {LEAST_PARTICIPATION:.0%}"
            if self.rules.is_of_a_hub:
                return f"{under} as many questions as the fullest entry"
            return f"{under} of the questions"
        return None if share else "it answered none of these questions"

    def saw_answers(self, contender: Contender) -> bool:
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
        wording = self.rules.wording
        seen = [each.name for each in self.contenders if self.saw_answers(each)]
        yield from verdicts.of_those_who_saw(wording.all_called(seen))
        if not self.rivals:
            if len(seen) < len(self.names):
                yield "No entry is ranked."
            return
        leader, *others = self.rivals
        ranks = self.ranks
        called = wording.all_called(self.names)
        yield verdicts.of_the_leader(
            called[leader],
            [called[each] for each in others if ranks[each] == ranks[leader]],
            self._margins([leader], [called[each] for each in others], self.values[others]),
            has_company=len(self.rivals) < len(self.names),
        )
        if 0 < len(self._answering) < len(self.names) and self.rules.rank_by != self.metric.name:
            yield verdicts.of_plain_answers(wording.all_called(sorted(self._answering)))
        yield from self._of_the_yardsticks()
        yield from verdicts.of_the_evidence(len(set(self.groups.values())), wording.group_noun)

    def _of_the_yardsticks(self) -> Iterator[str]:
        """Whether anyone beats the guess, and the baseline."""
        wording = self.rules.wording
        if self._guess_row is None:
            if not wording.is_of_answers:
                yield verdicts.NO_GUESS if self.rules.format < 4 else verdicts.NO_BASELINE
            return
        if self.guess:
            guess = f"the {wording.guess(self.guess).name}"
            yield verdicts.of_the_guess(self._margins(self.rivals, [guess], self._guess_row))
        row = self._second_row if self.guess else self._guess_row
        tried = [each for each in self.rivals if self.names[each] != self.baseline]
        if self.baseline and row is not None and tried:
            baseline = f"the baseline, {wording.called(self.baseline)}"
            yield verdicts.of_the_guess(self._margins(tried, [baseline], row))

    def _margins(self, places: list[int], rivals: list[str], theirs: Floats) -> list[Margin]:
        """One contender against several rivals, or several against one."""
        called = self.rules.wording.called
        pairs = [(called(self.names[place]), rival) for place in places for rival in rivals]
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
    first_with_a_round = next(
        (each for each in oldest_first(release) if each.recipe.rounds), release
    )
    return first_with_a_round.recipe.dataset.rank_by or None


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
    if not column:
        return {}
    own = list(map(keys.__getitem__, column.ids))
    if own.count(own[0]) == len(own):
        return {own[0]: fmean(column.values)}
    parts = defaultdict(list)
    for key, value in zip(own, column.values, strict=True):
        parts[key].append(value)
    return {key: fmean(each) for key, each in sorted(parts.items())}


def _is_clear(lead: Lead | None) -> bool:
    return lead is not None and lead.clear
