"""Sheets about a scripted judge."""

import re

import pytest
from helpers.ideas import JULY
from helpers.releases import edit_json, read_rows, reseal, write_rows
from helpers.sheets import fill_sheet, read_sheet

import foreseal

SCALES = "problem", "method", "specificity"
WHO = {"by": "A rule", "kind": "other"}


@pytest.fixture
def judge(ideas_release, ideas_server, tmp_path):
    """Of twelve target papers, the judge sees ten and passes two."""
    write_rows(tmp_path / "s", [{"id": JULY, "ideas": [{"title": "k7x0=333 k7x1=333"}]}])

    def run(name, reply_tokens=2048, **options):
        model = ideas_server.model(reply_tokens=reply_tokens)
        return foreseal.judge(
            ideas_release,
            tmp_path / "s",
            tmp_path / name,
            model=model,
            embedder="words",
            controls=False,
            **options,
        )

    return run


def key_of(row):
    return re.search(r"k\d+x\d", row["paper"])[0]


@pytest.fixture
def calibrate(judge, ideas_release, tmp_path, keys):
    judge("j", key=keys / "ed25519")
    judged = {"submission": tmp_path / "s", "judgments": tmp_path / "j"}
    foreseal.sample(ideas_release, sheet := tmp_path / "sheet.csv", **judged)
    assert len(read_rows(tmp_path / "j/episodes.jsonl")[0]["ideas"][0]["candidates"]) == 10
    said = {
        "k7x0": "323",
        "k7x2": "333",
        "k8x0": "332",
        "k10x2": "232",
    }  # the last was never judged
    fill_sheet(sheet, lambda row: dict(zip(SCALES, said.get(key_of(row), "000"), strict=True)))
    return lambda **options: foreseal.calibrate(ideas_release, sheet, **WHO, **judged, **options)


def test_agreement_and_the_matches_beyond_the_top_ten(calibrate):
    assert {name: each.estimate for name, each in calibrate().figures.items()} == pytest.approx(
        {"precision": 1 / 2, "recall": 1 / 3, "agreement": 0.7, "kappa": (0.7 - 0.62) / (1 - 0.62)}
        | {"same_problem": 0.7, "same_method": 0.6, "same_specificity": 0.7}
        | {"within_ten": 3 / 4, "beyond_ten": 1, "similar_beyond_ten": 1}
    )


def test_rows_differ_only_in_their_paper_and_carry_the_judges_rubric(
    judge, ideas_release, tmp_path
):
    judge("j")
    foreseal.sample(
        ideas_release, tmp_path / "b.csv", submission=tmp_path / "s", judgments=tmp_path / "j"
    )
    rows = read_sheet(tmp_path / "b.csv")
    (rest,) = {
        tuple(value for name, value in row.items() if name not in ("row", "paper")) for row in rows
    }
    assert (len(rows), rest[2:]) == (12, ("", "", ""))
    assert "3: they use the same mechanism" in rest[1] and "JSON" not in rest[1]


def test_a_row_needs_all_three_ratings(calibrate, tmp_path):
    fill_sheet(tmp_path / "sheet.csv", lambda row: {"method": ""})
    with pytest.raises(foreseal.InputError, match="fill in all of problem, method, specificity"):
        calibrate()


def test_a_signed_copy_carries_the_result_to_score_and_page(
    calibrate, ideas_release, tmp_path, keys
):
    with pytest.raises(foreseal.InputError, match="it is signed"):
        calibrate(copy_to=tmp_path / "copy")
    calibrate(copy_to=tmp_path / "copy", key=keys / "ed25519")
    options = {"judgments": [tmp_path / "copy"], "signers": keys / "signers", "allow_missing": True}
    report = foreseal.score(ideas_release, tmp_path / "s", **options)
    words = "labels made by A rule (12 sampled pairs): precision 50%"
    assert words in report.notes[-1] and not report.judges[0].self_judged
    foreseal.leaderboard(ideas_release, [tmp_path / "s"], tmp_path / "page", **options)
    assert words in (tmp_path / "page/index.html").read_text(encoding="utf-8")


def test_only_the_judge_that_was_measured_can_carry_it(calibrate, judge, ideas_release, tmp_path):
    made = calibrate(output=tmp_path / "c.json").calibration
    assert judge("same", calibration=tmp_path / "c.json").manifest.calibration == made
    with pytest.raises(foreseal.InputError, match="not of this judge"):
        judge("other", 99, calibration=tmp_path / "c.json")
    edit_json(tmp_path / "same/judgments.json", lambda manifest: manifest.update(judge="cheaper"))
    reseal(tmp_path / "same")
    with pytest.raises(foreseal.CheckError, match="calibration is of another judge"):
        foreseal.score(
            ideas_release, tmp_path / "s", judgments=[tmp_path / "same"], allow_missing=True
        )
