"""The one interface between the generic steps and a kind of benchmark.

A protocol says how a recipe becomes questions and answers, what a valid forecast is, and what one
scores. `protocols/asserted.py` and `protocols/papers.py` each fill in the rest for a family.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from msgspec import to_builtins

from foreseal.schemas.base import Record
from foreseal.schemas.data_tables import ANSWERS, QUESTIONS, FileSet, Table
from foreseal.schemas.findings import Finding
from foreseal.schemas.recipe import Recipe, Scopes
from foreseal.schemas.rounds import round_scope
from foreseal.support import VERSION
from foreseal.support.errors import InputError, Problems

if TYPE_CHECKING:
    from foreseal.builders.assembly import Draft
    from foreseal.builders.documents import Document
    from foreseal.evaluate.entries import Entry
    from foreseal.evaluate.intervals import IntervalMethod
    from foreseal.evaluate.leaderboard.wording import Wording
    from foreseal.evaluate.sheets import Scoring
    from foreseal.forecast.runner import Runner
    from foreseal.release.diff import DiffReport
    from foreseal.release.reader import Release
    from foreseal.release.submissions import Given
    from foreseal.schemas.audits import Recount
    from foreseal.verify.contents import Contents

R = TypeVar("R", bound="Release")


class Metric(Record, frozen=True):
    """One way to score a question. Intervals are cut to the range from `lowest` to `highest`."""

    name: str
    lower_is_better: bool
    lowest: float = -math.inf
    highest: float = math.inf


class Protocol(ABC, Generic[R]):
    """A kind of benchmark. docs/protocols.md says which members other packages may rely on."""

    name: ClassVar[str]
    version: ClassVar[int] = 1
    package = f"foreseal {VERSION}"

    # Its records. A question and an answer are Records with the same string `id`.
    recipe_kind: ClassVar[type[Recipe]]
    question_kind: ClassVar[Any]
    answer_kind: ClassVar[Any]
    default_scope: ClassVar[str] = "all"
    # The words that end "A benchmark of".
    subject: ClassVar[str] = "questions"

    # Which records and files does a release have?

    # Beside the generic ones: prose, folders that a child keeps as they are, and files by ancestor.
    notices: ClassVar[tuple[str, ...]] = ()
    fixed_folders: ClassVar[tuple[str, ...]] = ()
    history_files: ClassVar[tuple[str, ...]] = ()
    file_sets: ClassVar[tuple[FileSet, ...]] = ()
    # The packages whose `templates/score.py.in` make up the evaluator that its releases carry.
    evaluator_packages: ClassVar[tuple[str, ...]] = ()
    # What the card adds to the command that scores a submission.
    scoring_flags: ClassVar[str] = ""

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

    def tables(self, recipe: Any) -> list[Table]:
        """The files that loaders are told of."""
        return [
            Table("questions", QUESTIONS, self.question_kind),
            Table("answers", ANSWERS, self.answer_kind),
        ]

    def tag(self, files: Collection[str]) -> str:
        """The word under which the Hub lists a release with these files, unless it is synthetic."""
        return self.name

    # How is a release made? The keywords of these methods are the options that they take.

    def init(self, folder: Path) -> list[Path]:
        """Write a starter recipe, and return the paths."""
        raise InputError(f"the protocol {self.name} has no starter recipe")

    @abstractmethod
    def build(self, document: Document, root: Path) -> Draft:
        """Turn a recipe file into questions and answers. Bulk files may go straight under `root`."""

    def resolve(self, parent: R, recipe: Any, root: Path) -> Draft:
        """Make the next release of a lineage, which has `recipe`."""
        raise InputError(f"a release of the protocol {self.name} cannot be resolved")

    def audit(self, release: R, scratch: Path) -> Recount:
        """Find a release's answers again, from an auditor's own sources."""
        raise InputError(f"a release of the protocol {self.name} cannot be audited")

    def amend(self, parent: R, version: str, root: Path) -> Draft:
        """Make a release that corrects its parent. `amend` works out the record of what changed."""
        raise InputError(f"a release of the protocol {self.name} cannot be amended")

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

    @abstractmethod
    def check(self, contents: Contents) -> None:
        """Record, for `verify`, whatever does not follow from the published files."""

    # What must a child keep of its parent?

    def is_settled(self, answer: Any) -> bool:
        """Whether an answer can never change again."""
        return True

    def is_open(self, release: R, round: str) -> bool:
        """Whether a release holds nothing of a round's outcome, so that a forecast may name it."""
        return release.answers.keys().isdisjoint(release.scopes.get(round_scope(round), ()))

    def not_before(self, release: R) -> datetime | None:
        """The first moment at which a release can honestly exist, if its contents tell."""
        return release.recipe.not_before

    def head_start(self, recipe: Any, round: str) -> Iterator[str]:
        """A warning, if a round's deadline lets a team see part of the outcome."""
        yield from ()

    def check_descent(self, contents: Contents, ancestor: R) -> Iterator[Finding]:
        """What has moved since an ancestor, beyond the recipe, questions, scopes and answers."""
        yield from ()

    def meaning(self, recipe: Any) -> object:
        """The rules that say what a question is about. Scores compare only where they are equal."""
        return getattr(recipe, self.name, None)

    def outcome(self, answer: Any) -> object:
        """As much of an answer as a ranked score depends on."""
        return answer

    def compare(
        self, old: Release, new: R, report: DiffReport, absent: Collection[str]
    ) -> DiffReport:
        """Add to the report of `diff`. `absent` are listed files that one of the folders lacks."""
        return report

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

    def foreign_rows(self, data: bytes) -> Iterable[dict[str, Any]] | None:
        """Another project's file of forecasts as rows, or None if this is no such file."""
        return None

    def by_column(
        self, rows: Iterator[Given], questions: Mapping[str, Any], problems: Problems
    ) -> Iterator[Given]:
        """A file's rows, with each cell read as its whole column is written."""
        return rows

    def may_skip(self, recipe: Any) -> bool:
        """Whether an entry may leave questions out."""
        return False

    # What does each question score?

    def task_of(self, question: Any) -> str:
        """The key of `results` under which a question is scored."""
        return self.name

    def task_order(self, task: str) -> tuple[Any, ...]:
        """A key that sorts tasks as a page should show them."""
        return (task,)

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

    def metrics(self, recipe: Any, task: str) -> Sequence[Metric]:
        """A task's metrics, with the one that ranks first."""
        raise NotImplementedError

    def values(self, recipe: Any, question: Any, answer: Any, forecast: Any) -> Mapping[str, float]:
        """What one forecast scores, by metric. A metric that is not defined for it is left out."""
        raise NotImplementedError

    def is_scored(self, answer: Any) -> bool:
        """Whether an answer counts for anyone. One that is void does not."""
        return True

    def privilege_is_answer(self, task: str) -> bool:
        """Whether what a privileged entry saw gives away this task's answers."""
        return False

    def no_skill(self, recipe: Any, question: Any) -> Any | None:
        """The forecast that needs no skill, if there is one. It stands in for a missing one."""
        return None

    def require_outcome(self, release: R, questions: Sequence[Any]) -> None:
        """Raise InputError if these questions cannot be scored yet, before any forecast is read."""
        return

    @abstractmethod
    def score(self, release: R, entry: Entry, method: IntervalMethod) -> Scoring:
        """An entry's table of values for each task, and the results that follow from it."""

    def judged_entry(self, folder: Path) -> str | None:
        """The hash of the submission that a folder of judgments is about, if it is one."""
        return None

    # Which forecasters and prose does it bring?

    def occasion(self, question: Any) -> tuple[date, str]:
        """A question's cutoff, and a key that it shares with those that get the same evidence."""
        return date.min, question.id

    def shown(self, release: R, question: Any) -> dict[str, Any]:
        """A question as it goes to an outside forecaster, with its `text`.

        Any other key of a question may give its answer away, so none is shown unless listed here.
        """
        return {"id": question.id, "text": getattr(question, "text", question.id)}

    def blank_forecast(self, recipe: Any, question: Any) -> dict[str, Any]:
        """The keys of a forecast's row, with None wherever the forecaster gives a value."""
        return {self.prediction_key(question): None}

    @abstractmethod
    def runner(self, release: R, forecaster: Any, questions: Sequence[Any]) -> Runner:
        """What asks a named forecaster, or a user's own code."""

    def wording(self, release: R) -> Wording | None:
        """How a leaderboard puts its tasks, metrics and forecasts into words, if not plainly."""
        return None

    def notes(self, release: R) -> Sequence[str]:
        """What the reader of a leaderboard should know."""
        return ()
