"""What a page's files say, and that none of it can be edited. All is synthetic."""

import csv
import math
import re
import shutil
from random import Random

import pytest
from helpers import sample_pages
from helpers.forecast_hubs import run_script
from helpers.pages import (
    ROUNDS,
    Season,
    all_yes,
    page_of,
    ranks,
    words,
    write_chances,
    yes_or_no,
    yes_release,
)
from helpers.questions import make_questions_release
from helpers.quizzes import COLOURS, NUMBERS, colours, make_quiz, sums
from helpers.releases import faults, read_rows, renew_sums, replace_in, write_rows
from helpers.sample_pages import PLACES, WEEKS, data_of, page_with_data

import foreseal
from foreseal.evaluate.page.figures import figure
from foreseal.evaluate.sheets import added_up


@pytest.fixture(scope="module")
def season(tmp_path_factory):
    return sample_pages.season(tmp_path_factory.mktemp("season"))


@pytest.fixture(scope="module")
def made(season, tmp_path_factory):
    folder = tmp_path_factory.mktemp("made") / "page"
    return folder, *page_with_data(*season, folder)


def first_table(page):
    """Each entry's cells in the first table of `results.md`, by heading."""
    text = (page / "results.md").read_text(encoding="utf-8")
    header, _, *rows = re.search(r"(^\|.*\n)+", text, re.M)[0].splitlines()
    cells = ([each.strip() for each in line.strip("|").split("|")] for line in (header, *rows))
    headings = next(cells)
    return {row[1].split()[0]: dict(zip(headings, row, strict=True)) for row in cells}


def test_the_recipes_baseline_is_the_yardstick_with_no_flag(made):
    page, results, _ = made
    [board] = results.boards
    assert board.baseline == "hub-baseline"
    assert {each.name: each.ranked_skill for each in board.standings}["hub-baseline"] == 1
    assert "“lab-good” and “lab-wide” beat the baseline, “hub-baseline”" in board.verdict[-1]
    assert first_table(page)["lab-good"]["Against the baseline"].endswith("better)")


def test_a_skill_has_one_name_and_one_figure_in_every_file(made):
    page, _, _ = made
    shown = first_table(page)
    with (page / "overall.csv").open(encoding="utf-8-sig") as file:
        rows = {row["name"]: row for row in csv.DictReader(file) if row["rank"]}
    assert len(rows) == 3
    for name, row in rows.items():
        for key, heading in (
            ("relative_skill", "Relative skill"),
            ("ranked_skill", "Ranked skill"),
        ):
            assert shown[name][heading] == figure(float(row[key]), 3)
            assert f" {shown[name][heading]} " in words(page)
    assert any(shown[name]["Relative skill"] != shown[name]["Ranked skill"] for name in rows)


@pytest.mark.parametrize(
    ("facet", "value", "where"),
    [
        ("place", PLACES["03"], {"location": "03"}),
        ("horizon", "1", {"horizon": "1"}),
        ("round", WEEKS[7], {"period": WEEKS[7]}),
    ],
)
def test_standings_for_one_part_are_those_of_a_page_of_that_slice(
    season, made, tmp_path, facet, value, where
):
    _, _, data = made
    number, values = next(
        (n, e["values"]) for n, e in enumerate(data[""]["facets"]) if e["key"] == facet
    )
    part = data[f"by-{number}"][values.index(value)]
    names = [row["name"] for row in data[""]["rows"]]
    [board] = foreseal.leaderboard(*season, tmp_path / "page", where=where).boards
    assert dict(zip(names, part["ranks"], strict=True)) == ranks(board)
    texts = {each["key"]: dict(zip(names, each["texts"], strict=True)) for each in part["columns"]}
    for each in board.standings:
        assert float(texts["wis"][each.name]) == pytest.approx(each.scores["wis"].value, abs=5e-4)
        assert texts["ranked_skill"][each.name] == figure(each.ranked_skill, 3)


def data_file(page, end):
    [path] = page.glob(f"data/????????{end}.js")
    return path


# fmt: off
EDITS = {
    "a band": ("-entries-0", lambda path: replace_in(path, '"edges":["100,', '"edges":["101,')),
    "the observed curve": ("-questions", lambda path: replace_in(path, '"numbers":[100', '"numbers":[101')),
    "a calibration": ("", lambda path: replace_in(path, "[0.5,0.5,128]", "[0.5,0.6,128]")),
    "a rank in one place": ("-by-0", lambda path: replace_in(path, '"ranks":[1,2', '"ranks":[2,1')),
    "a script after the data": ("", lambda path: replace_in(path, ");\n", ");alert(1);\n")),
    "a file left out": ("-by-1", lambda path: path.unlink()),
}
# fmt: on


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_chart_fails_with_every_checksum_renewed(season, made, tmp_path, edit):
    page = shutil.copytree(made[0], tmp_path / "page")
    end, change = EDITS[edit]
    change(path := data_file(page, end))
    (page / "page.zip").unlink()  # it would give the edit away
    renew_sums(page)
    report = foreseal.verify_page(page, release=season[0])
    assert report.verdict == "failed"
    assert f"data/{path.name}" in {path for _, path in faults(report)}


