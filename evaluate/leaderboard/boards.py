"""One board for each scope and footing, and the standings across them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, get_args

from foreseal.evaluate.entries import Entry
from foreseal.evaluate.leaderboard.admission import Scored
from foreseal.evaluate.leaderboard.contest import Contender, Field, Footing, PageRules, means_by
from foreseal.evaluate.leaderboard.matrix import Grid
from foreseal.evaluate.leaderboard.results import (
    Board,
    Difference,
    Entrant,
    Group,
    Overall,
    Pairs,
    Standing,
    TeamStanding,
)
from foreseal.evaluate.leaderboard.rosters import Rosters, own_roots
from foreseal.evaluate.scoring import Scoring
from foreseal.evaluate.sheets import Sheet
from foreseal.release.reader import Release
from foreseal.schemas.rounds import round_scope
from foreseal.support import limits
from foreseal.support.errors import InputError

# A board's entries, by their names.
Sheets = dict[str, tuple[Scored, Sheet]]


@dataclass(frozen=True)
class PageTables:
    """The tables of a page: each scope's, and those across scopes."""

    boards: tuple[Board, ...]
    overall: tuple[Overall, ...]


class Tally:
    """Scored entries, sorted by footing and scope.

    Args:
        scored: The entries.
        rosters: Who promised an entry.
        answers: The release by whose answers each scope was scored.
        rules: How the page ranks.
        doubts: Why the standings may be wrong.
    """

    def __init__(
        self,
        scored: Sequence[Scored],
        rosters: Rosters,
        answers: Callable[[str], Release],
        rules: PageRules,
        doubts: Sequence[str] = (),
    ) -> None:
        self.answers = cache(answers)
        self.rules = rules
        self.questions = cache(self._questions)
        self._rosters = rosters
        self._warnings = rosters.warnings(doubts)
        self.scored = scored
        self._entered = set()
        # The contenders of each table that was made, by its footing and its scope, if it has one.
        self.fields: dict[tuple[Footing, str | None], Field] = {}
        found: dict[Footing, dict[str, Sheets]] = defaultdict(lambda: defaultdict(dict))
        for each in scored:
            for sheet in each.sheets:
                footing = _footing(each.entrant, sheet)
                self._entered.add((footing._replace(task=""), each.entry.scope, each.entrant.name))
                if sheet.columns:
                    found[footing][each.entry.scope][each.entrant.name] = each, sheet
        self.sheets = {f: dict(sorted(found[f].items())) for f in sorted(found, key=self._place)}

    def tables(self, pairs: Pairs) -> PageTables:
        boards = [(f, scope) for f, scopes in self.sheets.items() for scope in scopes]
        boards.sort(key=lambda board: self._place(*board))
        return PageTables(
            tuple(self._board(footing, scope, pairs) for footing, scope in boards),
            tuple(self._overall(each) for each in self.sheets if each.group != "self-judged"),
        )

    def under(
        self, answers: Callable[[str], Release], sheets: Callable[[Scored], Sequence[Sheet]]
    ) -> "Tally":
        """The same entries, with the sheets that other answers give them."""
        scored = [replace(each, sheets=sheets(each)) for each in self.scored]
        return Tally(scored, self._rosters, answers, self.rules)

    def with_rules(self, rules: PageRules) -> "Tally":
        return Tally(self.scored, self._rosters, self.answers, rules)

    def entries_on(self, footing: Footing, scope: str | None = None) -> dict[str, list[Entry]]:
        """By name, all the entries whose timing is the footing's, even if they have no score."""
        timing = footing.roots if footing.group == "prospective" else None
        found = self._by_timing.get(timing, {})
        named = {
            name: [e for e in each if scope in (None, e.scope)] for name, each in found.items()
        }
        return {name: each for name, each in named.items() if each}

    def forecasts_on(
        self, footing: Footing, scope: str | None = None
    ) -> dict[str, Mapping[str, Any]]:
        def pooled(entries: Sequence[Entry]) -> Mapping[str, Any]:
            parts = [each.submission.forecasts for each in entries]
            return (
                parts[0] if len(parts) == 1 else {id: f for part in parts for id, f in part.items()}
            )

        return {name: pooled(each) for name, each in self.entries_on(footing, scope).items()}

    @cached_property
    def _by_timing(self) -> dict[tuple[str, ...] | None, dict[str, list[Entry]]]:
        found: dict[tuple[str, ...] | None, dict[str, list[Entry]]] = defaultdict(dict)
        for each in self.scored:
            entrant = each.entrant
            is_proven = entrant.timing == "prospective"
            roots = own_roots(entrant.root, entrant.roster_root) if is_proven else None
            found[roots].setdefault(entrant.name, []).append(each.entry)
        return found

    def _place(self, footing: Footing, scope: str = "") -> tuple[Any, ...]:
        task = Scoring.of(self._rosters.release.protocol).task_order(footing.task)
        return get_args(Group).index(footing.group), footing.roots, scope, footing.judge or "", task

    def _questions(self, task: str, scope: str) -> dict[str, Any]:
        """The questions of a task and scope that have an answer that counts, by id."""
        release = self.answers(scope)
        protocol = release.protocol
        answers = release.answers
        asked = release.scope(scope) if scope in release.scopes else ()
        return {
            each.id: each
            for each in asked
            if protocol.task_of(each) == task
            and self.rules.covers(each)
            and each.id in answers
            and protocol.is_scored(answers[each.id])
        }

    def _board(self, footing: Footing, scope: str, pairs: Pairs) -> Board:
        entries = self.sheets[footing][scope]
        questions = self.questions(footing.task, scope)
        contenders = [
            Contender(
                name,
                [sheet],
                scored.entrant.privileged,
                forecasts=scored.entry.submission.forecasts,
            )
            for name, (scored, sheet) in entries.items()
        ]
        field = Field(
            footing, contenders, questions, questions, self.rules, lambda _: self.answers(scope)
        )
        self.fields[footing, scope] = field
        differences = () if footing.group == "self-judged" else tuple(_differences(field, pairs))
        level = defaultdict(list)
        for each in differences:
            if each.metric == field.metric.name and not each.clear:
                level[each.entries[0]].append(each.entries[1])
                level[each.entries[1]].append(each.entries[0])
        standings = []
        for name, column, placing in zip(field.names, field.columns, field.placings(), strict=True):
            scored, sheet = entries[name]
            standing = Standing(
                **placing,
                entry=name,
                missing=scored.entrant.missing,
                level_with=tuple(level[name]),
                by_field=means_by(field.groups, column),
                calibration=sheet.calibration(),
                credits=sheet.credits(),
                result=self._result(sheet),
            )
            standings.append(standing)
        return Board(
            **field.summary(),
            scope=scope,
            baselines=_baselines(field),
            warnings=tuple(self._warnings.get(scope, ())),
            standings=tuple(standings),
            differences=differences,
        )

    def _result(self, sheet: Sheet) -> Any:
        scoring = Scoring.of(self._rosters.release.protocol)
        is_older = self.rules.format < 3
        return scoring.result_before_format_3(sheet.result) if is_older else sheet.result

    def _overall(self, footing: Footing) -> Overall:
        boards = self.sheets[footing]
        forfeits = self._forfeits(footing)
        lost = {round_scope(round) for rounds in forfeits.values() for round in rounds}
        scopes = {scope: self.questions(footing.task, scope) for scope in sorted({*boards, *lost})}
        questions = {id: each for part in scopes.values() for id, each in part.items()}
        teams = defaultdict(list)
        for entries in boards.values():
            for name, pair in entries.items():
                teams[name].append(pair)
        forecasts = self.forecasts_on(footing)
        contenders = [
            Contender(
                name,
                [sheet for _, sheet in teams[name]],
                any(scored.entrant.privileged for scored, _ in teams[name]),
                [id for round in forfeits.get(name, ()) for id in scopes[round_scope(round)]],
                forfeits.get(name, ()),
                forecasts.get(name, {}),
            )
            for name in sorted({*teams, *forfeits})
        ]
        # Plain submissions share one scope, and a stray receipt must not widen what they owe.
        plain = (e.entry for pairs in teams.values() for e, _ in pairs if e.entry.receipt is None)
        due = next((scopes[entry.scope] for entry in plain), questions)
        homes = {id: self.answers(scope) for scope, part in scopes.items() for id in part}
        field = Field(footing, contenders, questions, due, self.rules, homes.__getitem__)
        self.fields[footing, None] = field
        standings = [
            TeamStanding(**placing, name=name, forfeited=tuple(forfeits.get(name, ())))
            for name, placing in zip(field.names, field.placings(), strict=True)
        ]
        return Overall(
            **field.summary(),
            scopes=tuple(scopes),
            provisional=tuple(r for r in self._rosters.provisional if round_scope(r) in scopes),
            baselines=_baselines(field),
            warnings=tuple(
                dict.fromkeys(each for s in scopes for each in self._warnings.get(s, ()))
            ),
            standings=tuple(standings),
        )

    def _forfeits(self, footing: Footing) -> dict[str, list[str]]:
        """For each team, the rounds whose roster promises an entry that is not on this footing."""
        forfeits = defaultdict(list)
        for owed in self._rosters.owed() if footing.group == "prospective" else ():
            scope = round_scope(owed.round)
            # A round that another judge decided is no part of this judge's standings.
            is_ours = not footing.judge or scope in self.sheets[footing]
            is_here = (footing._replace(task=""), scope, owed.team) in self._entered
            is_due = owed.roots == footing.roots and self.questions(footing.task, scope)
            if is_ours and is_due and not is_here:
                forfeits[owed.team].append(owed.round)
        return dict(forfeits)


