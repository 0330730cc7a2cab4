"""Terms that keep a paper out, and what `build` says of terms that bring none."""

import json
import subprocess
import sys

import pytest
from helpers import oracle
from helpers.releases import (
    edit_json,
    faults,
    paper,
    read_rows,
    renew,
    replace_in,
    some_papers,
    write_recipe,
)
from hypothesis import given
from hypothesis import strategies as st

import foreseal
from foreseal.protocols.papers.rules.recipe import Codebook, Direction
from foreseal.protocols.papers.rules.terms import TermRules

WORDS = ["a", "ab", "b", "c"]
TERMS = st.lists(st.sampled_from([*WORDS, "a*", "a b", "b c"]), max_size=2).map(tuple)
TEXTS = st.lists(st.lists(st.sampled_from(WORDS), max_size=4).map(" ".join), max_size=5)


@given(st.lists(st.tuples(TERMS, TERMS), min_size=3, max_size=3), TEXTS)
def test_a_not_term_vetoes_its_own_field_or_direction(rules, texts):
    def holds(number, text):
        wanted, barred = (any(oracle.matches(t, text) for t in terms) for terms in rules[number])
        return wanted and not barred

    directions = tuple(Direction(f"d{n}", "D", "", *rules[n]) for n in (1, 2))
    book = Codebook(
        id="f", name="F", terms=rules[0][0], not_terms=rules[0][1], directions=directions
    )
    assert TermRules([book]).place(texts) == [
        {"f": tuple(f"d{n}" for n in (1, 2) if holds(n, text))} if holds(0, text) else {}
        for text in texts
    ]


@pytest.fixture
def recipe(tmp_path):
    more = {"fly": "fruit flies and apple", "pie": "fruit apple-pie, pear"}
    papers = some_papers() + [paper(id, "2024-03-03", text) for id, text in more.items()]
    path = write_recipe(tmp_path, papers, books={"fruit": {"not_terms": ["fruit fl*"]}})
    replace_in(
        tmp_path / "codebooks/fruit.toml", '["apple"]', '["apple"]\nnot_terms = ["apple pie"]'
    )
    return path


def test_build_and_verify_apply_not_terms(recipe, tmp_path):
    foreseal.build(recipe, out := tmp_path / "out")
    assert {row["id"] for row in read_rows(out / "corpora/fruit.jsonl")} & {"fly", "pie"} == {"pie"}
    labels = {row["id"]: row["directions"] for row in read_rows(out / "memberships/fruit.jsonl")}
    assert labels["pie"] == ["pear"]
    assert (out / "recipe.json").read_text().count("not_terms") == 2
    assert foreseal.verify(out).verdict == "ok"
    edit_json(
        out / "recipe.json",
        lambda r: r["attention"]["codebooks"][0]["directions"][0].pop("not_terms"),
    )
    renew(out)
    assert ("derivation", "memberships/fruit.jsonl") in faults(foreseal.verify(out))


@pytest.mark.parametrize("topics", ["codebooks/fruit.toml", "topics.yaml"])
def test_a_topic_takes_not_terms(topics, recipe, tmp_path):
    (tmp_path / "topics.yaml").write_text(
        "topics:\n- {id: fruit, name: Fruit, not_terms: [fruit flies]}"
    )
    table = f'[ideas]\ntopics = ["{topics}"]\nfirst_cutoff = "2024-01"\nlast_cutoff = "2024-01"'
    recipe.write_text(recipe.read_text().partition("[attention]")[0] + table)
    foreseal.build(recipe, tmp_path / "out")
    assert {row["id"] for row in read_rows(tmp_path / "out/corpora/fruit.jsonl")} & {
        "fly",
        "pie",
    } == {"pie"}
    assert json.loads((tmp_path / "out/recipe.json").read_text())["ideas"]["topics"][0]["not_terms"]
    assert foreseal.verify(tmp_path / "out").verdict == "ok"


def test_the_bundled_evaluator_applies_not_terms(recipe, tmp_path):
    foreseal.build(recipe, out := tmp_path / "out")
    check = [sys.executable, "-I", out / "score.py", "--check"]
    assert subprocess.run(check, capture_output=True).returncode == 0
    replace_in(out / "recipe.json", "apple pie", "apple tart")
    renew(out)
    assert subprocess.run(check, capture_output=True).returncode == 1


def test_a_not_term_without_a_token_is_refused(recipe, tmp_path):
    replace_in(tmp_path / "codebooks/fruit.toml", "apple pie", "--")
    with pytest.raises(
        foreseal.InputError, match=r"fruit.toml:11: directions.not_terms: the term '--'"
    ):
        foreseal.build(recipe, tmp_path / "out")


def test_build_warns_of_dead_terms_and_empty_directions(recipe, tmp_path):
    replace_in(tmp_path / "codebooks/fruit.toml", '["fig"]', '["fgi"]')
    replace_in(tmp_path / "codebooks/tools.toml", '["saw"]', '["saw", "plum"]')  # only of fruit
    warnings = foreseal.build(recipe, tmp_path / "out").warnings
    assert warnings[0].startswith(
        "2 terms brought no paper: 'fgi' of fruit/fig, 'plum' of tools/saw;"
    )
    assert warnings[-1] == "no paper is in 1 direction: fruit/fig"
