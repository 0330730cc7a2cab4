"""What cannot be undone is refused while it is too early, or while the sources have a hole."""

from contextlib import nullcontext
from datetime import date, timedelta

import pytest
from helpers.locked import public_line
from helpers.questions import (
    ROUND_TABLE,
    make_open_questions_release,
    make_questions_release,
    some_questions,
)
from helpers.releases import make_release, paper, some_papers, toml, write_rows

import foreseal
from foreseal.protocols.papers.corpus.holes import require_no_hole
from foreseal.schemas.times import Window

REAL = {"synthetic": False}  # the data is made up all the same


@pytest.fixture
def release(tmp_path, setting):
    rules = toml(
        {"organiser": public_line(setting.organiser), "known_from": "2099-01-16T00:00:00Z"}
    )
    return make_open_questions_release(tmp_path, rules, dataset=REAL)


def test_a_real_round_is_not_closed_before_its_deadline(release, tsa, tmp_path):
    foreseal.freeze(release, tmp_path / "forecast.jsonl", tmp_path / "red", team="red", **tsa.use)
    with pytest.raises(foreseal.InputError, match="close it after that deadline"):
        foreseal.close(release, [tmp_path / "red"], tmp_path / "roster", **tsa.use)
    assert not (tmp_path / "roster").exists()


def test_a_real_round_is_not_answered_before_it_closes_but_a_question_may_be_voided(
    release, setting, tmp_path
):
    options = {"version": "2", "key": setting.organiser, **setting.tsa.use}
    with pytest.raises(foreseal.InputError, match="cannot have answers before then"):
        foreseal.resolve(
            release, tmp_path / "next", answers=[tmp_path / "outcome.jsonl"], **options
        )
    void = write_rows(
        tmp_path / "void.jsonl", [{"id": "r-b0", "status": "void", "reason": "Unclear"}]
    )
    assert foreseal.resolve(release, tmp_path / "next", answers=[void], **options)


def test_nor_is_it_built_with_answers(tmp_path):
    with pytest.raises(foreseal.InputError, match="cannot have answers before then"):
        make_questions_release(
            tmp_path, some_questions(round="2099-01-16"), tail=ROUND_TABLE, dataset=REAL
        )


def monthly():
    return [
        paper(f"p{y}-{m}", f"{y}-{m:02}-28", "fruit fig tools saw")
        for y in (2022, 2023, 2024)
        for m in range(1, 13)
    ]


@pytest.mark.parametrize("papers", [some_papers(), monthly()], ids=["every few days", "monthly"])
@pytest.mark.parametrize(
    "hole", [("2024-08", "2024-11"), ("2024-07", "2024-09"), ("2024-11", "2025")]
)
def test_a_hole_in_the_sources_is_refused(papers, hole, cli, tmp_path):
    release = make_release(tmp_path, papers, corpus={"until": "2024-07-01"})
    holed = write_rows(
        tmp_path / "holed", [p for p in papers if not hole[0] <= p["date"] < hole[1]]
    )
    command = [
        "resolve",
        release,
        "--until",
        "2025-01-01",
        "--version",
        "2",
        "-o",
        tmp_path / "next",
    ]
    result = cli(*command, "--source", holed)
    assert (result.code, "no paper is dated" in result.err, (tmp_path / "next").exists()) == (
        2,
        True,
        False,
    )
    assert cli(*command, "--source", holed, "--allow-gaps").code == 0
    assert (
        cli(*command[:-1], tmp_path / "whole", "--source", tmp_path / "inputs/papers.jsonl").code
        == 0
    )


@pytest.mark.parametrize(("usual", "march", "thin"), [(10, 1, True), (10, 2, False), (1, 1, False)])
def test_a_month_with_a_trickle_of_papers_is_a_hole_too(usual, march, thin):
    days = [date(2024, 1, 1) + timedelta(n) for n in range(466)]
    window = Window(date(2025, 1, 1), days[-1] + timedelta(1))
    earlier = {day: usual for day in days if day < window.start}
    new = {day: march if day.month == 3 else usual for day in days if day >= window.start}
    with pytest.raises(foreseal.InputError, match="2025-03 has 31") if thin else nullcontext():
        require_no_hole(earlier, new, window)
