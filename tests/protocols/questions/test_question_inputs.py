"""Questions, answers and submissions as people save them: read rightly, or refused with a place."""

import io
import json
from datetime import date

import openpyxl
import pandas
import pytest
from helpers.questions import write_questions_recipe
from helpers.releases import read_rows, replace_in

import foreseal

QUESTIONS = """id,type,text,options,ordered,round,place
01,binary,Will it rain?,,,2027-01-16,Zürich
1,choice,Which band?,"[0,5]|[6,9]|none",true,,
é,number,How many?,,,,007
"""
ANSWERS = 'id,answer,status\n01,yes,\n1,"[0,5]",final\né,1234.5,provisional\n'
FORECAST = """id,p,option,probability,quantile,value
01,0.75,,,,
1,,"[0,5]",0.5,,
1,,"[6,9]",0.25,,
1,,none,0.25,,
é,,,,0.25,-1.5
é,,,,0.75,2000.5
"""


def build(folder, questions=QUESTIONS, answers=ANSWERS):
    recipe = write_questions_recipe(
        folder, sources=["q"], quantiles=[0.75, 0.25], details=["place"]
    )
    replace_in(recipe, "answers.jsonl", "a")
    for name, data in (("q", questions), ("a", answers)):
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return foreseal.build(recipe, folder / "release")


def score(release, folder, data):
    (folder / "s").write_bytes(data.encode() if isinstance(data, str) else data)
    return foreseal.score(release, folder / "s").results


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    build(folder)
    return folder / "release"


def frame(text):
    return pandas.read_csv(io.StringIO(text), dtype=str)


def workbook(text):
    def typed(cell):
        special = {"1": 1, "true": True, "2027-01-16": date(2027, 1, 16)}
        return special.get(cell, float(cell) if "." in cell else cell or None)

    book, table = openpyxl.Workbook(), frame(text).fillna("")
    for row in (["A title"], [], list(table), *(map(typed, row) for row in table.values)):
        book.active.append(list(row))
    book.save(data := io.BytesIO())
    return data.getvalue()


def european(text):
    table = frame(text).map(lambda cell: cell.replace(".", ","), na_action="ignore")
    return table.to_csv(sep=";", index=False, lineterminator="\r\n").encode("utf-8-sig")


SAVED = {
    "workbook": workbook,
    "european": european,
    "unicode text": lambda text: frame(text).to_csv(sep="\t", index=False).encode("utf-16"),
    "pandas index": lambda text: frame(text).to_csv(),
    "parquet": lambda text: frame(text).to_parquet(),
    "json array": lambda text: frame(text).to_json(orient="records", indent=2),
    "json lines": lambda text: frame(text).to_json(orient="records", lines=True),
    "decomposed accents": lambda text: text.replace("é", "e\u0301").replace("ü", "u\u0308"),
    "case and spaces": lambda text: (
        text.replace("id,", " ID ,").replace("binary", "Binary ").replace("yes", "TRUE")
    ),
}


def test_cells_stay_the_text_that_they_were(clean):
    questions, answers = (
        read_rows(clean / "questions.jsonl"),
        read_rows(clean / "references/answers.jsonl"),
    )
    assert [(q["id"], q.get("details")) for q in questions] == [
        ("01", {"place": "Zürich"}),
        ("1", None),
        ("é", {"place": "007"}),
    ]
    assert questions[1]["options"] == ["[0,5]", "[6,9]", "none"]
    assert [each["answer"] for each in answers] == ["1", "[0,5]", "1234.5"]


@pytest.mark.parametrize("form", SAVED)
def test_every_form_gives_the_same_release_and_scores(form, clean, tmp_path):
    save = SAVED[form]
    assert (
        build(tmp_path, save(QUESTIONS), save(ANSWERS)).digest
        == foreseal.verify(clean, quick=True).digest
    )
    assert score(clean, tmp_path, save(FORECAST)) == score(clean, tmp_path, FORECAST)


