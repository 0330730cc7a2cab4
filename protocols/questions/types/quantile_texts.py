"""How a page spells many forecasts of quantiles at once."""

from collections.abc import Sequence

import numpy as np

from foreseal.protocols.questions.types.base import Levels
from foreseal.protocols.questions.types.number import shown_places
from foreseal.protocols.questions.types.quantities import GROUPED_FROM, Numbers, rounded
from foreseal.support.digits import significant


def spell_many(levels: Levels, forecasts: Sequence[Numbers]) -> list[str]:
    """What `Number.spell_forecast` gives for each, with tabs between."""
    if not forecasts:
        return []
    rows = np.frombuffer(b"".join(forecasts)).reshape(len(forecasts), len(levels))
    columns = []
    for column in rows.T[shown_places(levels)]:
        texts = significant(column, 4).split(",")
        large = np.flatnonzero(np.abs(column) >= GROUPED_FROM)
        for place, text in zip(large.tolist(), rounded(column[large].tolist()), strict=True):
            texts[place] = text
        columns.append(texts)
    return list(map("\t".join, zip(*columns, strict=True)))
