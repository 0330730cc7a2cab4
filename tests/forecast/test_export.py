import re
import shutil

import pytest
from helpers.agents import fill
from helpers.questions import make_questions_release, some_questions
from helpers.releases import make_release, paper, read_rows, some_papers, tree, write_rows

import foreseal

CUTOFF = "2024-07-01"


def fill_template(folder, path):
    blanks = read_rows(folder / "template.jsonl")
    return write_rows(path, [{"id": (id := row.pop("id")), **fill(row, id)} for row in blanks])


def test_the_folder_has_one_cutoffs_questions_and_earlier_papers(release, pristine, cli, tmp_path):
    shutil.rmtree(release / "references")
    out = tmp_path / "out"
    assert cli("export", release, "--cutoff", CUTOFF, "-o", out).code == 0
    assert sorted(tree(out)) == [
        *("ARXIV_METADATA_NOTICE.md", "LICENSE", "README.md"),
        *("corpora/fruit.jsonl", "corpora/tools.jsonl", "questions.jsonl", "template.jsonl"),
    ]
    asked = read_rows(out / "questions.jsonl")
    due = [row["id"] for row in read_rows(release / "questions.jsonl") if row["cutoff"] == CUTOFF]
    assert sorted(row["id"] for row in asked) == sorted(due)
    assert all(row["directions"][0]["name"] in row["text"] for row in asked)
    for name in "corpora/fruit.jsonl", "corpora/tools.jsonl":
        assert read_rows(out / name) == [p for p in read_rows(release / name) if p["date"] < CUTOFF]
    assert not foreseal.check(pristine, out / "template.jsonl", cutoff=CUTOFF).forecasts
    assert foreseal.check(pristine, fill_template(out, tmp_path / "s"), cutoff=CUTOFF)


def test_papers_from_the_cutoff_on_change_no_byte(pristine, tmp_path):
    past = [each for each in some_papers() if each["date"] < CUTOFF]
    later = [paper(f"n{n}", CUTOFF, "fruit fig tools axe") for n in range(50)]
    foreseal.export(pristine, tmp_path / "one", cutoff=CUTOFF)
    foreseal.export(make_release(tmp_path, past + later), tmp_path / "two", cutoff=CUTOFF)
    assert tree(tmp_path / "one") == tree(tmp_path / "two")


def test_revised_text_is_counted_or_left_out(cli, tmp_path):
    revised = paper("revised", "2024-01-05", "fruit fig hindsight", text_date=CUTOFF)
    export = ["export", make_release(tmp_path, [*some_papers(), revised]), "--cutoff", CUTOFF, "-o"]
    assert (
        "of 1 of them is from the cutoff"
        in cli(*export, tmp_path / "kept", "--allow-later-text").out
    )
    assert cli(*export, tmp_path / "out", "--json").json["revised"] == 0
    assert b"hindsight" not in b"".join(tree(tmp_path / "out").values())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "several cutoffs.*2024-01-01, 2024-07-01, 2025-01-01"),
        (["--cutoff", "2024-07-02"], "did you mean '2024-07-01'"),
        (["--cutoff", CUTOFF, "--where", "cutoff=2025-01-01"], "several cutoffs"),
        (["--cutoff", CUTOFF, "--show", "answer"], "no key 'answer'"),
    ],
)
def test_no_options_give_two_cutoffs(options, message, pristine, cli, tmp_path):
    result = cli("export", pristine, "-o", tmp_path / "out", *options)
    assert (result.code, (tmp_path / "out").exists()) == (2, False)
    assert re.search(message, result.err)


def test_an_open_round_and_an_episode_of_ideas(open_release, ideas_release, tmp_path):
    foreseal.export(open_release, tmp_path / "round", scope="round-2099H1")
    assert foreseal.check(open_release, fill_template(tmp_path / "round", tmp_path / "s"))
    foreseal.export(ideas_release, tmp_path / "ideas", cutoff=CUTOFF)
    episode = read_rows(tmp_path / "ideas/questions.jsonl")[0]
    assert "from 2024-07-01 to 2024-10-31" in episode["text"]
    assert list(episode["form"]["ideas"][0]) == ["title", "rationale", "approach", "key_terms"]


def test_a_questions_other_columns_stay_behind_unless_they_are_named(tmp_path):
    release = make_questions_release(tmp_path, some_questions(solution="It is the second."))
    foreseal.export(release, tmp_path / "out", show=["region"])
    assert b"the second" not in b"".join(tree(tmp_path / "out").values())
    assert read_rows(tmp_path / "out/questions.jsonl")[0]["details"] == {"region": "north"}
    assert foreseal.check(release, fill_template(tmp_path / "out", tmp_path / "s"))


def test_questions_of_several_rounds_get_a_warning(tmp_path):
    questions = some_questions(1, "a", round="one") + some_questions(1, "b", round="two")
    release = make_questions_release(tmp_path, questions)
    assert "2 rounds" in foreseal.export(release, tmp_path / "both").warnings[0]
    report = foreseal.export(release, tmp_path / "one", where={"period": "one"})
    assert (report.questions, report.warnings) == (3, ())
