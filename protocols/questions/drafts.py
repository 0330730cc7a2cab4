"""From a recipe and its tables to the draft of a first release, or of the next one."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from foreseal.builders.building import Unattended
from foreseal.builders.documents import Document
from foreseal.builders.draft import Draft
from foreseal.builders.recipes import is_published, with_rounds
from foreseal.protocols.questions import withheld
from foreseal.protocols.questions.card import card
from foreseal.protocols.questions.clarifying import with_clarifications
from foreseal.protocols.questions.column_names import ANSWER_KEYS, QUESTION_KEYS
from foreseal.protocols.questions.hub_files import hub_files, layout_of
from foreseal.protocols.questions.intake import CLARIFICATION, AnswerIntake, QuestionIntake
from foreseal.protocols.questions.recipe import (
    QuestionsRecipe,
    QuestionsTable,
    RecipeFile,
    Settings,
)
from foreseal.protocols.questions.records import ALL, Answer, Question, Type
from foreseal.protocols.questions.tables import QuestionTables, located
from foreseal.protocols.questions.types.base import PLACES
from foreseal.protocols.questions.validity import empty_scopes
from foreseal.release.ancestors import oldest_first
from foreseal.release.reader import Release
from foreseal.schemas.corpus import CorpusRules, DocumentsTable
from foreseal.schemas.times import spell_time
from foreseal.support.errors import InputError, suggest
from foreseal.support.paths import StrPath, several


def first_draft(
    document: Document,
    sources: Sequence[StrPath],
    answers: Sequence[StrPath],
    columns: Mapping[str, str],
    encoding: str | None,
    private: StrPath | None,
    unattended: Unattended | None,
) -> Draft:
    """The arguments after `document` are from the command line, and replace the recipe's own."""
    recipe, table = read_recipe(document)
    if bool(table.withhold) != (private is not None):
        message = "`withhold` and --private DIR go together; the answers are kept in that folder"
        raise InputError(document.place(("questions", "withhold"), message))
    if not (asked := located(sources) or located(table.sources, document.path.parent)):
        raise InputError(document.place(("questions",), "it names no sources; pass --source PATH"))
    # A column that the maintainer has not chosen may be private, or give an answer away.
    kept = table.details or ()
    named = {**table.columns, **columns}
    rules = replace(recipe.questions, details=kept, columns=recipe.questions.columns | named)
    tables = QuestionTables(rules, named, encoding or table.encoding, bool(recipe.documents))
    intake = QuestionIntake(recipe, kept, table.type, later=unattended.later if unattended else ())
    tables.read(asked, QUESTION_KEYS, {}, intake.take)
    questions = intake.new
    if intake.waiting and not questions:
        raise InputError(*left_out(intake))
    scopes = {ALL}.union(*{each.scopes for each in questions.values()})
    for problem in empty_scopes(recipe, scopes):
        raise InputError(document.place(("questions", "withhold"), problem))
    for name in sorted(set(table.overall) - scopes):
        message = f"no question names the scope {name!r}{suggest(name, scopes)}"
        raise InputError(document.place(("questions", "overall"), message))
    is_passage = any(each.context for each in questions.values())
    if rules.hubverse:  # a task column may belong to later rounds alone
        intake.columns |= {name: name for name in kept}
    for name in set(kept) - set(intake.details) - ({"context"} if is_passage else set()):
        message = f"no question has a value in the column {name!r}{suggest(name, intake.left_out)}"
        raise InputError(document.place(("questions", "details"), message))
    answered = located(answers) or located(table.answers, document.path.parent)
    known = read_answers(
        tables, answered, AnswerIntake(tables.rules, questions, postponed=intake.postponed)
    )
    rules = replace(rules, details=intake.details, columns=dict(sorted(rules.columns.items())))
    if private is not None:
        secret = [*(answered or tables.with_answers), Path(private)]
        withheld.require_not_carried(recipe, document.path, secret)
        rules, known = withheld.commit(rules, questions, known, Path(private))
    warnings = tables.warnings + left_out(intake)
    if intake.clarifications:
        warnings.append(f"the column `{CLARIFICATION}` is left out of a first release")
    return draft_of(
        replace(recipe, questions=rules), questions, known, warnings, intake.images.files
    )