def test_a_release_is_rebuilt_from_its_own_files(clean, tmp_path):
    files = {
        "sources": [clean / "questions.jsonl"],
        "answers": [clean / "references/answers.jsonl"],
    }
    assert (
        foreseal.build(clean / "recipe.json", tmp_path / "r", **files).digest
        == foreseal.verify(clean).digest
    )


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("1,234.50", "1234.5"),
        ("1.234,5", "1234.5"),
        ("1 234 567", "1234567"),
        ("0,125", "0.125"),
        ("\u22121E+03", "-1000"),
        ("-0.0", "0"),
        ("100", "100"),
        ("9007199254740993", "9007199254740993"),
    ],
)
def test_a_number_has_one_stored_spelling(written, stored, tmp_path):
    build(tmp_path, answers=f'id,answer\né,"{written}"\n')
    assert read_rows(tmp_path / "release/references/answers.jsonl")[0]["answer"] == stored


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("é,number", "01,number", "q:4: 01 is repeated from line 2"),
        ("binary", "binray", "q:2: 01: type: .*did you mean 'binary'"),
        ("é,number", "é,", "q:4: é: it has no type"),
        ("é,number", ",number", "q:4: this row has no id"),
        ("é,number", "x" * 201 + ",number", "q:4: .*limit of 200 characters"),
        ("é,number", "a\u200bb,number", "q:4: .*does not print"),
        ("How many?", "", "q:4: é: it has no text"),
        ("[0,5]|[6,9]|none", "none", "q:3: 1: a choice needs 2 to"),
        ("|none", "|[6,9]", "q:3: 1: one of its options is repeated"),
        ("[0,5]|[6,9]|none", "['a' 'b']", "q:3: 1: options: .* is not a JSON list"),
        ("rain?,", "rain?,a|b", "q:2: 01: a binary question has no options"),
        ("true", "maybe", "q:3: 1: ordered: 'maybe' is neither"),
        ("2027-01-16", "16/01/2027", "q:2: 01: round: '16/01/2027' is not a name"),
        ("id,type,text", "id,type,prompt", "q:1: it lacks the column 'text'"),
        ("01,yes", "001,yes", "a:2: there is no question '001'; did you mean '01'"),
        ("01,yes", "01,1.5", "a:2: 01: '1.5' is not yes, no, or a fraction"),
        ('"[0,5]",final', "nine,final", "a:3: 1: 'nine' is not an option"),
        ('"[0,5]",final', ",final", "a:3: 1: it is final, but has no answer"),
        (
            "1234.5",
            '"1,234"',
            "a:4: é: '1,234' is ambiguous, and the rest of its column does not decide it; write 1234 or 1.2340",
        ),
        ("1234.5", "NaN", "a:4: é: 'NaN' is not a finite number"),
        ("1234.5", "1e999", "a:4: é: .*beyond the limit"),
        ("provisional", "draft", "a:4: é: status: 'draft' is unknown"),
        ("é,1234.5", "01,no", "a:4: 01 is repeated from line 2"),
    ],
)
def test_a_bad_source_is_placed(old, new, cause, tmp_path):
    with pytest.raises(foreseal.InputError, match=cause):
        build(tmp_path, QUESTIONS.replace(old, new), ANSWERS.replace(old, new))
    assert not (tmp_path / "release").exists()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("2000.5", "-2", "s:7: é: the quantiles cross: -1.5 at 0.25 is above -2.0 at 0.75"),
        ("é,,,,0.75,2000.5\n", "", "s:6: é: no value for the level 0.75"),
        ("0.75,2000.5", "0.7,2000.5", "s:7: é: the level '0.7' is not asked for"),
        ("0.75,2000.5", "0.250,2000.5", "s:7: é: the level 0.25 is given twice"),
        ("2000.5", "inf", "s:7: é: 'inf' is not a finite number"),
        ("01,0.75", "01,75", "s:2: 01: .*looks like a percentage"),
        ("01,0.75,,,,\n", "01,0.75,,,,\n01,0.7,,,,\n", "s:3: 01 is repeated from line 2"),
        ("01,0.75", "2,0.75", "s:2: the release has no question '2'"),
        ("01,0.75,,,,", "01,,,,0.25,1", 's:2: 01: a binary question needs "p"'),
        ("none,0.25", "nine,0.25", "s:5: 1: 'nine' is not an option"),
        ("none,0.25", "none,0.5", "s:3: 1: the values sum to 1.25"),
    ],
)
def test_a_bad_forecast_is_placed(old, new, cause, clean, tmp_path):
    with pytest.raises(foreseal.InputError, match=cause):
        score(clean, tmp_path, FORECAST.replace(old, new))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"quantiles": {"0.25": 2, "0.75": 1}}, "cross"),
        ({"quantiles": {"0.25": float("nan"), "0.75": 1}}, "not a finite number"),
        ({"quantiles": {"0.25": 1, "0.75": 10**400}}, "beyond the limit"),
        ({"quantiles": {"0.25": -1e300, "0.75": 1}}, "beyond the limit"),
        ({"quantiles": {"0.25": False, "0.75": True}}, "not a finite number"),
        ({"quantiles": [1, 2]}, "must be an object"),
        ({"quantiles": {"0.25": 1, "0.75": 2}, "answer": 1}, "has both"),
    ],
)
def test_a_bad_json_forecast_is_refused(row, cause, clean, tmp_path):
    with pytest.raises(foreseal.InputError, match=f"s:1: é: .*{cause}"):
        score(clean, tmp_path, json.dumps({"id": "é", **row}))


def test_other_column_names_and_answers_beside_their_questions(tmp_path):
    table = "key,prompt,choices,label,scope\n7,Which?,\"['a', 'b']\",B,dev\n"
    columns = (
        '[questions.columns]\nid = "key"\ntext = "prompt"\noptions = "choices"\nanswer = "label"\n'
    )
    recipe = write_questions_recipe(
        tmp_path, tail=columns, sources=["q.csv"], type="choice", details=["scope"]
    )
    recipe.write_text(recipe.read_text().replace('answers = ["answers.jsonl"]\n', ""))
    (tmp_path / "q.csv").write_text(table)
    built = foreseal.build(recipe, tmp_path / "release")
    [question] = read_rows(tmp_path / "release/questions.jsonl")
    assert (question["options"], question["details"]) == (["a", "b"], {"scope": "dev"})
    assert read_rows(tmp_path / "release/references/answers.jsonl")[0]["answer"] == "b"
    assert "the column 'scope' is not read as 'scopes'" in built.warnings[0]
    with pytest.raises(
        foreseal.InputError, match="no table has the column 'batch', named for group"
    ):
        foreseal.build(recipe, tmp_path / "other", columns={"group": "batch"})


def test_the_starter_builds(cli, tmp_path):
    assert cli("init", tmp_path, "--protocol", "questions").code == 0
    assert (
        "5 all, 3 dev, 1 test" in cli("build", tmp_path / "recipe.toml", "-o", tmp_path / "r").out
    )


def test_answers_that_would_leave_every_question_open_are_not_passed_over(tmp_path):
    with pytest.raises(foreseal.InputError, match="a:1: it lacks the columns 'id' and 'answer'"):
        build(tmp_path, answers='{"id": "01", "label": "yes"}\n')
    assert build(tmp_path, answers="id,answer\n").warnings[0].endswith("a: it has no rows")
