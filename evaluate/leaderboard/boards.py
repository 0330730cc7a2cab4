"""Ranking the entries of one footing, and telling which leads are real."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from statistics import fmean

from foreseal.evaluate.intervals import IntervalMethod, interval_of
from foreseal.evaluate.leaderboard.records import Board, Difference, Entrant, Group, Standing
from foreseal.evaluate.sheets import Sheet
from foreseal.release.reader import Release

_ORDER = ("prospective", "not prospective", "self-judged")

Entries = Sequence[tuple[Entrant, Sheet]]


def make_boards(release: Release, sheets: Entries, method: IntervalMethod) -> tuple[Board, ...]:
    footings: dict[tuple[Group, str, str, str], list[tuple[Entrant, Sheet]]] = defaultdict(list)
    for entrant, sheet in sheets:
        timely: Group = "prospective" if entrant.timing == "prospective" else "not prospective"
        group: Group = timely if sheet.may_rank else "self-judged"
        footings[group, str(entrant.scope), sheet.judge or "", sheet.task].append((entrant, sheet))

    def place(key: tuple[Group, str, str, str]) -> tuple[object, ...]:
        return _ORDER.index(key[0]), key[1], key[2], release.protocol.task_order(key[3])

    return tuple(
        _board(release, key[0], key[1], footings[key], method)
        for key in sorted(footings, key=place)
    )


def _board(
    release: Release, group: Group, scope: str, entries: Entries, method: IntervalMethod
) -> Board:
    first = entries[0][1]
    metric, ranked = next(iter(first.columns.values())).metric, group != "self-judged"

    def loss(sheet: Sheet) -> float:
        return sheet.columns[metric.name].mean * (1 if metric.lower_is_better else -1)

    if ranked:
        entries = sorted(entries, key=lambda pair: loss(pair[1]))
    differences = tuple(_differences(entries, method)) if ranked else ()
    unclear = [
        each.entries for each in differences if each.metric == metric.name and not each.is_clear
    ]
    losses = [loss(sheet) for _, sheet in entries]
    periods = {id: release.protocol.period_of(each) for id, each in release.questions.items()}
    standings = []
    for (entrant, sheet), own in zip(entries, losses, strict=True):
        column = sheet.columns[metric.name]
        rivals = (name for pair in unclear if entrant.name in pair for name in pair)
        standing = Standing(
            entry=entrant.name,
            rank=1 + sum(other < own for other in losses) if ranked else None,
            privileged=entrant.privileged,
            missing=entrant.missing,
            scores=sheet.scores,
            level_with=tuple(name for name in rivals if name != entrant.name),
            by_period=_means_by([periods[id] for id in column.ids], column.values),
            by_field=_means_by(column.groups, column.values),
            calibration=sheet.calibration(),
            credits=sheet.credits(),
            result=sheet.result,
        )
        standings.append(standing)
    return Board(
        first.task,
        scope,
        group,
        first.judge,
        metric.name,
        first.result.scored,
        first.baselines,
        tuple(standings),
        differences,
    )


def _differences(entries: Entries, method: IntervalMethod) -> Iterator[Difference]:
    for metric in entries[0][1].columns:
        for (one, ours), (other, theirs) in combinations(entries, 2):
            gaps = ours.columns[metric].less(theirs.columns[metric])
            interval = interval_of(zip(gaps.groups, gaps.values, strict=True), method)
            yield Difference(metric, (one.name, other.name), gaps.mean, interval)


def _means_by(keys: Sequence[str], values: Sequence[float]) -> dict[str, float]:
    parts = defaultdict(list)
    for key, value in zip(keys, values, strict=True):
        parts[key].append(value)
    return {name: fmean(each) for name, each in sorted(parts.items())}
