"""What the card says of a question set. It is given only the answers that are published."""

from collections import Counter
from collections.abc import Sequence
from typing import get_args

from foreseal.builders.draft import Card
from foreseal.protocols.questions.recipe import QuestionsRecipe
from foreseal.protocols.questions.records import Answer, Question, Status
from foreseal.support import markdown
from foreseal.support.templates import template


def card(recipe: QuestionsRecipe, questions: Sequence[Question], answers: Sequence[Answer]) -> Card:
    rules = recipe.questions
    statuses = {each.id: each.status for each in answers}

    def state(question: Question) -> str:
        is_hidden = rules.is_withholding and rules.commits_to(question)
        return statuses.get(question.id, "withheld" if is_hidden else "open")

    counts = Counter((each.type, state(each)) for each in questions)
    states = [*get_args(Status), "open"]
    if rules.is_withholding:
        states.append("withheld")
    types = sorted({each.type for each in questions})
    rows = [[name, *(counts[name, each] for each in states)] for name in types]
    about = template(
        "about.md", __package__, counts=markdown.table(["Type", *map(str.title, states)], rows)
    )
    if rules.withhold:
        name = "withheld.md" if rules.is_withholding else "revealed.md"
        scopes = ", ".join(f"`{each}`" for each in rules.withhold)
        about += "\n" + template(name, __package__, scopes=scopes, commitment=rules.commitment)
    return Card(about, guide=template("guide.md", __package__))
