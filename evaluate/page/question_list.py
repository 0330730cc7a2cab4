"""The questions of one table: in words, and sorted by place, round, subject and the like."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from foreseal.evaluate.leaderboard.boards import Tally
from foreseal.evaluate.leaderboard.contest import Field
from foreseal.evaluate.leaderboard.titles import Table
from foreseal.evaluate.leaderboard.verdicts import listed
from foreseal.evaluate.leaderboard.wording import Asked, Facet, Wording
from foreseal.evaluate.period_order import in_order, natural
from foreseal.evaluate.scoring import Scoring
from foreseal.release.reader import Release
from foreseal.support import limits
from foreseal.support.wording import counted

_LONGEST_VALUE = 100


@dataclass(frozen=True)
class Sorting:
    """A facet's `values` in order, and for each question the place of its own, or -1."""

    facet: Facet
    values: list[str]
    codes: NDArray[np.intp]


class QuestionList:
    """Everything here is in the order of the ids, and `columns` finds that in the field's rows."""

    def __init__(self, table: Table, field: Field, tally: Tally, has_boards: bool) -> None:
        self.wording = tally.rules.wording
        self.by_id = {id: field.questions[id] for id in sorted(field.questions, key=natural)}
        self.columns = np.array([field.grid.places[id] for id in self.by_id], np.intp)
        self._field = field
        questions = list(self.by_id.values())
        asked = dict(_in_words(table, tally))
        self.asked = [asked[id] for id in self.by_id]
        self.outcomes = np.array([each.number for each in self.asked], float)
        self._facets = [self._sorted(each) for each in self.wording.facets(questions)]
        self.sortings = list(self._worth_choosing(has_boards))
        self.subject = self.wording.subject(table.task, questions)
        self.unit = self.wording.unit(questions)

    def extent(self) -> Iterator[str]:
        """How many there are, for where and when, and in what unit."""
        known = [each for each in self._facets if each.values and each.facet.role != "detail"]
        parts = [_counted(each) for each in known if self._is_telling(each)]
        days = self._days()
        has_dates = days and not any(each.values == days for each in known)
        size = counted(len(self.asked), "question")
        yield f"{size}, covering {listed(parts, most=len(parts))}." if parts else f"{size}."
        if has_dates:
            yield f"They ask about {_from_to(days)}."
        if any(each.facet.role == "horizon" for each in known):
            yield "The horizon is how many steps ahead of its round a forecast looks."
        numbers = self.outcomes[~np.isnan(self.outcomes)]
        if self.unit:
            yield f"The unit is {self.unit}."
        if len(numbers) > 1:
            yield f"The outcomes run from {_short(numbers.min())} to {_short(numbers.max())}."

    def data(self) -> dict[str, Any]:
        """For the page's script. Groups and times are what its test of luck needs."""
        groups = {name: n for n, name in enumerate(sorted(set(self._field.groups.values())))}
        headings = {each: n for n, each in enumerate(dict.fromkeys(q.headings for q in self.asked))}
        days = {day: n for n, day in enumerate(self._days())}
        times = self._field.rules.method.times
        return {
            "ids": list(self.by_id),
            "texts": [each.text for each in self.asked],
            "answers": [each.answer for each in self.asked],
            "numbers": [each.number for each in self.asked] if self.has_numbers else None,
            "headings": list(headings),
            "headingOf": [headings[each.headings] for each in self.asked],
            "days": list(days),
            "dayOf": [days.get(each.when, -1) for each in self.asked],
            "groups": [groups[self._field.groups[id]] for id in self.by_id],
            "times": [times.get(id, 0) for id in self.by_id],
            "codes": [each.codes.tolist() for each in self.sortings],
        }

    def materials(self) -> dict[str, Any]:
        """Each question's passage and options, which only its own view shows. Many share them."""
        own = [(each.passage, tuple(each.options)) for each in self.asked]
        distinct = {each: place for place, each in enumerate(dict.fromkeys(own))}
        return {"distinct": list(distinct), "placeOf": [distinct[each] for each in own]}

    @property
    def last_round(self) -> str:
        rounds = (each.values for each in self._facets if each.facet.role == "round")
        return next((values[-1] for values in rounds if values), "")

    @property
    def has_numbers(self) -> bool:
        return not np.isnan(self.outcomes).all()

    def _days(self) -> list[str]:
        return self._in_time({each.when for each in self.asked} - {""})

    def _sorted(self, facet: Facet) -> Sorting:
        distinct = set(facet.values) - {""}
        values = self._in_time(distinct) if facet.role == "round" else _in_order(distinct)
        places = {value: place for place, value in enumerate(values)}
        return Sorting(facet, values, np.array([places.get(v, -1) for v in facet.values], np.intp))

    def _in_time(self, names: set[str]) -> list[str]:
        """By their deadlines if all are rounds that have one, and otherwise by name."""
        rounds = self.wording.release.recipe.rounds
        if not names <= rounds.keys():
            return in_order(names)
        return sorted(in_order(names), key=lambda name: rounds[name].deadline)

    def _worth_choosing(self, has_boards: bool) -> Iterator[Sorting]:
        seen = set()
        for each in self._facets:
            is_round = each.facet.role == "round"
            firsts: dict[int, int] = {}
            shape = tuple(firsts.setdefault(code, len(firsts)) for code in each.codes.tolist())
            if (is_round and has_boards) or (self._sorts(each) and (is_round or shape not in seen)):
                seen.add(shape)
                yield each

    def _sorts(self, sorting: Sorting) -> bool:
        """A detail that nearly every question has a value of its own for, such as a hint, does not."""
        most = len(self.asked) // 2 if sorting.facet.role == "detail" else limits.FACET_VALUES
        is_short = all(len(each) <= _LONGEST_VALUE for each in sorting.values)
        return is_short and 2 <= len(sorting.values) <= min(most, limits.FACET_VALUES)

    def _is_telling(self, sorting: Sorting) -> bool:
        is_chosen = any(sorting is each for each in self.sortings)
        return is_chosen or (len(sorting.values) == 1 and sorting.facet.key != "group")


