"""The files that the Hub's conventions ask for: one for each split, and `eval.yaml`.

They follow from the questions and the public answers, and `verify` holds a release to these bytes.
So a change here is a new format.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from msgspec import UNSET, UnsetType

from foreseal.protocols.questions.images import ReadFile, as_uri
from foreseal.protocols.questions.recipe import NO_HUB_FILES, HubLayout, QuestionsRecipe, Settings
from foreseal.protocols.questions.records import SPLITS, Answer, Question
from foreseal.protocols.questions.types.choice import LETTERS, is_lettered
from foreseal.release.loaders.header import DEFAULT_CONFIG, TEXT_CONFIG, as_yaml
from foreseal.schemas.base import Record
from foreseal.schemas.data_tables import Table
from foreseal.support import canonical

EVAL = "eval.yaml"
_OPTIONAL = ("context", "image", "also", "unit", "quantiles")
# Inspect's nearest scorer for each `match`. It has none that reads a list of accepted answers.
_SCORERS: dict[str | None, dict[str, Any]] = {
    None: {"name": "match", "args": {"location": "exact", "ignore_case": False}},
    "number": {"name": "match", "args": {"location": "end", "numeric": True}},
    "words": {"name": "exact"},
}


class SplitRow(Record, frozen=True):
    """A question beside its public answer.

    `target` is what a harness compares with: the letter of a choice, or else the first of `answers`.
    Both are empty where the answer is withheld, void or not known yet. `image` is a data URI.
    """

    id: str
    type: str
    text: str
    context: str
    image: str | None
    options: tuple[str, ...]
    group: str
    details: dict[str, str] | UnsetType
    answer: str | None
    answers: tuple[str, ...]
    target: str


def layout_of(
    recipe: QuestionsRecipe, questions: Collection[Question], answers: Collection[Answer]
) -> HubLayout:
    is_used = {
        "context": any(each.context for each in questions),
        "image": any(each.image for each in questions),
        "also": any(each.also for each in answers),
        "unit": any(each.unit for each in questions),
        "quantiles": any(each.quantiles for each in questions),
    }
    splits = split_up(questions)
    has_own_file = EVAL in (recipe.dataset.files or ())
    tasks = () if has_own_file else [name for name in splits if task_type(splits[name])]
    found = HubLayout(tuple(filter(is_used.get, _OPTIONAL)), tuple(splits), tuple(tasks))
    return NO_HUB_FILES if found == NO_HUB_FILES else found  # which `recipe.json` then leaves out


def split_up(questions: Collection[Question]) -> dict[str, list[Question]]:
    """The questions of each split. A test that names none is all `test`."""
    named = {name: [each for each in questions if name in each.scopes] for name in SPLITS}
    if splits := {name: part for name, part in named.items() if part}:
        return splits
    is_a_test = task_type(questions) and not any(each.round for each in questions)
    return {"test": list(questions)} if is_a_test else {}


def in_row_order(questions: Collection[Question]) -> list[Question]:
    """By id, with 9 before 10, so that a table that had no ids keeps its order."""
    return sorted(questions, key=lambda each: (len(each.id), each.id))


def task_type(questions: Collection[Question]) -> str | None:
    """The type that they share, if a harness can ask it."""
    types = {each.type for each in questions}
    are_lettered = all(map(is_lettered, questions))
    return types.pop() if types in ({"text"}, {"choice"}) and are_lettered else None


def unused_columns(rules: Settings) -> Iterator[str]:
    return (name for name in _OPTIONAL if name not in rules.hub.columns)


def split_tables(rules: Settings) -> list[Table]:
    images = ("image",) if "image" in rules.hub.columns else ()
    return [
        Table(name, _path(name), SplitRow, {"details": rules.details}, images)
        for name in rules.hub.splits
    ]


def names(rules: Settings) -> list[str]:
    return [*map(_path, rules.hub.splits), *([EVAL] if rules.hub.tasks else [])]


def hub_files(
    recipe: QuestionsRecipe,
    questions: Collection[Question],
    answers: Mapping[str, Answer],
    read: ReadFile,
) -> Iterator[tuple[str, bytes]]:
    """Each file with its path, for a recipe whose `hub` is as `layout_of` gives it."""
    splits = split_up(questions)
    for name, part in splits.items():
        rows = (split_row(each, answers.get(each.id), read) for each in in_row_order(part))
        yield _path(name), canonical.rows(rows)
    if tasks := [
        _task(recipe.questions, name, splits[name]) for name in recipe.questions.hub.tasks
    ]:
        about = recipe.dataset
        lines = [
            f"name: {as_yaml(about.name)}",
            f"description: {as_yaml(about.description or about.name)}",
            "evaluation_framework: inspect-ai",
            "tasks:",
            *(f"- {as_yaml(task)}" for task in tasks),
        ]
        yield EVAL, "".join(f"{line}\n" for line in lines).encode()


def split_row(question: Question, answer: Answer | None, read: ReadFile) -> SplitRow:
    accepted = answer.accepted if answer else ()
    target = accepted[0] if accepted else ""
    if target in question.options[: len(LETTERS)]:
        target = LETTERS[question.options.index(target)]
    return SplitRow(
        id=question.id,
        type=question.type,
        text=question.text,
        context=question.context,
        image=question.image and as_uri(question.image, read),
        options=question.options,
        group=question.group,
        details=question.details or UNSET,
        answer=answer.answer if answer else None,
        answers=accepted,
        target=target,
    )


def _path(split: str) -> str:
    return f"splits/{split}.jsonl"


def _task(rules: Settings, split: str, questions: Collection[Question]) -> dict[str, Any]:
    fields: dict[str, Any] = {"input": "text", "target": "target", "metadata": ["id", "context"]}
    prompt = "{context}\n\n{prompt}" if "context" in rules.hub.columns else "{prompt}"
    config = DEFAULT_CONFIG
    if "image" in rules.hub.columns:
        fields["input_image"] = "image"
        config = TEXT_CONFIG
    if task_type(questions) == "choice":
        fields["choices"] = "options"
        solver = "multiple_choice"
        scorer = {"name": "choice"}
    else:
        wanted = "the number" if rules.match == "number" else "the answer"
        request = f"Reply with only {wanted}."
        if rules.output_after:
            marker = rules.output_after[0].replace("{", "{{").replace("}", "}}")
            request = f'End your reply with a line that has "{marker}" and then {wanted}.'
        prompt += f"\n\n{request}"
        solver = "generate"
        scorer = _SCORERS.get(rules.match, _SCORERS[None])
    return {
        "id": split,
        "config": config,
        "split": split,
        "field_spec": fields,
        "solvers": [{"name": "prompt_template", "args": {"template": prompt}}, {"name": solver}],
        "scorers": [scorer],
    }
