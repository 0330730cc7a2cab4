"""The typed memory: a topic's triples, ranked by recency, frequency and utility."""

import math
from collections.abc import Iterable, Sequence
from datetime import date

from msgspec.structs import replace

from foreseal.protocols.papers.ideas.mdf.artifacts import Hindsight, Remembered, Triple
from foreseal.protocols.papers.rules.periods import months_between
from foreseal.support.tokens import tokens

DECAY = 0.9
ALPHA = 0.3
SHOWN = 10


def remember(
    labels: Iterable[Hindsight], rewards: Iterable[tuple[Hindsight, float]] = ()
) -> list[Remembered]:
    """`rewards` are in order of time. A triple's utility is their moving average, from zero."""
    memory: dict[object, Remembered] = {}
    for label in sorted(labels, key=lambda each: (each.cutoff, each.paper)):
        times = memory[_key(label)].frequency if _key(label) in memory else 0
        memory[_key(label)] = Remembered(label.topic, label.triple, times + 1, label.cutoff, 0.0)
    for label, reward in rewards:
        entry = memory[_key(label)]
        memory[_key(label)] = replace(entry, utility=(1 - ALPHA) * entry.utility + ALPHA * reward)
    return list(memory.values())


def rank(memory: Sequence[Remembered], cutoff: date) -> list[tuple[float, Triple]]:
    """One topic's triples, the best first. Those of the month before the cutoff have not faded."""
    highest = max((entry.frequency for entry in memory), default=1)

    def weight(entry: Remembered) -> float:
        months = months_between(entry.seen, cutoff) - 1
        utility = 0.5 + 0.5 * math.tanh(entry.utility)
        return 0.45 * DECAY ** max(months, 0) + 0.35 * entry.frequency / highest + 0.20 * utility

    weighted = [(weight(entry), entry.triple) for entry in memory]
    return sorted(weighted, key=lambda pair: (-pair[0], pair[1].text))


def recall(memory: Iterable[Remembered], topic: str, cutoff: date) -> list[Triple]:
    ranked = rank([entry for entry in memory if entry.topic == topic], cutoff)
    return [triple for _, triple in ranked[:SHOWN]]


def _key(label: Hindsight) -> object:
    """Case and punctuation do not make another triple."""
    text = label.triple.text
    return label.topic, tuple(tokens(text)) if text.isascii() else text.casefold()