def _in_words(table: Table, tally: Tally) -> Iterator[tuple[str, Asked]]:
    """By the answers that rank each scope. Where two have a question, the first comes last and counts."""

    latest = tally.rules.wording

    @cache
    def wording_of(release: Release) -> Wording:
        wording = Scoring.of(release.protocol).wording(release)
        wording.is_of_answers = latest.is_of_answers
        return wording

    for scope in reversed(table.scopes):
        release = tally.answers(scope)
        wording = wording_of(release)
        questions: Mapping[str, Any] = tally.questions(table.task, scope)
        for id, question in questions.items():
            asked = wording.question(question, release.answers[id])
            if release is not latest.release and (later := _later(asked, id, latest)):
                asked = replace(
                    asked, answer=f"{asked.answer} (as it counts for the rank; {later})"
                )
            yield id, asked


def _later(first: Asked, id: str, latest: Wording) -> str:
    """What has become of an answer since it was ranked by."""
    release = latest.release
    answer = release.answers.get(id)
    if answer is None or not release.protocol.is_scored(answer):
        return "later made void"
    corrected = latest.question(release.questions[id], answer).answer
    return "" if corrected == first.answer else f"later corrected to {corrected}"


def _in_order(values: set[str]) -> list[str]:
    try:
        numbers = {each: float(each) for each in values}
    except ValueError:
        return in_order(values)
    if not all(map(math.isfinite, numbers.values())):
        return in_order(values)
    return sorted(values, key=lambda each: (numbers[each], each))


def _counted(sorting: Sorting) -> str:
    """Such as "place US", "53 places" or "4 horizons (0 to 3)"."""
    facet = sorting.facet
    if len(sorting.values) == 1:
        return f"{facet.noun} {sorting.values[0]}"
    count = counted(len(sorting.values), facet.noun)
    return count if facet.role == "group" else f"{count} ({_from_to(sorting.values)})"


def _from_to(values: Sequence[str]) -> str:
    return values[0] if len(values) == 1 else f"{values[0]} to {values[-1]}"


def _short(number: float) -> str:
    return f"{number:,.0f}" if 1e5 <= abs(number) < 1e15 else f"{number:,.6g}"
