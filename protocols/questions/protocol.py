"""The questions protocol, as the generic steps see it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foreseal.protocols.asserted import AssertedProtocol
from foreseal.protocols.questions import metrics, rules, submissions
from foreseal.protocols.questions.recipe import QuestionsRecipe, RecipeFile
from foreseal.protocols.questions.records import Answer, Question, SubmissionRow
from foreseal.release.reader import Release
from foreseal.release.submissions import Given
from foreseal.schemas.audits import Recount
from foreseal.schemas.data_tables import ANSWERS, QUESTIONS, Table
from foreseal.schemas.findings import Finding
from foreseal.schemas.protocol import Metric
from foreseal.support.errors import InputError, Problems
from foreseal.support.paths import StrPath

if TYPE_CHECKING:
    from foreseal.builders.assembly import Draft
    from foreseal.builders.documents import Document
    from foreseal.evaluate.entries import Entry
    from foreseal.evaluate.intervals import IntervalMethod
    from foreseal.evaluate.leaderboard.wording import Wording
    from foreseal.evaluate.sheets import Scoring
    from foreseal.verify.contents import Contents

_TASKS = {type: f"questions/{type}" for type in metrics.METRICS}


class QuestionsProtocol(AssertedProtocol):
    name = "questions"
    subject = "questions whose answers its maintainer asserts"
    recipe_kind, question_kind, answer_kind = QuestionsRecipe, Question, Answer
    forecast_keys = ("p", "probabilities", "answer", "quantiles")
    evaluator_packages = (__package__,)
    long_columns = (("option", "probability"), ("quantile", "value"))

    def schemas(self) -> Mapping[str, Any]:
        written = {"questions-recipe-toml": RecipeFile, "questions-submission": SubmissionRow}
        return {**super().schemas(), **written}

    def tables(self, recipe: QuestionsRecipe) -> list[Table]:
        return [
            Table("questions", QUESTIONS, Question, {"details": recipe.questions.details}),
            Table("answers", ANSWERS, Answer),
        ]

    def init(self, folder: Path) -> list[Path]:
        from foreseal.builders.init import copy_starters

        return copy_starters(__package__, folder, "recipe.toml", "questions.csv", "answers.csv")

    def build(
        self,
        document: Document,
        root: Path,
        *,
        sources: Sequence[StrPath] = (),
        answers: Sequence[StrPath] = (),
        columns: Mapping[str, str] = {},
        encoding: str | None = None,
        private: StrPath | None = None,
    ) -> Draft:
        from foreseal.protocols.questions.drafts import first_draft

        return first_draft(document, sources, answers, columns, encoding, private)

    def resolve(
        self,
        parent: Release,
        recipe: QuestionsRecipe,
        root: Path,
        *,
        questions: Sequence[StrPath] = (),
        answers: Sequence[StrPath] = (),
        columns: Mapping[str, str] = {},
        encoding: str | None = None,
        private: StrPath | None = None,
    ) -> Draft:
        from foreseal.protocols.questions.drafts import next_draft

        return next_draft(parent, recipe, questions, answers, columns, encoding, private)

    def amend(
        self,
        parent: Release,
        version: str,
        root: Path,
        *,
        recipe: StrPath | None = None,
        sources: Sequence[StrPath] = (),
        answers: Sequence[StrPath] = (),
        void: Sequence[str] = (),
        columns: Mapping[str, str] = {},
        encoding: str | None = None,
    ) -> Draft:
        from foreseal.protocols.questions.amended import amended_draft
        from foreseal.protocols.questions.tables import Tables

        tables = Tables(columns, encoding)
        return amended_draft(parent, version, recipe, sources, answers, void, tables)

    def audit(
        self,
        release: Release,
        scratch: Path,
        *,
        answers: Sequence[StrPath] = (),
        columns: Mapping[str, str] = {},
        encoding: str | None = None,
    ) -> Recount:
        from foreseal.protocols.questions.drafts import read_answers
        from foreseal.protocols.questions.tables import Tables, located

        if not answers:
            raise InputError("name your own table of answers with --answers FILE")
        return Recount(read_answers(Tables(columns, encoding), located(answers), release.questions))

    def scopes_of(self, recipe: QuestionsRecipe, question: Question) -> Iterator[str]:
        yield from super().scopes_of(recipe, question)
        yield from question.scopes

    def problems(
        self, recipe: QuestionsRecipe, question: Question, answer: Answer | None
    ) -> Iterator[str]:
        return rules.published_problems(recipe, question, answer)

    def check(self, contents: Contents) -> None:
        from foreseal.protocols.questions.checks import check_withheld

        super().check(contents)
        check_withheld(contents)

    def check_descent(self, contents: Contents, ancestor: Release) -> Iterator[Finding]:
        from foreseal.protocols.questions.checks import check_commitment

        return iter(()) if ancestor.dataset.parent else check_commitment(contents, ancestor)

    def is_settled(self, answer: Answer) -> bool:
        return answer.status != "provisional"

    def is_scored(self, answer: Answer) -> bool:
        return answer.status != "void"

    def meaning(self, recipe: QuestionsRecipe) -> object:
        return recipe.questions.quantiles, recipe.questions.optional, recipe.questions.commitment

    def outcome(self, answer: Answer) -> object:
        return answer.answer

    def read_forecast(
        self, recipe: QuestionsRecipe, question: Question, row: Mapping[str, Any]
    ) -> Any:
        return submissions.read_forecast(recipe.questions.quantiles, question, row)

    def write_forecast(
        self, recipe: QuestionsRecipe, question: Question, forecast: Any
    ) -> dict[str, Any]:
        return submissions.write_forecast(recipe.questions.quantiles, question, forecast)

    def prediction_key(self, question: Question) -> str:
        return submissions.KEYS[question.type]

    def by_column(
        self, rows: Iterator[Given], questions: Mapping[str, Question], problems: Problems
    ) -> Iterator[Given]:
        return submissions.by_column(rows, questions, problems)

    def may_skip(self, recipe: QuestionsRecipe) -> bool:
        return recipe.questions.optional

    def task_of(self, question: Question) -> str:
        return _TASKS[question.type]

    def group_of(self, question: Question) -> str:
        return question.group

    def period_of(self, question: Question) -> str:
        return question.round or ""

    def metrics(self, recipe: QuestionsRecipe, task: str) -> Sequence[Metric]:
        return metrics.METRICS[task.partition("/")[2]]

    def values(
        self, recipe: QuestionsRecipe, question: Question, answer: Answer, forecast: Any
    ) -> Mapping[str, float]:
        return metrics.values(recipe.questions.quantiles, question, str(answer.answer), forecast)

    def no_skill(self, recipe: QuestionsRecipe, question: Question) -> Any | None:
        return submissions.no_skill(question)

    def score(
        self,
        release: Release,
        entry: Entry,
        method: IntervalMethod,
        *,
        private: StrPath | None = None,
    ) -> Scoring:
        from foreseal.protocols.questions.scoring import score_questions

        return score_questions(release, entry, method, private)

    def shown(self, release: Release, question: Question) -> dict[str, Any]:
        keys = ("id", "type", "text", "options", "ordered")
        return {key: getattr(question, key) for key in keys}

    def blank_forecast(self, recipe: QuestionsRecipe, question: Question) -> dict[str, Any]:
        levels = submissions.level_names(recipe.questions.quantiles)
        names = levels if question.type == "number" else question.options
        return {self.prediction_key(question): dict.fromkeys(names) or None}

    def wording(self, release: Release) -> Wording:
        from foreseal.protocols.questions.wording import QuestionsWording

        return QuestionsWording(release)

    def notes(self, release: Release) -> Sequence[str]:
        notes = ["The maintainer asserts the answers. A void question is scored for nobody."]
        if any(each.status == "provisional" for each in release.answers.values()):
            notes.append("Some answers are provisional, so these scores may change.")
        if withheld := release.recipe.questions.withhold:  # type: ignore[attr-defined]
            notes.append(
                f"The maintainer knew the answers of {', '.join(withheld)} from the start, and "
                "withheld them. They count here only once a release has published them."
            )
        return notes


PROTOCOL = QuestionsProtocol()