def test_the_page_as_it_was_written_verifies(season, made):
    assert foreseal.verify_page(made[0], release=season[0]).verdict == "ok"


def test_no_word_of_the_trade_stands_unexplained(made, tsa, tmp_path):
    Season(tmp_path, tsa, {"absent": (0.9, 0.9), "blue": (0.7, 0.7)}).page(tmp_path / "page")
    for page in (made[0], tmp_path / "page"):
        assert not re.findall("receipt|prospective|quicknet|derived labels", words(page))
    assert "<b>“absent”</b> leads" in (tmp_path / "page/index.html").read_text(encoding="utf-8")
    assert f"No round is open. The last deadline was {ROUNDS[1]}, 00:00 UTC" in words(
        tmp_path / "page"
    )


def test_a_page_names_who_keeps_it_and_the_command_says_what_is_missing(cli, tmp_path):
    about = {
        "maintainer": "The <b>fair</b>",
        "repository": "fair/quiz",
        "tool": "https://example.org/f.whl",
    }
    assert (
        page_of(yes_release(tmp_path, dataset=about), tmp_path, {"red": [0.6] * 12}).unnamed == ()
    )
    text = words(tmp_path / "page")
    assert "This benchmark is kept by The <b>fair</b>" in text
    assert "pip install https://example.org/f.whl" in text
    assert "foreseal verify page.zip --release hf://datasets/fair/quiz" in text

    bare = yes_release(tmp_path / "bare", dataset={"maintainer": "The fair"})
    said = cli("leaderboard", bare, tmp_path / "red.jsonl", "-o", tmp_path / "other").out
    assert re.findall(r"^  (\w+)  +where", said, re.M) == ["repository", "tool"]


def test_an_output_is_published_cut_to_its_end_and_scores_as_before(tmp_path):
    release = make_quiz(tmp_path, {"test.jsonl": sums(2)}, **NUMBERS)
    outputs = ["Nothing twice.\nA: 0", "Hm. " * 1000 + "A: 3"]
    rows = [{"id": str(n), "output": each, "notes": "private"} for n, each in enumerate(outputs)]
    entry = write_rows(tmp_path / "model.jsonl", rows)
    _, data = page_with_data(release, [entry], page := tmp_path / "page")
    assert data["entries-0"][0]["outputs"] == [outputs[0], f"…{outputs[1][-1999:]}"]
    assert "private" not in str(read_rows(page / "entries/model.jsonl"))
    assert '"accuracy": 0.5' in run_script(release, page / "entries/model.jsonl").stdout
    assert foreseal.verify_page(page, release=release).verdict == "ok"


@pytest.mark.parametrize("answer_is", ["index", "letter", "option"])
def test_a_page_verifies_however_its_models_spelt_their_answers(tmp_path, answer_is):
    spell = {"index": int, "letter": "ABCD".__getitem__, "option": COLOURS.__getitem__}[answer_is]
    rows = [row | {"answer": spell(row["answer"])} for row in colours(60)]
    release = make_quiz(tmp_path, {"q.jsonl": rows}, type="choice", answer_is=answer_is)
    replies = [
        2,
        "2",
        "C",
        " (C) ",
        "blue",
        "ANSWER: C",
        "no idea",
        "",
        None,
        "e\u0301 " * 999,
        ["C"],
    ]
    random = Random(0)
    entries = [
        write_rows(
            tmp_path / f"{key}.jsonl",
            [{"id": str(n), key: random.choice(replies)} for n in range(60)],
        )
        for key in ("answer", "output")
    ]
    assert len(foreseal.leaderboard(release, entries, tmp_path / "page").boards[0].standings) == 2
    assert foreseal.verify_page(tmp_path / "page", release=release).verdict == "ok"


def test_the_overall_figure_of_several_sets_is_a_loss_and_each_set_has_standings(tmp_path):
    asked = [each | {"scopes": ["near" if n < 2 else "far"]} for n, each in enumerate(yes_or_no(6))]
    release = make_questions_release(tmp_path, asked, all_yes(asked), overall=["near", "far"])
    entry = write_chances(tmp_path / "red.jsonl", [1, 1, 0.5, 0.5, 0.5, 0.5])
    _, data = page_with_data(release, [entry], page := tmp_path / "page")
    html = (page / "index.html").read_text(encoding="utf-8")
    assert 'data-key="overall" data-best="lowest"' in html
    assert "<td>0.125</td>" in html  # no link, since no question has such a score
    assert [each["columns"][0]["texts"] for each in data["by-0"]] == [["0.250"], ["0.000"]]


