"""The ready-made benchmark of cs.CL."""

import pytest
from helpers.releases import DATA, needs_data, paper, write_rows

import foreseal


@pytest.mark.parametrize("protocol", ["attention", "ideas"])
def test_the_example_builds_once_it_has_papers(protocol, cli, tmp_path):
    assert (
        "model-written" in cli("init", tmp_path, "--example", "cs-cl", "--protocol", protocol).out
    )
    write_rows(
        tmp_path / "papers/some.jsonl", [paper("p", "2024-05-05", "agents", categories=["cs.CL"])]
    )
    assert foreseal.build(tmp_path / "recipe.toml", tmp_path / "release").fields == 16
    assert "are model-written" in (tmp_path / "release/README.md").read_text()
    assert "never overwritten" in cli("init", tmp_path, "--example", "cs-cl").err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"example": "cs.CL"}, "did you mean 'cs-cl'"),
        ({"example": "cs-cl", "protocol": "questions"}, "--example does not apply"),
        ({"example": "cs-cl", "draft": "legal"}, "separate steps"),
        ({"protocol": "ideas"}, "pass --example cs-cl"),
    ],
)
def test_a_wrong_request_writes_nothing(options, words, tmp_path):
    with pytest.raises(foreseal.InputError, match=words):
        foreseal.init(tmp_path, **options)
    assert not list(tmp_path.iterdir())


@needs_data
@pytest.mark.slow
def test_on_real_papers_every_term_brings_some(tmp_path):
    recipe = foreseal.init(tmp_path, example="cs-cl")[0]
    built = foreseal.build(recipe, tmp_path / "release", sources=[DATA / "data/cs-cl"])
    assert [each for each in built.warnings if "no paper" in each] == []
