"""The rules of a question set."""

import re
import unicodedata
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Any, cast, get_args

from foreseal.protocols.questions import at_once, cutoffs, hub_files, submissions, validity
from foreseal.protocols.questions.recipe import QuestionsRecipe, RecipeFile
from foreseal.protocols.questions.records import IMAGE_PATH, Answer, Question
from foreseal.protocols.questions.types import TYPES
from foreseal.protocols.questions.types.base import AnswerType, ForecastType, QuestionType
from foreseal.release import layout
from foreseal.release.corpus import part_digests
from foreseal.schemas.blanks import Blank, BlankKey
from foreseal.schemas.corpus import FIELD, PARTS_PATTERN, CorpusDocument, DocumentsManifest
from foreseal.schemas.data_tables import ANSWERS, QUESTIONS, FileSet, Table
from foreseal.schemas.plain_answers import NO_ANSWER, PlainAnswer
from foreseal.schemas.rules import EntryFile, Given, ReadAtOnce, Rules
from foreseal.support.errors import Problems

_TASKS = {type: f"questions/{type}" for type in TYPES}


def type_of_task(task: str) -> QuestionType:
    """A task is `questions/TYPE`, or `questions/TYPE/UNIT` for questions that have a unit."""
    return TYPES[task.split("/")[1]]


def unit_of_task(task: str) -> str:
    return "".join(task.split("/", 2)[2:])


def _plain(text: str) -> str:
    """Text without what a reader would not notice: case, spaces, hidden characters, a last mark."""
    folded = "".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".?!")
    return folded if folded.isprintable() else "".join(filter(str.isprintable, folded))


