"""Rounds that are amended: the first answers rank, and receipts and judgments stay valid."""

import shutil

import pytest
from helpers.amendments import amend, mended_recipe, plum_counts_as_fig, record_path
from helpers.ideas import JULY
from helpers.pages import words
from helpers.questions import make_open_questions_release, play_round
from helpers.releases import edit_json, read_rows, renew, write_rows
from helpers.rounds import Round

import foreseal

ROUND = "2099H1"


@pytest.fixture(scope="module")
def played(open_release, tsa, tmp_path_factory):
    round = Round(open_release, tmp_path_factory.mktemp("played"), tsa)
    round.close()
    return round, round.resolve()


def test_the_first_answers_rank_and_the_amended_ones_stand_beside_them(played, tsa, cli, tmp_path):
    round, resolved = played
    id = f"fruit/forecast/comparison/{ROUND}"
    amended = amend(resolved, tmp_path / "next", version="3", void=[id], trust=[tsa.root])
    before, after = (
        foreseal.score(each, round.receipt, trust=[tsa.root]) for each in (resolved, amended)
    )
    assert (after.timing, after.results, before.amended) == ("prospective", before.results, None)
    assert after.amended.results["forecast/comparison"].scored == 1
    row = next(each for each in after.amended.comparison if each.task == "forecast/comparison")
    assert (row.first_scored, row.amended_scored) == (2, 1)
    said = cli("score", amended, round.receipt, "--trust", tsa.root).out
    assert "AMENDED since this round was decided" in said
    assert "version 3 (1 question voided" in said


def test_a_receipt_outlives_an_amendment_that_changes_its_questions(played, tsa, tmp_path):
    round, resolved = played

    def select_others(recipe):
        recipe["attention"]["codebooks"][0]["selected"] = ["fig", "pear"]

    recipe = mended_recipe(resolved, tmp_path, select_others)
    amended = amend(resolved, tmp_path / "next", version="3", recipe=recipe, trust=[tsa.root])
    before, after = (
        foreseal.score(each, round.receipt, trust=[tsa.root]) for each in (resolved, amended)
    )
    assert (after.timing, after.results) == ("prospective", before.results)
    assert after.amended.results["forecast/comparison"].scored == 1


def test_an_amendment_that_leaves_a_round_alone_adds_no_second_score(played, tsa, tmp_path):
    round, resolved = played
    id = "fruit/forecast/comparison/2098H1"
    amended = amend(resolved, tmp_path / "next", version="3", void=[id], trust=[tsa.root])
    report = foreseal.score(amended, round.receipt, trust=[tsa.root])
    assert (report.amended, len(report.amendments)) == (None, 1)


def test_the_recipe_file_may_date_from_before_the_round_was_resolved(played, tsa, tmp_path):
    round, resolved = played
    inputs = shutil.copytree(round.release.parent / "inputs", tmp_path / "inputs")
    book = inputs / "codebooks/fruit.toml"
    book.write_text(book.read_text().replace('terms = ["fig"]', 'terms = ["fig", "plum"]'))
    report = foreseal.amend(
        resolved,
        tmp_path / "next",
        version="3",
        reason="R",
        recipe=inputs / "recipe.toml",
        trust=[tsa.root],
    )
    assert [each.key[-2:] for each in report.amendment.rules] == [("fig", "terms")]


def test_rules_change_in_an_open_round_only_if_it_is_voided_on_record(played, tsa, tmp_path):
    round, _ = played
    recipe = mended_recipe(round.release, tmp_path, plum_counts_as_fig)
    with pytest.raises(foreseal.InputError, match=f"--void {ROUND}"):
        amend(round.release, tmp_path / "next", recipe=recipe)
    voided = amend(round.release, tmp_path / "next", recipe=recipe, void=[ROUND])
    assert foreseal.verify(voided).verdict == "ok"
    with pytest.raises(foreseal.InputError, match="voided in version 2: A mistake"):
        foreseal.score(voided, round.receipt, trust=[tsa.root])
    with pytest.raises(foreseal.InputError, match="no open round"):
        foreseal.freeze(
            voided, round.release.parent / "forecast.jsonl", tmp_path / "r", team="a", **tsa.use
        )
    edit_json(record_path(voided), lambda record: record["voided_rounds"].clear())
    renew(voided)
    assert "still open" in str(foreseal.verify(voided).findings)


