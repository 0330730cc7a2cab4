"""Adds to each table what a reader needs to weigh it: whether its lead is settled, and on what."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace as with_changes
from functools import cache, cached_property
from typing import TypeVar

from msgspec.structs import replace

from foreseal.evaluate.leaderboard import verdicts
from foreseal.evaluate.leaderboard.boards import PageTables, Tally
from foreseal.evaluate.leaderboard.contest import Contender, Field, Footing
from foreseal.evaluate.leaderboard.earlier_rankings import earlier_rankings, ranking_of, revisions
from foreseal.evaluate.leaderboard.likeness import copies, look_alikes
from foreseal.evaluate.leaderboard.results import (
    Board,
    EarlierRanking,
    Overall,
    Placing,
    Standing,
    TeamStanding,
)
from foreseal.evaluate.leaderboard.rosters import Rosters, own_roots
from foreseal.evaluate.leaderboard.settling import Stakes, could_lead, is_workable
from foreseal.evaluate.leaderboard.titles import footing_of
from foreseal.evaluate.leaderboard.undecided import (
    Held,
    counts_of,
    questions_of,
    questions_that_left,
)
from foreseal.evaluate.leaderboard.what_if import UNDER_AMENDMENTS, firsts_in
from foreseal.schemas.rounds import round_scope
from foreseal.support.wording import counted

T = TypeVar("T", Board, Overall)

_DROPPED = "the answers to {} are such that this score is not defined, so they count as void here"


class Weighing:
    """For the tables of one page. `sealed` has the teams of each round whose entries are unseen."""

    def __init__(self, tally: Tally, rosters: Rosters, sealed: Mapping[str, Sequence[str]]) -> None:
        self._tally = tally
        self._rosters = rosters
        self._sealed = sealed
        self._revisions = revisions(rosters.release)
        self._rounds = {round_scope(name): name for name in (*rosters.closed, *rosters.voided)}
        self._held = cache(self._held_in)
        self._unseen = cache(self._unseen_on)

        self._cautions = defaultdict[str, list[str]](list)
        for name, cautions in rosters.by_key.cautions.items():
            self._cautions[name] += cautions
        names = (*rosters.by_key.cautions, *(each.entrant.name for each in tally.scored))
        for name, caution in look_alikes(names):
            self._cautions[name].append(caution)

    def tables(self, tables: PageTables) -> PageTables:
        boards = tuple(self._weighed(each, each.scope, [each.scope]) for each in tables.boards)
        overall = []
        for each in tables.overall:
            unscored = self._unscored_scopes(each)
            weighed = self._weighed(each, None, [*each.scopes, *unscored])
            overall.append(
                replace(weighed, unscored_rounds=tuple(map(self._rounds.__getitem__, unscored)))
            )
        return PageTables(boards, tuple(overall))

    def _held_in(self, scope: str) -> list[Held]:
        release = self._tally.answers(scope)
        held = (*questions_of(release, scope, self._rosters), *questions_that_left(release, scope))
        return [each for each in held if self._tally.rules.covers(each.question)]

    def _questions(self, task: str, scope: str) -> list[Held]:
        task_of = self._rosters.release.protocol.task_of
        return [each for each in self._held(scope) if task_of(each.question) == task]

    def _unseen_on(self, footing: Footing) -> dict[str, list[str]]:
        """The sealed teams of each round, and those that another root or judge puts in another table."""
        unseen = {name: list(teams) for name, teams in self._sealed.items()}
        boards = self._tally.sheets[footing]
        for each in self._tally.scored:
            entrant = each.entrant
            scope = each.entry.scope
            has_other_roots = own_roots(entrant.root, entrant.roster_root) != footing.roots
            has_other_judge = (
                footing.judge and scope in boards and entrant.name not in boards[scope]
            )
            if entrant.timing == "prospective" and (has_other_roots or has_other_judge):
                unseen.setdefault(self._rounds[scope], []).append(entrant.name)
        return unseen

    def _unscored_scopes(self, table: Overall) -> list[str]:
        """No round that is over drops out of a contest, unless nobody entered it or it is another's."""
        if table.group != "prospective":
            return []
        found = []
        for scope, name in self._rounds.items():
            questions = self._questions(table.task, scope)
            if scope in table.scopes or not questions:
                continue
            is_undecided = any(each.state != "final" for each in questions)
            register = self._rosters.registers.get(name)
            was_entered = register is not None and bool(register.pledges)
            is_unseen = (
                name in self._unseen(footing_of(table)) or name in self._rosters.without_roster
            )
            if is_unseen or (was_entered and is_undecided):
                found.append(scope)
        return found

    def _weighed(self, table: T, scope: str | None, scopes: Sequence[str]) -> T:
        field: Field = self._tally.fields[footing_of(table), scope]
        asked = {each.question.id: each for s in scopes for each in self._questions(table.task, s)}
        dropped = [id for id, each in asked.items() if _is_dropped(field, each)]
        asked |= {id: with_changes(asked[id], state="void") for id in dropped}
        questions: list[Held] = list(asked.values())
        warnings = table.warnings
        if dropped:
            warnings += (_DROPPED.format(counted(len(dropped), "question")),)
        tallied = replace(
            table,
            warnings=warnings,
            standings=self._with_cautions(table.standings, field),
            questions=counts_of(questions),
            settled=False,
            could_lead=(),
            earlier=(),
        )
        if table.leader is None:
            return tallied

        settlement = self._settlement(field, scope, scopes, questions)
        earlier: list[EarlierRanking] = [*self._by_own_rule(field, scope)]
        earlier += earlier_rankings(field, questions, self._revisions)
        weighed = replace(
            tallied,
            settled=not settlement.could_lead and not settlement.without_roster,
            could_lead=tuple(settlement.could_lead),
            earlier=tuple(earlier),
        )
        return replace(weighed, verdict=tuple(self._verdict(weighed, settlement)))

    def _with_cautions(
        self, standings: Sequence[Standing | TeamStanding], field: Field
    ) -> tuple[Placing, ...]:
        added = {name: [*self._cautions[name]] for name in field.names}
        for name, caution in copies(field):
            added[name].append(caution)
        return tuple(
            replace(each, cautions=(*each.cautions, *added[each.name])) for each in standings
        )

    def _settlement(
        self, field: Field, scope: str | None, scopes: Sequence[str], questions: Sequence[Held]
    ) -> verdicts.Settlement:
        rounds = [self._rounds[each] for each in scopes if each in self._rounds]
        stakes = self._stakes(field, scope, questions, rounds)
        names = could_lead(field, stakes)
        without_roster = [name for name in rounds if name in self._rosters.without_roster]
        if without_roster:  # anyone may have entered those, and with any forecast
            others = (field.names[place] for place in field.rivals[1:])
            names = list(dict.fromkeys((*others, *names)))
        is_a_contest = scope is None and field.footing.group == "prospective"
        leaders_rank, *other_ranks = (field.ranks[place] for place in field.rivals)
        return verdicts.Settlement(
            counts=counts_of(questions),
            could_lead=names,
            sealed=sorted({team for teams in stakes.sealed.values() for team in teams}),
            without_roster=without_roster,
            is_workable=is_workable(field, stakes),
            lacks_baseline=field.lacks_baseline,
            is_tie=leaders_rank in other_ranks,
            has_open_round=is_a_contest and bool(self._rosters.open),
        )

    def _stakes(
        self, field: Field, scope: str | None, questions: Sequence[Held], rounds: Sequence[str]
    ) -> Stakes:
        footing = field.footing
        undecided = [each for each in questions if each.state != "final"]
        outsiders = [
            Contender(name, (), False, forecasts=forecasts)
            for name, forecasts in (
                self._tally.forecasts_on(footing, scope) if undecided else {}
            ).items()
            if name not in field.names and any(each.question.id in forecasts for each in undecided)
        ]
        if footing.group == "prospective":
            unseen = self._unseen(footing)
            sealed = {name: unseen[name] for name in rounds if name in unseen}
            return Stakes(undecided, outsiders, (), sealed)
        hidden = {
            each.question.id
            for each in undecided
            if each.has_left or not self._rosters.is_over(each.question)
        }
        return Stakes(undecided, outsiders, hidden, {})

    def _by_own_rule(self, field: Field, scope: str | None) -> Iterator[EarlierRanking]:
        """The ranks that the release itself asks for, where the page's maker chose others."""
        if self._own_fields is None:
            return
        own = self._own_fields[field.footing, scope]
        if (own.metric, own.is_by_hub_rule) != (field.metric, field.is_by_hub_rule):
            yield ranking_of(own, own.ranks, None)

    @cached_property
    def _own_fields(self) -> Mapping[tuple[Footing, str | None], Field] | None:
        rules = self._tally.rules
        if rules.rank_by == rules.own_rule:
            return None
        tally = self._tally.with_rules(with_changes(rules, rank_by=rules.own_rule))
        tally.tables("leader")
        return tally.fields

    def _verdict(self, table: T, settlement: verdicts.Settlement) -> Iterator[str]:
        """The leader's sentence is qualified where it could mislead, and followed by the reasons."""
        wording = self._tally.rules.wording
        before = int(any(each.saw_answers for each in table.standings))
        of_the_leader, *rest = table.verdict[before:]
        earlier = table.earlier or ()
        first = firsts_in(table)
        others = [each for each in earlier if verdicts.firsts(each) != first]
        amended = [each for each in rest if each.startswith(UNDER_AMENDMENTS)]
        if any(each.version is None for each in earlier):
            of_the_leader = f"By the rule that this page's maker chose, {of_the_leader}"
        elif others or amended or not table.settled:
            of_the_leader = f"As things stand, {of_the_leader}"
        yield from table.verdict[:before]
        yield of_the_leader
        yield verdicts.of_the_settlement(settlement, wording)
        yield from verdicts.of_earlier_rankings(others, wording)
        yield from amended
        yield from (each for each in rest if each not in amended)


def _is_dropped(field: Field, held: Held) -> bool:
    """Whether the maintainer gave an answer that the ranking metric leaves out, such as a fraction."""
    recipe = held.release.recipe
    question = held.question
    scoring = field.stand_ins.scoring
    if question.id not in field.undefined or scoring.labels_of(recipe) != "asserted":
        return False
    given = (
        each.forecasts[question.id] for each in field.contenders if question.id in each.forecasts
    )
    if (forecast := next(given, None)) is None:
        return False
    answers = scoring.outcomes(question, [forecast]) or ()
    return any(
        field.metric.name in scoring.values(recipe, question, each, forecast) for each in answers
    )