class QuestionsRules(Rules):
    name = "questions"
    subject = "questions whose answers its maintainer asserts"
    recipe_kind = QuestionsRecipe
    question_kind = Question
    answer_kind = Answer
    forecast_keys = tuple(submissions.ROW_KEYS)
    long_columns = tuple(pair for each in TYPES.values() for pair in each.long_columns)

    def schemas(self) -> Mapping[str, Any]:
        written = {
            "document": CorpusDocument,
            "documents-manifest": DocumentsManifest,
            "questions-recipe-toml": RecipeFile,
            "questions-submission": submissions.row_kind(),
        }
        return {**super().schemas(), **written}

    def tables(self, recipe: QuestionsRecipe) -> list[Table]:
        rules = recipe.questions
        unused = dict.fromkeys(hub_files.unused_columns(rules), ())
        if not recipe.documents:
            unused["cutoff"] = ()
        return [
            Table("questions", QUESTIONS, Question, {"details": rules.details, **unused}),
            Table("answers", ANSWERS, Answer, unused),
            *(Table(each.name, each.pattern, each.record) for each in self.file_sets(recipe)),
        ]

    def file_sets(self, recipe: QuestionsRecipe) -> list[FileSet]:
        return [FileSet(FIELD, "parts", PARTS_PATTERN, CorpusDocument)] if recipe.documents else []

    def splits(self, recipe: QuestionsRecipe) -> list[Table]:
        return hub_files.split_tables(recipe.questions)

    def hub_tasks(self, recipe: QuestionsRecipe) -> Sequence[str]:
        return recipe.questions.hub.tasks

    def data_files(self, recipe: QuestionsRecipe) -> list[str]:
        corpus = [layout.CORPUS_MANIFEST, *recipe.documents.paths] if recipe.documents else []
        return [*hub_files.names(recipe.questions), *corpus]

    def row_digests(self, recipe: QuestionsRecipe, locate: Callable[[str], Path]) -> dict[str, str]:
        return part_digests(recipe.documents.paths, locate) if recipe.documents else {}

    def occasion(self, question: Question) -> tuple[date, str]:
        return (question.cutoff, FIELD) if question.cutoff else super().occasion(question)

    def attachments(self, recipe: QuestionsRecipe, listed: Collection[str]) -> list[str]:
        has_images = "image" in recipe.questions.hub.columns
        return [name for name in listed if re.fullmatch(IMAGE_PATH, name)] if has_images else []

    def genre(self, recipe: QuestionsRecipe) -> str:
        return "benchmark" if recipe.questions.asks_for_answers else super().genre(recipe)

    def scopes_of(self, recipe: QuestionsRecipe, question: Question) -> Iterator[str]:
        yield from super().scopes_of(recipe, question)
        yield from question.scopes

    def problems(
        self, recipe: QuestionsRecipe, question: Question, answer: Answer | None
    ) -> Iterator[str]:
        return validity.published_problems(recipe, question, answer)

    def is_settled(self, answer: Answer) -> bool:
        return answer.status != "provisional"

    def is_scored(self, answer: Answer) -> bool:
        return answer.status != "void"

    def is_withholding(self, recipe: QuestionsRecipe) -> bool:
        return recipe.questions.is_withholding

    def has_commitment(self, recipe: QuestionsRecipe) -> bool:
        return bool(recipe.questions.withhold)

    def is_committed(self, recipe: QuestionsRecipe, question: Question) -> bool:
        return recipe.questions.commits_to(question)

    def void_reason(self, answer: Answer) -> str:
        return (answer.source or "").strip()

    def known_from(self, recipe: QuestionsRecipe, question: Question) -> datetime | None:
        return cutoffs.known_from(recipe, question)

    def phrasing(self, question: Question) -> Hashable:
        options = frozenset(map(_plain, question.options))
        given = frozenset(question.details.items()), _plain(question.context), question.image
        return question.type, _plain(question.text), options, given

    def baseline(self, recipe: QuestionsRecipe, question: Question) -> str | None:
        return super().baseline(recipe, question) or recipe.questions.baseline

    def meaning(self, recipe: QuestionsRecipe) -> object:
        rules = recipe.questions
        marking = rules.match, rules.answer_is, rules.output_after
        corrections = [each.commitment for each in rules.corrections]
        return rules.quantiles, rules.optional, rules.commitment, marking, corrections, rules.scale

    def outcome(self, answer: Answer) -> object:
        return answer.accepted if answer.also else answer.answer

    def read_forecast(
        self, recipe: QuestionsRecipe, question: Question, row: Mapping[str, Any]
    ) -> Any:
        return submissions.read_forecast(recipe, question, row)

    def write_forecast(
        self, recipe: QuestionsRecipe, question: Question, forecast: Any
    ) -> dict[str, Any]:
        return submissions.write_forecast(recipe.questions, question, forecast)

    def prediction_key(self, question: Question) -> str:
        return TYPES[question.type].key

    def keys_for(self, questions: Iterable[Question]) -> Sequence[str]:
        return submissions.keys_for({each.type for each in questions})

    def read_at_once(self, release: Any, file: EntryFile) -> ReadAtOnce | None:
        return at_once.read(release.recipe, release.questions, file)

    def as_arrow(self, recipe: QuestionsRecipe, forecasts: Sequence[tuple[Any, Any]]) -> Any:
        return at_once.as_arrow(recipe.questions, forecasts)

    def column_names(self, recipe: QuestionsRecipe) -> Sequence[tuple[str, str]]:
        own = recipe.questions.columns
        names: list[tuple[str, str]] = [
            (key, str(own[key])) for key in ("id", "answer") if key in own
        ]
        if recipe.questions.asks_for_answers:
            names.append((submissions.QUESTION, str(own.get("text", submissions.QUESTION))))
        return names

    def as_forecast(self, recipe: QuestionsRecipe, question: Question, plain: PlainAnswer) -> Any:
        return submissions.as_forecast(recipe.questions, question, plain)

    def by_column(
        self,
        recipe: QuestionsRecipe,
        rows: Iterator[Given],
        questions: Mapping[str, Question],
        problems: Problems,
    ) -> Iterator[Given]:
        return submissions.by_column(recipe.questions, rows, questions, problems)

    def blank(self, recipe: QuestionsRecipe, question: Question) -> Blank | None:
        kind = TYPES[question.type]
        if kind.key not in get_args(BlankKey) or self.is_of_a_hub(recipe):
            return None
        parts = None
        if isinstance(kind, ForecastType):
            parts = kind.blank_forecast(recipe.questions, question)
        details = (f"{key}: {text}" for key, text in question.details.items())
        about = tuple(filter(None, (question.context, *details)))
        key = cast(Any, kind.key)
        return Blank(question.id, question.text, key, tuple(parts or ()), about, question.image)

    def is_of_a_hub(self, recipe: QuestionsRecipe) -> bool:
        return recipe.questions.hubverse is not None

    def may_skip(self, recipe: QuestionsRecipe) -> bool:
        return recipe.questions.optional

    def task_of(self, question: Question) -> str:
        task = _TASKS[question.type]
        return f"{task}/{question.unit}" if question.unit else task

    def group_of(self, question: Question) -> str:
        return question.group

    def period_of(self, question: Question) -> str:
        return question.round or ""

    def no_skill(self, recipe: QuestionsRecipe, question: Question) -> Any | None:
        return TYPES[question.type].no_skill(question)

    def if_missing(
        self, recipe: QuestionsRecipe, question: Question, gives_answers: bool
    ) -> Any | None:
        kind = TYPES[question.type]
        has_no_forecasts = gives_answers or not isinstance(kind, ForecastType)
        if has_no_forecasts and isinstance(kind, AnswerType):
            return NO_ANSWER
        return self.no_skill(recipe, question)


PART = QuestionsRules()
