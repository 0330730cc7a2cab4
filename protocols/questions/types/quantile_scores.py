"""The scores of many forecasts of quantiles at once."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from foreseal.protocols.questions import cells
from foreseal.protocols.questions.types.base import PLACES, Levels, Measuring, ScoredCase

# Each entry is scored against the same answers.
_as_number = lru_cache(maxsize=65_536)(float)


class BlockValues(dict[str, list[float]]):
    """Each metric's values. They keep their `block`, so that the result need not lay it out again."""

    block: "QuantileBlock"


@dataclass(frozen=True)
class QuantileBlock:
    """Forecasts with the same levels. `errors` has each quantile less its outcome, a row a level."""

    levels: Levels
    errors: NDArray[np.float64]

    @classmethod
    def of(cls, rules: Measuring, answered: Sequence[ScoredCase]) -> "list[QuantileBlock]":
        kinds = sorted({each.question.quantiles for each in answered})
        blocks = []
        for own in kinds:
            part = answered
            if len(kinds) > 1:
                part = [each for each in answered if each.question.quantiles == own]
            packed = b"".join([each.forecast for each in part])
            quantiles = np.frombuffer(packed).reshape(len(part), -1).T
            outcomes = np.fromiter(map(_as_number, [each.answer.answer for each in part]), float)
            if rules.scale == "log":
                quantiles = np.log1p(quantiles)
                outcomes = np.log1p(outcomes)
            blocks.append(cls(own or rules.quantiles, np.subtract(quantiles, outcomes, order="C")))
        return blocks

    @property
    def size(self) -> int:
        return int(self.errors.shape[1])

    def values(self) -> "BlockValues":
        """What `Number.values` gives for each forecast."""
        slopes = (self.errors > 0) - np.array(self.levels)[:, None]
        wis = 2 * _exact_sums(slopes * self.errors) / len(self.levels)
        values = BlockValues(wis=wis.tolist())
        values.block = self
        if 0.5 in self.levels:
            values["ae_median"] = np.abs(self.errors[self.levels.index(0.5)]).tolist()
        return values

    def intervals(self) -> Iterator[tuple[float, NDArray[np.float64], NDArray[np.float64]]]:
        """For each central interval, narrowest first: its lower level, and the errors of its ends."""
        for low, level in reversed(list(enumerate(self.levels))):
            if level < 0.5 and (mirror := round(1 - level, PLACES)) in self.levels:
                yield level, self.errors[low], self.errors[self.levels.index(mirror)]

    def totals_of_parts(self) -> list[float] | None:
        """Dispersion, overprediction and underprediction. None if a level is in no interval."""
        intervals = list(self.intervals())
        if 2 * len(intervals) + (0.5 in self.levels) < len(self.levels):
            return None
        dispersion = over = under = 0.0
        for level, low, high in intervals:
            dispersion += 2 * level * (high - low).sum()
            over += 2 * low.clip(min=0).sum()
            under += 2 * (-high).clip(min=0).sum()
        if 0.5 in self.levels:
            median = self.errors[self.levels.index(0.5)]
            over += median.clip(min=0).sum()
            under += (-median).clip(min=0).sum()
        return [float(each) / len(self.levels) for each in (dispersion, over, under)]


def parts(blocks: Sequence[QuantileBlock]) -> list[float]:
    """The mean of each part of the weighted interval score, or nothing if some forecast has none."""
    totals = [found for each in blocks if (found := each.totals_of_parts())]
    if len(totals) < len(blocks):
        return []
    size = sum(each.size for each in blocks)
    return [math.fsum(part) / size for part in zip(*totals, strict=True)]


def coverage(blocks: Sequence[QuantileBlock]) -> dict[str, float]:
    """How often each central interval held the outcome, ends included, by its nominal level."""
    held = Counter[float]()
    asked = Counter[float]()
    for block in blocks:
        for level, low, high in block.intervals():
            nominal = round(1 - 2 * level, PLACES)
            held[nominal] += int(np.count_nonzero((low <= 0) & (high >= 0)))
            asked[nominal] += block.size
    return {cells.decimal(nominal): held[nominal] / asked[nominal] for nominal in sorted(asked)}


def _exact_sums(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """The sum of the rows, with what each addition rounds away added back.

    So it is what `math.fsum` gives. A page is checked digit for digit, and a last bit can tip one.
    """
    total = np.zeros(rows.shape[1])
    lost = np.zeros(rows.shape[1])
    for row in rows:
        larger = total + row
        added = larger - total
        lost += (total - (larger - added)) + (row - added)
        total = larger
    return total + lost
