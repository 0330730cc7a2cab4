"""Probabilities as people write them, for any protocol that asks for some."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Annotated, Any

from msgspec import Meta

from foreseal.support.errors import excerpt

TOLERANCE = 0.02
Probability = Annotated[float, Meta(ge=0, le=1)]
_NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?)\s*(%?)", re.ASCII)


class BadPart(ValueError):
    """One key of a forecast is wrong. A table gives each key a line, so the message can name it."""

    def __init__(self, key: str, cause: object) -> None:
        super().__init__(str(cause))
        self.key = key


def by_option(given: Mapping[Any, object], option_named: Callable[[str], str]) -> dict[str, float]:
    """Each option's probability. `option_named` raises ValueError for a key that is no option."""
    chances: dict[str, float] = {}
    for key, value in given.items():
        try:
            if (option := option_named(str(key).strip())) in chances:
                raise ValueError(f"{option!r} is given twice; keep one")
            chances[option] = probability(value)
        except ValueError as error:
            raise BadPart(key, error) from None
    return chances


def distribution(chances: Mapping[str, float], options: Sequence[str]) -> tuple[float, ...]:
    """A probability for every option in order, scaled to sum to 1 if they nearly do."""
    if absent := [option for option in options if option not in chances]:
        raise ValueError(f"no value for {', '.join(absent)}; every candidate needs one")
    total = math.fsum(chances.values())
    if abs(total - 1) > TOLERANCE + 1e-12:  # 0.34 three times is within, though not in binary
        raise ValueError(f"the values sum to {total:.6g}, not to 1 within {TOLERANCE}")
    # Sums that miss 1 by rounding alone are left, so that validating twice changes nothing.
    scale = total if abs(total - 1) > 1e-15 else 1
    return tuple(chances[option] / scale for option in options)


def probability(value: object) -> float:
    if type(value) is float and 0 <= value <= 1:
        return value
    number = value
    is_percent = False
    if isinstance(value, str) and (match := _NUMBER.fullmatch(" ".join(value[:400].split()))):
        digits = match[1].replace(",", ".")
        is_percent = bool(match[2])
        if not is_percent:
            number = float(digits)
        elif "e" in digits.lower():
            number = float(digits) / 100
        else:  # moving the point in the text makes 70.1% exactly the number that 0.701 is
            number = float(digits + "e-2")
    if isinstance(number, bool) or not isinstance(number, Real):
        raise ValueError(f"{excerpt(value)} is not a number")
    if not 0 <= number <= 1:  # type: ignore[operator]
        looks_percent = not is_percent and 1 < number <= 100  # type: ignore[operator]
        hint = "; it looks like a percentage, so divide by 100 or add %" if looks_percent else ""
        raise ValueError(f"{excerpt(value)} is not a finite number from 0 to 1{hint}")
    return float(number)


def percent(chance: float) -> str:
    """A chance to the nearest percent, which looks certain only if it is."""
    if 0 < chance < 0.01:
        return "<1%"
    return ">99%" if 0.99 < chance < 1 else f"{chance:.0%}"
