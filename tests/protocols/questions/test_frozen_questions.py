"""A question set as the first version with that protocol wrote it. The example is synthetic."""

import json

import pytest
from helpers.releases import ROOT

import foreseal

FROZEN = ROOT / "tests/frozen/questions-format-2"


@pytest.mark.parametrize("name", ["withholding", "revealed"])
def test_it_verifies(name):
    assert foreseal.verify(FROZEN / name, expect="release").verdict == "ok"


def test_its_private_folder_still_opens_the_commitment(tmp_path):
    foreseal.resolve(
        FROZEN / "withholding", tmp_path / "next", version="2", private=FROZEN / "private"
    )
    assert any("are those that" in note for note in foreseal.verify(tmp_path / "next").notes)


def test_it_scores_as_it_did():
    now = foreseal.score(FROZEN / "revealed", FROZEN / "forecast.jsonl").results
    for task, then in json.loads((FROZEN / "results.json").read_text()).items():
        figures = {key: value for key, value in then.items() if isinstance(value, int | float)}
        assert {key: getattr(now[task], key) for key in figures} == pytest.approx(figures)
