"""Step 4 where the maintainer supplies the answers: all that surrounds them must hold."""

from foreseal.builders.assembly import draft_problems
from foreseal.release import layout
from foreseal.schemas.findings import Finding
from foreseal.verify.contents import Contents


def check_asserted(contents: Contents) -> None:
    release, step = contents.release, contents.derivation
    step.not_checked.append("That the answers are true: the maintainer asserts them")
    if contents.questions is None or contents.answers is None:
        return
    protocol, questions = release.protocol, list(contents.questions.values())
    problems = draft_problems(protocol, release.recipe, questions, contents.answers.values())
    step.findings += [Finding("derivation", layout.ANSWERS, problem) for problem in problems]
    if contents.scopes is not None:
        contents.compare(layout.SCOPES, contents.scopes, protocol.scopes(release.recipe, questions))
