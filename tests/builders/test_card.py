"""The card as a stranger uses it, and the files and notices that go with it."""

import re
import shlex
import subprocess
import sys

import pytest
from helpers.amendments import amend, mended_recipe, plum_counts_as_fig, resolve_further
from helpers.evaluator import PYTHON
from helpers.questions import make_questions_release
from helpers.releases import faults, make_release, reseal, some_papers, write_recipe

import foreseal

ARXIV = "ARXIV_METADATA_NOTICE.md"


def card(release):
    return (release / "README.md").read_text(encoding="utf-8")


def follow(release, folder, *starts):
    """Save the card's program, and run those of its commands that begin so. Returns their output."""
    (folder / "forecast.py").write_text(
        re.search(r"```python\n(import json.*?)```", card(release), re.S)[1]
    )
    lines = [line for line in card(release).split("\n") if line.startswith(starts)]
    names = {"python": PYTHON, "foreseal": f"{sys.executable} -m foreseal"}
    script = "\n".join(re.sub(r"^\w+", lambda word: names[word[0]], line) for line in lines)
    script = script.replace("RELEASE", shlex.quote(str(release)))
    return subprocess.run(
        ["sh", "-ec", script], cwd=folder, check=True, capture_output=True, text=True
    ).stdout


def test_the_card_alone_gets_a_submission_scored(pristine, tmp_path):
    for release in (pristine, make_questions_release(tmp_path)):
        said = follow(release, tmp_path, "python ", "foreseal score")
        assert all(words in said for words in ("OK: ", "(95%: ", "RETROSPECTIVE score"))


def test_the_card_of_ideas_gets_a_submission_to_its_judge(ideas_release, ideas_server, tmp_path):
    follow(ideas_release, tmp_path, "python forecast.py")
    foreseal.judge(
        ideas_release, tmp_path / "forecast.jsonl", tmp_path / "judgments", **ideas_server.judging
    )
    assert "forecast/ideas: 4 scored" in follow(ideas_release, tmp_path, "python -I")


def test_the_card_tells_how_to_enter_an_open_round(open_release):
    assert "foreseal submit RELEASE forecast.jsonl --team TEAM --round 2099H1" in card(open_release)
    assert "Apple (apple); Pear (pear)" in card(open_release)


def test_the_card_lists_an_amendment_in_every_later_version_and_keeps_text_as_text(
    pristine, tmp_path
):
    recipe = mended_recipe(pristine, tmp_path, plum_counts_as_fig)
    mended = amend(pristine, tmp_path / "mended", reason="<b>Plums</b>\n# are figs", recipe=recipe)
    later = resolve_further(mended, tmp_path / "later")
    for release in (mended, later):
        assert "reason: \\<b\\>Plums\\</b\\> \\# are figs\n" in card(release)
        assert "fig \\> terms: 'plum' added" in card(release)
    assert "It adds 0 questions" in card(later)


def test_the_repository_and_homepage_replace_the_placeholders(pristine, tmp_path):
    release = make_release(
        tmp_path, dataset={"repository": "lab/bench", "homepage": "https://example.org/b"}
    )
    assert "OWNER/NAME" not in card(release)
    assert all(each in card(release) for each in ("download lab/bench", "<https://example.org/b>"))
    assert foreseal.verify(release).verdict == "ok"
    assert "repository" not in (pristine / "recipe.json").read_text()


def test_only_arxivs_records_get_arxivs_notice(tmp_path):
    papers = [each | {"id": f"PMID:{38000000 + n}"} for n, each in enumerate(some_papers())]
    real = {"dataset": {"synthetic": False}}
    pubmed = make_release(tmp_path / "a", papers, corpus={"notice": "From PubMed."}, **real)
    assert "From PubMed." in (pubmed / "NOTICE.md").read_text()
    assert not (pubmed / ARXIV).exists()
    assert "arxiv" not in card(pubmed).lower()
    assert foreseal.verify(pubmed).verdict == "ok"
    arxiv = make_release(tmp_path / "b", **real)
    (arxiv / ARXIV).unlink()
    reseal(arxiv)
    assert ("missing", ARXIV) in faults(foreseal.verify(arxiv))


def with_files(folder, names, listed=None):
    recipe = write_recipe(folder, dataset={"files": listed or names})
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("Be fair.")
    return recipe


def test_the_maintainers_files_are_carried_by_resolve_and_amend(tmp_path):
    foreseal.build(with_files(tmp_path / "inputs", ["docs/RULES.md"]), first := tmp_path / "first")
    (first / "ADDED.md").write_text("Added and sealed by hand.")
    reseal(first)
    voided = amend(first, tmp_path / "voided", void=["fruit/forecast/comparison/2024H1"])
    later = resolve_further(voided, tmp_path / "later")
    assert [(later / name).read_text()[:5] for name in ("docs/RULES.md", "ADDED.md")] == [
        "Be fa",
        "Added",
    ]
    assert foreseal.verify(later).verdict == "ok"
    (later / "docs/RULES.md").write_text("Be unfair.")
    reseal(later)
    assert faults(foreseal.verify(later)) == {("lineage", "docs/RULES.md")}


def test_a_changed_file_of_the_maintainers_is_on_record(tmp_path):
    foreseal.build(recipe := with_files(tmp_path / "inputs", ["RULES.md"]), tmp_path / "first")
    (tmp_path / "inputs/RULES.md").write_text("Be very fair.")
    report = foreseal.amend(
        tmp_path / "first", tmp_path / "next", version="2", reason="R", recipe=recipe
    )
    assert report.amendment.files.changed == ("RULES.md",)
    assert foreseal.verify(tmp_path / "next").verdict == "ok"


@pytest.mark.parametrize(
    "name",
    [
        "../secret",
        "/etc/hostname",
        "absent.md",
        "readme.md",
        "score.py",
        "corpora/more.jsonl",
        ".huggingface.yaml",
        "a\\b",
        "aux.md",
    ],
)
def test_a_file_that_cannot_be_carried_is_refused(name, tmp_path):
    present = [] if name.startswith(("/", "absent")) else [name]
    with pytest.raises(foreseal.InputError, match=r"recipe\.toml: dataset\.files: "):
        foreseal.build(with_files(tmp_path / "inputs", present, [name]), tmp_path / "release")


def test_the_cards_program_answers_each_type_of_number(tmp_path):
    questions = [{"id": type, "type": type, "text": "?"} for type in ("samples", "mean", "median")]
    questions += [
        {"id": "cdf", "type": "cdf", "text": "?", "options": "1|5"},
        {"id": "own", "type": "number", "text": "?", "quantiles": "0.25|0.75", "unit": "kg"},
    ]
    answers = [{"id": each["id"], "answer": 3} for each in questions]
    release = make_questions_release(tmp_path, questions, answers, scale="log")
    assert all(words in card(release) for words in ("`se_mean`", "ln(1 + x)", "Each `unit`"))
    said = follow(release, tmp_path, "python ", "foreseal score")
    assert all(f"questions/{each['type']}" in said for each in questions)