def next_draft(
    parent: Release,
    recipe: QuestionsRecipe,
    questions: Sequence[StrPath],
    answers: Sequence[StrPath],
    columns: Mapping[str, str],
    encoding: str | None,
    private: StrPath | None,
    unattended: Unattended | None,
) -> Draft:
    rules = recipe.questions
    how = unattended or Unattended(datetime.now(UTC))
    tables = QuestionTables(rules, columns, encoding, bool(recipe.documents))
    intake = intake_after(parent, recipe, keeps_published=bool(unattended), later=how.later)
    tables.read(located(questions), QUESTION_KEYS, parent.questions, intake.take)
    if joining := [id for id, each in intake.new.items() if rules.commits_to(each)]:
        cause = "is in a withheld scope, which is fixed by its commitment; give it another scope"
        raise InputError(*(f"{id} {cause}" for id in joining))
    asked = {**parent.questions, **intake.new}
    published = parent.answers
    if private is not None:
        rules, revealed = withheld.reveal(rules, Path(private))
        published = {**published, **revealed}
    new = {}
    if how.reads_answers:
        answering = AnswerIntake(tables.rules, asked, published, bool(unattended), intake.postponed)
        new = read_answers(tables, located(answers), answering)
    # A faulty question may be made void while its round goes on.
    new = {
        id: each
        for id, each in new.items()
        if asked[id].round not in how.unready or not each.answer
    }
    if recipe.questions.is_withholding:
        withheld.require_untouched(rules, asked, published, new)
    known = {**published, **new}
    for name in recipe.rounds.keys() - parent.recipe.rounds.keys():
        if any(asked[id].round == name and each.answer for id, each in known.items()):
            raise InputError(f"{name} cannot be opened, since some of its questions have answers")
    warnings = [*tables.warnings, *left_out(intake), *_revisions(parent.answers, new)]
    recipe = with_clarifications(recipe, intake.clarifications, asked, known, how.now, warnings)
    images = images_of(parent) | intake.images.files
    return draft_of(replace(recipe, questions=rules), asked, known, warnings, images)


def intake_after(
    parent: Release, recipe: QuestionsRecipe, keeps_published: bool, later: Collection[str] = ()
) -> QuestionIntake:
    return QuestionIntake(
        recipe,
        recipe.questions.details,
        only_type(parent),
        parent.questions,
        fixed_rounds=parent.recipe.rounds.keys(),
        keeps_published=keeps_published,
        later=later,
        reads_measures=reads_measures(parent),
    )


def draft_of(
    recipe: QuestionsRecipe,
    questions: Mapping[str, Question],
    answers: Mapping[str, Answer],
    warnings: Sequence[str] = (),
    images: Mapping[str, bytes] = {},
) -> Draft:
    """The draft of a release that holds exactly these questions and answers."""
    asked = list(questions.values())
    known = list(answers.values())
    notes = [*dict.fromkeys(warnings), *_round_warnings(recipe, asked, answers)]
    recipe = replace(
        recipe, questions=replace(recipe.questions, hub=layout_of(recipe, asked, known))
    )
    files = {each.image: images[each.image] for each in asked if each.image}
    files |= hub_files(recipe, asked, answers, images.__getitem__)
    if taken := files.keys() & (recipe.dataset.files or ()):
        raise InputError(
            f"dataset.files: the release has a file {min(taken)!r} itself; rename yours"
        )
    return Draft(recipe, asked, known, card(recipe, asked, known), notes, files)


def images_of(release: Release) -> dict[str, bytes]:
    paths = release.protocol.attachments(release.recipe, release.sealed.hashes)
    return {path: release.sealed.read(path) for path in paths}


def read_recipe(document: Document) -> tuple[QuestionsRecipe, QuestionsTable]:
    if is_published(document):
        recipe = document.convert("questions-recipe", QuestionsRecipe)
        rules = replace(recipe.questions, commitment=None, salt=None, corrections=())
        table = QuestionsTable(details=rules.details, withhold=rules.withhold)
        table = replace(table, type=_implied_type(rules))
    else:
        file = document.convert("questions-recipe-toml", RecipeFile)
        table = file.questions
        if table.options:
            table = replace(table, columns={"options": table.options} | table.columns)
        table = replace(table, type=table.type or _implied_type(table))
        rules = _settings(table)
        recipe = with_rounds(QuestionsRecipe(file.dataset, rules, rounds={}), file.rounds, document)
    if "documents" in document.data:
        columns = dict(sorted(documents_table(document).columns.items()))
        recipe = replace(recipe, documents=CorpusRules(columns, parts=()))
    # The commitment comes later, so its absence is no flaw yet.
    if flaws := list(replace(recipe, questions=replace(rules, withhold=())).flaws()):
        raise InputError(*(document.place(*flaw) for flaw in flaws))
    return replace(recipe, questions=rules), table


