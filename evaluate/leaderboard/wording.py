"""What a protocol tells the reader of a leaderboard. The defaults serve one that tells nothing."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal

from foreseal.release.reader import Release
from foreseal.schemas.base import Record
from foreseal.schemas.metrics import Definition
from foreseal.support import canonical


class Asked(Record, frozen=True):
    """A question and its answer in words. `headings` name the parts of a forecast for it.

    An answer that is a `number` lies on a curve over time, if the question says for `when` it is.
    """

    text: str
    answer: str
    headings: tuple[str, ...] = ("Forecast",)
    number: float | None = None
    when: str = ""
    passage: str = ""
    options: Sequence[str] = ()


class Facet(Record, frozen=True):
    """A way to sort questions, such as by place, with one of its `values` for each of them.

    The `noun` of a `detail` is the maintainer's own word, which may have no plural.
    """

    key: str
    noun: str
    values: Sequence[str]
    role: Literal["round", "horizon", "group", "detail"]


class Quantiles(Record, frozen=True):
    """An entry's forecasts of numbers. `rows` is a NumPy array, with NaN where it made none."""

    levels: tuple[float, ...]
    rows: Any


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
    # Which figure is the best, where no `Metric` tells. Some only describe, and have "none".
    best: ClassVar[Mapping[str, Literal["lowest", "highest", "none"]]] = {}

    def __init__(self, release: Release) -> None:
        self.release = release
        # Set where every entry gives plain answers, so that the page speaks of no forecast.
        self.is_of_answers = False
        # Set for a page before format 4, which keeps the words that it had.
        self.is_earlier = False

    @property
    def noun(self) -> str:
        """What an entry gives for one question."""
        return "answer" if self.is_of_answers else "forecast"

    def about(self) -> str:
        """One or two sentences on what the benchmark asks."""
        return f"A benchmark of {self.release.protocol.subject}."

    def task(self, task: str) -> Definition:
        return Definition(_spelled(task))

    def subject(self, task: str, questions: Sequence[Any]) -> Definition:
        """What these questions of a task ask, for the top of the page."""
        return self.task(task)

    def unit(self, questions: Sequence[Any]) -> str:
        """That of their answers, if they are numbers and it is known."""
        return ""

    def called(self, entry: str) -> str:
        """An entry's name in a sentence, where it could otherwise pass for a word."""
        return entry if self.is_earlier else f"“{entry}”"

    def all_called(self, entries: Iterable[str]) -> list[str]:
        return list(map(self.called, entries))

    def metric(self, name: str) -> Definition:
        return _METRICS.get(name, Definition(_spelled(name)))

    def nominal(self, metric: str) -> float | None:
        """If the metric is the coverage of a central interval, the share that this should hold."""
        return None

    def guess(self, name: str) -> Definition:
        """One of a sheet's baselines. Its name follows "the" in a sentence."""
        return Definition(f"{name} guess", "A forecast that needs no skill.")

    def group(self, group: str) -> str:
        return group

    def facets(self, questions: Sequence[Any]) -> Iterator[Facet]:
        """Of two that sort the questions alike, a page takes the first."""
        yield self.by_period(questions)
        yield self.by_group(questions)

    def by_period(self, questions: Sequence[Any]) -> Facet:
        periods = list(map(self.release.protocol.period_of, questions))
        return Facet("round", self.period_noun, periods, "round")

    def by_group(self, questions: Sequence[Any]) -> Facet:
        groups = [(each.id, self.release.protocol.group_of(each)) for each in questions]
        names = ["" if group == id else self.group(group) for id, group in groups]
        return Facet(self.group_noun, self.group_noun, names, "group")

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

    def quantiles(self, asked: Mapping[str, Any], forecasts: Mapping[str, Any]) -> Quantiles | None:
        """For numbers, at the levels that all these questions share. The median is among them."""
        return None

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
