"""Which tables a reader is shown, and what each is called."""

from collections.abc import Sequence

from foreseal.evaluate.leaderboard.contest import Footing
from foreseal.evaluate.leaderboard.results import Board, EarlierRanking, Group, Overall, StandIn
from foreseal.evaluate.leaderboard.verdicts import listed
from foreseal.evaluate.leaderboard.wording import Wording
from foreseal.release.checksums import sha256
from foreseal.schemas.rounds import round_scope
from foreseal.support import canonical

Table = Board | Overall

_GROUPS: dict[Group, str] = {
    "prospective": "Made in advance",
    "not prospective": "Self-reported",
    "self-judged": "Self-judged",
}
OF_THE_HUB_RULE = (
    "This is the forecast hub's own rule. Under it, an entry can gain by skipping hard questions."
)
_STAND_INS: dict[StandIn, str] = {
    "no skill": "the forecast that needs no skill",
    "baseline": "the forecast of the baseline that the release names",
    "worst score": "the worst possible score",
    "absent baseline": "the worst possible score, as the release's baseline has no forecast here",
}


def footing_of(table: Table) -> Footing:
    return Footing(table.task, table.group, table.judge, table.roots)


def id_of(table: Table) -> str:
    """A short id that stays the same when the page is made again with more entries."""
    return id_at(footing_of(table), table.scope if isinstance(table, Board) else None)


def id_at(footing: Footing, scope: str | None) -> str:
    """That of a scope's board, or without a scope of the overall standings."""
    return sha256(canonical.row((footing, scope)))[:8]


def shown(boards: Sequence[Board], overall: Sequence[Overall]) -> list[Table]:
    """Each footing's boards, after its overall standings unless those only repeat a lone board."""
    tables: dict[Footing, list[Table]] = {footing_of(each): [] for each in boards}
    for each in overall:
        has_forfeits = any(team.forfeited for team in each.standings)
        if len(each.scopes) > 1 or has_forfeits or each.unscored_rounds:
            tables[footing_of(each)].append(each)
    for board in boards:
        tables[footing_of(board)].append(board)
    return [table for group in tables.values() for table in group]


def group_name(table: Table) -> str:
    return "Said to be made in advance" if table.roots else _GROUPS[table.group]


def scope_name(scope: str) -> str:
    round = scope.removeprefix(round_scope(""))
    return f"Round {round}" if round != scope else f"Question set “{scope}”"


def extent_of(table: Table) -> str:
    whole = scope_name(table.scope) if isinstance(table, Board) else "Overall"
    return f"{whole}, only the slice with {table.slice}" if table.slice else whole


def title_of(table: Table, wording: Wording) -> str:
    """A name that tells a table from the others, for use away from it."""
    parts = (wording.task(table.task).name, group_name(table).lower(), extent_of(table))
    return " · ".join(parts) + (f" · judged by {table.judge}" if table.judge else "")


def metrics_of(table: Table) -> list[str]:
    """The scores that a table shows, with the one that ranks first."""
    names = (name for each in table.standings for name in each.scores)
    return list(dict.fromkeys((table.metric, *names)))


def has_thin_interval(table: Table) -> bool:
    return any(s.thin and s.interval for each in table.standings for s in each.scores.values())


def needs_skill(table: Table) -> bool:
    """Whether the means alone would not explain the ranks, or a baseline was asked for."""
    uneven = table.ranked_by != "score" and any(each.participation < 1 for each in table.standings)
    return table.group != "self-judged" and (uneven or table.baseline is not None)


def skill_name(table: Table) -> str:
    """The figure that compares an entry with the others, on the questions that they share."""
    if table.ranked_by != "score":
        return table.ranked_by
    return "relative skill" if table.lower_is_better else "mean paired difference"


def needs_ranked_score(table: Table) -> bool:
    """Whether some entry is ranked on other questions than those that it answered."""
    scores = ((each.ranked_score, each.scores.get(table.metric)) for each in table.standings)
    return any(ranked and ranked != own for ranked, own in scores)


def about_stand_ins(table: Table) -> str:
    used = listed([_STAND_INS[each] for each in table.stand_ins or ()] or ["none"], "or")
    return (
        "The score over all the questions, so that leaving out a hard one gains nothing. A skipped "
        f"question or a missed round counts as {used}."
    )


def about_a_ranking(ranking: EarlierRanking, wording: Wording) -> str:
    cause = f"Under the answers of version {ranking.version}"
    if ranking.version is None:
        cause = f"By the release's own rule ({wording.metric(ranking.metric).name})"
    return f"{cause}: " + ", ".join(f"{rank}. {name}" for name, rank in ranking.ranks.items())
