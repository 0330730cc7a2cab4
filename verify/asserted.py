"""Step 4 where the maintainer supplies the answers: all that surrounds them must hold."""

from itertools import islice

from foreseal.builders.assembly import draft_problems, empty_rounds
from foreseal.release import layout
from foreseal.schemas.findings import Finding
from foreseal.support import limits
from foreseal.verify.contents import Contents


def check_asserted(contents: Contents) -> None:
    release, step = contents.release, contents.derivation
    step.not_checked.append("That the answers are true: the maintainer asserts them")
    if contents.questions is None or contents.answers is None:
        return
    protocol, recipe, questions = release.protocol, release.recipe, [*contents.questions.values()]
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
