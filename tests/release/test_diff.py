import shutil

import pytest
from helpers.questions import answers_to, make_questions_release, some_questions
from helpers.releases import make_release, paper, read_rows, replace_in, some_papers, write_rows

import foreseal

CORE = {"books": {"fruit": {"core": True}}}


def test_a_new_version_number_alone_keeps_scores_comparable(pristine, cli, tmp_path):
    new = make_release(tmp_path, dataset={"version": "2"}, **CORE)
    report = foreseal.diff(pristine, new)
    assert (report.comparable, bool(report.papers), report.rules, report.flipped) == (
        True,
        False,
        (),
        (),
    )
    assert cli("diff", pristine, new).out.startswith(
        "Scores are comparable: every old scope has the same questions and answers."
    )


def test_papers_and_flipped_answers_are_named(pristine, tmp_path):
    uncovered = [
        each for each in some_papers() if each["abstract"] == "fruit" and each["date"] > "2023"
    ]
    papers = [each for each in some_papers() if each not in uncovered[:2]] + [
        uncovered[1] | {"title": "New"}
    ]
    papers += [paper(f"new{n:02}", "2024-12-01", "tools axe") for n in range(30)]
    new = make_release(tmp_path, papers, **CORE)
    report = foreseal.diff(pristine, new)
    assert report.papers.added == report.omitted == tuple(f"new{n:02}" for n in range(30))
    assert (report.papers.removed, report.papers.changed) == (
        (uncovered[0]["id"],),
        (uncovered[1]["id"],),
    )
    before, after = (read_rows(each / "references/answers.jsonl") for each in (pristine, new))
    flipped = {
        old["id"]
        for old, now in zip(before, after, strict=True)
        if old["accepted"] != now["accepted"]
    }
    assert {id for id in report.flipped if "/shares/" not in id} == flipped != set()
    assert "tools/forecast/shares/2024H2" in set(report.answers.changed) - set(
        report.flipped
    )  # same ranking
    assert report.summary.startswith("Scores are not comparable, except on auxiliary, core: ")

    shutil.rmtree(new / "corpora")
    assert foreseal.diff(pristine, new).papers is None


def test_a_changed_rule_is_shown_and_ends_comparability(pristine, tmp_path):
    report = foreseal.diff(
        pristine,
        make_release(tmp_path, books={"fruit": {"core": True, "terms": ["fruit", "berry"]}}),
    )
    assert (report.comparable, report.comparable_scopes) == (False, ())
    assert report.rules == (
        "attention > codebooks > fruit > terms is ['fruit', 'berry'], but the old gives ['fruit']",
    )


def test_late_papers_are_told_from_omissions(open_release, tmp_path):
    late, hidden = paper("late", "2098-03-01", "fruit"), paper("hidden", "2098-03-01", "fruit")
    source = write_rows(tmp_path / "source.jsonl", [*some_papers(range(2097, 2100)), late])
    foreseal.resolve(
        open_release, tmp_path / "next", sources=[source], until="2099-07-01", version="2"
    )
    foreseal.build(
        tmp_path / "next/recipe.json",
        tmp_path / "mine",
        sources=[source, write_rows(tmp_path / "more", [hidden])],
    )
    report = foreseal.diff(tmp_path / "next", tmp_path / "mine")
    assert (report.late, report.omitted, report.comparable) == (("late",), ("hidden",), True)
    resolved = foreseal.diff(open_release, tmp_path / "next")
    assert (resolved.omitted, resolved.flipped, resolved.comparable) == ((), (), False)
    assert resolved.questions.added


def test_other_folders_are_compared_by_their_real_files(tmp_path):
    for name, files in {
        "old": {"a": "1", "b": "1", "c": "1"},
        "new": {"b": "1", "c": "1", "d": "1"},
    }.items():
        (tmp_path / name).mkdir()
        for file, text in files.items():
            (tmp_path / name / file).write_text(text)
        foreseal.seal(tmp_path / name)
    (tmp_path / "new/c").write_text("edited after sealing")
    report = foreseal.diff(tmp_path / "old", tmp_path / "new")
    assert (report.kind, report.files.added, report.files.removed, report.files.changed) == (
        "folder",
        ("d",),
        ("a",),
        ("c",),
    )


def test_a_damaged_release_is_not_called_the_same(pristine, release):
    replace_in(release / "corpora/fruit.jsonl", "A study", "B study")
    with pytest.raises(foreseal.CheckError, match=r"fruit\.jsonl"):
        foreseal.diff(pristine, release)


def test_a_paper_of_the_round_that_was_given_an_early_date_is_omitted_and_not_late(
    open_release, tmp_path
):
    papers, hidden = some_papers(range(2097, 2100)), paper("hidden", "2099-03-01", "fruit fig")
    misdated = write_rows(tmp_path / "theirs", [*papers, hidden | {"date": "2098-03-01"}])
    foreseal.resolve(
        open_release, tmp_path / "next", sources=[misdated], until="2099-07-01", version="2"
    )
    assert "hidden" in next(tmp_path.glob("next/lineage/*/late.jsonl")).read_text()
    true = write_rows(tmp_path / "true", [*papers, hidden])
    foreseal.build(tmp_path / "next/recipe.json", tmp_path / "mine", sources=[true])
    report = foreseal.diff(tmp_path / "next", tmp_path / "mine")
    assert (report.late, report.omitted) == ((), ("hidden",))
    assert foreseal.diff(tmp_path / "mine", tmp_path / "next").late == ()


def test_a_scope_that_gained_an_answer_is_not_comparable(tmp_path):
    questions = some_questions()
    old = make_questions_release(tmp_path / "old", questions, answers_to(questions)[1:])
    report = foreseal.diff(old, make_questions_release(tmp_path / "new", questions))
    assert (report.comparable, report.comparable_scopes) == (False, ("test",))
