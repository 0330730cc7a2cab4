"""A question's cutoff: the day from which a forecaster may see no document."""

from collections.abc import Collection, Iterator
from datetime import UTC, date, datetime, time
from typing import cast

from foreseal.protocols.questions.recipe import QuestionsRecipe
from foreseal.protocols.questions.records import Question
from foreseal.release.reader import Release
from foreseal.schemas.times import spell_time


def usual_cutoff(recipe: QuestionsRecipe, round: str | None) -> date | None:
    """The day of the deadline. A document of that day may be from after it, so none is seen."""
    times = recipe.rounds.get(round or "")
    return times.deadline.astimezone(UTC).date() if times and recipe.documents else None


def cutoff_problems(recipe: QuestionsRecipe, question: Question) -> Iterator[str]:
    if not question.cutoff:
        if recipe.documents:
            yield "it needs a `cutoff`, the day from which documents are hidden, or else a round"
        return
    if not recipe.documents:
        yield "it has a cutoff, but the recipe has no [documents]"
    known = known_from(recipe, question)
    if known and datetime.combine(question.cutoff, time(), UTC) > known:
        yield (
            f"its cutoff, {question.cutoff}, is after {spell_time(known)}, when its outcome may be "
            "known, so a document could give that away; make the cutoff earlier"
        )


def known_from(recipe: QuestionsRecipe, question: Question) -> datetime | None:
    """The moment from which its outcome may be known: its own, or else its round's."""
    times = recipe.rounds.get(question.round or "")
    return question.known_from or (times.known_from if times else None)


def answered_until(release: Release) -> date | None:
    """The latest cutoff of a question whose answer is published, or is withheld."""
    rules = cast(QuestionsRecipe, release.recipe).questions
    questions = release.questions.values()
    answered = (each for each in questions if release.is_scored(each.id) or rules.commits_to(each))
    return max((each.cutoff for each in answered if each.cutoff), default=None)


def unchecked_cutoffs(recipe: QuestionsRecipe, questions: Collection[Question]) -> int:
    """How many questions do not say when their outcomes may be known."""
    return sum(bool(each.cutoff) and not known_from(recipe, each) for each in questions)
