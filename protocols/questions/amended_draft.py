"""The draft of a release that corrects a question set."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

from msgspec.structs import replace

from foreseal.builders.documents import Document
from foreseal.builders.draft import Draft
from foreseal.builders.locations import Source, locate
from foreseal.builders.recipes import as_amended, protocol_of
from foreseal.protocols.questions import withheld
from foreseal.protocols.questions.column_names import QUESTION_KEYS
from foreseal.protocols.questions.drafts import (
    draft_of,
    images_of,
    left_out,
    only_type,
    read_answers,
    read_recipe,
    reads_measures,
)
from foreseal.protocols.questions.intake import AnswerIntake, QuestionIntake
from foreseal.protocols.questions.recipe import QuestionsRecipe, Settings
from foreseal.protocols.questions.records import Answer, Question
from foreseal.protocols.questions.tables import QuestionTables, located
from foreseal.protocols.questions.validity import answer_problems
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
    columns: Mapping[str, str],
    encoding: str | None,
    private: StrPath | None,
    chosen: Sequence[Answer],
) -> Draft:
    """Rows of `sources` and `answers`, and the `chosen` answers, replace those with their ids."""
    recipe = as_amended(_recipe(parent, recipe_file), parent.recipe, version)
    rules = recipe.questions
    tables = QuestionTables(rules, columns, encoding, bool(recipe.documents))
    intake = QuestionIntake(
        recipe,
        rules.details,
        only_type(parent),
        parent.questions,
        is_amending=True,
        reads_measures=reads_measures(parent),
    )
    tables.read(located(sources), QUESTION_KEYS, parent.questions, intake.take)
    if new := sorted(intake.new.keys() - parent.questions.keys()):
        raise InputError(*(f"{id} is no question yet; `resolve --questions` adds it" for id in new))
    questions = {**parent.questions, **intake.new}
    corrected = read_answers(tables, located(answers), AnswerIntake(rules, questions))
    corrected |= {each.id: each for each in chosen}
    corrected |= {id: Answer(id, None, "void", None) for id in void}
    hidden = {}
    if rules.is_withholding:
        _require_same_questions(rules, parent.questions, questions)
        hidden = {id: each for id, each in corrected.items() if rules.commits_to(questions[id])}
        corrected = {id: each for id, each in corrected.items() if id not in hidden}
    if new := sorted(corrected.keys() - parent.answers.keys() - set(void)):
        raise InputError(*(f"{id} has no published answer to correct; use `resolve`" for id in new))
    if recipe_file and rules.is_withholding:
        holding_answers = [*located(answers), *tables.with_answers, *_sources_of(Path(recipe_file))]
        withheld.require_not_carried(recipe, Path(recipe_file), holding_answers)
    recipe = _with_hidden_corrections(recipe, parent, hidden, private)
    warnings = [*tables.warnings, *left_out(intake)]
    images = images_of(parent) | intake.images.files
    return draft_of(recipe, questions, {**parent.answers, **corrected}, warnings, images)


def _recipe(parent: Release, file: StrPath | None) -> QuestionsRecipe:
    """A new recipe gives `[dataset]` and the rules of scoring. The rest is fixed."""
    old = cast(QuestionsRecipe, parent.recipe)
    if file is None:
        return old
    if protocol_of(document := Document.read(Path(file))) is not parent.protocol:
        raise InputError("the --recipe is of another protocol than the release")
    new, table = read_recipe(document)
    rules = replace(
        old.questions,
        quantiles=new.questions.quantiles,
        scale=new.questions.scale,
        overall=new.questions.overall,
        hubverse=new.questions.hubverse,
        optional=new.questions.optional,
        baseline=new.questions.baseline,
        match=new.questions.match,
        answer_is=new.questions.answer_is,
        answer_after=new.questions.answer_after,
        output_after=new.questions.output_after,
    )
    if new.questions.withhold != rules.withhold:
        raise InputError(document.place(("questions", "withhold"), "no amendment can change this"))
    other_details = set(table.details or ()) ^ set(rules.details)
    if table.details is not None and other_details - {"context"}:  # that one is the passage
        raise InputError(document.place(("questions", "details"), "no amendment can change this"))
    if new.documents and not old.documents:
        raise InputError(document.place(("documents",), "no amendment can add them; build anew"))
    return replace(new, questions=rules, documents=old.documents)


def _sources_of(recipe_file: Path) -> list[Source]:
    """The tables from which a recipe would read its answers, as far as they are still there."""
    _, table = read_recipe(Document.read(recipe_file))
    patterns = table.answers or table.sources
    return [each for pattern in patterns for each in locate(pattern, recipe_file.parent)]


def _require_same_questions(
    rules: Settings, before: Mapping[str, Question], after: Mapping[str, Question]
) -> None:
    changed = (id for id in after if after[id] != before[id])
    if ids := [id for id in changed if rules.commits_to(before[id]) or rules.commits_to(after[id])]:
        cause = "its answer is withheld, so the question is fixed; void it, or amend it after the reveal"
        raise InputError(*(f"{id}: {cause}" for id in ids))


def _with_hidden_corrections(
    recipe: QuestionsRecipe, parent: Release, given: Mapping[str, Answer], private: StrPath | None
) -> QuestionsRecipe:
    rules = recipe.questions
    has_other_match = rules.match != cast(QuestionsRecipe, parent.recipe).questions.match
    if private is None:
        if given:
            cause = "its answer is withheld; pass --private DIR, and it is corrected in secret"
            raise InputError(*(f"{id}: {cause}" for id in given))
        if has_other_match and rules.is_withholding:
            raise InputError("the withheld answers must suit the new `match`; pass --private DIR")
        return recipe
    current = withheld.read_private(rules, Path(private))
    # An answer that could never be revealed must not be committed to.
    for id, answer in (current | dict(given)).items():
        for problem in answer_problems(recipe, parent.questions[id], answer):
            raise InputError(f"{id}: {problem}")
    changed = {id: each for id, each in given.items() if each.accepted != current[id].accepted}
    if not changed:
        return recipe
    return replace(recipe, questions=withheld.correct(rules, changed, Path(private)))
