"""The rules of a protocol, which is one kind of benchmark.

A protocol has five parts. `Rules` is the one that every command needs. Each of the others extends
it for one job, and lies beside the code that does that job: `verify/checking.py`,
`builders/building.py`, `evaluate/scoring.py` and `forecast/forecasting.py`.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import Any, ClassVar

from msgspec import to_builtins

from foreseal.schemas.blanks import Blank
from foreseal.schemas.data_tables import ANSWERS, QUESTIONS, FileSet, Table
from foreseal.schemas.plain_answers import PlainAnswer
from foreseal.schemas.recipe import Recipe, Scopes
from foreseal.schemas.rounds import round_scope
from foreseal.support import VERSION
from foreseal.support.errors import Problems


@dataclass
class Given:
    """What a file says about one question. `part_lines` places the parts that have a row each.

    `kind` is the class that the file's reader gave the row, which tells how the file was saved.
    """

    id: str
    line: int
    row: dict[str, Any]
    kind: type
    part_lines: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class EntryFile:
    """An entry as it was handed in, with the user's own names for some columns.

    It is read for the questions that are `wanted`, by their ids. What is wrong goes to `problems`.
    """

    data: bytes
    name: object
    encoding: str | None
    columns: Mapping[str, str]
    wanted: Mapping[str, Any]
    problems: Problems


@dataclass
class ReadAtOnce:
    """The valid `forecasts` that were read by the column, and the `rest` to be judged one by one."""

    forecasts: dict[str, Any]
    rest: list[Given] = field(default_factory=list)
    ignored: int = 0
    notes: list[str] = field(default_factory=list)


class Rules(ABC):
    """What a protocol's releases hold, and what a valid forecast is."""

    name: ClassVar[str]
    version: ClassVar[int] = 1
    package = f"foreseal {VERSION}"
    # The oldest format of releases that could have it.
    first_format: ClassVar[int] = 2

    # Its records. A question and an answer are Records with the same string `id`.
    recipe_kind: ClassVar[type[Recipe]]
    question_kind: ClassVar[Any]
    answer_kind: ClassVar[Any]
    # A subclass of Release, for a protocol whose releases have more to read.
    release_kind: ClassVar[Any] = None
    default_scope: ClassVar[str] = "all"
    # The words that end "A benchmark of".
    subject: ClassVar[str] = "questions"

    # Which records and files does a release have?

    # Beside the generic ones: prose, folders that a child keeps as they are, and files by ancestor.
    notices: ClassVar[tuple[str, ...]] = ()
    fixed_folders: ClassVar[tuple[str, ...]] = ()
    history_files: ClassVar[tuple[str, ...]] = ()

    def schemas(self) -> Mapping[str, Any]:
        """Its records, by the names under which their JSON Schemas are published."""
        kinds = {
            "recipe": self.recipe_kind,
            "question": self.question_kind,
            "answer": self.answer_kind,
        }
        return {f"{self.name}-{part}": kind for part, kind in kinds.items()}

    def data_files(self, recipe: Any) -> list[str]:
        """Its data files, beside the recipe, questions, scopes and answers."""
        return []

    def attachments(self, recipe: Any, listed: Collection[str]) -> list[str]:
        """Those of a release's files that belong to single questions, such as images."""
        return []

    def tables(self, recipe: Any) -> list[Table]:
        """The files that loaders are told of."""
        return [
            Table("questions", QUESTIONS, self.question_kind),
            Table("answers", ANSWERS, self.answer_kind),
        ]

    def file_sets(self, recipe: Any) -> Sequence[FileSet]:
        """Those of its files that Croissant reads together."""
        return ()

    def splits(self, recipe: Any) -> list[Table]:
        """The files that load as the splits of the Hub's default config, each under its name."""
        return []

    def hub_tasks(self, recipe: Any) -> Sequence[str]:
        """Those of the splits that `eval.yaml` lists as tasks."""
        return ()

    def row_digests(self, recipe: Any, locate: Callable[[str], Path]) -> dict[str, str]:
        """A hash over the rows of each data file from which a row may later be withdrawn."""
        return {}

    def genre(self, recipe: Any) -> str:
        """The word under which the Hub lists any release with these rules."""
        return "forecasting"

    def tag(self, files: Collection[str]) -> str:
        """The word under which the Hub lists a release with these files, unless it is synthetic."""
        return self.name

    # What follows from the files?

    def scopes(self, recipe: Any, questions: Sequence[Any]) -> Scopes:
        """The sorted ids of each named set of questions."""
        scopes = defaultdict(list)
        for question in questions:
            for name in self.scopes_of(recipe, question):
                scopes[name].append(question.id)
        return {name: tuple(sorted(ids)) for name, ids in sorted(scopes.items())}

    def scopes_of(self, recipe: Any, question: Any) -> Iterator[str]:
        yield self.default_scope
        if (round := self.period_of(question)) in recipe.rounds:
            yield round_scope(round)

    def problems(self, recipe: Any, question: Any, answer: Any | None) -> Iterator[str]:
        """What is wrong with a question and its answer. `build` and `verify` both ask."""
        yield from ()

    # What must a child keep of its parent?

    def is_settled(self, answer: Any) -> bool:
        """Whether an answer can never change again."""
        return True

    def head_start(self, recipe: Any, round: str) -> Iterator[str]:
        """A warning, if a round's deadline lets a team see part of the outcome."""
        yield from ()

    def known_from(self, recipe: Any, question: Any) -> datetime | None:
        """The moment from which a question's outcome may be known, if that is stated."""
        round = recipe.rounds.get(self.period_of(question))
        return round.known_from if round else None

    def last_close(self, recipe: Any, round: str, questions: Iterable[Any]) -> datetime:
        """Until when a round's roster counts, if late: while no outcome of it can be known."""
        closes: datetime = recipe.rounds[round].closes
        times = (self.known_from(recipe, each) or closes for each in questions)
        return max(closes, min(times, default=closes))

    def phrasing(self, question: Any) -> Hashable | None:
        """What two questions share if they ask the same thing, whatever their ids."""
        return None

    def is_withholding(self, recipe: Any) -> bool:
        """Whether the answers that were committed to are still unpublished."""
        return False

    def has_commitment(self, recipe: Any) -> bool:
        """Whether some answers were fixed at the start, and kept back."""
        return False

    def is_committed(self, recipe: Any, question: Any) -> bool:
        """Whether this question's answer is one of those."""
        return False

    def meaning(self, recipe: Any) -> object:
        """The rules that say what a question is about. Scores compare only where they are equal."""
        return getattr(recipe, self.name, None)

    def outcome(self, answer: Any) -> object:
        """As much of an answer as a ranked score depends on."""
        return answer

    # Is this forecast valid, and what is its canonical row?

    # The keys of a submission's row, beside `id`.
    forecast_keys: ClassVar[tuple[str, ...]]
    # Pairs of columns that spread one forecast over several rows. They are gathered under the first.
    long_columns: ClassVar[tuple[tuple[str, str], ...]] = ()

    @abstractmethod
    def read_forecast(self, recipe: Any, question: Any, row: Mapping[str, Any]) -> Any:
        """The forecast that a row gives. Raises ValueError with the cause."""

    @abstractmethod
    def write_forecast(self, recipe: Any, question: Any, forecast: Any) -> dict[str, Any]:
        """The keys of a forecast's canonical row, which `read_forecast` takes back unchanged."""

    def prediction_key(self, question: Any) -> str:
        """The key for which a forecaster's code returns the value."""
        return self.forecast_keys[0]

    def keys_for(self, questions: Iterable[Any]) -> Sequence[str]:
        """The keys under which a row may give a prediction for one of these questions."""
        return self.forecast_keys

    def read_at_once(self, release: Any, file: EntryFile) -> ReadAtOnce | None:
        """A file that can be read by the column. With None, it is read row by row."""
        return None

    def as_arrow(self, recipe: Any, forecasts: Sequence[tuple[Any, Any]]) -> Any:
        """The canonical rows of some questions and their forecasts as an Arrow table, if they are many."""
        return None

    def column_names(self, recipe: Any) -> Sequence[tuple[str, str]]:
        """Other names that a submission may have for our keys, as pairs of a key and a name."""
        return ()

    def as_forecast(self, recipe: Any, question: Any, plain: PlainAnswer) -> Any:
        """What a plain answer stands for in an entry that also gives probabilities.

        Raises ValueError with the cause.
        """
        return plain

    def foreign_rows(self, data: bytes) -> Iterable[dict[str, Any]] | None:
        """Another project's file of forecasts as rows, or None if this is no such file."""
        return None

    def by_column(
        self, recipe: Any, rows: Iterator[Given], questions: Mapping[str, Any], problems: Problems
    ) -> Iterator[Given]:
        """A file's rows, with each cell read as its whole column is written."""
        return rows

    def blank(self, recipe: Any, question: Any) -> Blank | None:
        """How a form asks a question, if a form can."""
        return None

    def is_of_a_hub(self, recipe: Any) -> bool:
        """Whether its questions are a forecast hub's, whose teams hand in their files there."""
        return False

    def may_skip(self, recipe: Any) -> bool:
        """Whether an entry may leave questions out."""
        return False

    # How are the questions grouped, and which of them count?

    def task_of(self, question: Any) -> str:
        """The key of `results` under which a question is scored."""
        return self.name

    def group_of(self, question: Any) -> str:
        """What questions share if they are not independent. Intervals are clustered by it."""
        return str(question.id)

    def period_of(self, question: Any) -> str:
        """The question's round or period, if it has one."""
        return ""

    def facets(self, question: Any) -> Mapping[str, str]:
        """The keys by which scores can be sliced: its own that hold text, and its `details`."""
        own = to_builtins(question)
        keys = {"group": self.group_of(question), "period": self.period_of(question)} | own
        facets = dict(own.get("details") or {}) | keys
        return {key: value for key, value in facets.items() if value and isinstance(value, str)}

    def is_scored(self, answer: Any) -> bool:
        """Whether an answer counts for anyone. One that is void does not."""
        return True

    def is_void(self, answer: Any) -> bool:
        """Whether it counts for nobody because the maintainer said so, and not by a rule."""
        return not self.is_scored(answer)

    def void_reason(self, answer: Any) -> str | None:
        """Why a question is void. It is empty if not given, and None if answers cannot say."""
        return None

    def baseline(self, recipe: Any, question: Any) -> str | None:
        """The entry that stands in for a skipped question which has no `no_skill` forecast."""
        round = recipe.rounds.get(self.period_of(question))
        return round.baseline if round else None

    def no_skill(self, recipe: Any, question: Any) -> Any | None:
        """The forecast that needs no skill, if there is one."""
        return None

    def if_missing(self, recipe: Any, question: Any, gives_answers: bool) -> Any | None:
        """What is scored in the place of a missing forecast, in an entry of plain answers or not."""
        return self.no_skill(recipe, question)

    def require_outcome(self, recipe: Any, questions: Sequence[Any]) -> None:
        """Raise InputError if these questions cannot be scored yet, before any forecast is read."""
        return

    def occasion(self, question: Any) -> tuple[date, str]:
        """A question's cutoff, and a key that it shares with those that get the same evidence."""
        return date.min, question.id
