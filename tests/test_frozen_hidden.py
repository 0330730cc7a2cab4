"""A hidden test set of format 3, as first written, must go on verifying and being used. All synthetic."""

import shutil

from helpers.quizzes import write_answers
from helpers.releases import ROOT

import foreseal

FROZEN = ROOT / "tests/frozen/hidden-format-3"


def test_its_reveal_proves_its_hidden_page_word_for_word():
    options = {"release": FROZEN / "revealed", "entries": [FROZEN / "entries"]}
    report = foreseal.verify_page(FROZEN / "hidden-page", **options)
    assert (report.verdict, report.checks[-1].status) == ("ok", "ok")


def test_its_page_of_answers_verifies_word_for_word():
    assert foreseal.verify_page(FROZEN / "page", release=FROZEN / "revealed")


def test_its_private_folder_goes_on_with_its_ledger_and_its_correction(tmp_path):
    private = shutil.copytree(FROZEN / "private", tmp_path / "private")
    worse = write_answers(tmp_path / "red.json", {f"test-{n}": "no" for n in range(12)})
    page = foreseal.leaderboard(FROZEN / "withholding", [worse], tmp_path / "page", private=private)
    [red] = page.boards[0].standings
    # The correction lifts its first entry to 0.5, which its perfect one beats by no more than a step.
    assert (red.result["entries"], red.scores["accuracy"].value) == (3, 0.5)
    foreseal.resolve(FROZEN / "withholding", tmp_path / "revealed", version="2", private=private)
    assert foreseal.verify_page(tmp_path / "page", release=tmp_path / "revealed", entries=[private])
