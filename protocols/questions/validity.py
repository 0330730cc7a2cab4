"""What a question and its answer must satisfy. `build`, `resolve` and `verify` all ask."""

from collections.abc import Collection, Iterator

from foreseal.protocols.questions import cells
from foreseal.protocols.questions.recipe import QuestionsRecipe
from foreseal.protocols.questions.records import ALL, NO, YES, Answer, Question
from foreseal.schemas.probabilities import probability
from foreseal.schemas.rounds import round_scope
from foreseal.schemas.times import spell_time
from foreseal.support import limits
from foreseal.support.errors import excerpt, suggest


def question_problems(recipe: QuestionsRecipe, question: Question) -> Iterator[str]:
    for key, value in (("id", question.id), ("group", question.group)):
        if not value.isprintable() or value != value.strip():
            yield f"its {key} {excerpt(value)} has a character that does not print; remove it"
    if not question.text.strip():
        yield "it has no text"
    yield from _option_problems(question)
    if question.type == "number" and not recipe.questions.quantiles:
        yield "a number question needs `quantiles` in the recipe, such as [0.025, 0.5, 0.975]"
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


def _option_problems(question: Question) -> Iterator[str]:
    options = question.options
    if question.type != "choice":
        if options or question.ordered:
            yield f"a {question.type} question has no options and no order; make it a choice"
    elif not 2 <= len(options) <= limits.OPTIONS:
        yield (
            f"a choice needs 2 to {limits.OPTIONS:,} options, as a JSON list or separated by '|', "
            f"and it has {len(options):,}"
        )
    elif len(set(options)) < len(options):
        yield "one of its options is repeated"
    elif not all(option and option == option.strip() for option in options):
        yield "one of its options is empty, or has spaces around it"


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
    if (answer.answer is None) != (answer.status == "void"):
        yield "an answer must be null if it is void, and only then"
    elif answer.answer is not None:
        try:
            if (stored := stored_answer(question, answer.answer)) != answer.answer:
                yield f"the answer {excerpt(answer.answer)} must be written {excerpt(stored)}"
        except ValueError as error:
            yield f"its answer: {error}"


def empty_scopes(recipe: QuestionsRecipe, scopes: Collection[str]) -> Iterator[str]:
    """The scopes that the recipe withholds, but that no question is in."""
    for name in recipe.questions.withhold:
        if name not in scopes or name.startswith(round_scope("")):
            yield f"no question names the withheld scope {name!r}{suggest(name, scopes)}"


def stored_answer(question: Question, value: object) -> str:
    """An answer in the one spelling that a release holds. Raises ValueError with the cause."""
    if question.type == "choice":
        return option_named(question, value)
    if question.type == "number":
        return cells.decimal(value)
    if (truth := cells.truth(value)) is not None:
        return YES if truth else NO
    try:
        return cells.decimal(probability(cells.text(value)))
    except ValueError:
        raise ValueError(f"{excerpt(value)} is not yes, no, or a fraction from 0 to 1") from None


def option_named(question: Question, value: object) -> str:
    """The option that a cell names. Case is ignored where it tells no two options apart."""
    if value in question.options:
        return str(value)
    if (spelt := cells.text(value)) in question.options:
        return spelt
    alike = [each for each in question.options if each.casefold() == spelt.casefold()]
    if len(alike) != 1:
        raise ValueError(
            f"{excerpt(value)} is not an option{suggest(spelt[:300], question.options)}"
        )
    return alike[0]
