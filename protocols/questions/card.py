"""What the card says of a question set. It is given only the answers that are published."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

from foreseal.builders.draft import Card
from foreseal.protocols.questions.hub_files import EVAL
from foreseal.protocols.questions.prompting import is_asked_plainly
from foreseal.protocols.questions.recipe import QuestionsRecipe, Settings
from foreseal.protocols.questions.records import Answer, Question, Status
from foreseal.support import markdown
from foreseal.support.templates import template

_MATCHES = {
    "exact": "A text must equal an accepted answer, but for the white space around it.",
    "words": "A text is compared without case, ASCII punctuation and the words a, an and the, as in "
    "SQuAD. `f1` gives credit for the words that it shares with an accepted answer.",
    "number": "A number is compared by its value, so 1,000 and 1000.00 are equal.",
}
_WAYS = {
    "option": "the option itself, or as its letter from A",
    "letter": "its letter from A",
    "index": "its index from 0, or as its letter from A",
}
# The guide's rows for the types that few releases have.
_FURTHER_TYPES = {
    "samples": "`samples`: a list of numbers | `crps`: the mean of abs(x - y), less half that of "
    "abs(x - x') over all pairs",
    "mean": "`mean`: a number | `se_mean`: the squared error",
    "median": "`median`: a number | `ae_median`: the absolute error",
    "cdf": "`cdf`: the chance of not exceeding each of its `options` | `rps`: the sum of their "
    "squared errors",
}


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
    # A contest's card speaks of forecasts, and that of a test with right answers does not.
    is_a_test = all(is_asked_plainly(rules, each) for each in questions)
    table = markdown.table(["Type", *map(str.title, states)], rows)
    about = template("about-answers.md" if is_a_test else "about.md", __package__, counts=table)
    if rules.withhold:
        name = "withheld.md" if rules.is_withholding else "revealed.md"
        scopes = ", ".join(f"`{each}`" for each in rules.withhold)
        about += "\n" + template(name, __package__, scopes=scopes, commitment=rules.commitment)
    about += _corrections(rules)
    if not is_a_test:
        return Card(about, _files(rules), guide=_guide(rules, questions))
    marking = "\n".join(f"- {each}" for each in _marking(rules, types))
    guide = template(
        "guide-answers.md", __package__, rules=f"They are read by these rules:\n\n{marking}"
    )
    return Card(about, _files(rules), guide=guide, submission="answers.csv")


def _guide(rules: Settings, questions: Sequence[Question]) -> str:
    types = {each.type for each in questions}
    rows = (f"| `{name}` | {row} |\n" for name, row in _FURTHER_TYPES.items() if name in types)
    sentences = ""
    if any(each.unit for each in questions):
        sentences += " Each `unit` is scored apart."
    if rules.scale == "log":
        sentences += " Each number x, but for a mean, is scored as ln(1 + x)."
    if rules.hubverse:
        sentences += " A team's file in the forecast hub's own format is a submission too."
    return template("guide.md", __package__, further_types="".join(rows), further_rules=sentences)


def _corrections(rules: Settings) -> str:
    rows = [
        [before.id, *(" or ".join(each.accepted) or "(void)" for each in (before, after))]
        for correction in rules.corrections
        for before, after in zip(correction.before, correction.after, strict=True)
    ]
    table = markdown.table(["Question", "Committed to", "Corrected to"], rows)
    return "\n" + template("corrected.md", __package__, table=table) if rows else ""


def _files(rules: Settings) -> dict[str, str]:
    files = {}
    if splits := ", ".join(f"`{name}`" for name in rules.hub.splits):
        files["splits/"] = f"The questions beside their public answers, by split: {splits}"
    if rules.hub.tasks:
        files[EVAL] = "The tasks, for the Hub and for Inspect"
    if "image" in rules.hub.columns:
        files["images/"] = "The questions' images, each named after its hash"
    return files


def _marking(rules: Settings, types: Sequence[str]) -> Iterator[str]:
    if markers := " or ".join(f'"{markdown.escape(each)}"' for each in rules.output_after):
        yield f"The answer is the rest of the line after the last {markers}, or else the whole output."
    if "text" in types:
        yield _MATCHES[rules.match or "exact"]
    if "choice" in types:
        yield f"A choice is given as {_WAYS[rules.answer_is or 'option']}."
    if "binary" in types:
        yield "A binary question is answered with yes or no."