def test_an_answer_that_was_amended_is_shown_with_its_correction(tsa, tmp_path):
    season = Season(tmp_path, tsa, {"red": (0.9, 0.4)})
    rows = [{"id": "r0-0", "answer": "no"}, {"id": "r0-1", "status": "void", "reason": "Unclear"}]
    changes = {"answers": [write_rows(tmp_path / "fix.jsonl", rows)], "trust": [tsa.root]}
    foreseal.amend(season.release, tmp_path / "next", version="3", reason="A slip", **changes)
    _, data = page_with_data(
        tmp_path / "next", season.all_but(), tmp_path / "page", trust=[tsa.root]
    )
    assert data["questions"]["answers"][:3] == [
        "Yes (as it counts for the rank; later corrected to No)",
        "Yes (as it counts for the rank; later made void)",
        "Yes",
    ]


def test_a_forfeited_question_is_not_called_answered(tsa, tmp_path):
    season = Season(tmp_path, tsa, {"red": (0.9, 0.4), "new": (None, 0.5)})
    season.page(tmp_path / "page", season.all_but((ROUNDS[1], "red")))
    assert first_table(tmp_path / "page")["red"]["Scored"] == "100% (16 questions)"


def test_a_hidden_page_gives_the_step_of_an_unbounded_score_and_says_how_to_enter(tmp_path):
    asked = [
        {"id": f"q{n}", "type": "number", "text": f"Synthetic count {n}?", "scopes": ["test"]}
        for n in range(40)
    ]
    answers = [{"id": each["id"], "answer": 0} for each in asked]
    release = make_questions_release(tmp_path, asked, answers, quantiles=[0.5], withhold=["test"])
    entry = write_rows(
        tmp_path / "red.jsonl", [{"id": q["id"], "quantiles": {0.5: 100}} for q in asked]
    )
    foreseal.leaderboard(release, [entry], tmp_path / "page", private=tmp_path / "private")
    assert "near the best to a step of 12.8." in words(tmp_path / "page")
    assert "To enter, get the release" in words(tmp_path / "page")


def test_a_teams_notes_of_several_rounds_are_added_up():
    notes = ["void: 2", "provisional: 1,000", "void: 3", "no key", "provisional: 5", "no key"]
    assert added_up(notes) == ("void: 5", "provisional: 1,005", "no key")


def test_no_data_holds_a_forecast_of_an_open_question(tmp_path):
    questions = [
        {"id": f"q{n}", "type": "number", "text": f"Synthetic count {n}?"} for n in range(3)
    ]
    answers = [{"id": id, "answer": 5} for id in ("q0", "q1")]
    release = make_questions_release(tmp_path, questions, answers, quantiles=[0.25, 0.5, 0.75])
    medians = {"q0": 4, "q1": 6, "q2": 987654}
    rows = [
        {"id": id, "quantiles": {0.25: q - 1, 0.5: q, 0.75: q + 1}} for id, q in medians.items()
    ]
    foreseal.leaderboard(release, [write_rows(tmp_path / "red.jsonl", rows)], tmp_path / "page")
    data = str(data_of(tmp_path / "page"))
    assert "'edges': ['4,6', '3,5', '5,7']" in data
    assert "98765" not in data


@pytest.mark.parametrize("baseline", ["tiny", "huge"])
def test_a_baseline_with_an_extreme_loss_gives_no_ratio_and_the_same_ranks(tmp_path, baseline):
    questions = [
        {"id": f"q{n}", "type": "number", "text": f"Synthetic count {n}?"} for n in range(3)
    ]
    answers = [{"id": each["id"], "answer": 0} for each in questions]
    settings = {"quantiles": [0.5], "dataset": {"rank_by": "relative_skill"}}
    release = make_questions_release(tmp_path, questions, answers, **settings)
    entries = [
        write_rows(
            tmp_path / f"{name}.jsonl",
            [{"id": q["id"], "quantiles": {0.5: error}} for q in questions],
        )
        for name, error in {"tiny": 1e-250, "usual": 1, "huge": 1e99}.items()
    ]
    [board] = foreseal.leaderboard(release, entries, tmp_path / "page", baseline=baseline).boards
    assert ranks(board) == {"tiny": 1, "usual": 2, "huge": 3}
    skills = {each.name: each.relative_skill for each in board.standings}
    assert skills[baseline] == 1
    assert (skills["huge"] is None) == (baseline == "tiny")
    assert all(math.isfinite(each) for each in skills.values() if each is not None)
    assert foreseal.verify_page(tmp_path / "page", release=release).verdict == "ok"
