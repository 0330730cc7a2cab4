"""What a page says in words. All data is synthetic."""

import re

import pytest
from helpers.pages import page_of, words, write_chances, yes_release
from helpers.releases import edit_rows, make_release, renew

import foreseal

WOBBLE = [0.02, -0.02] * 6


@pytest.fixture(scope="module")
def twelve(tmp_path_factory):
    return yes_release(tmp_path_factory.mktemp("twelve"))


def near(chance):
    return [chance + each for each in WOBBLE]


@pytest.mark.parametrize(
    ("entries", "leader", "guess"),
    [
        ({"a": near(0.9), "b": near(0.5)}, "“a” leads, beyond luck", "“a” beats the no-skill guess, beyond luck"),
        ({"a": near(0.3), "b": near(0.1)}, "“a” leads, beyond luck", "no-skill guess: “a” is clearly worse"),
        ({"a": [0.8, 0.2] * 6}, "“a” is the only entry", "“a” is behind it, though that may be luck"),
        ({"a": [0.9, 0.35] * 6, "b": [0.5] * 12}, "“a” is ahead, but that may be luck: it is not clearly better than “b”", "“a” is ahead of it, but that may be luck"),
        ({"a": [0.5] * 12, "b": [0.5] * 12}, "“a” and “b” tie, so none of them leads", "“a” scores exactly the same"),
    ],
)  # fmt: skip
def test_a_sentence_says_which_way_a_difference_goes_and_whether_it_may_be_luck(
    twelve, entries, leader, guess, tmp_path
):
    first, settled, second = page_of(twelve, tmp_path, entries).boards[0].verdict
    assert (first[: len(leader)], guess in second) == (leader, True)
    assert f"{first} {settled} {second}" in words(tmp_path / "page")


def test_the_paired_interval_behind_a_sentence_is_shown(twelve, tmp_path):
    second = page_of(twelve, tmp_path, {"a": near(0.9), "b": near(0.6)}).boards[0].standings[1]
    for lead, word in ((second.to_leader, "worse"), (second.to_guess, "better")):
        low, high = lead.interval
        shown = f"{-lead.difference:+.3f} {word} {-high:.3f} to {-low:.3f}"
        assert shown in words(tmp_path / "page")


def test_two_questions_give_no_lead_and_their_interval_is_marked_thin(tmp_path):
    board = page_of(yes_release(tmp_path, 2), tmp_path, {"a": [1, 1], "b": [0, 0]}).boards[0]
    assert (board.differences[0].interval, board.differences[0].clear) == ((-1, -1), False)
    assert board.standings[0].level_with == ("b",)
    assert "With only 2 groups, no difference can be told from luck" in board.verdict[-1]
    said = words(tmp_path / "page")
    assert ("leads" in said, "beats" in said, "0.000 to 0.000 †" in said) == (False, False, True)


def test_a_lead_allows_for_how_many_entered(tmp_path):
    """Winning all of six questions happens by luck once in 32 times, either way."""
    release, best = yes_release(tmp_path, 6), {"a": near(0.9)[:6]}
    alone = page_of(release, tmp_path / "2", best | {"b": [0.5] * 6}).boards[0].verdict
    crowd = (
        page_of(release, tmp_path / "3", best | {"b": [0.5] * 6, "c": [0.4] * 6}).boards[0].verdict
    )
    assert alone[0].startswith("“a” leads")
    assert crowd[0].endswith("not once we allow for there being 3 entries.")
    assert crowd[2].startswith("Nobody is shown to beat the no-skill guess: “a” would, taken alone")


def test_entries_that_saw_the_answer_are_not_said_to_win(pristine, tmp_path):
    for name in ("momentum", "ewma", "uniform"):
        foreseal.run(pristine, name, tmp_path / f"{name}.jsonl")
    page = foreseal.leaderboard(pristine, list(tmp_path.glob("*.jsonl")), tmp_path / "page")
    boards = {each.task: each for each in page.boards}
    assert boards["state/trend"].verdict[:2] == (
        "“ewma” and “momentum” were shown what the answers are counted from, so their scores show no skill.",
        "“uniform” is the only entry that counts.",
    )
    assert [each.name for each in boards["state/trend"].standings if each.to_guess] == ["uniform"]
    assert not any(each.saw_answers for each in boards["forecast/trend"].standings)


def test_the_first_words_say_what_is_asked_and_that_results_are_self_reported(tmp_path):
    release = make_release(tmp_path, dataset={"synthetic": False})
    foreseal.run(release, "uniform", tmp_path / "u.jsonl")
    foreseal.leaderboard(release, [tmp_path / "u.jsonl"], tmp_path / "page")
    start = words(tmp_path / "page")[:1100]
    assert all(word in start for word in ("benchmark", "papers", "Self-reported", "In Fruit, does"))


def test_an_open_round_shows_its_deadline_and_how_to_enter(open_release, tmp_path):
    [round] = foreseal.leaderboard(open_release, [], tmp_path / "page").open_rounds
    said = words(tmp_path / "page")
    assert f"Round 2099H1 takes entries until {round.deadline:%Y-%m-%d, %H:%M} UTC" in said
    assert "foreseal submit RELEASE forecast.jsonl --team TEAM --round 2099H1" in said


def test_a_printed_command_checks_the_release_and_only_the_makers_own_trusts_a_root(tsa, tmp_path):
    release = yes_release(tmp_path, dataset={"repository": "lab/quiz"})
    page = page_of(release, tmp_path, {"a": near(0.9)}, trust=[tsa.root])
    for name in ("index.html", "results.md"):
        text = (tmp_path / "page" / name).read_text(encoding="utf-8")
        assert re.findall("foreseal (?:verify|download)[^<\n]*", text) == [
            "foreseal verify page.zip --release hf://datasets/lab/quiz"
        ]
    assert re.match("foreseal verify RELEASE --expect release .* --trust", page.command)


def test_edited_answers_make_no_page(release, tmp_path):
    digest = foreseal.leaderboard(release, [], tmp_path / "checked").release
    assert "were worked out again for this page" in words(tmp_path / "checked")

    def flip(answers):
        answer = next(each for each in answers if each["accepted"] == ["gain"])
        answer["accepted"] = ["loss"]

    edit_rows(release / "references/answers.jsonl", flip)
    renew(release)
    for options in ({"digest": digest}, {}):
        with pytest.raises(foreseal.CheckError):
            foreseal.leaderboard(release, [], tmp_path / "page", **options)
    assert not (tmp_path / "page").exists()


def test_a_refusal_counts_its_missing_questions_once(twelve, tmp_path):
    [entry] = page_of(twelve, tmp_path, {"half": [0.5] * 5}).entries
    assert entry.refused.startswith("half.jsonl: 7 of the scope's 12 questions have no forecast")
    assert "more)" not in entry.refused


def test_control_characters_reach_no_file(tmp_path):
    release = yes_release(tmp_path, dataset={"description": "a\x1b[2Jb\x9bc", "name": "n\x9bm"})
    foreseal.leaderboard(
        release, [write_chances(tmp_path / "x\x1b\x9by", near(0.5))], tmp_path / "p"
    )
    for name in ("index.html", "results.md", "results.csv", "overall.csv"):
        assert not {"\x1b", "\x9b"} & set((tmp_path / "p" / name).read_text(encoding="utf-8"))
