"""A small synthetic question set with documents, one for each day of March 2024."""

import foreseal
from helpers.datasets import save
from helpers.questions import write_questions_recipe

WORDS = ["rain", "harvest", "market", "river", "council", "bridge", "festival"]
NEVER_REVISED = '{ date = "published", text = "body", text_date = "published" }'


def document(id, day, body, **more):
    return {"id": id, "published": f"2024-03-{day:02}", "body": body, **more}


def news(days=range(1, 29)):
    def body(day):
        words = (WORDS[(day * n) % 7] for n in range(1, 3 + day % 5))
        return f"Synthetic report number {day} from the valley, which tells of nothing but this: {' '.join(words)}."

    return [document(f"d{day}", day, body(day), title=f"Day {day}") for day in days]


def question(word, day, **more):
    asked = {"id": f"{word}-{day}", "text": f"Will there be {word} on day {day + 1}?"}
    return asked | {"cutoff": f"2024-03-{day}", "known_from": f"2024-03-{day + 1}", **more}


def write_corpus_recipe(
    folder, documents=None, questions=None, answers=None, columns=NEVER_REVISED, tail=""
):
    """The data is made up, but the recipe does not say so: undated text would then be accepted."""
    questions = questions or [question(word, day) for word in WORDS[:3] for day in (10, 20)]
    if answers is None:
        answers = [{"id": each["id"], "answer": n % 3 == 0} for n, each in enumerate(questions)]
    save(folder / "news/a.jsonl", news() if documents is None else documents)
    tail += f'\n[documents]\nsources = ["news/*"]\ncolumns = {columns}\n'
    return write_questions_recipe(
        folder, questions, answers, tail, {"synthetic": False}, type="binary"
    )


def make_corpus_release(folder, documents=None, **settings):
    foreseal.build(
        write_corpus_recipe(folder / "inputs", documents, **settings), folder / "release"
    )
    return folder / "release"


def found(release, cutoff, query="report", **options):
    report = foreseal.search(release, query, cutoff=cutoff, k=100, **options)
    return {hit.id for hit in report.results}


def days(*bounds):
    return {f"d{day}" for day in range(*bounds)}
