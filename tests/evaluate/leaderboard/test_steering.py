"""A maintainer leaves something out to help a favourite. The page must show it, with no flag."""

import json
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from helpers.authority import Authority
from helpers.contest import FAVOURITE, RIVAL, TRUTH, Contest, rows, set_clock, standings
from helpers.pages import all_yes, page_of, results_of, words, yes_or_no, yes_release
from helpers.questions import make_questions_release
from helpers.releases import edit_json, read_rows, reseal, write_rows

import foreseal

YES, NO = ["yes"] * 12, ["no"] * 12


def assert_no_plain_winner(contest, page):
    table = standings(page)
    assert (table.leader, table.settled, table.could_lead) == ("favourite", False, ("rival",))
    assert table.verdict[0].startswith("As things stand, “favourite”")
    assert table.verdict[1].startswith("The lead is not settled")
    assert table.verdict[1] in words(contest.folder)


def test_an_honest_round_is_settled_and_says_when_its_entries_were_fixed(one_round):
    one_round.resolve(rows("r1", TRUTH))
    page = one_round.page()
    for table in (*page.boards, *page.overall):
        assert (table.leader, table.settled, table.could_lead) == ("rival", True, ())
    [round] = page.rounds
    assert round.state == "answered"
    assert abs(round.fixed_by - datetime.now(UTC)) < timedelta(hours=2)
    assert "12 of 12 answered" in words(one_round.folder)
    assert f"entries were fixed by {round.fixed_by:%Y-%m-%dT%H:%M:%SZ}" in words(one_round.folder)
    assert (page.exit_code, one_round.verify_page().verdict) == (0, "ok")


def test_never_answering_what_hurts(one_round):
    one_round.resolve(rows("r1", TRUTH[:9]))
    assert_no_plain_winner(one_round, one_round.page())
    assert "9 of 12 answered, 3 outstanding" in words(one_round.folder)
    [board] = results_of(one_round.folder)["boards"]
    assert (board["settled"], board["could_lead"]) == (False, ["rival"])


def test_an_outstanding_question_that_cannot_matter_leaves_the_lead_settled(one_round):
    one_round.resolve(rows("r1", YES[:11]))
    table = standings(one_round.page())
    assert (table.leader, table.settled) == ("favourite", True)
    assert "no outcome of the 1 outstanding question" in table.verdict[1]


def test_voiding_what_hurts_needs_a_reason_and_shows(one_round):
    void = [{"id": f"r1-{n}", "status": "void"} for n in (9, 10, 11)]
    with pytest.raises(foreseal.InputError, match=r"r1-9 is made void.*reason"):
        one_round.resolve(rows("r1", TRUTH[:9]) + void)
    one_round.resolve(rows("r1", TRUTH[:9]) + [each | {"reason": "Rained <off>"} for each in void])
    assert_no_plain_winner(one_round, one_round.page())
    assert "void r1-10, r1-11 and r1-9: Rained <off>" in words(one_round.folder)


def test_voiding_by_amendment_shows_its_reason(one_round):
    one_round.resolve(rows("r1", TRUTH[:9]))
    one_round.amend(void=["r1-9", "r1-10", "r1-11"], reason="Unclear")
    page = one_round.page()
    assert_no_plain_winner(one_round, page)
    assert set(page.rounds[0].void.values()) == {"Unclear"}


def test_provisional_answers_settle_nothing(one_round):
    one_round.resolve(rows("r1", YES, status="provisional"))
    assert_no_plain_winner(one_round, one_round.page())


@pytest.mark.parametrize("first", [TRUTH, YES], ids=["at first", "in between"])
def test_revising_provisional_answers_leaves_the_earlier_ranking_in_view(one_round, first):
    one_round.resolve(rows("r1", first, status="provisional"))
    one_round.resolve(rows("r1", TRUTH, status="provisional"))
    one_round.resolve(rows("r1", YES))
    table = standings(one_round.page())
    assert table.leader == "favourite"
    assert [each.ranks for each in table.earlier] == [{"rival": 1, "favourite": 2}]
    assert "which were revised since, “rival” would be first" in table.verdict[2]
    assert "1. rival, 2. favourite" in words(one_round.folder)
    assert one_round.verify_page()


def test_choosing_the_metric_afterwards_leaves_the_releases_own_ranking_in_view(tmp_path):
    entries = {"favourite": [0.51] * 12, "rival": [0.99] * 11 + [0.4]}
    [board] = page_of(yes_release(tmp_path), tmp_path, entries, rank_by="accuracy").boards
    assert board.verdict[0].startswith("By the rule that this page's maker chose, “favourite”")
    assert [(each.metric, each.ranks) for each in board.earlier] == [
        ("brier", {"rival": 1, "favourite": 2})
    ]
    assert "By the release's own rule (Brier score), “rival” would be first." in words(
        tmp_path / "page"
    )


