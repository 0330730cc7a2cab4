"""The leaderboard command, and its page in words."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import foreseal
from foreseal.support.commands import Command, Flag
from foreseal.support.reports import section, synthetic, table, wrapped
from foreseal.support.wording import counted


def leaderboard() -> Command:
    flags = {
        "entries": Flag(metavar="SUBMISSION_OR_RECEIPT", default=()),
        "audits": Flag("--audit"),
        "rank_by": Flag(metavar="METRIC"),
    }
    return Command(foreseal.leaderboard, _summary, flags)


def _summary(page: foreseal.Leaderboard, output: Path) -> Iterator[str]:
    from foreseal.evaluate.leaderboard import instructions, round_status

    refused = [f"  refused {each.name}: {each.refused}" for each in page.entries if each.refused]
    total = counted(len(page.entries), "entry", "entries")
    if page.slice:
        yield from wrapped([instructions.about_a_slice(page)])
    yield f"Scored {len(page.entries) - len(refused):,} of {total}"
    yield from synthetic(page.synthetic)
    yield from refused
    for period, teams in page.unrevealed.items():
        yield f"  not revealed in {period}: {', '.join(teams)}"
    if later := sorted({each.name for each in page.entries if each.later_text is True}):
        yield f"  may have seen text from after the cutoff: {', '.join(later)}"
    for round in page.rounds or ():
        if round.state not in ("open", "answered") or round.void:
            yield f"  {round_status.about(round)}"
    for each in page.audits:
        rest = f", with {counted(each.unchecked, 'question')} unchecked" if each.unchecked else ""
        yield f"  the ranking under {each.file}: {each.ranking}{rest}"
    yield from section("Not final", page.unsettled)
    for contest in page.overall:
        yield from wrapped([f"{contest.task}, {contest.group}: {' '.join(contest.verdict)}"])
    if page.hidden:
        yield from _hidden_boards(page)
        yield "The folder holds only each entry's hash, and each team's rounded score."
    else:
        yield "The folder holds each entry's scored rows."
    yield from _about_the_unnamed(page)
    yield f"Open {output / 'index.html'}"


def _about_the_unnamed(page: foreseal.Leaderboard) -> Iterator[str]:
    from foreseal.evaluate.page.checking import NEEDED

    if page.unnamed:
        yield "A reader cannot check this page from its link alone. In the recipe's [dataset], set:"
        yield from table([(f"  {key}", NEEDED[key]) for key in page.unnamed], left=2)


def _hidden_boards(page: foreseal.Leaderboard) -> Iterator[str]:
    for board in page.boards:
        yield from wrapped([f"{board.task}, by {board.metric}: {' '.join(board.verdict)}"])
        rows = [
            (f"  {e.rank}", e.name, f"{e.scores[board.metric].value:g}") for e in board.standings
        ]
        yield from table(rows, left=2)
