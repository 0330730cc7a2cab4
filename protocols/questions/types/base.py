"""What a type of question must say. `verify` loads the types, so they import no scoring code."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Protocol

from foreseal.schemas.metrics import Definition, Metric, MetricsResult
from foreseal.support.errors import excerpt

# The recipe's `quantiles`.
Levels = tuple[float, ...]


class QuestionShape(Protocol):
    """As much of a Question as a type reads. The record itself depends on the list of types."""

    @property
    def type(self) -> str: ...

    @property
    def options(self) -> tuple[str, ...]: ...

    @property
    def ordered(self) -> bool: ...


class QuestionsResult(MetricsResult, frozen=True, kw_only=True):
    """The scores on one type of question.

    Each of the scope's `questions` is `scored`, `skipped`, `open`, `withheld` or `void`. Of the
    scored ones, `provisional` have an answer that may change, and `changed` have another than was
    first published. `voided` counts the void ones that were not so when they were first asked.
    """

    withheld: int
    void: int
    provisional: int
    changed: int
    voided: int


class QuestionType(ABC):
    """One type of question. A method that reads a value raises ValueError with the cause."""

    # Is this question valid, and how is its answer stored?

    # Whether a cell of answers must be read as its whole column is written: see columns.py.
    answer_is_option: ClassVar[bool] = False
    answer_is_number: ClassVar[bool] = False

    def problems(self, levels: Levels, question: QuestionShape) -> Iterator[str]:
        if question.options or question.ordered:
            yield f"a {question.type} question has no options and no order; make it a choice"

    @abstractmethod
    def stored_answer(self, question: QuestionShape, value: object) -> str:
        """An answer in the one spelling that a release holds."""

    # Is this forecast valid, and what is its canonical row?

    # The key of the canonical row, and every key under which a row may give a forecast.
    key: ClassVar[str]
    accepted_keys: ClassVar[tuple[str, ...]]
    # What the type adds to the published schema of a row, and to the columns of a long table.
    row_keys: ClassVar[Mapping[str, Any]]
    long_columns: ClassVar[tuple[tuple[str, str], ...]] = ()

    @abstractmethod
    def read_forecast(self, levels: Levels, question: QuestionShape, key: str, value: Any) -> Any:
        """The forecast that a row gives under one of the accepted keys."""

    def write_forecast(self, levels: Levels, question: QuestionShape, forecast: Any) -> Any:
        """What the canonical row has under `key`."""
        return forecast

    def blank_forecast(self, levels: Levels, question: QuestionShape) -> Any:
        """The same, with None wherever a forecaster gives a value."""
        return None

    def no_skill(self, question: QuestionShape) -> Any | None:
        """The forecast that needs no skill, if there is one."""
        return None

    # What does a forecast score?

    # The first one ranks.
    metrics: ClassVar[tuple[Metric, ...]]

    @abstractmethod
    def values(
        self, levels: Levels, question: QuestionShape, answer: str, forecast: Any
    ) -> Mapping[str, float]:
        """What one forecast scores. A metric that is not defined for it is left out."""

    def telling_answers(
        self, question: QuestionShape, forecasts: Sequence[Any]
    ) -> Iterable[str] | None:
        """Answers among which is the one that suits any of these forecasts best against another."""
        return None

    @abstractmethod
    def result(
        self,
        levels: Levels,
        figures: Mapping[str, Any],
        values: Mapping[str, Sequence[float]],
        answered: Iterable[tuple[Any, str]],
    ) -> QuestionsResult:
        """An entry's result record.

        Args:
            levels: The recipe's.
            figures: The keys of a QuestionsResult, with each metric's mean.
            values: What each forecast scored, by metric.
            answered: Each scored forecast, with its question's answer.
        """

    # What does a leaderboard say?

    task_words: ClassVar[Definition]
    metric_words: ClassVar[Mapping[str, Definition]] = {}

    def define(self, metric: str) -> Definition | None:
        return self.metric_words.get(metric)

    def further_scores(self, result: Any) -> dict[str, float]:
        """Figures of its result record that a page shows beside the means."""
        return {}

    def chances(
        self, question: QuestionShape, answer: str, forecast: Any
    ) -> Iterable[tuple[float, bool]]:
        """For the chart of calibration: each probability given, and whether its event came true."""
        return ()

    def spell_answer(self, answer: str) -> str:
        return answer

    @abstractmethod
    def headings(self, levels: Levels, question: QuestionShape) -> tuple[str, ...]:
        """The names of the parts of a forecast."""

    @abstractmethod
    def spell_forecast(self, levels: Levels, forecast: Any) -> Sequence[str]:
        """One short text for each of the headings."""


def as_mapping(value: object, part: str) -> Mapping[Any, Any]:
    """A forecast that must have a value for each `part`, such as an option."""
    if not isinstance(value, dict | Mapping):
        raise ValueError(f"{excerpt(value)} must be an object with a value for each {part}")
    return value
