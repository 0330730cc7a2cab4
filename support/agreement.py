"""Agreement between two raters who each say yes or no."""

from collections import Counter


def kappa(counts: Counter[tuple[bool, bool]]) -> float | None:
    """Cohen's kappa, which is undefined if both always say the same one thing."""
    both = counts[True, True]
    first = counts[True, False]
    second = counts[False, True]
    neither = counts[False, False]
    room = (both + first) * (first + neither) + (both + second) * (second + neither)
    return 2 * (both * neither - first * second) / room if room else None
