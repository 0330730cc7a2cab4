"""The standings under other answers: an auditor's, or those that were amended after a round."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cache
from typing import Any, Literal, TypeVar

from msgspec import to_builtins
from msgspec.structs import replace

from foreseal.evaluate.leaderboard.admission import Scored
from foreseal.evaluate.leaderboard.boards import PageTables, Tally
from foreseal.evaluate.leaderboard.results import Amended, AuditResult, Board, Overall
from foreseal.evaluate.leaderboard.titles import Table, id_of, shown, title_of
from foreseal.evaluate.leaderboard.verdicts import listed
from foreseal.evaluate.sheets import Sheet
from foreseal.release.reader import Release
from foreseal.support.errors import ForesealError
from foreseal.verify.audits import Audit

T = TypeVar("T", Board, Overall)

_UNKNOWN = "The entries cannot be scored on the auditor's answers; judged ones need judging again."


def audited(audit: Audit, file: str, tally: Tally, tables: PageTables) -> AuditResult:
    """What an audit found, and whether any rank moves under its answers."""
    statement = audit.statement
    auditor = audit.auditor
    of_sources = to_builtins(statement.papers) or {}
    ranking: Literal["same", "differs", "unknown"]
    try:
        changes = tuple(_changes(tally, tables, audit.answers)) if audit.answers else ()
        ranking = "differs" if changes else "same"
    except ForesealError:
        ranking = "unknown"
        changes = (_UNKNOWN,)
    return AuditResult(
        file=file,
        version=audit.audited.recipe.dataset.version,
        auditor=auditor.name,
        key=auditor.key,
        doubt=auditor.doubt,
        papers={kind: len(ids) for kind, ids in of_sources.items() if isinstance(ids, Sequence)},
        checked=statement.checked,
        unchecked=statement.unchecked,
        other_outcomes=sum(each.changes_outcome for each in statement.answers),
        ranking=ranking,
        changes=changes,
    )


def _changes(tally: Tally, tables: PageTables, answers: Mapping[str, Any]) -> Iterator[str]:
    @cache
    def release_for(scope: str) -> Release:
        release = copy(tally.answers(scope))
        release.answers = {id: answers.get(id, each) for id, each in release.answers.items()}
        return release

    def sheets(each: Scored) -> Sequence[Sheet]:
        return each.scorer(release_for(each.entry.scope), each.entry, tally.rules.method).sheets

    others = _by_id(tally.under(release_for, sheets).tables("leader"))
    for table in shown(tables.boards, tables.overall):
        other = others.get(id_of(table))
        if _ranks(table) != _ranks(other):
            first = _firsts(other)
            moves = "the order would change"
            if first and first != _firsts(table):
                moves = f"{listed(first)} would be first"
            yield f"{title_of(table, tally.rules.wording)}: {moves}."


def beside_amended(tally: Tally, tables: PageTables, release: Release) -> PageTables:
    """The same tables, with what today's answers give where a round was amended."""
    scopes = {each.entry.scope for each in tally.scored if any(s.amended for s in each.sheets)}
    if not scopes:
        return tables
    today = tally.under(lambda scope: release, lambda each: [s.amended or s for s in each.sheets])
    others = _by_id(today.tables("leader"))

    def beside(table: T) -> T:
        if scopes.isdisjoint(table.scopes):
            return table
        other = others.get(id_of(table))
        now = {
            each.name: Amended(each.rank, each.scores.get(table.metric), each.scored)
            for each in (other.standings if other else ())
        }
        unscored = Amended(None, None, 0)
        standings = tuple(replace(e, amended=now.get(e.name, unscored)) for e in table.standings)
        verdict = table.verdict
        if (first := _firsts(other)) and first != _firsts(table):
            verdict += (f"Under the amended answers, {listed(first)} would be first.",)
        return replace(table, standings=standings, verdict=verdict)

    return PageTables(tuple(map(beside, tables.boards)), tuple(map(beside, tables.overall)))


def _by_id(tables: PageTables) -> dict[str, Table]:
    every: tuple[Table, ...] = (*tables.boards, *tables.overall)
    return {id_of(each): each for each in every}


def _ranks(table: Table | None) -> dict[str, int]:
    return {each.name: each.rank for each in table.standings if each.rank} if table else {}


def _firsts(table: Table | None) -> list[str]:
    return sorted(name for name, rank in _ranks(table).items() if rank == 1)
