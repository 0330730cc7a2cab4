"""A type of question is one file and one line of TYPES, and `verify` can afford to load it."""

import subprocess
import sys

from helpers.releases import ROOT

A_NEW_TYPE = """
import sys
from pathlib import Path

from foreseal.protocols.questions.types import TYPES
from foreseal.protocols.questions.types.base import QuestionsResult, QuestionType
from foreseal.schemas.metrics import Definition, Metric


class WordResult(QuestionsResult, frozen=True):
    exact: float | None


class Word(QuestionType):
    key = "word"
    accepted_keys = ("word",)
    row_keys = {"word": str}
    metrics = (Metric("exact", False, 0, 1),)
    task_words = Definition("Single words")

    def stored_answer(self, question, value):
        return value.lower()

    def read_forecast(self, levels, question, key, value):
        return value.lower()

    def values(self, levels, question, answer, forecast):
        return {"exact": float(forecast == answer)}

    def result(self, levels, figures, values, answered):
        return WordResult(**figures)

    def headings(self, levels, question):
        return ("Word",)

    def spell_forecast(self, levels, forecast):
        return [forecast]


TYPES["word"] = Word()

import foreseal
from helpers.questions import make_questions_release

folder = Path(sys.argv[1])
questions = [{"id": id, "type": "word", "text": "Which?"} for id in "ab"]
answers = [{"id": "a", "answer": "Red"}, {"id": "b", "answer": "Blue"}]
release = make_questions_release(folder, questions, answers, dataset={"rank_by": "exact"})
foreseal.run(release, lambda question, view: "RED", folder / "red.jsonl")
foreseal.leaderboard(release, [folder / "red.jsonl"], folder / "page")
result = foreseal.score(release, folder / "red.jsonl").results["questions/word"]
print(foreseal.verify(release).verdict, result.exact)
"""


def printed_by(program, *arguments):
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments],
        cwd=ROOT / "tests",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_new_type_builds_verifies_runs_scores_and_has_a_page(tmp_path):
    assert printed_by(A_NEW_TYPE, tmp_path) == ["ok", "0.5"]
    assert "Single words" in (tmp_path / "page/index.html").read_text(encoding="utf-8")


def test_the_types_load_nothing_that_builds_or_evaluates():
    loaded = printed_by("import sys, foreseal.protocols.questions.types; print(*sys.modules)")
    assert "foreseal.protocols.questions.types.number" in loaded
    unwanted = ("foreseal.builders", "foreseal.evaluate", "numpy")
    assert [name for name in loaded if name.startswith(unwanted)] == []
