"""Which tables a page opens with. The board of a round stands behind its overall standings."""

from collections.abc import Sequence
from dataclasses import dataclass

from foreseal.evaluate.leaderboard import titles
from foreseal.evaluate.leaderboard.results import Board, Leaderboard, Overall
from foreseal.evaluate.leaderboard.titles import Table, footing_of
from foreseal.schemas.rounds import round_scope

_ROUND = round_scope("")


@dataclass(frozen=True)
class MainTable:
    """A table with views of its own. It sums up the `boards`, of which a lone board is the only one."""

    id: str
    table: Table
    boards: Sequence[Board]

    @property
    def rounds(self) -> dict[str, Board]:
        """The boards that a reader gets by choosing a round."""
        behind = filter(_is_of_a_round, self.boards) if isinstance(self.table, Overall) else ()
        return {each.scope.removeprefix(_ROUND): each for each in behind}


def main_tables(page: Leaderboard) -> list[MainTable]:
    shown = titles.shown(page.boards, page.overall)
    summed_up = {footing_of(each) for each in shown if isinstance(each, Overall)}
    found = []
    for table in shown:
        footing = footing_of(table)
        boards = [each for each in page.boards if footing_of(each) == footing]
        # A link stays good when a lone board gives way to overall standings.
        lasting_id = titles.id_at(footing, None)
        if isinstance(table, Overall):
            found.append(MainTable(lasting_id, table, boards))
        elif footing not in summed_up:
            id = lasting_id if len(boards) == 1 else titles.id_of(table)
            found.append(MainTable(id, table, [table]))
        elif not _is_of_a_round(table):
            found.append(MainTable(titles.id_of(table), table, [table]))
    return found


def _is_of_a_round(board: Board) -> bool:
    return board.scope.startswith(_ROUND)
