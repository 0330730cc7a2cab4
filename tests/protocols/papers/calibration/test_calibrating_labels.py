"""Sheets about a release's labels, with a truth that the synthetic papers spell out."""

import json
import re
import shutil

import openpyxl
import pytest
from helpers.releases import edit_json, faults, paper, renew, replace_in, write_recipe, write_rows
from helpers.sheets import fill_sheet, read_sheet, write_sheet

import foreseal

# `xpear` marks a paper that truly is about pears, and no term matches it.
TEXTS = ["fruit xfruit apple xapple"] * 6 + ["fruit xfruit apple xpear"] * 2
TEXTS += ["fruit xfruit xpear", "fruit pear xpear xtools", "tools xtools saw xsaw"]
PAPERS = [paper(f"p{n}", "2023-08-03", text) for n, text in enumerate(TEXTS)]
WHO = {"by": "A rule", "kind": "other"}


def truth(row):
    about = re.search(r"about: (\w+)", row["question"])[1].lower()
    return {"answer": "yes" if f"x{about}" in row["paper"] else "no"}


def estimates(report):
    return {name: each.estimate for name, each in report.figures.items()}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labels")
    foreseal.build(write_recipe(folder / "inputs", PAPERS), folder / "release")
    foreseal.sample(folder / "release", folder / "sheet.csv")
    fill_sheet(folder / "sheet.csv", truth)
    foreseal.calibrate(
        folder / "release", folder / "sheet.csv", folder / "inputs/checked.json", **WHO
    )
    replace_in(
        folder / "inputs/recipe.toml", "[corpus]", '[corpus]\ncalibrations = ["checked.json"]'
    )
    foreseal.build(folder / "inputs/recipe.toml", folder / "calibrated")
    return folder


RIGHT = {"precision": 8 / 10, "recall": 8 / 11}


def test_a_sheet_of_every_pair_gives_the_truth_and_no_width(made, cli):
    arguments = ["calibrate", made / "release", made / "sheet.csv", "--by", "X", "--kind", "model"]
    figures = cli(*arguments, "--json").json["figures"]
    assert figures == {
        name: {"estimate": value, "interval": [value] * 2} for name, value in RIGHT.items()
    }
    assert "model-labelled" in cli(*arguments).out


def test_fields_are_checked_against_the_papers_of_other_fields(made, tmp_path, cli):
    assert "fields" in cli("sample", made / "release", "--fields", "-o", tmp_path / "s.csv").out
    report = foreseal.calibrate(made / "release", fill_sheet(tmp_path / "s.csv", truth), **WHO)
    assert estimates(report) == {"precision": 10 / 11, "recall": 10 / 11}


def test_a_seed_fixes_the_rows(made, tmp_path):
    for name, seed in {"a": 0, "b": 0, "c": 1}.items():
        foreseal.sample(made / "release", tmp_path / f"{name}.csv", size=12, seed=seed)
    a, b, c = (
        [(r["paper"], r["question"]) for r in read_sheet(tmp_path / f"{n}.csv")] for n in "abc"
    )
    assert (len(a), a == b, a == c) == (12, True, False)
    with pytest.raises(foreseal.InputError, match="never overwritten"):
        foreseal.sample(made / "release", tmp_path / "a.csv")


def test_a_sheet_is_the_same_whatever_the_verdicts_but_for_its_hashes(made, tmp_path):
    recipe = write_recipe(tmp_path / "inputs", PAPERS)
    replace_in(tmp_path / "inputs/codebooks/fruit.toml", '["apple"]', '["xpear"]')
    foreseal.build(recipe, tmp_path / "other")
    sheets = []
    for number, release in enumerate([made / "release", tmp_path / "other"]):
        foreseal.sample(release, tmp_path / f"{number}.csv")
        rows = read_sheet(tmp_path / f"{number}.csv")
        ids = [row.pop("row") for row in rows]
        assert ids == sorted(ids) and {id[:-12] for id in ids} == {"d0-200-"}
        sheets.append(sorted(map(str, rows)))
    assert sheets[0] == sheets[1]
    with pytest.raises(foreseal.InputError, match="drawn from other labels"):
        foreseal.calibrate(tmp_path / "other", made / "sheet.csv", **WHO)


def test_cells_stay_text_and_a_workbook_comes_back(tmp_path):
    titles = ["=1+1", "+A1", "-2", "@SUM(A1)", "1984", "May 2020", 'a;=1,"=2\n=3\x07']
    papers = [
        paper(f"p{n}", "2023-08-03", "fruit apple xapple", title=t) for n, t in enumerate(titles)
    ]
    foreseal.build(write_recipe(tmp_path / "inputs", papers), release := tmp_path / "release")
    for name in ("s.csv", "s.xlsx"):
        foreseal.sample(release, tmp_path / name)
    assert not re.search(r'(^|[;,\t])"*[=+@-]', (tmp_path / "s.csv").read_text("utf-8-sig"), re.M)
    book = openpyxl.load_workbook(tmp_path / "s.xlsx")
    for id, text, question, answer in book.active.iter_rows(min_row=2):
        assert {(cell.data_type, cell.value[0].isalpha()) for cell in (id, text, question)} == {
            ("s", True)
        }
        answer.value = truth({"paper": text.value, "question": question.value})["answer"] == "yes"
    book.save(tmp_path / "s.xlsx")
    assert estimates(foreseal.calibrate(release, tmp_path / "s.xlsx", **WHO)) == {
        "precision": 1,
        "recall": 1,
    }


