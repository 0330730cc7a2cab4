"""Rounds of questions, and answers that come later."""

import pytest
from helpers.questions import ROUND, play_round

import foreseal


@pytest.fixture(scope="module")
def played(tmp_path_factory, tsa):
    return play_round(tmp_path_factory.mktemp("played"), tsa)


def test_a_round_is_frozen_closed_resolved_and_ranked(played, tsa, tmp_path):
    resolved, receipts = played
    assert foreseal.verify(resolved, trust=[tsa.root])
    report = foreseal.score(resolved, receipts[0], trust=[tsa.root])
    assert (report.timing, report.scope) == ("prospective", f"round-{ROUND}")
    assert report.results["questions/binary"].brier == pytest.approx((3 * 0.49 + 5 * 0.09) / 8)
    page = foreseal.leaderboard(resolved, receipts, tmp_path / "page", trust=[tsa.root])
    assert [each.entry for each in page.boards[0].standings] == ["red", "blue"]