def _footing(entrant: Entrant, sheet: Sheet) -> Footing:
    if not sheet.may_rank:
        return Footing(sheet.task, "self-judged", sheet.judge, ())
    if entrant.timing != "prospective":
        return Footing(sheet.task, "not prospective", sheet.judge, ())
    roots = own_roots(entrant.root, entrant.roster_root)
    return Footing(sheet.task, "prospective", sheet.judge, roots)


def _baselines(field: Field) -> dict[str, dict[str, float]]:
    """Where entries answered different questions, only the guess is known on them all."""
    first = field.sheets[0].baselines
    if all(each.baselines == first for each in field.sheets):
        return first
    columns = {name: field.guessed(name) for name in field.metrics}
    means = {name: column.mean for name, column in columns.items() if column}
    return {field.guess: means} if field.guess else {}


def _differences(field: Field, pairs: Pairs) -> Iterator[Difference]:
    names = field.names
    leader = field.rivals[0] if field.rivals else 0
    if pairs == "all" and len(names) > limits.ALL_PAIRS:
        raise InputError(
            f"a board has {len(names):,} entries, and all pairs are written for at most "
            f"{limits.ALL_PAIRS:,}; pass --pairs leader"
        )
    rivals: dict[int, Sequence[int]]
    if pairs == "all" or (pairs == "auto" and len(names) <= limits.USUAL_PAIRS):
        rivals = {one: range(one + 1, len(names)) for one in range(len(names) - 1)}
    else:
        rivals = {leader: [each for each in range(len(names)) if each != leader]}
    for name, metric in field.metrics.items():
        grid = Grid(metric, field.groups, field.rules.method)
        values = field.values
        if metric is not field.metric or field.is_by_hub_rule:
            values = grid.rows([each.sheets[0].columns.get(name) for each in field.contenders])
        for one, others in rivals.items():
            leads = grid.leads(values[[one]], values[list(others)])
            for other, lead in zip(others, leads, strict=True):
                if lead:
                    entries = names[one], names[other]
                    yield Difference(name, entries, lead.difference, lead.interval, lead.clear)
