"""Small synthetic tests with right answers, as their tables are usually published."""

import json
from random import Random

import foreseal
from helpers.releases import toml, write_rows

COLOURS = ["red", "green", "blue", "black"]


def sums(count, first=0):
    """Rows without ids, as GSM8K has them. The answer of row n is 2n."""
    return [
        {"question": f"What is {n} + {n}?", "answer": f"Twice {n}.\n#### {2 * n:,}"}
        for n in range(first, first + count)
    ]


def colours(count, seed=0):
    """Rows without ids, as MMLU has them on the Hub, with random answers."""
    random = Random(seed)
    return [
        {"question": f"Which colour is box {n}?", "choices": COLOURS, "answer": random.randrange(4)}
        for n in range(count)
    ]


NUMBERS = {
    "type": "text",
    "match": "number",
    "answer_after": "####",
    "output_after": ["A:", "####"],
}
INDEXES = {"type": "choice", "answer_is": "index"}


def write_quiz(folder, tables, dataset=None, **rules):
    """`tables` gives each source's rows, or its text, by its file's name. Returns the recipe."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in tables.items():
        if isinstance(rows, str):
            (folder / name).write_text(rows, encoding="utf-8")
        elif rows is not None:
            write_rows(folder / name, rows)
    about = {"name": "quiz", "version": "1", "license": "cc0-1.0", "synthetic": True}
    columns = rules.pop("columns", {})
    text = f"[dataset]\n{toml(about | (dataset or {}))}\n[questions]\n"
    text += f"{toml({'sources': list(tables)} | rules)}\n[questions.columns]\n{toml(columns)}"
    (folder / "recipe.toml").write_text(text, encoding="utf-8")
    return folder / "recipe.toml"


def make_quiz(folder, tables, **settings):
    """Builds `folder/release`. With `withhold=[...]`, those answers go to `folder/private`."""
    recipe = write_quiz(folder / "inputs", tables, **settings)
    private = folder / "private" if settings.get("withhold") else None
    foreseal.build(recipe, folder / "release", private=private)
    return folder / "release"


def write_answers(path, answers):
    """One JSON object from id to answer. A list gets the ids 0, 1 and so on."""
    path.parent.mkdir(parents=True, exist_ok=True)
    by_id = answers if isinstance(answers, dict) else dict(enumerate(answers))
    path.write_text(json.dumps(by_id), encoding="utf-8")
    return path


def only_result(*arguments, **options):
    [result] = foreseal.score(*arguments, **options).results.values()
    return result
