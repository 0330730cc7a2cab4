"""The standings under the answers that were amended after a round."""

from typing import TypeVar

from msgspec.structs import replace

from foreseal.evaluate.leaderboard.boards import PageTables, Tally
from foreseal.evaluate.leaderboard.results import Amended, Board, Overall
from foreseal.evaluate.leaderboard.titles import Table, id_of
from foreseal.evaluate.leaderboard.verdicts import listed
from foreseal.release.reader import Release

T = TypeVar("T", Board, Overall)

UNDER_AMENDMENTS = "Under the amended answers"


def beside_amended(tally: Tally, tables: PageTables, release: Release) -> PageTables:
    """The same tables, with what today's answers give where a round was amended."""
    scopes = {each.entry.scope for each in tally.scored if any(s.amended for s in each.sheets)}
    if not scopes:
        return tables
    today = tally.under(lambda scope: release, lambda each: [s.amended or s for s in each.sheets])
    others = tables_by_id(today.tables("leader"))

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
        if (first := firsts_in(other)) and first != firsts_in(table):
            names = listed(tally.rules.wording.all_called(first))
            verdict += (f"{UNDER_AMENDMENTS}, {names} would be first.",)
        return replace(table, standings=standings, verdict=verdict)

    return PageTables(tuple(map(beside, tables.boards)), tuple(map(beside, tables.overall)))


def tables_by_id(tables: PageTables) -> dict[str, Table]:
    every: tuple[Table, ...] = (*tables.boards, *tables.overall)
    return {id_of(each): each for each in every}


def ranks_in(table: Table | None) -> dict[str, int]:
    return {each.name: each.rank for each in table.standings if each.rank} if table else {}


def firsts_in(table: Table | None) -> list[str]:
    return sorted(name for name, rank in ranks_in(table).items() if rank == 1)
