"""A forecaster's spreadsheet scores as clean JSON does."""

import json

import pytest
from helpers.releases import write_rows
from helpers.spreadsheets import CLEAN, CSV, SAME, TREND

import foreseal


def score(release, folder, content):
    (folder / "sheet").write_bytes(content.encode() if isinstance(content, str) else content)
    return foreseal.score(release, folder / "sheet", allow_missing=True)


@pytest.mark.parametrize("variant", SAME)
def test_it_scores_as_the_clean_file(variant, pristine, tmp_path):
    clean = foreseal.score(pristine, write_rows(tmp_path / "clean", CLEAN), allow_missing=True)
    assert score(pristine, tmp_path, SAME[variant]) == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CSV.replace("0.25", "25").replace("0.75", "75"), "sheet:3: .*looks like a percentage"),
        (CSV.replace("0.701", "0,701"), "sheet:2: this row has 4 cells"),
        (CSV.replace("0.701", ""), "sheet:2: .*'' is not a number"),
        (CSV.replace("0.701", "#DIV/0!"), "sheet:2: .*is not a number"),
        (CSV + f"{TREND},gain,0.2\n", "sheet:5: .*'gain' is given twice"),
        (CSV + f"{TREND},loss,0.701\n", "sheet:2: .*sum to 1.402"),
        (CSV.replace("probability", "p"), "columns id, option, probability"),
        (f"```json\n{json.dumps(CLEAN[0])}\n```\n", "sheet:1: not valid JSON"),
        ("", "the file is empty"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_line(content, message, pristine, tmp_path):
    with pytest.raises(foreseal.InputError, match=message):
        score(pristine, tmp_path, content)
