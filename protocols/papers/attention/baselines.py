"""The built-in forecasters. docs/papers/forecasting.md has their formulas; none is tuned on answers."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

from foreseal.forecast.view import Prediction, View
from foreseal.protocols.papers.attention.answers import winners
from foreseal.protocols.papers.attention.records import TREND_OPTIONS
from foreseal.protocols.papers.attention.rendering import RenderedQuestion
from foreseal.protocols.papers.attention.shares import Masses
from foreseal.protocols.papers.rules.periods import shift, window

# A change in share of this size multiplies an option's odds by e.
SCALE = 0.02
EWMA_WEIGHT = 0.5
SEARCH_DEPTH = 200

History = Mapping[str, Masses]


def uniform(question: RenderedQuestion) -> Prediction:
    return in_proportion(question, {})


def exact_state(question: RenderedQuestion, history: History) -> Prediction:
    """The answer to a state question, both of whose windows lie before its cutoff."""
    earlier = history.get(shift(question.period, -1))
    later = history.get(question.period)
    if not earlier or not later:
        return uniform(question)
    if question.task == "shares":
        return in_proportion(question, _shares(question, later))
    return in_proportion(question, Counter(winners(question.task, _ids(question), earlier, later)))


def base_rate(question: RenderedQuestion, past: Sequence[Masses]) -> Prediction:
    if question.task == "shares":
        means = {id: sum(float(each.share(id)) for each in past) for id in _ids(question)}
        return in_proportion(question, means)
    wins = dict.fromkeys(_options(question), 1.0)
    for earlier, later in pairwise(past):
        right = winners(question.task, _ids(question), earlier, later)
        for option in right:
            wins[option] += 1 / len(right)
    return in_proportion(question, wins)


def momentum(question: RenderedQuestion, past: Sequence[Masses]) -> Prediction:
    before = _shares(question, past[-2] if len(past) > 1 else past[-1])
    last = _shares(question, past[-1])
    return _from_change(question, last, {id: 2 * last[id] - before[id] for id in last})


def ewma(question: RenderedQuestion, past: Sequence[Masses]) -> Prediction:
    level = last = _shares(question, past[0])
    for masses in past[1:]:
        last = _shares(question, masses)
        level = {id: EWMA_WEIGHT * last[id] + (1 - EWMA_WEIGHT) * level[id] for id in level}
    return _from_change(question, last, level)


def search_count(question: RenderedQuestion, view: View) -> Prediction:
    """Compares the last two half-years before the cutoff by how many search results each has."""
    recent = question.period if question.setting == "state" else shift(question.period, -1)
    windows = window(shift(recent, -1)), window(recent)

    def counts(query: str) -> list[int]:
        days = [hit.date for hit in view.search(query, SEARCH_DEPTH)]
        return [sum(map(each.holds, days)) for each in windows]

    # The field's own name stands in for its growth, which is no direction's gain.
    field = counts(question.field_name)
    found = {each.id: counts(each.name) for each in question.directions}
    if question.task == "shares":
        return in_proportion(question, {id: later + 1 for id, (_, later) in found.items()})
    growth = {id: (later + 1) / (earlier + 1) for id, (earlier, later) in found.items()}
    if question.task == "trend":
        growth = {"gain": sum(growth.values()), "loss": (field[1] + 1) / (field[0] + 1)}
    return in_proportion(question, growth)


def _ids(question: RenderedQuestion) -> list[str]:
    return [direction.id for direction in question.directions]


def _options(question: RenderedQuestion) -> Sequence[str]:
    return TREND_OPTIONS if question.task == "trend" else _ids(question)


def _shares(question: RenderedQuestion, masses: Masses) -> dict[str, float]:
    return {id: float(masses.share(id)) for id in _ids(question)}


def _from_change(
    question: RenderedQuestion, now: dict[str, float], then: dict[str, float]
) -> Prediction:
    if question.task == "shares":
        return in_proportion(question, {id: max(share, 0) for id, share in then.items()})
    odds = {id: math.exp((then[id] - now[id]) / SCALE) for id in now}
    if question.task == "trend":
        odds = {"gain": sum(odds.values()), "loss": 1}
    return in_proportion(question, odds)


def in_proportion(question: RenderedQuestion, weights: Mapping[str, float]) -> Prediction:
    """Weights scaled to sum to 1, or the uniform forecast if they are all 0."""
    options = _options(question)
    total = math.fsum(weights.values())
    return {each: weights.get(each, 0) / total if total else 1 / len(options) for each in options}
