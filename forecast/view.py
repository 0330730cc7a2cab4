"""All that a forecaster is given: one rendered question, and one field before its cutoff."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from functools import cached_property
from typing import Any, Literal, Protocol

from foreseal.forecast.search.bm25 import FastEngine, Hit
from foreseal.protocols.attention.records import Setting, Task
from foreseal.protocols.ideas.records import Episode
from foreseal.schemas.base import Record
from foreseal.schemas.papers import Paper
from foreseal.schemas.periods import Window
from foreseal.schemas.recipe import Codebook
from foreseal.schemas.submission import Asked

# The probability of a gain for Trend; otherwise a value for each direction, by id or by label.
# For an episode, up to five ideas.
Prediction = float | Mapping[str, float] | Sequence[Mapping[str, Any]]

_ASKS: dict[Task, str] = {
    "trend": "Give the probability that the direction's share is higher in the later window.",
    "comparison": "For each direction, give the probability that its share has the largest signed "
    "change from the earlier window to the later one. If all decline, the smallest decline wins.",
    "shares": "Give each direction's share in the later window, scaled so that these sum to 1.",
}


class ShownDirection(Record, frozen=True):
    label: str
    id: str
    name: str
    scope: str


class RenderedQuestion(Record, frozen=True):
    id: str
    field: str
    field_name: str
    task: Task
    setting: Setting
    period: str
    cutoff: date
    earlier: Window
    later: Window
    directions: tuple[ShownDirection, ...]

    @property
    def text(self) -> str:
        """The question in words."""
        return f"{self.background}\n{_ASKS[self.task]}"

    @property
    def background(self) -> str:
        return "\n".join(
            [
                f"Field: {self.field_name}",
                f"Earlier window: {_days(self.earlier)}",
                f"Later window: {_days(self.later)}",
                f"Only papers first submitted before {self.cutoff} are known.",
                *(f"{each.label}. {each.name}: {each.scope}" for each in self.directions),
                "A direction's share is its part of the field's papers that have any direction; "
                "a paper with several is split evenly among them.",
            ]
        )


def _days(window: Window) -> str:
    return f"{window.start} to {window.end - timedelta(days=1)}"


class RenderedEpisode(Record, frozen=True):
    id: str
    field: str
    field_name: str
    task: Literal["ideas"]
    period: str
    cutoff: date
    target: Window


def render(question: Asked, codebook: Codebook) -> RenderedQuestion | RenderedEpisode:
    if isinstance(question, Episode):
        return RenderedEpisode(
            question.id,
            question.field,
            codebook.name,
            "ideas",
            question.period,
            question.cutoff,
            question.target,
        )
    known = {direction.id: direction for direction in codebook.directions}
    return RenderedQuestion(
        id=question.id,
        field=question.field,
        field_name=codebook.name,
        task=question.task,
        setting=question.setting,
        period=question.period,
        cutoff=question.cutoff,
        earlier=question.earlier,
        later=question.later,
        directions=tuple(
            ShownDirection(f"D{place}", id, known[id].name, known[id].scope)
            for place, id in enumerate(question.directions, 1)
        ),
    )


class View:
    """A field's papers before a cutoff. It keeps no later paper and no handle on the release."""

    def __init__(self, field: str, cutoff: date, papers: Iterable[Paper]) -> None:
        self.field = field
        self.cutoff = cutoff
        self.papers = tuple(paper for paper in papers if paper.date < cutoff)

    def search(
        self, query: str, k: int = 10, *, start: date | None = None, end: date | None = None
    ) -> list[Hit]:
        """The best matches, optionally of the days from `start` up to before `end`."""
        return self._engine.search(
            query, self.cutoff, k, Window(start or date.min, end or self.cutoff)
        )

    @cached_property
    def _engine(self) -> FastEngine:
        return FastEngine(self.papers)


class Forecaster(Protocol):
    def forecast(self, question: Any, view: View) -> Prediction:
        """`question` is a RenderedQuestion, or in a release of ideas a RenderedEpisode."""
