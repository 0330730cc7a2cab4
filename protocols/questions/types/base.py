"""What a type of question must say. `verify` loads the types, so they import no scoring code."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Protocol

from msgspec import UNSET, UnsetType

from foreseal.schemas.metrics import Definition, Metric, MetricsResult
from foreseal.support.errors import excerpt

# The `quantiles` of a recipe or of a question.
Levels = tuple[float, ...]
# Two levels are the same if they agree to this many places.
PLACES = 9


class QuestionShape(Protocol):
    """As much of a Question as a type reads. The record itself depends on the list of types."""

    @property
    def type(self) -> str: ...

    @property
    def options(self) -> tuple[str, ...]: ...

    @property
    def ordered(self) -> bool: ...

    @property
    def quantiles(self) -> Levels: ...


class ScoredCase(Protocol):
    """A question that is scored, with its Answer and an entry's forecast."""

    @property
    def question(self) -> Any: ...

    @property
    def answer(self) -> Any: ...

    @property
    def forecast(self) -> Any: ...


class Measuring(Protocol):
    """The recipe's rules for numbers."""

    @property
    def quantiles(self) -> Levels: ...

    @property
    def scale(self) -> str | None: ...


class Marking(Protocol):
    """The recipe's rules for reading an answer, and for telling whether it is right."""

    @property
    def match(self) -> str | None: ...

    @property
    def answer_is(self) -> str | None: ...

    @property
    def answer_after(self) -> tuple[str, ...]: ...


class QuestionsResult(MetricsResult, frozen=True, kw_only=True):
    """The scores on one type of question.

    Each of the scope's `questions` is `scored`, `skipped`, `open`, `withheld` or `void`. Of the
    scored ones, `provisional` have an answer that may change, and `changed` have another than was
    first published. `voided` counts the void ones that were not so when they were first asked.
    There is a `step` if the scores rest on withheld answers, and were rounded to it.
    `overall` is the ranking metric with each of the recipe's `overall` scopes counting alike.
    """

    withheld: int
    void: int
    provisional: int
    changed: int
    voided: int
    step: float | UnsetType = UNSET
    overall: float | UnsetType = UNSET


class ScaledResult(QuestionsResult, frozen=True, kw_only=True):
    """`scale` is there, as `log`, if the scores are of ln(1 + x)."""

    scale: str | UnsetType = UNSET


class AnswersResult(QuestionsResult, frozen=True, kw_only=True):
    """The scores of an entry that gives answers and no probabilities.

    `invalid` counts the answers that were blank or unusable. Those are wrong, and so are the missing
    ones that were `filled` in. There is an `f1` only for text that is matched by its words.
    """

    accuracy: float | None
    f1: float | UnsetType | None = UNSET
    invalid: int


class QuestionType(ABC):
    """One type of question. A method that reads a value raises ValueError with the cause.

    Each type is also a ForecastType, an AnswerType or both, by what an entry may give for it.
    """

    # Is this question valid, and how is its answer stored?

    # Whether a cell of answers must be read as its whole column is written: see columns.py.
    answer_is_option: ClassVar[bool] = False
    answer_is_number: ClassVar[bool] = False

    def problems(self, rules: Measuring, question: QuestionShape) -> Iterator[str]:
        if question.options or question.ordered:
            yield f"a {question.type} question has no options and no order; make it a choice"

    @abstractmethod
    def stored_answer(self, question: QuestionShape, value: object) -> str:
        """An answer in the one spelling that a release holds."""

    def accepted_answers(
        self, marking: Marking, question: QuestionShape, cell: object
    ) -> tuple[str, ...]:
        """The right answers that a cell of the maintainer's gives, as they are stored."""
        return (self.stored_answer(question, cell),)

    def answer_problems(self, marking: Marking, accepted: Sequence[str]) -> Iterator[str]:
        if len(accepted) > 1:
            yield "only a text question can have several answers"

    def scale_problems(self, rules: Measuring, answer: str) -> Iterator[str]:
        """Why a stored answer cannot be scored on the recipe's scale."""
        yield from ()

    # What does an entry's row look like?

    # The key of the canonical row, and every key under which a row may give its prediction.
    key: ClassVar[str]
    accepted_keys: ClassVar[tuple[str, ...]]
    # What the type adds to the published schema of a row, and to the columns of a long table.
    row_keys: ClassVar[Mapping[str, Any]]
    long_columns: ClassVar[tuple[tuple[str, str], ...]] = ()

    def no_skill(self, question: QuestionShape) -> Any | None:
        """The forecast that needs no skill, if there is one."""
        return None

    # How is it scored, and what does a leaderboard say?

    # The first one ranks.
    metrics: ClassVar[tuple[Metric, ...]]
    task_words: ClassVar[Definition]
    metric_words: ClassVar[Mapping[str, Definition]] = {}

    def define(self, metric: str) -> Definition | None:
        return self.metric_words.get(metric)

    def spell_answer(self, answer: str) -> str:
        return answer


