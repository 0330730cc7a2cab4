"""Many numbers to a few significant digits, as `%g` spells each, but sooner."""

from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

# Each is exact, so that a quotient by one is the float that is nearest to a short decimal.
_POWERS = np.array([10**each for each in range(16)], np.float64)
# Nearer to halfway than this, a product's own rounding could decide the last digit.
_NEAR_HALF = 1e-6


def significant(values: NDArray[np.float64], digits: int) -> str:
    """With commas between them, and nothing for a NaN."""
    with np.errstate(all="ignore"):
        places = digits - 1 - np.floor(np.log10(np.abs(values)))
        is_plain = (places >= 1) & (places < digits + 3)  # so `%g` gives it no exponent
        powers = _POWERS[np.where(is_plain, places, 0).astype(np.intp)]
        scaled = values * powers
        whole = np.rint(scaled)
        is_plain &= np.abs(scaled - whole) < 0.5 - _NEAR_HALF
    rounded: list[Any] = (whole / powers).tolist()
    others = np.flatnonzero(~is_plain & ~np.isnan(values))
    for place, value in zip(others.tolist(), values[others].tolist(), strict=True):
        rounded[place] = f"{value:.{digits}g}"
    # JSON has the shortest text of each number, and null for NaN.
    text = msgspec.json.encode(rounded)[1:-1].decode() + ","
    return text.replace(".0,", ",").replace("null", "").replace('"', "")[:-1]
