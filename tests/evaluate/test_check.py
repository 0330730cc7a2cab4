import shutil

import pytest
from helpers.questions import ROUND, make_open_questions_release
from helpers.releases import read_rows, write_rows

import foreseal


def test_a_good_file_for_an_open_round_is_valid_though_it_has_no_score(open_release, cli):
    good = open_release.parent / "forecast.jsonl"
    result = cli("check", open_release, good, "--json")
    assert (result.code, result.json["scope"], result.json["forecasts"]) == (0, "round-2099H1", 9)
    assert "foreseal check" in cli("score", open_release, good, "--scope", "round-2099H1").err


def test_every_problem_is_listed_at_once(open_release, cli, tmp_path):
    rows = read_rows(open_release.parent / "forecast.jsonl")
    dropped = rows.pop(0)
    rows[1]["p_gain"] = 70
    path = write_rows(tmp_path / "s", [*rows, rows[0], *({"id": f"x{n}"} for n in range(12))])
    result = cli("check", open_release, path)
    assert (result.code, result.out.splitlines()[0]) == (1, "INVALID, with 15 problems")
    for words in ("s:2: ", "percentage", "s:9: ", "repeated", "'x11'", f"for {dropped['id']}"):
        assert words in result.out


@pytest.mark.parametrize("content", [b"", b"garbage\n", b"\0\1\2", b"id,option,probability\n"])
def test_garbage_is_invalid(content, open_release, tmp_path):
    (tmp_path / "s").write_bytes(content)
    report = foreseal.check(open_release, tmp_path / "s")
    assert (bool(report), len(report.problems), report.forecasts) == (False, 1, 0)


def test_it_needs_no_answers_and_takes_a_slice(release, tmp_path):
    foreseal.run(release, "uniform", tmp_path / "s", from_cutoff="2024-07-01")
    shutil.rmtree(release / "references")
    assert foreseal.check(release, tmp_path / "s").missing == 9
    assert foreseal.check(release, tmp_path / "s", from_cutoff="2024-07-01")


@pytest.mark.parametrize("optional", [False, True])
def test_a_round_of_questions_may_be_skipped_only_if_they_are_optional(optional, tmp_path):
    release = make_open_questions_release(tmp_path, optional=optional, baseline="naive")
    write_rows(tmp_path / "s", read_rows(tmp_path / "forecast.jsonl")[1:])
    report = foreseal.check(release, tmp_path / "s")
    assert (report.valid, report.scope, report.missing) == (optional, f"round-{ROUND}", 1)
