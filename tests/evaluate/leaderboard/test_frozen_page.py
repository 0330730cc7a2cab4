"""A page that an earlier version wrote must go on verifying, whole. They are synthetic."""

import pytest
from helpers.releases import ROOT

import foreseal

FROZEN = ROOT / "tests/frozen"


def test_a_page_of_format_1_verifies():
    report = foreseal.verify_page(
        FROZEN / "page-format-1",
        release=FROZEN / "format-1/release",
        trust=[FROZEN / "format-1/root.pem"],
    )
    assert (report.verdict, report.checks[-1].name) == ("ok", "rendering")


@pytest.mark.parametrize(
    ("example", "overclaims"), [("page-format-1-rounds", True), ("page-format-2", False)]
)
def test_a_page_of_plain_entries_over_several_rounds_verifies(example, overclaims):
    report = foreseal.verify_page(FROZEN / example / "page", release=FROZEN / example / "release")
    assert (report.verdict, report.checks[-1].name) == ("ok", "rendering")
    assert any("claimed too much" in each for each in report.not_checked) == overclaims


@pytest.mark.parametrize("page", ["hub/page", "hub/page/page.zip", "quiz/page"])
def test_a_page_of_format_4_verifies_word_for_word(page):
    example = FROZEN / "page-format-4"
    report = foreseal.verify_page(example / page, release=example / page.split("/")[0] / "release")
    assert (report.verdict, report.checks[-1].name) == ("ok", "rendering")