@pytest.mark.parametrize(
    ("yes", "no"), [(" Yes ", "NO"), ("y", "n"), ("1.0", "0"), ("TRUE", "FALSE")]
)
@pytest.mark.parametrize(
    "how", [{"delimiter": ";", "encoding": "cp1252"}, {"delimiter": "\t", "encoding": "utf-16"}]
)
def test_a_sheet_is_read_as_people_save_it(yes, no, how, made, tmp_path):
    rows = [
        {"Notes": "é", "Answer ": yes if row["answer"] == "yes" else no, "Row": row["row"].upper()}
        for row in reversed(read_sheet(made / "sheet.csv"))
    ]
    sheet = write_sheet(tmp_path / "s.txt", rows + rows[:1], **how)
    assert estimates(foreseal.calibrate(made / "release", sheet, **WHO)) == RIGHT


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (
            lambda rows: rows[1].update(answer="maybe"),
            "s.csv:3: answer is 'maybe'; write one of yes, no",
        ),
        (lambda rows: rows[1].update(row="17"), "s.csv:3: '17' is no id"),
        (lambda rows: rows[1].update(row="d1-200-" + "0" * 12), "s.csv:3: .* from another sheet"),
        (
            lambda rows: rows.extend(rows[0] | {"answer": a} for a in "yn"),
            "another answer; keep one",
        ),
        (lambda rows: [row.update(answer="") for row in rows], "0 answers in 42 rows"),
        (lambda rows: [row.pop("answer") for row in rows], "no column 'answer'"),
        (lambda rows: [row.pop("row") for row in rows], "no column 'row'"),
        (lambda rows: rows[0].update(row="d0-999999999-" + "0" * 12), "from 10 to 10,000 rows"),
    ],
)
def test_a_spoilt_sheet_is_refused(spoil, words, made, tmp_path):
    spoil(rows := read_sheet(made / "sheet.csv"))
    with pytest.raises(foreseal.InputError, match=words):
        foreseal.calibrate(made / "release", write_sheet(tmp_path / "s.csv", rows), **WHO)


def test_rows_that_were_skipped_or_deleted_stay_on_record(made, tmp_path, cli):
    rows = read_sheet(made / "sheet.csv")[1:]
    rows[0]["answer"] = "?"
    shown = cli(
        "calibrate",
        made / "release",
        write_sheet(tmp_path / "s", rows),
        "--by",
        "X",
        "--kind",
        "people",
    )
    assert "42 sampled pairs, of which 40 got an answer" in " ".join(shown.out.split())
    assert "2 rows of 42 had no answer" in shown.out


def test_a_release_carries_its_calibration_to_its_card_page_and_children(made, tmp_path):
    release = made / "calibrated"
    assert foreseal.verify(release).verdict == "ok"
    assert "| recall | 73% | 73% to 73% |" in (release / "README.md").read_text()
    assert "calibrations" not in (made / "release/recipe.json").read_text()
    source = write_rows(tmp_path / "new", [paper("new", "2025-01-02", "fruit fig")])
    foreseal.resolve(
        release, child := tmp_path / "child", sources=[source], until="2025-01-03", version="2"
    )
    assert foreseal.verify(child).verdict == "ok"
    foreseal.run(child, "uniform", tmp_path / "entry.jsonl")
    foreseal.leaderboard(child, [tmp_path / "entry.jsonl"], tmp_path / "page")
    page = (tmp_path / "page/index.html").read_text(encoding="utf-8")
    assert "labels made by A rule (42 sampled pairs): precision 80% (80% to 80%)" in page


def test_a_calibration_does_not_outlive_the_labels_that_it_measured(made, tmp_path):
    inputs = shutil.copytree(made / "inputs", tmp_path / "inputs")
    replace_in(inputs / "codebooks/fruit.toml", '["pear"]', '["xpear"]')
    with pytest.raises(
        foreseal.InputError, match=r"recipe.toml:\d+: corpus.calibrations: .* other labels"
    ):
        foreseal.build(inputs / "recipe.toml", tmp_path / "out")
    replace_in(inputs / "recipe.toml", '"checked.json"', "")
    foreseal.build(inputs / "recipe.toml", out := tmp_path / "out")
    borrowed = json.loads((inputs / "checked.json").read_text())
    edit_json(out / "recipe.json", lambda recipe: recipe.update(calibrations=[borrowed]))
    renew(out)
    assert ("derivation", "recipe.json") in faults(foreseal.verify(out))


def test_an_amendment_can_add_a_calibration_but_not_keep_a_stale_one(made, tmp_path):
    inputs = shutil.copytree(made / "inputs", tmp_path / "inputs")
    options = {"version": "2", "reason": "Checked", "recipe": inputs / "recipe.toml"}
    foreseal.amend(made / "release", tmp_path / "next", **options)
    assert foreseal.verify(tmp_path / "next").verdict == "ok"
    assert "A rule" in (tmp_path / "next/README.md").read_text()
    replace_in(inputs / "codebooks/fruit.toml", '["pear"]', '["xpear"]')
    with pytest.raises(foreseal.InputError, match="other labels"):
        foreseal.amend(made / "calibrated", tmp_path / "stale", **options)


def test_impossible_counts_are_refused(made, tmp_path):
    inputs = shutil.copytree(made / "inputs", tmp_path / "inputs")
    edit_json(inputs / "checked.json", lambda record: record["strata"]["accepted"].update(yes=11))
    with pytest.raises(foreseal.InputError, match="yes <= answered"):
        foreseal.build(inputs / "recipe.toml", tmp_path / "out")
