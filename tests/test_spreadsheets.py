"""A forecaster's spreadsheet scores as clean JSON does."""

import json

import pytest

import foreseal
from support import write_rows

TREND, COMPARISON = "tools/forecast/trend/2024H1/saw", "tools/forecast/comparison/2024H1"
CLEAN = [
    {"id": TREND, "p_gain": 0.701},
    {"id": COMPARISON, "probabilities": {"saw": 0.25, "axe": 0.75}},
]
CSV = f"id,option,probability\n{TREND},gain,0.701\n{COMPARISON},saw,0.25\n{COMPARISON},axe,0.75\n"
SEMICOLONS = CSV.replace(",", ";").replace(".", ",")


def score(release, folder, content):
    (folder / "sheet").write_bytes(content.encode() if isinstance(content, str) else content)
    return foreseal.score(release, folder / "sheet", allow_missing=True)


SAME = {
    "bom and crlf": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "unicode text": CSV.replace(",", "\t").encode("utf-16"),
    "windows-1252 title": ("Prévisions \u2013 2024\n\n" + CSV).encode("cp1252"),
    "semicolons and decimal commas": SEMICOLONS,
    "quoted decimal commas": CSV.replace("0.701", '"0,701"'),
    "header case and spacing": CSV.replace(
        "id,option,probability", " ID , Option ,PROBABILITY ,,"
    ).replace("gain", " Gain "),
    "empty rows": CSV.replace("\n", "\n,,\n\n"),
    "percent signs": SEMICOLONS.replace("0,701", "70,1\u00a0%").replace("0,25", "25%"),
    "both trend rows": CSV + f"{TREND},loss,0.299\n",
    "other columns": CSV.replace("\n", ",note\n"),
    "numbers as strings": "\n".join(map(json.dumps, CLEAN))
    .replace("0.701", '"0.701"')
    .replace("0.25", '"25%"'),
    "json array": json.dumps(CLEAN, indent=2).encode("utf-16"),
    "key case and other keys": "\n".join(json.dumps({"ID": 7} | row) for row in CLEAN).replace(
        "p_gain", "P Gain"
    ),
}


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
