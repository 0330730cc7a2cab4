"""What earlier versions wrote must go on opening and verifying. The examples are synthetic."""

import json

import pytest
from helpers.releases import ROOT, read_rows, write_rows

import foreseal

FORMAT_1 = ROOT / "tests/frozen/format-1"
RELEASE, TRUST = FORMAT_1 / "release", [FORMAT_1 / "root.pem"]


def holds(now, then):
    """Later versions may add keys to a report, but may change none."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    return now == (pytest.approx(then) if isinstance(then, float | list) else then)


def test_format_1_verifies_whole():
    report = foreseal.verify(RELEASE, signers=FORMAT_1 / "signers", trust=TRUST)
    assert {check.status for check in report.checks} == {"ok"}


def test_format_1_scores_as_it_did(cli):
    now = cli("score", RELEASE, FORMAT_1 / "receipt", "--trust", *TRUST, "--json").json
    assert now["timing"] == "prospective"
    assert holds(now, json.loads((FORMAT_1 / "score.json").read_text()))


def test_format_1_rebuilds_to_the_same_data_files_and_resolves_further(tmp_path):
    foreseal.build(RELEASE / "recipe.json", tmp_path / "again", sources=[RELEASE])
    now, then = (
        json.loads((each / "dataset.json").read_text()) for each in (tmp_path / "again", RELEASE)
    )
    assert now["files"] == then["files"]
    source = write_rows(
        tmp_path / "new",
        [read_rows(RELEASE / "corpora/fruit.jsonl")[0] | {"id": "new", "date": "2099-07-02"}],
    )
    foreseal.resolve(
        RELEASE, tmp_path / "next", sources=[source], until="2099-08-01", version="3", trust=TRUST
    )
    assert (
        foreseal.score(tmp_path / "next", FORMAT_1 / "receipt", trust=TRUST).timing == "prospective"
    )


def test_format_1_of_ideas_verifies_and_its_judgments_score_as_they_did(cli):
    ideas = ROOT / "tests/frozen/ideas-format-1"
    assert foreseal.verify(ideas / "release").verdict == "ok"
    now = cli(
        "score",
        ideas / "release",
        ideas / "ideas.jsonl",
        "--judgments",
        ideas / "judgments",
        "--json",
    ).json
    then = json.loads((ideas / "results.json").read_text())
    assert then["forecast/ideas"]["hit"] > 0
    assert holds(now["results"], then)
