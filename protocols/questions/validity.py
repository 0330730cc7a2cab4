"""What a question and its answer must satisfy. `build`, `resolve` and `verify` all ask."""

from collections.abc import Collection, Iterator

from foreseal.protocols.questions.cutoffs import cutoff_problems
from foreseal.protocols.questions.recipe import QuestionsRecipe, levels_problem
from foreseal.protocols.questions.records import ALL, Answer, Question
from foreseal.protocols.questions.types import TYPES
from foreseal.protocols.questions.types.choice import is_lettered
from foreseal.schemas.rounds import round_scope
from foreseal.schemas.times import spell_time
from foreseal.support.errors import excerpt, suggest


def question_problems(recipe: QuestionsRecipe, question: Question) -> Iterator[str]:
    for key, value in (("id", question.id), ("group", question.group), ("unit", question.unit)):
        if not value.isprintable() or value != value.strip():
            yield f"its {key} {excerpt(value)} has a character that does not print; remove it"
    if not question.text.strip():
        yield "it has no text"
    yield from TYPES[question.type].problems(recipe.questions, question)
    if question.quantiles and question.type != "number":
        yield "only a number question has `quantiles`"
    elif question.quantiles and (problem := levels_problem(question.quantiles)):
        yield problem
    yield from _option_problems(recipe, question)
    yield from cutoff_problems(recipe, question)
    for name in question.scopes:
        if name == ALL or name.startswith(round_scope("")):
            yield f"the scope name {name!r} is reserved; choose another"
    if len(set(question.scopes)) < len(question.scopes):
        yield "it names a scope twice"
    times = recipe.rounds.get(question.round or "")
    if times and recipe.questions.commits_to(question):
        yield (
            f"its answer is withheld, so the maintainer knows it, and the round {question.round} "
            "cannot ask it; take it out of the round, or of the withheld scope"
        )
    if times and question.known_from and question.known_from < times.closes:
        yield (
            f"its outcome may be known from {spell_time(question.known_from)}, before "
            f"{question.round} closes at {spell_time(times.closes)}; close the round earlier"
        )


def _option_problems(recipe: QuestionsRecipe, question: Question) -> Iterator[str]:
    answer_is = recipe.questions.answer_is
    count = len(question.options)
    if answer_is not in ("index", "letter") and len(set(question.options)) < count:
        yield "one of its options is repeated"
    if answer_is == "letter" and not is_lettered(question):
        yield f'it has {count:,} options, which is more than there are letters; use "index"'


def published_problems(
    recipe: QuestionsRecipe, question: Question, answer: Answer | None
) -> Iterator[str]:
    """All that can be wrong with a question and its answer as a release holds them."""
    rules = recipe.questions
    yield from question_problems(recipe, question)
    for key in question.details:
        if key not in rules.details:
            yield f"it has the detail {excerpt(key)}, which the recipe does not list"
    if answer is None:
        return
    if rules.is_withholding and rules.commits_to(question):
        yield "its answer is published, though the recipe says that it is withheld"
    yield from answer_problems(recipe, question, answer)


def answer_problems(recipe: QuestionsRecipe, question: Question, answer: Answer) -> Iterator[str]:
    kind = TYPES[question.type]
    if (answer.answer is None) != (answer.status == "void") or (answer.also and not answer.answer):
        yield "an answer must be null if it is void, and only then"
        return
    yield from kind.answer_problems(recipe.questions, answer.accepted)
    for each in answer.accepted:
        try:
            if (stored := kind.stored_answer(question, each)) != each:
                yield f"the answer {excerpt(each)} must be written {excerpt(stored)}"
            yield from kind.scale_problems(recipe.questions, stored)
        except ValueError as error:
            yield f"its answer: {error}"


def empty_scopes(recipe: QuestionsRecipe, scopes: Collection[str]) -> Iterator[str]:
    """The scopes that the recipe withholds, but that no question is in."""
    for name in recipe.questions.withhold:
        if name not in scopes or name.startswith(round_scope("")):
            yield f"no question names the withheld scope {name!r}{suggest(name, scopes)}"