def documents_table(document: Document) -> DocumentsTable:
    """Of a recipe that has one, and has been read. A release's own keeps only the columns."""
    table = document.data["documents"]
    if is_published(document):
        return DocumentsTable(columns=table["columns"])
    return msgspec.convert(table, DocumentsTable)


def _implied_type(rules: QuestionsTable | Settings) -> Type | None:
    is_choice = bool(rules.answer_is) or "options" in rules.columns
    if is_choice == bool(rules.match):
        return None
    return "choice" if is_choice else "text"


def _settings(table: QuestionsTable) -> Settings:
    return Settings(
        quantiles=tuple(sorted(round(each, PLACES) for each in table.quantiles)),
        optional=table.optional,
        details=(),
        withhold=tuple(sorted(set(table.withhold))),
        baseline=table.baseline,
        match=table.match or ("exact" if table.type == "text" else None),
        answer_is=table.answer_is,
        answer_after=tuple(several(table.answer_after)),
        output_after=tuple(several(table.output_after)),
        scale="log" if table.scale == "log" else None,
        overall=table.overall,
        hubverse=table.hubverse,
    )


def read_answers(
    tables: QuestionTables, sources: Sequence[Path | str], intake: AnswerIntake
) -> dict[str, Answer]:
    """The answers in `sources`, or else those that stand beside the questions."""
    sources = sources or tables.with_answers
    tables.read(sources, ANSWER_KEYS, intake.questions, intake.take, intake.decided)
    tables.warnings += [
        f"{each}: its column of answers is ignored, since other tables of answers are named"
        for each in tables.with_answers
        if each not in sources
    ]
    return intake.new


def reads_measures(parent: Release) -> bool:
    """Whether `unit` and `quantiles` are keys. A line that began before format 3 ignored them."""
    return oldest_first(parent)[0].dataset.format >= 3


def only_type(release: Release) -> Type | None:
    """The type of all its questions, which a new one that states none is taken to share."""
    types = {each.type for each in release.questions.values()}
    return types.pop() if len(types) == 1 else None


def left_out(intake: QuestionIntake) -> list[str]:
    names = ", ".join(intake.left_out)
    warnings = [f"left out, as not among the recipe's `details`: {names}"] if names else []
    for name in intake.left_out:
        if key := {"context": "context", "passage": "context", "image": "image"}.get(name.lower()):
            warnings.append(
                f'to show {name!r} with each question, add {key} = "{name}" to `columns`'
            )
    if intake.waiting:
        warnings.append(
            "left out until their round has a deadline, or they have a `cutoff`: the questions of "
            + ", ".join(sorted(intake.waiting)[:10])
        )
    return warnings


def _revisions(published: Mapping[str, Answer], new: Mapping[str, Answer]) -> Iterator[str]:
    moved = Counter(
        "voided" if each.status == "void" else "changed"
        for id, each in new.items()
        if id in published and published[id].accepted != each.accepted
    )
    for verb, count in sorted(moved.items()):
        yield f"provisional answers that were {verb}: {count:,}; every score will say so"


def _round_warnings(
    recipe: QuestionsRecipe, questions: Sequence[Question], answers: Mapping[str, Answer]
) -> Iterator[str]:
    begun = {each.round for each in questions if each.id in answers and answers[each.id].answer}
    for name, times in recipe.rounds.items():
        if name in begun and datetime.now(UTC) < times.closes:
            yield (
                f"{name} has answers, though it closes at {spell_time(times.closes)}: no forecast "
                "can name this release, and it will not verify if it is seen or stamped before then"
            )
    untimed = {each.round for each in questions} - begun - recipe.rounds.keys()
    if recipe.rounds and (names := sorted(filter(None, untimed))):
        yield f"these rounds have no deadline, so nobody can enter them yet: {', '.join(names[:10])}"
