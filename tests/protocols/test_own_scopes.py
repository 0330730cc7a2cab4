"""`[scopes]` of the maintainer's own, for the protocols over papers."""

import json

import pytest
from helpers.ideas import write_ideas_recipe
from helpers.releases import (
    ROOT,
    edit_json,
    faults,
    make_open_release,
    make_release,
    read_rows,
    renew,
)

import foreseal

LATE_FRUIT = '[scopes.late-fruit]\nfields = ["fruit"]\nperiods = ["*H2"]\n'


def scopes_of(release):
    return json.loads((release / "scopes.json").read_text())


def test_a_scope_holds_its_fields_and_periods_and_is_derived_again(tmp_path):
    release = make_release(tmp_path, tail=LATE_FRUIT)
    scopes, questions = scopes_of(release), read_rows(release / "questions.jsonl")
    wanted = [q["id"] for q in questions if (q["field"], q["period"]) == ("fruit", "2024H2")]
    assert scopes["late-fruit"] == wanted != []
    assert foreseal.verify(release)
    assert foreseal.run(release, "uniform", tmp_path / "s", scope="late-fruit").questions == len(
        wanted
    )
    rebuilt = foreseal.build(
        release / "recipe.json", tmp_path / "again", sources=[tmp_path / "inputs/papers.jsonl"]
    )
    assert rebuilt.digest == foreseal.verify(release).digest
    edit_json(release / "scopes.json", lambda scopes: scopes["late-fruit"].pop())
    renew(release)
    assert faults(foreseal.verify(release)) == {("derivation", "scopes.json")}


def test_a_recipe_without_any_does_not_gain_the_key(pristine):
    assert "scopes" not in json.loads((pristine / "recipe.json").read_text())


def test_a_scope_gains_a_round_only_once_it_has_ended(tmp_path):
    release = make_open_release(tmp_path, '[scopes.next]\nperiods = ["2099H1"]\n')
    assert "next" not in scopes_of(release)
    papers = [tmp_path / "inputs/papers.jsonl"]
    foreseal.resolve(release, tmp_path / "next", version="2", sources=papers, until="2099-07-01")
    scopes = scopes_of(tmp_path / "next")
    assert set(scopes["round-2099H1"]) <= set(scopes["next"])
    assert foreseal.verify(tmp_path / "next")


def test_ideas_have_them_too(tmp_path):
    recipe = write_ideas_recipe(tmp_path)
    recipe.write_text(recipe.read_text() + '\n[scopes.tools]\nfields = ["tools"]\n')
    foreseal.build(recipe, tmp_path / "release")
    episodes = read_rows(tmp_path / "release/questions.jsonl")
    wanted = [each["id"] for each in episodes if each["field"] == "tools"]
    assert scopes_of(tmp_path / "release")["tools"] == wanted != []


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('[scopes.a]\nfields = ["friut"]', r"toml:\d+: scopes.a.fields: .*did you mean 'fruit'"),
        ('[scopes.a]\nperiods = ["2031*"]', "none of the recipe's periods"),
        ("[scopes.core]", "reserved"),
        ("[scopes.round-2024H1]", "lower-case"),
    ],
)
def test_a_wrong_scope_is_placed(table, cause, tmp_path):
    with pytest.raises(foreseal.InputError, match=cause):
        make_release(tmp_path, tail=table)


def test_a_frozen_recipe_with_a_scope_gives_the_scopes_that_it_did(pristine, tmp_path):
    frozen, papers = (
        ROOT / "tests/frozen/own-scopes-format-2",
        pristine.parent / "inputs/papers.jsonl",
    )
    foreseal.build(frozen / "recipe.json", tmp_path / "release", sources=[papers])
    assert scopes_of(tmp_path / "release") == scopes_of(frozen)
