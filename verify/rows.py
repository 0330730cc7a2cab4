"""Decides whether a release's questions, answers and scopes fit each other. `build` asks it too."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

from foreseal.release import layout
from foreseal.schemas.findings import Finding
from foreseal.schemas.recipe import Recipe, Scopes
from foreseal.schemas.rounds import round_scope
from foreseal.schemas.rules import Rules
from foreseal.support import limits
from foreseal.verify.contents import Contents


def check_rows(contents: Contents) -> None:
    release = contents.release
    step = contents.derivation
    if contents.questions is None or contents.answers is None:
        return
    protocol = release.protocol
    recipe = release.recipe
    questions = [*contents.questions.values()]
    found = draft_problems(protocol, recipe, questions, contents.answers.values())
    if problems := list(islice(found, limits.PROBLEMS)):
        # A problem that is there without any answer is the question's own.
        own = set(islice(draft_problems(protocol, recipe, questions, ()), limits.PROBLEMS))
        step.findings += [
            Finding("derivation", layout.QUESTIONS if each in own else layout.ANSWERS, each)
            for each in problems
        ]
    scopes = protocol.scopes(recipe, questions)
    step.findings += [Finding("derivation", layout.RECIPE, e) for e in empty_rounds(recipe, scopes)]
    if contents.scopes is not None:
        contents.compare(layout.SCOPES, contents.scopes, scopes)


def draft_problems(
    protocol: Rules, recipe: Recipe, questions: Collection[Any], answers: Collection[Any]
) -> Iterator[str]:
    """What no release may hold, whoever made it."""
    by_id = {each.id: each for each in answers}
    ids = {each.id for each in questions}
    if not questions:
        yield "there is no question"
    if len(ids) < len(questions) or len(by_id) < len(answers):
        yield "an id is repeated"
    yield from (f"{id} has an answer, but is no question" for id in by_id if id not in ids)
    for question in questions:
        for problem in protocol.problems(recipe, question, by_id.get(question.id)):
            yield f"{question.id}: {problem}"


def empty_rounds(recipe: Recipe, scopes: Scopes) -> Iterator[str]:
    """A round keeps exactly its questions, so one that opens with none could never be entered."""
    for name in recipe.rounds:
        if round_scope(name) not in scopes:
            yield f"the round {name} has no question; give its name to some, as their `round`"
