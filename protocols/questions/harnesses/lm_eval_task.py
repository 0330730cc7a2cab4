"""A task for lm-evaluation-harness, as `export` writes it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, cast

import yaml

from foreseal.protocols.questions.hub_files import in_row_order, task_type
from foreseal.protocols.questions.prompting import posed, prompt
from foreseal.protocols.questions.recipe import QuestionsRecipe, Settings
from foreseal.protocols.questions.records import Answer, Question
from foreseal.protocols.questions.types.choice import LETTERS
from foreseal.release.reader import Release
from foreseal.support import canonical
from foreseal.support.errors import InputError
from foreseal.support.templates import template_text

FOLDER = "lm_eval"
_LOADER = "custom_dataset: !function documents.load\n"
_MOST_TOKENS = 256
# The harness's own `exact_match`, set as near to each `match` as it goes.
_COMPARISONS: dict[str | None, dict[str, Any]] = {
    "number": {"regexes_to_ignore": [",", "[$€£] ?", r"\.$", r"\.0+$"]},
    "words": {
        "regexes_to_ignore": [
            r"[!-/:-@\[-`{-~]",
            r"(?i)\b(a|an|the)\b",
            r"^\s+|\s+$",
            r"(?<=\s)\s+",
        ],
        "ignore_case": True,
    },
}


def lm_eval_files(
    release: Release, questions: Sequence[Question], with_answers: bool
) -> Iterator[tuple[str, bytes]]:
    """Nothing, unless they are all text or all choices, and have no image."""
    kind = task_type(questions)
    if kind is None or any(each.image for each in questions):
        if with_answers:
            raise InputError(
                "--with-answers is for questions that are all text or all choices, without images"
            )
        return
    recipe = cast(QuestionsRecipe, release.recipe)
    if with_answers and (lacking := [q.id for q in questions if q.id not in release.answers]):
        raise InputError(f"--with-answers: {lacking[0]} has no public answer; choose a --scope")
    if with_answers:
        questions = [each for each in questions if release.is_scored(each.id)]
    answers = release.answers if with_answers else {}
    task = {
        "task": re.sub(r"\W+", "_", f"foreseal {recipe.dataset.name}".lower(), flags=re.ASCII),
        "test_split": "test",
        "doc_to_text": "prompt",
        "doc_to_target": "target",
        **(_of_choices() if kind == "choice" else _of_texts(recipe.questions)),
        "metadata": {"version": recipe.dataset.version},
    }
    documents = (
        _document(recipe.questions, each, answers.get(each.id)) for each in in_row_order(questions)
    )
    yield f"{FOLDER}/task.yaml", (_LOADER + yaml.safe_dump(task, sort_keys=False)).encode()
    yield f"{FOLDER}/documents.jsonl", canonical.rows(documents)
    yield f"{FOLDER}/documents.py", template_text("documents.py.in", __package__).encode()


def _document(rules: Settings, question: Question, answer: Answer | None) -> dict[str, Any]:
    """Without an answer, the target is one that nothing matches."""
    document = {"id": question.id, "text": question.text, "context": question.context}
    if not question.options:
        target = list(answer.accepted) if answer else ["[the answer is not in this task]"]
        return document | {"prompt": f"{prompt(rules, question)}\n", "target": target}
    return document | {
        "prompt": f"{posed(question)}\n\nAnswer:",
        "options": question.options,
        "letters": list(LETTERS[: len(question.options)]),
        "target": question.options.index(answer.answer) if answer else -1,
    }


def _of_choices() -> dict[str, Any]:
    return {
        "output_type": "multiple_choice",
        "doc_to_choice": "letters",
        "metric_list": [{"metric": "acc", "aggregation": "mean", "higher_is_better": True}],
    }


def _of_texts(rules: Settings) -> dict[str, Any]:
    markers = "|".join(map(re.escape, rules.output_after))
    pattern = rf"(?s)\A(?:.*(?:{markers})([^\n]*)|(.*))" if markers else r"(?s)\A(.+)"
    steps = [{"function": "regex", "regex_pattern": pattern}, {"function": "take_first"}]
    metric = {"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}
    return {
        "output_type": "generate_until",
        "generation_kwargs": {"until": [], "do_sample": False, "max_gen_toks": _MOST_TOKENS},
        "filter_list": [{"name": "release", "filter": steps}],
        "metric_list": [metric | _COMPARISONS.get(rules.match, {})],
    }
