"""A forecaster's spreadsheet scores as clean JSON does."""

import json
from functools import partial

import pandas as pd
import pytest
from helpers.formats import PACKINGS, json_lines, table, workbook
from helpers.ideas import JULY
from helpers.releases import write_rows
from helpers.spreadsheets import CLEAN, CSV, SAME, TREND

import foreseal
from foreseal.release.reader import open_release
from foreseal.release.submissions import read_forecasts


def score(release, folder, content):
    (folder / "sheet").write_bytes(content.encode() if isinstance(content, str) else content)
    return foreseal.score(release, folder / "sheet", allow_missing=True)


@pytest.mark.filterwarnings("ignore:.*not Unicode")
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


OTHER = {"id": "fruit/forecast/comparison/2024H1", "probabilities": {"apple": 0.1, "pear": 0.2, "fig": 0.7}}  # fmt: skip
FRAME = pd.DataFrame([*CLEAN, OTHER])
FORMS = {
    "pandas json": FRAME.to_json(),
    "pandas csv": FRAME.to_csv(),
    "pandas parquet": FRAME.to_parquet(),
    "json in cells": FRAME.assign(probabilities=FRAME.probabilities.map(json.dumps, "ignore")).to_csv(),
    "zip": PACKINGS["zip"](FRAME.to_csv().encode()),
}  # fmt: skip


@pytest.mark.parametrize("form", FORMS)
def test_a_frame_of_mixed_tasks_scores_as_the_clean_file(form, pristine, tmp_path):
    clean = score(pristine, tmp_path, json_lines([*CLEAN, OTHER]))
    assert score(pristine, tmp_path, FORMS[form]) == clean


@pytest.mark.parametrize(
    "content",
    [f"id,p_gain\n{TREND},0.701\n", f"ID;P gain\n{TREND};70,1%\n", workbook([["id", "p_gain"], [TREND, 0.701]])],
    ids=range(3),
)  # fmt: skip
def test_a_plain_table_of_p_gain_scores_as_the_clean_file(content, pristine, tmp_path):
    assert score(pristine, tmp_path, content) == score(pristine, tmp_path, json_lines(CLEAN[:1]))


@pytest.mark.parametrize(
    "cell", ["{'saw': 0.9, 'saw': 0.25, 'axe': 0.75}", "{'saw': 1 - 0.75, 'axe': 0.75}"]
)
def test_a_cell_that_repeats_a_key_or_holds_code_is_refused(cell, pristine, tmp_path):
    with pytest.raises(foreseal.InputError, match="sheet:2: "):
        score(pristine, tmp_path, table([CLEAN[1] | {"probabilities": cell}]))


def test_a_cell_that_only_looks_like_a_list_stays_text(pristine, tmp_path):
    with pytest.raises(foreseal.InputError, match=r"'\[0,10\]' is not an option"):
        score(pristine, tmp_path, CSV.replace(",saw,", ',"[0,10]",'))


def test_ideas_are_read_from_a_cell(ideas_release):
    rows = [{"id": JULY, "ideas": [{"title": 'It\'s "new"', "key_terms": ["a", "b"]}]}]
    release, frame = open_release(ideas_release), pd.DataFrame(rows)
    read = partial(read_forecasts, release, name="s", scope="extended", allow_missing=True)
    assert read(frame.to_csv()) == read(frame.to_parquet()) == read(json_lines(rows))
