"""The recipe's `maintainer`, `homepage`, `repository` and `tool`, along a line of releases."""

import re
import tomllib

import pytest
from helpers.amendments import amend, resolve_further
from helpers.benchmarks import Benchmark
from helpers.league import FIRST, WEEKS, League, moment
from helpers.questions import make_questions_release, some_questions
from helpers.releases import make_release, replace_in, some_papers, toml, write_recipe, write_rows

import foreseal
from foreseal.release.reader import open_release

KEYS = {
    "maintainer": "The <b>Fair</b> Committee",
    "homepage": "https://example.org/fair",
    "repository": "org/bench",
    "tool": "git+https://example.org/foreseal.git",
}
OPEN, DUE, OVER = (moment(WEEKS[FIRST], hours=hours) for hours in (-48, 1, 60))


def stated(release):
    about = open_release(release).recipe.dataset
    return {key: getattr(about, key) for key in KEYS if getattr(about, key)}


def add_keys(recipe):
    replace_in(recipe, "[dataset]\n", f"[dataset]\n{toml(KEYS)}")
    return recipe


def test_they_last_through_a_question_sets_releases(tmp_path):
    first = make_questions_release(tmp_path, dataset=KEYS)
    more = write_rows(tmp_path / "more.jsonl", some_questions(2, "more-"))
    foreseal.resolve(first, tmp_path / "second", version="2", questions=[more])
    third = amend(tmp_path / "second", tmp_path / "third", "3", void=[some_questions()[0]["id"]])
    assert [stated(each) for each in (first, tmp_path / "second", third)] == [KEYS] * 3
    assert foreseal.verify(third).verdict == "ok"
    assert r"Maintained by The \<b\>Fair\</b\> Committee." in (third / "README.md").read_text()


def test_an_amendment_adds_them_to_a_release_of_papers_and_they_last(tmp_path):
    first = make_release(tmp_path)
    second = amend(first, tmp_path / "second", recipe=add_keys(tmp_path / "inputs/recipe.toml"))
    third = resolve_further(second, tmp_path / "third")
    fourth = amend(third, tmp_path / "fourth", "4", withdraw=["new3"])
    assert [stated(each) for each in (first, second, third, fourth)] == [{}, KEYS, KEYS, KEYS]
    assert foreseal.verify(fourth, parents=[third]).verdict == "ok"


def test_advance_keeps_them_for_papers(setting, relay, tmp_path):
    tables = {
        "dataset": KEYS,
        "corpus": {"from": "2097-01-01", "until": "2098-12-01"},
        "attention": {"periods": ["2098H1", "2098H2"]},
    }
    write_recipe(tmp_path, some_papers(range(2097, 2100)), **tables)
    tail = '[outcome]\nsources = ["papers.jsonl"]\n[rounds.2099H1]\n' + setting.rules
    benchmark = Benchmark(tmp_path, setting, relay, tail=tail)
    benchmark.advance("2098-12-25 00:00:00")
    assert (benchmark.release.endswith("release-2"), stated(benchmark.release)) == (True, KEYS)


def test_a_running_contest_gains_them_while_a_round_is_open(setting, relay, hub, tmp_path, cli):
    league = League(tmp_path, setting, relay, hub)
    league.advance(OPEN)
    league.sign_up("red")
    options = {"key": setting.organiser, **setting.tsa.use}
    recipe = add_keys(tmp_path / "recipe.toml")
    amend(league.release, tmp_path / "named", "1.0.1", recipe=recipe, **options)
    foreseal.publish(tmp_path / "named", "org/bench", tag="named", **setting.trust)
    league.at(DUE)
    league.decide(FIRST)
    league.configure(notice_days=1)
    league.at(OVER)
    assert "@release-" in league.release
    assert stated(league.release) == KEYS
    assert [(e["name"], e["timing"]) for e in league.results["entries"]] == [("red", "prospective")]
    flags = ("--release", "hf://datasets/org/bench", "--trust", setting.tsa.root)
    assert cli("verify", "https://huggingface.co/spaces/org/bench", *flags).code == 0


@pytest.mark.parametrize("start", ["papers", "example", "questions", "contest"])
def test_a_new_recipe_has_hints_that_are_valid_as_they_stand(start, tmp_path):
    table = write_rows(tmp_path / "q.jsonl", some_questions(2, round="2099-01-16"))
    options = {
        "papers": {},
        "example": {"example": "cs-cl"},
        "questions": {"protocol": "questions"},
        "contest": {"protocol": "questions", "sources": [table]},
    }
    foreseal.init(tmp_path / "new", **options[start])
    text = (tmp_path / "new/recipe.toml").read_text()
    assert KEYS.keys().isdisjoint(tomllib.loads(text)["dataset"])
    about = tomllib.loads(re.sub(rf"(?m)^# (?=(?:{'|'.join(KEYS)}) =)", "", text))["dataset"]
    hints = {key: about[key] for key in KEYS}
    assert stated(make_questions_release(tmp_path, dataset=hints)) == hints
