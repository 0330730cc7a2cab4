"""The first sheets and calibrations must go on being read. All is synthetic, and a rule gave the answers."""

import pytest
from helpers.releases import ROOT

import foreseal
from foreseal.protocols.papers.calibration.figures import read_calibration

FROZEN = ROOT / "tests/frozen/calibration-format-1"
JUDGED = {"submission": FROZEN / "ideas.jsonl", "judgments": FROZEN / "judgments"}


def test_a_release_with_not_terms_and_a_calibration_verifies():
    assert foreseal.verify(FROZEN / "release").verdict == "ok"


def test_judgments_with_a_calibration_score():
    options = {"judgments": [JUDGED["judgments"]], "allow_missing": True}
    (judge,) = foreseal.score(FROZEN / "release", JUDGED["submission"], **options).judges
    assert (judge.manifest.calibration, judge.result.hit) == (
        read_calibration(FROZEN / "judge.json"),
        1,
    )


@pytest.mark.parametrize(("name", "options"), [("fields", {}), ("judge", JUDGED)])
def test_a_sheet_is_drawn_again_as_it_was(name, options):
    report = foreseal.calibrate(
        FROZEN / "release", FROZEN / f"{name}.csv", by="X", kind="other", **options
    )
    assert report.calibration.strata == read_calibration(FROZEN / f"{name}.json").strata
