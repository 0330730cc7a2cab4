"""Entries that may be copies of each other, and names that a reader could take for each other."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from foreseal.evaluate.leaderboard.contest import Field
from foreseal.evaluate.leaderboard.verdicts import listed

# Agreeing on fewer questions than this says nothing.
_TELLING = 3
# Pages are checked word for word, so this table is fixed, where a library's would grow.
_LOOK_ALIKE = str.maketrans(
    "01i|5"
    + "\u0430\u0435\u043e\u0440\u0441\u0443\u0445\u0456\u0458\u0455\u0501"
    + "\u03b1\u03bf\u03c1\u03bd\u03b9",
    "ollls" + "aeopcyxljsd" + "aopvl",
)


def copies(field: Field) -> Iterator[tuple[str, str]]:
    """A caution for each entry all of whose forecasts are another's too, by its name."""
    ids = list(field.grid.places)
    same = f"same {field.rules.wording.noun}s as "
    answered = ~np.isnan(field.given)
    # Equal forecasts score alike, so the scores say which forecasts are worth comparing.
    alike = defaultdict[bytes, list[list[int]]](list)

    def is_within(place: int, other: int) -> bool:
        ours, theirs = (field.contenders[each].forecasts for each in (place, other))
        asked = [ids[column] for column in np.flatnonzero(answered[place]) if ids[column] in ours]
        is_telling = len(asked) >= min(_TELLING, len(ids))
        return is_telling and all(id in theirs and theirs[id] == ours[id] for id in asked)

    for place, row in enumerate(field.given):
        groups = alike[row.tobytes()]
        if group := next((each for each in groups if is_within(place, each[0])), None):
            group.append(place)
        else:
            groups.append([place])

    for group in (each for groups in alike.values() for each in groups):
        yield from _each_with_the_others([field.names[n] for n in group], same + "{}")
        own = answered[group[0]]
        if own.all():
            continue
        agree = (field.given[:, own] == field.given[group[0], own]).all(axis=1)
        fuller = np.flatnonzero(agree & (answered.sum(axis=1) > own.sum()))
        if sources := [
            field.names[other] for other in fuller.tolist() if is_within(group[0], other)
        ]:
            caution = f"{same}{listed(sources)}, with some left out"
            yield from ((field.names[place], caution) for place in group)


def look_alikes(names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """A caution for each name that looks like another."""
    by_shape = defaultdict(list)
    for name in sorted(set(names)):
        by_shape[_shape(name)].append(name)
    for group in by_shape.values():
        yield from _each_with_the_others(group, "its name looks like {}")


def _shape(name: str) -> str:
    letters = re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name).casefold())
    return letters.translate(_LOOK_ALIKE).replace("rn", "m").replace("vv", "w")


def _each_with_the_others(group: list[str], caution: str) -> Iterator[tuple[str, str]]:
    for place, name in enumerate(group) if len(group) > 1 else ():
        yield name, caution.format(listed([*group[:place], *group[place + 1 :]]))
