"""An entry's forecasts of numbers as one table, from which a page draws its bands."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from foreseal.evaluate.leaderboard.wording import Quantiles
from foreseal.protocols.questions.records import Question
from foreseal.protocols.questions.types.base import Levels, Measuring
from foreseal.protocols.questions.types.quantities import quantiles_of

_OF_SAMPLES = (0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975)


def shown_quantiles(
    rules: Measuring, asked: Mapping[str, Question], forecasts: Mapping[str, Any]
) -> Quantiles | None:
    """`asked` are of one type. A single number takes the median's place."""
    kind = next(iter(asked.values())).type
    if kind == "number":
        return _as_given(rules, asked, forecasts)
    if kind not in ("samples", "median", "mean"):
        return None
    levels = _OF_SAMPLES if kind == "samples" else (0.5,)
    rows = np.full((len(asked), len(levels)), np.nan)
    for place, id in enumerate(asked):
        if id in forecasts:
            rows[place] = (
                quantiles_of(forecasts[id], levels) if kind == "samples" else forecasts[id]
            )
    return Quantiles(levels, rows)


def _as_given(
    rules: Measuring, asked: Mapping[str, Question], forecasts: Mapping[str, Any]
) -> Quantiles | None:
    kinds = {each.quantiles or rules.quantiles for each in asked.values()}
    shared = sorted(set.intersection(*map(set, kinds)))
    if 0.5 not in shared:
        return None
    by_levels = defaultdict[Levels, list[int]](list)
    given = [forecasts.get(id) for id in asked]
    for place, question in enumerate(asked.values()):
        if given[place] is not None:
            by_levels[question.quantiles].append(place)
    rows = np.full((len(asked), len(shared)), np.nan)
    for own, places in by_levels.items():
        levels = own or rules.quantiles
        block = np.frombuffer(b"".join([given[each] or b"" for each in places]))
        rows[places] = block.reshape(len(places), -1)[:, list(map(levels.index, shared))]
    return Quantiles(tuple(shared), rows)
