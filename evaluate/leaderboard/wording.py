"""What a protocol tells the reader of a leaderboard. The defaults serve one that tells nothing."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from foreseal.release.reader import Release
from foreseal.schemas.base import Record
from foreseal.schemas.metrics import Definition
from foreseal.support import canonical


class Asked(Record, frozen=True):
    """A question and its answer in words. `headings` name the parts of a forecast for it."""

    text: str
    answer: str
    headings: tuple[str, ...] = ("Forecast",)


class Chart(Record, frozen=True):
    """Named lines over `steps`, with one value or None for each step."""

    title: str
    unit: str
    steps: tuple[str, ...]
    lines: dict[str, tuple[float | None, ...]]


# The metrics that several protocols have.
_METRICS = {
    "accuracy": Definition(
        "Accuracy",
        "How often the option that an entry thought likeliest came true, from 0 to 1. "
        "It does not mind overconfidence.",
    ),
    "brier": Definition(
        "Brier score",
        "The squared gap between the chances that an entry gave and what happened. "
        "0 is perfect, and a confident miss costs most.",
    ),
}


class Wording:
    """The words for one release. A protocol overrides what it can say better."""

    # What questions share if they are not independent, and what follows one another in time.
    group_noun: ClassVar[str] = "group"
    period_noun: ClassVar[str] = "round"

    def __init__(self, release: Release) -> None:
        self.release = release
        # Set where every entry gives plain answers, so that the page speaks of no forecast.
        self.is_of_answers = False

    @property
    def noun(self) -> str:
        """What an entry gives for one question."""
        return "answer" if self.is_of_answers else "forecast"

    def about(self) -> str:
        """One or two sentences on what the benchmark asks."""
        return f"A benchmark of {self.release.protocol.subject}."

    def task(self, task: str) -> Definition:
        return Definition(_spelled(task))

    def metric(self, name: str) -> Definition:
        return _METRICS.get(name, Definition(_spelled(name)))

    def guess(self, name: str) -> Definition:
        """One of a sheet's baselines. Its name follows "the" in a sentence."""
        return Definition(f"{name} guess", "A forecast that needs no skill.")

    def group(self, group: str) -> str:
        return group

    def question(self, question: Any, answer: Any) -> Asked:
        outcome = self.release.protocol.outcome(answer)
        return Asked(getattr(question, "text", question.id), _as_json(outcome))

    def forecast(self, question: Any, forecast: Any) -> Sequence[str]:
        """What an entry said, with one short text for each of the question's `headings`."""
        row = self.release.protocol.write_forecast(self.release.recipe, question, forecast)
        return [_as_json(row)]

    def forecast_lines(
        self, asked: Mapping[str, Any], forecasts: Mapping[str, Any]
    ) -> Mapping[str, str]:
        """The same for the questions of one task, by id, with tabs between the texts."""
        return {
            id: "\t".join(" ".join(text.split()) for text in self.forecast(question, forecasts[id]))
            for id, question in asked.items()
            if id in forecasts
        }

    def credit_rows(self, credits: Sequence[Any]) -> Sequence[Sequence[str | None]]:
        """What the page's script lists of a sheet's credits. Each row begins with a question's id."""
        return ()

    def audit_findings(self, differences: Mapping[str, int]) -> Iterator[str]:
        """What an auditor found in the release's sources, given the count of each kind."""
        yield from ()

    def charts(self) -> Iterator[Chart]:
        """Pictures of what happened."""
        yield from ()


def _spelled(key: str) -> str:
    return key.replace("/", " ").replace("_", " ").capitalize()


def _as_json(value: object) -> str:
    return canonical.row(value).decode().strip()