def test_never_answering_a_round_whose_roster_is_there(two_rounds):
    two_rounds.resolve(rows("r1", YES))
    page = two_rounds.page()
    assert_no_plain_winner(two_rounds, page)
    assert (standings(page).unscored_rounds, page.open_rounds) == (("r2",), ())
    assert "Round r2 has closed, and awaits answers: 0 of 12 answered" in words(two_rounds.folder)
    assert not list((two_rounds.folder / "entries").rglob("*r2*"))
    assert two_rounds.verify_page()


def test_never_answering_a_round_nor_publishing_its_roster(two_rounds, monkeypatch):
    two_rounds.resolve(rows("r1", YES), rosters=[two_rounds.rosters["r1"]])
    assert "settled for the rounds that have closed" in standings(two_rounds.page()).verdict[1]
    assert "Round r2 takes entries" in words(two_rounds.folder)
    assert two_rounds.verify_page()

    set_clock(monkeypatch, "2099-02-01T00:00:00Z")
    stale = two_rounds.verify_page()
    assert (stale.exit_code, any("out of date" in each for each in stale.not_checked)) == (3, True)

    page = two_rounds.page()
    assert_no_plain_winner(two_rounds, page)
    assert "Round r2 is overdue" in words(two_rounds.folder)
    assert "takes entries" not in words(two_rounds.folder)
    assert (page.exit_code, two_rounds.verify_page().exit_code) == (3, 3)


def test_a_page_that_was_stamped_while_its_round_was_open_stays_true(two_rounds, monkeypatch):
    two_rounds.resolve(rows("r1", YES), rosters=[two_rounds.rosters["r1"]])
    two_rounds.page()
    foreseal.stamp(two_rounds.folder, **two_rounds.tsa.use)
    set_clock(monkeypatch, "2099-02-01T00:00:00Z")
    assert two_rounds.verify_page()


def test_answers_to_a_later_round_show_that_an_earlier_one_has_closed(two_rounds):
    two_rounds.resolve(rows("r2", YES), rosters=[two_rounds.rosters["r2"]])
    page = two_rounds.page()
    assert_no_plain_winner(two_rounds, page)
    assert page.exit_code == 3


@pytest.mark.parametrize("with_roster", [True, False])
def test_voiding_a_round(two_rounds, with_roster):
    two_rounds.resolve(
        rows("r1", YES), rosters=list(two_rounds.rosters.values())[: 1 + with_roster]
    )
    two_rounds.amend(void=["r2"], reason="Called off")
    assert_no_plain_winner(two_rounds, two_rounds.page())
    assert "Round r2 was called off: 0 of 12 answered, 12 void" in words(two_rounds.folder)


@pytest.mark.parametrize("roster", ["absent", "unstamped"])
def test_a_round_without_a_valid_roster_puts_the_standings_in_doubt(two_rounds, roster):
    rosters = list(two_rounds.rosters.values())[: 1 if roster == "absent" else 2]
    if roster == "absent":
        two_rounds.resolve(rows("r1", YES) + rows("r2", NO), rosters=rosters)
    else:
        release = two_rounds.resolve(rows("r1", YES) + rows("r2", NO), rosters=rosters)
        stamps = release / "rosters/r2/stamps"
        gone = [path.relative_to(release).as_posix() for path in stamps.iterdir()]
        shutil.rmtree(stamps)
        [undo] = release.glob("lineage/*/undo.json")
        edit_json(undo, lambda each: each.update(newer=sorted(set(each["newer"]) - set(gone))))
        reseal(release)
        foreseal.sign(release, key=two_rounds.organiser)
    page = two_rounds.page()
    assert_no_plain_winner(two_rounds, page)
    assert "The standings are in doubt" in " ".join(page.notes)
    assert (page.exit_code, two_rounds.verify_page().exit_code) == (3, 3)


def test_leaving_a_rival_off_the_page(one_round):
    one_round.resolve(rows("r1", TRUTH))
    page = one_round.page([one_round.receipts["r1", "favourite", "favourite"]])
    assert_no_plain_winner(one_round, page)
    assert (page.exit_code, one_round.verify_page().exit_code) == (3, 3)
    assert "no time-lock proves that it was kept back" in words(one_round.folder)


def test_a_page_of_plain_entries_counts_what_is_unanswered_without_showing_those_rows(tmp_path):
    questions = yes_or_no(12)
    release = make_questions_release(tmp_path, questions, all_yes(questions[:9]))
    [board] = page_of(release, tmp_path, {"favourite": FAVOURITE, "rival": RIVAL}).boards
    assert (board.leader, board.settled, board.could_lead) == ("favourite", False, ("rival",))
    assert len(read_rows(tmp_path / "page/entries/rival.jsonl")) == 9


