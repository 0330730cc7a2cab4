"""Each small input of the shared cases gives its right result, through the command line."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers.releases import DATA, needs_data

pytestmark = [needs_data, pytest.mark.slow]

WHOLE_HUB = "4 questions: 4 all", "4 of 4 scored", " 16.917 "
MARKETS = "2 market", "2 of 2 scored", "brier     2     0.500"
# What the output must have.
RIGHT = {
    "forecastbench-kalshi": MARKETS,
    "forecastbench-latest-link": MARKETS,
    "hub-as-of-spelling": WHOLE_HUB,
    "hub-date-spelling": WHOLE_HUB,
    "hub-horizon-float": WHOLE_HUB,
    "hub-later-round-adds-column": ("of which answered: 8", "4 of 8 scored", " 16.917 "),
    "hub-leading-zero": ("error: ", "south-ets.csv:2: the location '6'", "did you mean '06'"),
    "hub-parquet-float32": WHOLE_HUB,
    "hub-parquet-index": WHOLE_HUB,
    "hub-target-data-folder": WHOLE_HUB,
    "hub-tasks-comments": WHOLE_HUB,
    "hub-truth-date-column": WHOLE_HUB,
    "hub-truth-one-week": ("2 of 4 scored, 2 open", " 2.667 "),
    "missing-column-message": ("error: ", "questions.csv lacks the column 'id' and"),
    "numeric-options": ("1 of 1 scored", "accuracy  1  1.000"),
    "semicolon-three-decimals": ("wis        2  0.417",),
    "submission-column-names": ("2 of 2 scored", "brier     2  0.100"),
    "thousands-point-silent": ("wis        2  195.583",),
}


@pytest.mark.parametrize("name", RIGHT)
def test_a_case(name, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "cmd"],
        cwd=DATA / "cases/tables" / name,
        env=os.environ | {"PATH": path, "TMPDIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    said = done.stdout + done.stderr
    assert [each for each in RIGHT[name] if each not in said] == [], said
    assert done.returncode == (2 if "error: " in RIGHT[name] else 0)