def test_a_round_whose_outcome_is_out_cannot_be_voided(played, tsa, tmp_path):
    with pytest.raises(foreseal.InputError, match="not an open round"):
        amend(played[1], tmp_path / "next", version="3", void=[ROUND], trust=[tsa.root])


def test_one_question_of_an_open_round_cannot_be_voided(open_release, tmp_path):
    with pytest.raises(foreseal.InputError, match="still open"):
        amend(open_release, tmp_path / "next", void=[f"fruit/forecast/comparison/{ROUND}"])


@pytest.mark.filterwarnings("ignore:not checked")
def test_judgments_stay_valid_where_the_targets_do_and_buy_no_second_roll(
    ideas_release, ideas_server, tmp_path
):
    episodes = [row["id"] for row in read_rows(ideas_release / "questions.jsonl")]
    rows = [{"id": id, "ideas": [{"title": "k9x1=333"}]} for id in episodes]
    submission = write_rows(tmp_path / "ideas.jsonl", rows)
    foreseal.judge(ideas_release, submission, tmp_path / "first", **ideas_server.judging)

    def hit(release, *folders):
        judgments = [tmp_path / each for each in folders]
        report = foreseal.score(release, submission, judgments=judgments)
        assert len(report.judges) == 1
        return report.results["forecast/ideas"].hit

    of_history = amend(ideas_release, tmp_path / "history", withdraw=["fruit-2024-01-0"])
    assert hit(of_history, "first") == hit(ideas_release, "first") == 1

    of_target = amend(ideas_release, tmp_path / "target", withdraw=["fruit-2024-07-0"])
    with pytest.raises(foreseal.InputError, match=f"{JULY} is not judged"):
        hit(of_target, "first")
    usual = ideas_server.usual
    harsh = '{"problem": 0, "method": 0, "specificity": 0, "scope": 0, "testability": 0}'
    ideas_server.usual = lambda request: usual(request) if "input" in request else harsh
    foreseal.judge(of_target, submission, tmp_path / "second", **ideas_server.judging)
    assert hit(of_target, "second", "first") == 3 / 4


def test_a_round_is_not_opened_again_to_be_voided(tmp_path):
    release, begun = make_open_questions_release(tmp_path), tmp_path / "begun"
    first = write_rows(tmp_path / "first.jsonl", read_rows(tmp_path / "outcome.jsonl")[:1])
    foreseal.resolve(release, begun, version="2", answers=[first])
    emptied = amend(begun, tmp_path / "emptied", "3", void=["r-b0"])
    with pytest.raises(foreseal.InputError, match="not an open round"):
        amend(emptied, tmp_path / "voided", "4", void=["round-2099-01-16"])


def test_an_amendment_that_would_change_who_is_first_is_plain_to_see(tsa, tmp_path):
    resolved, receipts = play_round(tmp_path, tsa)
    all_yes = write_rows(
        tmp_path / "yes.jsonl", [{"id": f"r-b{n}", "answer": "yes"} for n in range(8)]
    )
    amended = amend(resolved, tmp_path / "next", "3", answers=[all_yes], trust=[tsa.root])
    red, blue = (
        foreseal.score(amended, each, trust=[tsa.root]).amended.comparison[0] for each in receipts
    )
    assert (red.metric, red.first < blue.first, red.amended < blue.amended) == (
        "brier",
        True,
        False,
    )
    foreseal.leaderboard(amended, receipts, tmp_path / "page", trust=[tsa.root])
    assert "“blue” would be first" in words(tmp_path / "page")
