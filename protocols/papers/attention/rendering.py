"""A question as a forecaster sees it."""

from datetime import date, timedelta
from typing import Any

from msgspec.structs import asdict

from foreseal.protocols.papers.attention.records import AttentionQuestion, Setting, Task
from foreseal.protocols.papers.rules.release import PaperRelease
from foreseal.schemas.base import Record
from foreseal.schemas.times import Window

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
    """An attention question as a forecaster sees it, with the names of its field and directions."""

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


def render(release: PaperRelease, question: AttentionQuestion) -> RenderedQuestion:
    codebook = release.codebook(question.field)
    known = {direction.id: direction for direction in codebook.directions}
    shown = tuple(
        ShownDirection(f"D{place}", id, known[id].name, known[id].scope)
        for place, id in enumerate(question.directions, 1)
    )
    parts: dict[str, Any] = {"field_name": codebook.name, "directions": shown}
    return RenderedQuestion(**asdict(question) | parts)
