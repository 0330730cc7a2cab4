"""The draft of a release that corrects a question set."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

from msgspec.structs import replace

from foreseal.builders.documents import Document
from foreseal.builders.draft import Draft
from foreseal.builders.recipes import as_amended, protocol_of
from foreseal.protocols.questions.drafts import (
    draft_of,
    left_out,
    only_type,
    read_answers,
    read_recipe,
)
from foreseal.protocols.questions.intake import QuestionIntake
from foreseal.protocols.questions.recipe import QuestionsRecipe
from foreseal.protocols.questions.records import Answer, Question
from foreseal.protocols.questions.tables import QUESTION_KEYS, QuestionTables, located
from foreseal.release.reader import Release
from foreseal.support.errors import InputError
from foreseal.support.paths import StrPath


def amended_draft(
    parent: Release,
    version: str,
    recipe_file: StrPath | None,
    sources: Sequence[StrPath],
    answers: Sequence[StrPath],
    void: Sequence[str],
    tables: QuestionTables,
) -> Draft:
    """Rows of `sources` and `answers` replace the published ones with their ids."""
    recipe = as_amended(_recipe(parent, recipe_file), parent.recipe, version)
    intake = QuestionIntake(recipe, recipe.questions.details, only_type(parent))
    tables.read(located(sources), QUESTION_KEYS, intake.take)
    if sources:
        tables.require_mapped(QUESTION_KEYS)
    if new := sorted(intake.new.keys() - parent.questions.keys()):
        raise InputError(*(f"{id} is no question yet; `resolve --questions` adds it" for id in new))
    questions = {**parent.questions, **intake.new}
    corrected = read_answers(tables, located(answers), questions)
    if new := sorted(corrected.keys() - parent.answers.keys()):
        raise InputError(*(f"{id} has no published answer to correct; use `resolve`" for id in new))
    corrected |= {id: Answer(id, None, "void", None) for id in void}
    if recipe.questions.is_withholding:
        _require_public(recipe, parent.questions, questions, corrected)
    warnings = [*tables.warnings, *left_out(intake)]
    return draft_of(recipe, questions, {**parent.answers, **corrected}, warnings)


def _recipe(parent: Release, file: StrPath | None) -> QuestionsRecipe:
    """A new recipe gives the levels, `optional`, `baseline` and `[dataset]`. The rest is fixed."""
    old = cast(QuestionsRecipe, parent.recipe)
    if file is None:
        return old
    if protocol_of(document := Document.read(Path(file))) is not parent.protocol:
        raise InputError("the --recipe is of another protocol than the release")
    new, table = read_recipe(document)
    rules = replace(
        old.questions,
        quantiles=new.questions.quantiles,
        optional=new.questions.optional,
        baseline=new.questions.baseline,
    )
    if new.questions.withhold != rules.withhold:
        raise InputError(document.place(("questions", "withhold"), "no amendment can change this"))
    if table.details is not None and set(table.details) != set(rules.details):
        raise InputError(document.place(("questions", "details"), "no amendment can change this"))
    return replace(new, questions=rules)


def _require_public(
    recipe: QuestionsRecipe,
    before: Mapping[str, Question],
    after: Mapping[str, Question],
    corrected: Mapping[str, Answer],
) -> None:
    touched = (id for id in after if id in corrected or after[id] != before[id])
    commits_to = recipe.questions.commits_to
    if ids := [id for id in touched if commits_to(before[id]) or commits_to(after[id])]:
        cause = "its answer is withheld; publish it with `resolve --private`, then amend"
        raise InputError(*(f"{id}: {cause}" for id in ids))