@pytest.mark.parametrize(
    ("file", "key", "value"), [("results.json", "settled", True), ("page.json", "format", 2)]
)
def test_a_page_cannot_hide_it_by_an_edit_or_by_posing_as_old(one_round, file, key, value):
    one_round.resolve(rows("r1", TRUTH[:9]))
    one_round.page()
    edit_json(
        one_round.folder / file, lambda each: each.get("boards", [each])[0].update({key: value})
    )
    reseal(one_round.folder)
    assert {each.path for each in one_round.verify_page().findings} == {file}


def test_the_committed_answers_of_a_hidden_test_set_rank(tmp_path):
    questions = yes_or_no(12, scopes=["test"])
    truth = [{"id": f"q{n}", "answer": each} for n, each in enumerate(TRUTH)]
    with pytest.raises(foreseal.InputError, match="cannot be provisional"):
        unsure = [each | {"status": "provisional"} for each in truth]
        make_questions_release(tmp_path / "unsure", questions, unsure, withhold=["test"])

    first = make_questions_release(tmp_path, questions, truth, withhold=["test"])
    foreseal.resolve(first, tmp_path / "revealed", version="2", private=tmp_path / "private")
    fix = write_rows(tmp_path / "fix.jsonl", all_yes(questions))
    amended = tmp_path / "amended"
    foreseal.amend(tmp_path / "revealed", amended, version="3", reason="Oh", answers=[fix])
    [board] = page_of(amended, tmp_path, {"favourite": FAVOURITE, "rival": RIVAL}).boards
    assert board.leader == "rival"
    assert "Under the amended answers, “favourite” would be first." in board.verdict

    entry = tmp_path / "favourite.jsonl"
    ours = foreseal.score(amended, entry, scope="test")
    command = [sys.executable, "-I", amended / "score.py", entry, "--scope", "test", "--json"]
    theirs = json.loads(subprocess.check_output(command))
    briers = (
        ours.results["questions/binary"].brier,
        theirs["results"]["questions/binary"]["brier"],
    )
    assert briers == pytest.approx((0.21, 0.21))
    assert theirs["amended"]["results"]["questions/binary"]["brier"] == pytest.approx(0.01)


def test_moving_a_round_to_another_table_by_another_root(two_rounds, tmp_path):
    (tmp_path / "other").mkdir()
    with Authority(tmp_path / "other").running() as other:
        two_rounds.trust = {"trust": [two_rounds.tsa.root, other.root]}
        two_rounds.close("r2", tsa=[other.url], **two_rounds.trust)
    two_rounds.resolve(rows("r1", YES) + rows("r2", NO))
    [table] = [each for each in two_rounds.page().overall if each.scopes == ("round-r1",)]
    assert (table.leader, table.settled, table.unscored_rounds) == ("favourite", False, ("r2",))


@pytest.mark.parametrize("metric", ["log", "accuracy"])
def test_a_fraction_that_the_metric_leaves_out_counts_as_void(tmp_path, tsa, keys, metric):
    contest = Contest(tmp_path, tsa, dataset={"rank_by": metric})
    contest.play(favourite=FAVOURITE, rival=[0.4] + [0.7] * 8 + [0.3] * 3)
    contest.resolve(rows("r1", TRUTH[:9] + [0.0001] * 3))
    assert_no_plain_winner(contest, contest.page())
    assert "the answers to 3 questions are such that this score is not defined" in words(
        contest.folder
    )


def test_moving_what_hurts_to_another_scope(tmp_path):
    questions = yes_or_no(12, scopes=["test"])
    truth = [{"id": f"q{n}", "answer": each} for n, each in enumerate(TRUTH)]
    first = make_questions_release(tmp_path, questions, truth)
    moved = write_rows(
        tmp_path / "moved.jsonl", [each | {"scopes": ["dev"]} for each in questions[9:]]
    )
    foreseal.amend(first, tmp_path / "amended", version="2", reason="Tidier", sources=[moved])
    [board] = page_of(
        tmp_path / "amended", tmp_path, {"favourite": FAVOURITE, "rival": RIVAL}, scope="test"
    ).boards
    assert (board.leader, board.settled, board.questions.void) == ("favourite", False, 3)


def test_false_first_answers_that_were_amended_give_no_plain_winner(one_round):
    one_round.resolve(rows("r1", YES))
    one_round.amend(rows("r1", TRUTH))
    verdict = standings(one_round.page()).verdict
    assert verdict[0].startswith("As things stand, “favourite”")
    assert verdict[2] == "Under the amended answers, “rival” would be first."
