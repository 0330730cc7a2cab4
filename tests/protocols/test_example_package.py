"""The protocol under examples/, found as an installed package's would be. CI installs it for real."""

import re
import shlex
import shutil
import tomllib

import pytest
from helpers.releases import ROOT, edit_rows, faults, renew

import foreseal
from foreseal.schemas.registry import find_protocol

EXAMPLE = ROOT / "examples/ranking"


@pytest.fixture
def installed(monkeypatch, tmp_path):
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    (info := tmp_path / "site/foreseal_ranking-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    [(group, points)] = project["entry-points"].items()
    lines = (f"{name} = {target}\n" for name, target in points.items())
    (info / "entry_points.txt").write_text(f"[{group}]\n{''.join(lines)}")
    shutil.copy(EXAMPLE / "foreseal_ranking.py", info.parent)
    monkeypatch.syspath_prepend(info.parent)
    yield info
    find_protocol.cache_clear()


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
    assert "Checked by foreseal-ranking 1.0" in said
    assert re.search(r"swapped +8 +0\.146 .* better", said)
    assert "by-speed" in (tmp_path / "page/index.html").read_text()


def test_it_uses_only_public_names():
    source = (EXAMPLE / "foreseal_ranking.py").read_text()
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
