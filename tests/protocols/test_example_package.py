"""The protocol under examples/, found as an installed package's would be. CI installs it for real."""

import hashlib
import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib

import pytest
from helpers.evaluator import PYTHON
from helpers.releases import ROOT, edit_json, edit_rows, faults, renew, reseal

import foreseal
from foreseal.schemas.registry import find_protocol

EXAMPLE = ROOT / "examples/ranking"


@pytest.fixture
def installed(monkeypatch, tmp_path):
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    (info := tmp_path / "site/foreseal_ranking-2.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    [(group, points)] = project["entry-points"].items()
    lines = (f"{name} = {target}\n" for name, target in points.items())
    (info / "entry_points.txt").write_text(f"[{group}]\n{''.join(lines)}")
    shutil.copytree(EXAMPLE / "foreseal_ranking", info.parent / "foreseal_ranking")
    monkeypatch.syspath_prepend(info.parent)
    yield info
    find_protocol.cache_clear()
    sys.modules.pop("foreseal_ranking", None)


@pytest.fixture
def built(installed, tmp_path):
    foreseal.build(EXAMPLE / "sample/recipe.toml", tmp_path / "release")
    return tmp_path / "release"


def test_its_script_runs_from_build_to_leaderboard(installed, cli, tmp_path):
    said = ""
    for line in re.findall("^foreseal (.+)", (EXAMPLE / "run.sh").read_text(), re.MULTILINE):
        line = line.replace("$sample", str(EXAMPLE / "sample")).replace("$out", str(tmp_path))
        result = cli(*shlex.split(line))
        assert result.code == 0, result.err
        said += result.out
    assert "Checked by foreseal-ranking 2.0" in said
    assert re.search(r"swapped +8 +0\.146 .* better", said)
    assert "by-speed" in (tmp_path / "page/index.html").read_text()


def test_it_uses_only_public_names():
    source = (EXAMPLE / "foreseal_ranking/__init__.py").read_text()
    assert "from foreseal" not in source
    assert set(re.findall(r"foreseal\.(\w+)", source)) <= set(foreseal.__all__)


def test_its_own_rules_catch_a_forged_answer(built):
    edit_rows(built / "references/answers.jsonl", lambda rows: rows[0]["order"].pop())
    renew(built)
    assert faults(foreseal.verify(built)) == {("derivation", "references/answers.jsonl")}


def test_without_the_package_a_release_is_incomplete(built, installed):
    shutil.rmtree(installed)
    find_protocol.cache_clear()
    report = foreseal.verify(built)
    assert (report.verdict, "install the package" in report.not_checked[-1]) == ("incomplete", True)


def test_its_recipe_is_checked_against_its_own_record(installed, tmp_path):
    recipe = shutil.copytree(EXAMPLE / "sample", tmp_path / "sample") / "recipe.toml"
    sound = recipe.read_text()
    for text, cause in (
        (
            sound.replace("races =", "race ="),
            "toml:8: ranking.race: unknown key; did you mean 'races'",
        ),
        (sound + "[rounds.may]\n", "toml:9: rounds.may: the round may needs a deadline"),
        (sound + "[rounds.may]\ndeadline = 2099-05-01\n", "the round may has no question"),
    ):
        recipe.write_text(text)
        with pytest.raises(foreseal.InputError, match=cause):
            foreseal.build(recipe, tmp_path / "out")


def run_its_evaluator(release, argument):
    command = [PYTHON, "-I", release / "score.py", argument]
    return subprocess.run(command, capture_output=True, text=True)


def test_its_answers_are_derived_and_not_asserted(built):
    report = foreseal.verify(built)
    assert report.verdict == "ok"
    assert not any("asserts" in gap for gap in report.not_checked)
    assert any("the maintainer supplies races.csv" in gap for gap in report.not_checked)
    assert not any("is code" in note for note in report.notes)


def test_a_plausible_answer_that_the_races_do_not_give_is_caught(built):
    edit_rows(built / "references/answers.jsonl", lambda rows: rows[0]["order"].reverse())
    renew(built)
    assert faults(foreseal.verify(built)) == {("derivation", "references/answers.jsonl")}
    assert "do not follow" in run_its_evaluator(built, "--check").stderr


def test_an_answer_that_is_left_out_is_caught(built):
    edit_rows(built / "references/answers.jsonl", lambda rows: rows.pop())
    renew(built)
    assert faults(foreseal.verify(built)) == {("derivation", "references/answers.jsonl")}


def test_leaving_out_the_races_does_not_spare_the_check(built):
    (built / "races.csv").unlink()
    edit_json(built / "dataset.json", lambda dataset: dataset["files"].pop("races.csv"))
    reseal(built)
    assert ("missing", "races.csv") in faults(foreseal.verify(built))


def test_races_that_cannot_be_read_fail_the_release(built):
    (built / "races.csv").write_text("no,such,columns\n")
    renew(built)
    assert ("derivation", "recipe.json") in faults(foreseal.verify(built))


@pytest.mark.parametrize("name", ["../races.csv", "questions.jsonl", "absent.csv"])
def test_a_data_file_must_lie_beside_the_recipe_under_a_free_name(installed, tmp_path, name):
    recipe = shutil.copytree(EXAMPLE / "sample", tmp_path / "sample") / "recipe.toml"
    for place in ("races.csv", "sample/questions.jsonl"):
        shutil.copy(recipe.with_name("races.csv"), tmp_path / place)
    recipe.write_text(recipe.read_text().replace("races.csv", name))
    with pytest.raises(foreseal.InputError, match=r"^\[ranking\]: "):
        foreseal.build(recipe, tmp_path / "out")


def test_its_evaluator_agrees_with_score(built):
    submission = EXAMPLE / "sample/by-speed.csv"
    result = foreseal.score(built, submission).results["ranking"]
    expected = {"swapped": result.swapped, "winner": result.winner}
    assert json.loads(run_its_evaluator(built, submission).stdout) == pytest.approx(expected)
    assert run_its_evaluator(built, "--check").returncode == 0


def test_an_evaluator_that_the_package_never_shipped_fails(built):
    (built / "score.py").write_text("print('all is well')\n")
    forged = hashlib.sha256((built / "score.py").read_bytes()).hexdigest()
    edit_json(built / "dataset.json", lambda dataset: dataset["evaluator"].update(sha256=forged))
    reseal(built)
    report = foreseal.verify(built)
    assert faults(report) == {("mismatch", "score.py")}
    assert "foreseal-ranking 2.0 never shipped this" in report.findings[0].message


def test_a_plugin_that_only_drafts_asserts_its_answers_and_may_gain_an_evaluator(
    installed, monkeypatch, tmp_path
):
    plugin = type(find_protocol("ranking"))
    derive = plugin.derive

    def draft(self, recipe, folder):
        files = {"races.csv": (folder / "races.csv").read_bytes()}
        return foreseal.Draft(recipe, *derive(self, recipe, files))

    monkeypatch.setattr(plugin, "draft", draft)
    monkeypatch.delattr(plugin, "derive")
    monkeypatch.delattr(plugin, "data_files")
    with monkeypatch.context() as first_version:
        first_version.delattr(plugin, "evaluator")
        foreseal.build(EXAMPLE / "sample/recipe.toml", tmp_path / "release")
    assert faults(foreseal.verify(tmp_path / "release")) == {("schema", "dataset.json")}
    monkeypatch.setattr(plugin, "version", 2)
    report = foreseal.verify(tmp_path / "release")
    assert report.verdict == "ok"
    assert "That the answers are true: the maintainer asserts them" in report.not_checked


@pytest.mark.parametrize("claim", [{"protocol_version": 1}, {"format": 1, "tool_version": "0.1.0"}])
def test_claiming_an_old_version_does_not_let_another_script_in(
    installed, monkeypatch, tmp_path, claim
):
    monkeypatch.setattr(type(find_protocol("ranking")), "version", 2)
    foreseal.build(EXAMPLE / "sample/recipe.toml", release := tmp_path / "release")
    (release / "score.py").write_text("print('all is well')\n")
    edit_json(release / "dataset.json", lambda dataset: dataset.pop("evaluator"))
    edit_json(release / "dataset.json", lambda dataset: dataset.update(claim))
    reseal(release)
    assert ("mismatch", "score.py") in faults(foreseal.verify(release))


def test_data_on_which_derive_breaks_fails_the_release(built, monkeypatch, tmp_path):
    monkeypatch.setattr(type(find_protocol("ranking")), "derive", lambda *_: {}["finish"])
    assert faults(foreseal.verify(built)) == {("derivation", "recipe.json")}
    with pytest.raises(foreseal.InputError, match=r"races\.csv: .*'finish'"):
        foreseal.build(EXAMPLE / "sample/recipe.toml", tmp_path / "again")


def test_a_row_of_the_wrong_type_is_not_sealed(installed, monkeypatch, tmp_path):
    plugin = type(find_protocol("ranking"))
    race = plugin.question_kind("a", 7, ("Fox", "Hare"))
    monkeypatch.setattr(plugin, "derive", lambda *_: ([race], []))
    with pytest.raises(foreseal.InputError, match=r"a Race that is not valid.*text"):
        foreseal.build(EXAMPLE / "sample/recipe.toml", tmp_path / "release")
