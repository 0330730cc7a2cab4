"""Ranking the entries of one footing, and telling which leads are real."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

from foreseal.evaluate.intervals import IntervalMethod, interval_of
from foreseal.evaluate.leaderboard.records import Board, Difference, Entrant, Group, Standing
from foreseal.evaluate.leaderboard.sheets import Sheet

_ORDER = ("prospective", "not prospective", "self-judged")
_TASKS = ("trend", "comparison", "shares", "ideas")


def make_boards(
    sheets: Sequence[tuple[Entrant, Sheet]], method: IntervalMethod
) -> tuple[Board, ...]:
    footings: dict[tuple[Group, str, str, str], list[tuple[Entrant, Sheet]]] = defaultdict(list)
    for entrant, sheet in sheets:
        timely: Group = "prospective" if entrant.timing == "prospective" else "not prospective"
        group: Group = timely if sheet.may_rank else "self-judged"
        footings[group, str(entrant.scope), sheet.judge or "", sheet.task].append((entrant, sheet))

    def place(key: tuple[Group, str, str, str]) -> tuple[object, ...]:
        setting, task = key[3].split("/")
        return _ORDER.index(key[0]), key[1], key[2], setting, _TASKS.index(task)

    return tuple(
        _board(key[0], key[1], footings[key], method) for key in sorted(footings, key=place)
    )


def _board(
    group: Group, scope: str, entries: list[tuple[Entrant, Sheet]], method: IntervalMethod
) -> Board:
    first = entries[0][1]
    metric, ranked = next(iter(first.values)), group != "self-judged"
    if ranked:
        entries = sorted(entries, key=lambda pair: -pair[1].scores[metric].value)
    differences = tuple(_differences(entries, method)) if ranked else ()
    unclear = [each.entries for each in differences if each.metric == metric and not each.is_clear]
    values = [sheet.scores[metric].value for _, sheet in entries]
    standings = tuple(
        Standing(
            entry=entrant.name,
            rank=1 + sum(other > value for other in values) if ranked else None,
            privileged=entrant.privileged,
            missing=entrant.missing,
            scores=sheet.scores,
            level_with=tuple(
                name
                for pair in unclear
                if entrant.name in pair
                for name in pair
                if name != entrant.name
            ),
            by_period=_means_by("period", sheet.values[metric]),
            by_field=_means_by("field", sheet.values[metric]),
            calibration=sheet.calibration,
            credits=sheet.credits,
            result=sheet.result,
        )
        for (entrant, sheet), value in zip(entries, values, strict=True)
    )
    return Board(
        first.task,
        scope,
        group,
        first.judge,
        metric,
        first.result.scored,
        first.baselines,
        standings,
        differences,
    )


def _differences(
    entries: Sequence[tuple[Entrant, Sheet]], method: IntervalMethod
) -> Iterator[Difference]:
    for metric in entries[0][1].values:
        for (one, ours), (other, theirs) in combinations(entries, 2):
            gaps = [
                (question.field, value - theirs.values[metric][question])
                for question, value in ours.values[metric].items()
            ]
            mean = fmean(gap for _, gap in gaps)
            yield Difference(metric, (one.name, other.name), mean, interval_of(gaps, method))


def _means_by(key: str, values: Mapping[Any, float]) -> dict[str, float]:
    parts = defaultdict(list)
    for question, value in values.items():
        parts[getattr(question, key)].append(value)
    return {name: fmean(each) for name, each in sorted(parts.items())}
