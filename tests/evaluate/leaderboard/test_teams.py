"""A team is its key: many names, a squatted name and a copied forecast all gain nothing."""

import pytest
from helpers.contest import FAVOURITE, RIVAL, Contest, rows, standings
from helpers.locked import public_line
from helpers.pages import page_of, words, yes_or_no, yes_release
from helpers.questions import make_questions_release
from helpers.releases import write_rows

import foreseal

YES = ["yes"] * 12


def test_one_key_has_one_entry_whatever_it_calls_itself(tmp_path, tsa, keys):
    contest = Contest(tmp_path, tsa)
    for number in range(4):
        contest.enter(f"name{number}", [number / 4] * 12, key="one")
    report = contest.close()
    assert (report.teams, len(report.refused)) == (("name3",), 3)


def test_a_key_keeps_its_name(tmp_path, tsa, keys):
    contest = Contest(tmp_path, tsa, ("r1", "r2")).play(red=RIVAL)
    contest.enter("blue", RIVAL, "r2", key="red")
    contest.enter("green", RIVAL, "r2")
    contest.resolve(rows("r1", YES))
    with pytest.raises(foreseal.InputError, match="this key has entered as red"):
        contest.enter("pink", RIVAL, "r2", key="red")
    report = contest.close("r2")
    assert report.teams == ("green",)
    assert list(report.refused.values()) == ["its key has entered as red, and keeps that name"]


def test_a_key_that_took_two_names_in_overlapping_rounds_is_one_team(tmp_path, tsa, keys):
    contest = Contest(tmp_path, tsa, ("r1", "r2")).play(red=RIVAL)
    contest.enter("blue", RIVAL, "r2", key="red")
    contest.close("r2")
    contest.resolve(rows("r1", YES) + rows("r2", YES))
    [team] = standings(contest.page()).standings
    assert (team.name, team.scored, team.cautions) == ("red", 24, ("also entered as blue",))


@pytest.mark.parametrize("honest_round", ["r1", "r2"])
def test_two_keys_that_claim_one_name_are_both_entered_and_told_apart(
    tmp_path, tsa, keys, honest_round
):
    contest = Contest(tmp_path, tsa, ("r1", "r2"))
    contest.enter("red", [0.1] * 12, "r1", key="squatter")
    honest = contest.enter("red", [0.9] * 12, honest_round, key="honest")
    contest.play("r1", other=RIVAL).play("r2", other=RIVAL)
    contest.resolve(rows("r1", YES) + rows("r2", YES))

    page = contest.page()
    reds = {each.key: each.name for each in page.entries if each.name.startswith("red")}
    assert list(reds.values()) == [f"red (key {key[7:15]})" for key in reds]
    report = foreseal.verify_forecast(honest, release=contest.release, **contest.trust)
    assert (report.timing, report.authenticated) == ("prospective", False)
    by_name = {each.name: each.scores["brier"].value for each in standings(page).standings}
    assert (len(by_name), by_name[reds[report.key]]) == (3, pytest.approx(0.01))
    assert contest.verify_page()


def test_not_even_the_organisers_list_adds_to_another_keys_scores(tmp_path, tsa, keys):
    contest = Contest(tmp_path, tsa, ("r1", "r2")).play(red=RIVAL)
    contest.enter("red", RIVAL, "r2", key="new")
    (tmp_path / "teams").write_text(f"red {public_line(contest.key('new'))}\n")
    contest.close("r2", signers=tmp_path / "teams")
    contest.resolve(rows("r1", YES) + rows("r2", YES))
    assert [each.scored for each in standings(contest.page()).standings] == [12, 12]


def test_identical_forecasts_and_look_alike_names_are_flagged(tmp_path):
    entries = {
        "modern": RIVAL,
        "twin": RIVAL,
        "m0dem": FAVOURITE,
        "m\u043edern": [0.6] * 12,
        "apart": [0.8] * 12,
    }
    [board] = page_of(yes_release(tmp_path), tmp_path, entries).boards
    cautions = {each.name: each.cautions for each in board.standings}
    assert cautions["modern"] == (
        "its name looks like m0dem and m\u043edern",
        "same forecasts as twin",
    )
    assert (cautions["twin"], cautions["apart"]) == (("same forecasts as modern",), ())
    assert "same forecasts as twin" in words(tmp_path / "page")


def test_equal_scores_are_not_taken_for_equal_forecasts(tmp_path):
    questions = [{**each, "type": "choice", "options": ["a", "b", "c"]} for each in yes_or_no(4)]
    release = make_questions_release(
        tmp_path, questions, [{"id": each["id"], "answer": "a"} for each in questions]
    )
    paths = [
        write_rows(tmp_path / f"{o}.jsonl", [{"id": f"q{n}", "answer": o} for n in range(4)])
        for o in "bc"
    ]
    [board] = foreseal.leaderboard(release, paths, tmp_path / "page").boards
    assert [each.cautions for each in board.standings] == [(), ()]