class AnswerType(QuestionType):
    """A type for which an entry may give a plain answer, which is right or wrong."""

    # What a page calls the task where every entry does so.
    answer_words: ClassVar[Definition]

    @abstractmethod
    def read_answer(self, marking: Marking, question: QuestionShape, said: str) -> str:
        """An entry's answer, spelt as a stored one is."""

    def write_answer(self, marking: Marking, question: QuestionShape, answer: str) -> str:
        """What the canonical row has, which `read_answer` takes back unchanged."""
        return answer

    def marks(
        self, marking: Marking, accepted: Sequence[str], answer: str | None
    ) -> Mapping[str, float]:
        """What an answer scores, by metric. It is None if there is no usable one."""
        return {"accuracy": float(answer in accepted)}

    @abstractmethod
    def wanted(self, marking: Marking, question: QuestionShape) -> str:
        """What a model is asked for, in words that follow "Reply with"."""


class ForecastType(QuestionType):
    """A type for which an entry may give probabilities or quantiles."""

    # Is this forecast valid, and what is its canonical row?

    @abstractmethod
    def read_forecast(self, rules: Measuring, question: QuestionShape, key: str, value: Any) -> Any:
        """The forecast that a row gives under one of the accepted keys."""

    def key_of(self, forecast: Any) -> str:
        return self.key

    def write_forecast(self, rules: Measuring, question: QuestionShape, forecast: Any) -> Any:
        """What the canonical row has under that key."""
        return forecast

    def blank_forecast(self, rules: Measuring, question: QuestionShape) -> Any:
        """The same, with None wherever a forecaster gives a value."""
        return None

    # What does a forecast score?

    @abstractmethod
    def values(
        self, rules: Measuring, question: QuestionShape, answer: str, forecast: Any
    ) -> Mapping[str, float]:
        """What one forecast scores. A metric that is not defined for it is left out."""

    def all_values(
        self, rules: Measuring, answered: Sequence[ScoredCase]
    ) -> Mapping[str, list[float]] | None:
        """The same for many forecasts at once, where that is quicker and all have the same metrics."""
        return None

    def telling_answers(
        self, question: QuestionShape, forecasts: Sequence[Any]
    ) -> Iterable[str] | None:
        """Answers among which is the one that suits any of these forecasts best against another."""
        return None

    @abstractmethod
    def result(
        self,
        rules: Measuring,
        figures: Mapping[str, Any],
        values: Mapping[str, Sequence[float]],
        answered: Sequence[ScoredCase],
    ) -> QuestionsResult:
        """An entry's result record.

        Args:
            rules: The recipe's.
            figures: The keys of a QuestionsResult, with each metric's mean.
            values: What each forecast scored, by metric.
            answered: The questions that are scored.
        """

    # What does a leaderboard say?

    def further_scores(self, result: Any) -> dict[str, float]:
        """Figures of its result record that a page shows beside the means."""
        return {}

    def chances(
        self, question: QuestionShape, answer: str, forecast: Any
    ) -> Iterable[tuple[float, bool]]:
        """For the chart of calibration: each probability given, and whether its event came true."""
        return ()

    @abstractmethod
    def headings(self, rules: Measuring, question: QuestionShape) -> tuple[str, ...]:
        """The names of the parts of a forecast."""

    @abstractmethod
    def spell_forecast(
        self, rules: Measuring, question: QuestionShape, forecast: Any
    ) -> Sequence[str]:
        """One short text for each of the headings."""


def as_mapping(value: object, part: str) -> Mapping[Any, Any]:
    """A forecast that must have a value for each `part`, such as an option."""
    if not isinstance(value, dict | Mapping):
        raise ValueError(f"{excerpt(value)} must be an object with a value for each {part}")
    return value


def levels_of(rules: Measuring, question: QuestionShape) -> Levels:
    return question.quantiles or rules.quantiles


def scale_of(rules: Measuring) -> str | UnsetType:
    return rules.scale or UNSET
