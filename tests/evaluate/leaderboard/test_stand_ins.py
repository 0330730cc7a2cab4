"""Skipping a question, or missing a round, gains nothing."""

import pytest
from helpers.contest import Contest, rows, standings
from helpers.pages import page_of, ranks, words, yes_or_no, yes_release
from helpers.questions import LEVELS, make_questions_release
from helpers.releases import write_rows

import foreseal


def around(centre, width=1):
    return {"quantiles": {str(level): centre + width * (level - 0.5) for level in LEVELS}}


def test_a_copy_that_skips_the_closest_games_does_not_win(tmp_path):
    honest = [0.9] * 9 + [0.6] * 3
    entries = {"honest": honest, "copy": honest[:9] + [None] * 3, "other": [0.8] * 12}
    [board] = page_of(yes_release(tmp_path, optional=True), tmp_path, entries).boards
    assert (ranks(board), board.ranked_by) == ({"other": 1, "honest": 2, "copy": 3}, "score")
    copy = board.standings[2]
    assert (copy.filled, copy.ranked_score.value) == (3, pytest.approx((9 * 0.01 + 3 * 0.25) / 12))
    assert copy.scores["brier"].value == pytest.approx(0.01)
    assert copy.cautions == ("same forecasts as honest, with some left out",)
    assert "counts as the forecast that needs no skill" in words(tmp_path / "page")


def test_a_second_entry_that_skips_cannot_reverse_two_whole_ones(tmp_path):
    whole = {"rival": [0.7] * 9 + [0.9] * 3, "favourite": [0.9] * 9 + [0.3] * 3}
    helper = {"helper": [0.5] * 9 + [None] * 3}
    release = yes_release(tmp_path, optional=True)
    [by_hub] = page_of(release, tmp_path / "hub", whole | helper, rank_by="relative_skill").boards
    [board] = page_of(release, tmp_path, whole | helper).boards
    assert (by_hub.leader, board.leader) == ("favourite", "rival")
    assert "the forecast hub's own rule" in words(tmp_path / "hub/page")
    skills = [
        {each.name: each.relative_skill for each in table.standings} for table in (board, by_hub)
    ]
    assert skills[0] == skills[1]


def test_a_team_that_misses_a_round_stays_ranked(tmp_path, tsa, keys):
    contest = Contest(tmp_path, tsa, ("r1", "r2"))
    contest.play("r1", steady=[0.7] * 12, once=[0.99] * 12).play("r2", steady=[0.7] * 12)
    contest.resolve(rows("r1", ["yes"] * 12) + rows("r2", ["yes"] * 12))
    table = standings(contest.page())
    assert ranks(table) == {"steady": 1, "once": 2}
    assert table.standings[1].ranked_score.value == pytest.approx((0.0001 + 0.25) / 2)


def test_an_optional_round_of_numbers_needs_a_baseline(tmp_path, tsa, keys):
    with pytest.raises(
        foreseal.InputError, match="r1 lets entries skip numbers, so it needs a `baseline`"
    ):
        Contest(tmp_path, tsa, type="number", optional=True)


@pytest.mark.parametrize("place", [{"table": 'baseline = "naive"\n'}, {"baseline": "naive"}])
def test_a_skipped_number_counts_as_the_baselines(tmp_path, tsa, keys, place):
    contest = Contest(tmp_path, tsa, type="number", optional=True, **place)
    contest.enter("naive", [around(14)] * 12, key="organiser")
    contest.enter("naive", [around(10)] * 12, key="squatter")
    contest.play(whole=[around(11)] * 12, skipper=[around(10.5)] * 6 + [None] * 6)
    contest.resolve(rows("r1", [10] * 12))
    table = standings(contest.page())
    by_name = {each.name: each for each in table.standings}
    own, naive = (by_name[name].scores["wis"].value for name in ("skipper", "naive"))
    assert by_name["skipper"].ranked_score.value == pytest.approx((own + naive) / 2)
    assert (by_name["whole"].rank < by_name["skipper"].rank, table.stand_ins) == (
        True,
        ("baseline",),
    )


@pytest.mark.parametrize("baseline", ["made afterwards", "skips too"])
def test_without_its_baseline_a_skipper_is_last_and_the_lead_is_not_settled(
    tmp_path, tsa, keys, baseline
):
    contest = Contest(tmp_path, tsa, type="number", optional=True, baseline="naive")
    if baseline == "skips too":
        contest.enter("naive", [around(14)] * 3 + [None] * 9)
    contest.play(whole=[around(11)] * 12, skipper=[around(10.5)] * 3 + [None] * 9)
    contest.resolve(rows("r1", [10] * 12))
    perfect = write_rows(
        tmp_path / "naive.jsonl", [{"id": f"r1-{n}", **around(10, 0)} for n in range(12)]
    )
    table = standings(contest.page([*contest.receipts.values(), perfect]))
    assert (table.leader, table.stand_ins, table.settled) == ("whole", ("absent baseline",), False)
    assert "skipper" in table.could_lead
    assert "the baseline's forecasts, which this table lacks" in table.verdict[1]
    assert contest.verify_page()


def test_a_later_squatter_does_not_displace_the_baseline(tmp_path, tsa, keys):
    contest = Contest(tmp_path, tsa, ("r1", "r2"), type="number", baseline="naive")
    contest.play("r1", naive=[around(14)] * 12, once=[around(10)] * 12)
    contest.enter("naive", [around(99)] * 12, "r2", key="squatter")
    contest.play("r2", naive=[around(14)] * 12)
    contest.resolve(rows("r1", [10] * 12) + rows("r2", [10] * 12))
    table = standings(contest.page())
    assert (table.leader, table.stand_ins, table.settled) == ("once", ("baseline",), True)


def test_sitting_out_a_round_of_numbers_locks_in_no_lead(tmp_path, tsa, keys):
    contest = Contest(tmp_path, tsa, ("r1", "r2"), type="number")
    contest.play("r1", early=[around(10)] * 12, steady=[around(11)] * 12).play(
        "r2", steady=[around(11)] * 12
    )
    contest.resolve(rows("r1", [10] * 12) + rows("r2", [10] * 12))
    assert ranks(standings(contest.page())) == {"steady": 1, "early": 2}
    assert contest.verify_page()


def test_where_nobody_gave_every_number_and_nothing_stands_in_the_hubs_rule_ranks(tmp_path):
    questions = [each | {"type": "number"} for each in yes_or_no(8)]
    release = make_questions_release(
        tmp_path, questions, [{"id": q["id"], "answer": 10} for q in questions], optional=True
    )
    paths = [
        write_rows(
            tmp_path / f"{name}.jsonl",
            [{"id": f"q{n}", **around(centre)} for n in range(8) if n != skipped],
        )
        for name, centre, skipped in (("near", 11, 0), ("far", 15, 1))
    ]
    [board] = foreseal.leaderboard(release, paths, tmp_path / "page").boards
    assert (ranks(board), board.ranked_by) == ({"near": 1, "far": 2}, "relative skill")
