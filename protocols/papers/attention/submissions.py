"""An attention forecast: one probability for each option of its question, summing to 1."""

import re
from collections.abc import Mapping
from typing import Any

from foreseal.protocols.papers.attention.records import TREND_OPTIONS, AttentionQuestion
from foreseal.schemas.probabilities import by_option, distribution
from foreseal.support.errors import excerpt, suggest

KEYS = {"trend": "p_gain", "comparison": "probabilities", "shares": "shares"}

Forecast = tuple[float, ...]


def read_forecast(question: AttentionQuestion, row: Mapping[str, Any]) -> Forecast:
    """The forecast that a row gives. Raises ValueError with the cause."""
    chances = by_option(_given(question, row), lambda key: _option(key, question))
    if question.task == "trend" and len(chances) == 1:
        gain = chances["gain"] if "gain" in chances else 1 - chances["loss"]
        return gain, 1 - gain
    return distribution(chances, question.options)


def uniform(question: AttentionQuestion) -> Forecast:
    return (1 / len(question.options),) * len(question.options)


def _given(question: AttentionQuestion, row: Mapping[str, Any]) -> Mapping[str, object]:
    key = KEYS[question.task]
    is_trend = question.task == "trend"
    value = row.get("option", row.get(key))
    if value is None and is_trend:
        value = row.get("probabilities")
    if isinstance(value, Mapping):
        return value
    if is_trend and value is not None:
        return {TREND_OPTIONS[0]: value}
    shape = "a number" if is_trend else f"a value for {', '.join(question.options)}"
    raise ValueError(f'a {question.task} question needs "{key}": {shape}')


def _option(key: str, question: AttentionQuestion) -> str:
    options = question.options
    if key in options:
        return key
    names = {option: option for option in options}
    if question.task != "trend":
        names |= {f"D{place}": option for place, option in enumerate(options, 1)}
    # Where the ids themselves look like labels, case is all that tells the two apart.
    lookalikes = any(re.fullmatch(r"d\d+", option) for option in options)
    for spelling in (key,) if lookalikes else (key, key.lower(), key.upper()):
        if spelling in names:
            return names[spelling]
    raise ValueError(f"{excerpt(key)} is not an option{suggest(key[:300], options)}")
