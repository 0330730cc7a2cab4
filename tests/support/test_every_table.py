"""Questions, answers and their forecasts go through the one reader, as papers and labels do."""

import pandas as pd
import pytest
from helpers.formats import PACKINGS, as_sheet, json_lines, parquet, table, workbook
from helpers.releases import read_rows

import foreseal

RECIPE = """
[dataset]
name = "t"
version = "1"
license = "cc0-1.0"
synthetic = true
[questions]
sources = ["questions"]
answers = ["answers"]
"""
TABLES = {
    "questions": [
        {"id": "a", "type": "binary", "text": "Дождь?"},
        {"id": "b", "type": "binary", "text": "Snow, or not?"},
    ],
    "answers": [{"id": "a", "answer": "yes"}, {"id": "b", "answer": "no"}],
    "forecasts": [{"id": "a", "p": 0.75}, {"id": "b", "p": 0.5}],
}
FORMS = {
    "csv": lambda rows: table(rows).encode(),
    "pandas": lambda rows: pd.DataFrame(rows).to_json().encode(),
    "parquet": parquet,
    "workbook": lambda rows: workbook(as_sheet(rows)),
    **{name: lambda rows, pack=pack: pack(json_lines(rows).encode()) for name, pack in PACKINGS.items()},
}  # fmt: skip


def built(folder, write, more=""):
    folder.mkdir()
    (folder / "recipe.toml").write_text(RECIPE + more)
    for name, rows in TABLES.items():
        (folder / name).write_bytes(write(rows))
    return foreseal.build(folder / "recipe.toml", folder / "out")


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    built(folder := tmp_path_factory.mktemp("clean") / "t", lambda rows: json_lines(rows).encode())
    return foreseal.score(folder / "out", folder / "forecasts")


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_release_and_score(form, clean, tmp_path):
    assert built(tmp_path / "t", FORMS[form]).digest == clean.release
    assert foreseal.score(tmp_path / "t/out", tmp_path / "t/forecasts") == clean


@pytest.mark.parametrize(("key", "word"), [("", "Äîæäü"), ('encoding = "cp1251"', "Дождь")])
def test_questions_that_are_not_unicode_are_warned_of(key, word, tmp_path):
    report = built(tmp_path / "t", lambda rows: table(rows).encode("cp1251"), key)
    assert f"which gives {word!r}" in report.warnings[0]
    assert read_rows(tmp_path / "t/out/questions.jsonl")[0]["text"] == f"{word}?"
