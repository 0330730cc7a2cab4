"""`score` on answers that were edited, with every checksum renewed."""

import pytest
from helpers.releases import edit_rows, renew

import foreseal


@pytest.fixture
def forecast(pristine, tmp_path):
    foreseal.run(pristine, "momentum", tmp_path / "s.jsonl")
    return tmp_path / "s.jsonl"


@pytest.fixture
def forged(release):
    def flip(rows):
        next(row for row in rows if row["accepted"] == ["gain"])["accepted"] = ["loss"]

    edit_rows(release / "references/answers.jsonl", flip)
    renew(release)
    return release


def test_edited_answers_are_refused_by_default(forged, forecast, cli):
    result = cli("score", forged, forecast)
    assert (result.code, result.out) == (1, "")
    assert "references/answers.jsonl" in result.err


def test_the_digest_refuses_edited_answers(forged, pristine, forecast, cli):
    digest = foreseal.verify(pristine, quick=True).digest
    assert cli("score", pristine, forecast, "--digest", digest).code == 0
    result = cli("score", forged, forecast, "--digest", digest)
    assert (result.code, result.out) == (1, "")
    assert f"not {digest}" in result.err


def test_a_report_says_whether_the_answers_were_derived_again(pristine, forecast, cli):
    assert "not derived again" in cli("score", pristine, forecast, "--no-verify").out
    assert "its answers were derived again" in cli("score", pristine, forecast).out
    report = foreseal.score(pristine, forecast)
    assert report.verified
    assert not foreseal.score(pristine, forecast, digest=report.release).verified
    assert foreseal.score(pristine, forecast, digest=report.release, verify=True).verified


def test_a_leaderboard_refuses_edited_answers(forged, forecast, cli, tmp_path):
    assert cli("leaderboard", forged, forecast, "-o", tmp_path / "page").code == 1
    assert not (tmp_path / "page").exists()


def test_a_slow_release_says_once_how_to_skip_its_verification(
    pristine, forecast, cli, monkeypatch
):
    assert cli("score", pristine, forecast).err == ""
    monkeypatch.setattr("foreseal.evaluate.entries._SLOW_BYTES", 1000)
    assert cli("score", pristine, forecast, "--by", "field").err.count("--no-verify") == 1
    assert cli("score", pristine, forecast, "--no-verify").err == ""
