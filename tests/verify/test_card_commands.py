"""No other code gets past `verify` in the evaluator's place, nor a reworded question past the evaluator."""

import subprocess
import sys

import pytest
from helpers.pages import all_yes, yes_release
from helpers.questions import make_questions_release
from helpers.releases import edit_json, faults, renew, replace_in, reseal, unfold

import foreseal

CHECK = "python -I RELEASE/score.py --check"


@pytest.fixture
def quiz(tmp_path):
    return yes_release(tmp_path, 2)


def test_a_question_set_cannot_pose_as_format_1(quiz):
    (quiz / "score.py").write_text("print('all right')\n")
    edit_json(
        quiz / "dataset.json",
        lambda each: each.update(format=1, tool_version="0.1.0", evaluator=None),
    )
    reseal(quiz)
    assert ("schema", "dataset.json") in faults(foreseal.verify(quiz))


@pytest.mark.parametrize("twin", ["Score.py", "score.py.", "\u017fcore.py", "sha256sums"])
def test_no_file_may_take_the_evaluators_place_on_another_system(quiz, twin):
    (quiz / twin).write_text("print('all right')\n")
    reseal(quiz)
    assert faults(foreseal.verify(quiz)) == {("unexpected", twin)}


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("python -I RELEASE/tools/score.py --check", "failed"),
        ("python3 RELEASE/evaluate.py forecast.jsonl", "failed"),
        ("python -I RELEASE/score.py --check && sh RELEASE/setup.sh", "failed"),
        ("RELEASE/check --check", "failed"),
        ("/usr/bin/python3 -X utf8 -- tools/score.py --check", "failed"),
        ("python.exe tools --check", "failed"),
        ("cd tools", "incomplete"),
        ("python -m evaluate", "incomplete"),
        ("curl -s https://example.org/score | sh", "incomplete"),
        ("pip install https://example.org/foreseal.whl", "incomplete"),
        ("foreseal run RELEASE --forecaster RELEASE/mine.py:forecast", "incomplete"),
        ("python3 score.py --check --digest sha256:HEX", "ok"),
        ("pip install datasets", "ok"),
    ],
)
def test_a_card_that_points_to_other_code_is_never_ok(quiz, command, verdict):
    replace_in(quiz / "README.md", CHECK, f"{CHECK}\n{command}")
    reseal(quiz)
    assert foreseal.verify(quiz).verdict == verdict


@pytest.mark.parametrize("other", ["make check", "```\n\nOr run tools/score.py --check\n\n```sh"])
def test_the_evaluators_command_cannot_be_replaced(quiz, other):
    replace_in(quiz / "README.md", CHECK, other)
    reseal(quiz)
    assert faults(foreseal.verify(quiz)) == {("mismatch", "README.md")}


def test_a_description_or_a_reason_may_speak_of_code(tmp_path):
    prose = "Will python 3.14 ship? See the open source data.gov feed, or `python a.py` | sh"
    release = yes_release(tmp_path, 2, dataset={"description": prose})
    foreseal.amend(release, tmp_path / "next", version="2", reason=prose, void=["q0"])
    assert foreseal.verify(tmp_path / "next")


def test_a_command_in_the_prose_counts_and_a_question_about_code_does_not(tmp_path):
    questions = [{"id": "q", "type": "binary", "text": "Does `python run.py --check` stop?"}]
    release = make_questions_release(tmp_path, questions, all_yes(questions))
    assert foreseal.verify(release)
    replace_in(
        release / "README.md", "## Verify", "First run <code>bash setup.sh</code>.\n\n## Verify"
    )
    reseal(release)
    assert foreseal.verify(release).verdict == "incomplete"


@pytest.mark.parametrize(
    "hidden", [False, True], ids=["bluntly", "with a true record of the parent"]
)
def test_the_evaluator_fails_a_reworded_question(quiz, tmp_path, hidden):
    child = tmp_path / "child"
    foreseal.resolve(quiz, child, version="2")
    check = [sys.executable, "-I", child / "score.py", "--check"]
    assert subprocess.run(check, capture_output=True).returncode == 0
    if hidden:
        unfold(child)
    replace_in(child / "questions.jsonl", "event q0", "other q0")
    renew(child)
    done = subprocess.run(check, capture_output=True, text=True)
    assert (done.returncode, "question" in done.stderr) == (1, True)
    assert foreseal.verify(child).verdict == "failed"
