"""A page ranks on a slice, says so everywhere, and never passes for a round or a whole scope."""

import csv
import shlex

import pytest
from helpers.amendments import amend
from helpers.contest import TRUTH, rows
from helpers.ideas import monthly_papers, write_ideas_recipe
from helpers.locked import LockedRound, Setting
from helpers.pages import all_yes, page_of, ranks, results_of, words, write_chances, yes_or_no
from helpers.questions import make_questions_release
from helpers.quizzes import INDEXES, colours, make_quiz
from helpers.releases import edit_json, read_rows, reseal, tree, write_rows

import foreseal

NORTH = {"where": {"region": "north"}}
# Red is the better in the north, which is the first half, and blue on the whole.
ENTRIES = {"red": [0.9] * 6 + [0.1] * 6, "blue": [0.7] * 12}


def regions(folder, answers=None):
    questions = [q | {"region": "north" if n < 6 else "south"} for n, q in enumerate(yes_or_no(12))]
    return make_questions_release(folder, questions, answers or all_yes(questions))


@pytest.fixture(scope="module")
def regional(tmp_path_factory):
    return regions(tmp_path_factory.mktemp("regional"))


def test_a_run_at_one_cutoff_is_ranked_against_a_baseline_on_everything(pristine, tmp_path):
    foreseal.run(pristine, "momentum", whole := tmp_path / "baseline.jsonl")
    questions = read_rows(pristine / "questions.jsonl")
    cutoff = max(each["cutoff"] for each in questions if each["setting"] == "forecast")
    ids = {each["id"] for each in questions if each["cutoff"] == cutoff}
    foreseal.run(pristine, "momentum", mine := tmp_path / "mine.jsonl")
    write_rows(mine, [row for row in read_rows(mine) if row["id"] in ids])
    page = foreseal.leaderboard(pristine, [mine, whole], tmp_path / "page", cutoff=cutoff)
    results = foreseal.score(pristine, mine, cutoff=cutoff).results
    assert {board.task for board in page.boards} == {t for t in results if results[t].scored}
    for board in page.boards:
        assert [(e.rank, e.participation, e.result) for e in board.standings] == [
            (1, 1, results[board.task])
        ] * 2
    assert {row["id"] for row in read_rows(tmp_path / "page/entries/baseline.jsonl")} <= ids
    assert foreseal.verify_page(tmp_path / "page", release=pristine)


def test_every_file_and_report_says_that_it_is_a_slice(regional, tmp_path, cli):
    page = page_of(regional, tmp_path, ENTRIES, **NORTH)
    folder, said = tmp_path / "page", "only the questions with the region north"
    assert ranks(page.boards[0]) == ranks(page.overall[0]) == {"red": 1, "blue": 2}
    assert (page.boards[0].scored, page.boards[0].questions.asked) == (6, 6)
    assert f"SLICE: {said}" in words(folder)
    assert "All questions, only the slice with the region north" in words(folder)
    assert f"SLICE: {said}" in (folder / "results.md").read_text()
    for name in "results.csv", "overall.csv":
        table = csv.DictReader((folder / name).read_text("utf-8-sig").splitlines())
        assert {row["slice"] for row in table} == {said}
    stored = results_of(folder)
    part = {"where": {"region": ["north"]}, "from_cutoff": None}
    assert stored["slice"] == stored["boards"][0]["slice"] == stored["overall"][0]["slice"] == part
    checked = cli("verify", folder, "--release", regional)
    assert checked.code == 0 and f"SLICE: {said}" in checked.out


def test_the_pages_own_command_makes_it_again(pristine, tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    foreseal.run(pristine, "momentum", "mine.jsonl")
    part = {"setting": ["forecast"], "field": ["fruit", "tools"], "from_cutoff": "2024-07-01"}
    page = foreseal.leaderboard(pristine, ["mine.jsonl"], "first", **part)
    _, *arguments = shlex.split(page.command.splitlines()[1].replace("RELEASE", str(pristine)))
    assert cli(*arguments).out.startswith("SLICE: only the questions with the field fruit or tools")
    assert tree(tmp_path / "page") == tree(tmp_path / "first")


def test_a_page_of_the_whole_scope_has_no_such_key(regional, tmp_path):
    assert ranks(page_of(regional, tmp_path, ENTRIES).boards[0]) == {"blue": 1, "red": 2}
    for name in "page.json", "results.json", "results.csv", "overall.csv", "results.md":
        assert "slice" not in (tmp_path / "page" / name).read_text().lower()


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("page.json", lambda page: page.pop("slice")),
        ("page.json", lambda page: page["slice"].update(where={"region": ["south"]})),
        ("page.json", lambda page: page["slice"].update(where={"region": ["east"]})),
        ("page.json", lambda page: page["slice"].update(where={})),
        ("page.json", lambda page: page.update(format=2)),
        ("page.json", lambda page: page.update(hidden=[])),
        ("results.json", lambda results: results.pop("slice")),
    ],
)
def test_a_page_whose_slice_was_edited_fails(name, change, regional, tmp_path):
    page_of(regional, tmp_path, ENTRIES, **NORTH)
    edit_json(tmp_path / "page" / name, change)
    reseal(tmp_path / "page")
    assert foreseal.verify_page(tmp_path / "page", release=regional).verdict == "failed"


def test_a_slice_that_names_no_question_stops_the_command(regional, tmp_path):
    with pytest.raises(foreseal.InputError, match="did you mean 'north'"):
        page_of(regional, tmp_path, ENTRIES, where={"region": "nort"})
    assert not (tmp_path / "page").exists()


@pytest.mark.parametrize(("void", "settled"), [(range(6, 10), True), (range(4), False)])
def test_only_the_slices_own_questions_unsettle_its_lead(void, settled, tmp_path):
    first = regions(tmp_path)
    release = amend(first, tmp_path / "next", void=[f"q{n}" for n in void])
    [board] = page_of(release, tmp_path, ENTRIES, **NORTH).boards
    assert (board.settled, board.questions.asked, board.questions.void) == (
        settled,
        6,
        0 if settled else 4,
    )
    assert foreseal.verify_page(tmp_path / "page", release=release)


def test_an_audit_counts_only_within_the_slice(regional, tmp_path, keys):
    answers = [{"id": f"q{n}", "answer": "yes" if n < 6 else "no"} for n in range(12)]
    file = write_rows(tmp_path / "audited.jsonl", answers)
    foreseal.audit(regional, tmp_path / "audit", answers=[file], key=keys / "ed25519")
    [audit] = page_of(regional, tmp_path, ENTRIES, audits=[tmp_path / "audit"], **NORTH).audits
    assert (audit.checked, audit.other_outcomes, audit.ranking) == (6, 0, "same")
    assert foreseal.verify_page(tmp_path / "page", release=regional)


def test_no_round_is_ranked_on_a_slice(one_round, tmp_path):
    one_round.resolve(rows("r1", TRUTH))
    easy = {"where": {"id": ["r1-0", "r1-1"]}}
    with pytest.raises(foreseal.InputError, match="a receipt is ranked on its whole round"):
        one_round.page(**easy)
    copy = write_chances(tmp_path / "favourite.jsonl", [0.9] * 12, "r1-")
    with pytest.raises(foreseal.InputError, match="pass --period r1"):
        one_round.page([copy], scope="round-r1", **easy)
    page = one_round.page([copy], **easy)
    [board] = page.boards
    assert (board.group, board.scope, ranks(board)) == (
        "not prospective",
        "all",
        {"favourite (unconfirmed)": 1},
    )
    assert (page.unrevealed, page.exit_code) == ({}, 0)
    assert one_round.verify_page()


def test_a_beacon_brings_no_receipt_onto_a_slices_page(tmp_path, tsa, keys):
    (tmp_path / "play").mkdir()
    round = LockedRound(Setting(tmp_path, tsa).open_release(), tmp_path / "play")
    round.close(round.submit("red"))
    round.reveal()
    round.resolve(round.roster)
    release = round.home / "resolved"
    foreseal.run(release, "momentum", mine := tmp_path / "mine.jsonl")
    whole = foreseal.leaderboard(release, [mine], tmp_path / "whole", **round.trust)
    assert {each.name for each in whole.entries} == {"mine", "red"}
    page = foreseal.leaderboard(release, [mine], tmp_path / "page", period="2099H1", **round.trust)
    assert [each.name for each in page.entries] == ["mine"]
    assert foreseal.verify_page(tmp_path / "page", release=release, **round.trust)


def test_withheld_answers_are_never_sliced(tmp_path):
    release = make_quiz(tmp_path, {"test.jsonl": colours(40)}, withhold=["test"], **INDEXES)
    entry = [{"id": row["id"], "answer": "red"} for row in read_rows(release / "questions.jsonl")]
    one = {"where": {"id": entry[0]["id"]}}
    before = tree(private := tmp_path / "private")
    with pytest.raises(foreseal.InputError, match="a slice would give withheld answers away"):
        foreseal.leaderboard(release, {"red": entry}, tmp_path / "page", private=private, **one)
    assert tree(private) == before
    assert foreseal.leaderboard(release, {"red": entry}, tmp_path / "page", **one).boards == ()


@pytest.mark.filterwarnings("ignore:not checked")
def test_judged_ideas_are_ranked_on_a_slice(ideas_server, tmp_path):
    foreseal.build(write_ideas_recipe(tmp_path, monthly_papers()), release := tmp_path / "release")
    episodes = read_rows(release / "questions.jsonl")
    ideas = [{"id": each["id"], "ideas": [{"title": "k8x0=333"}]} for each in episodes]
    entry, judgments = write_rows(tmp_path / "ideas.jsonl", ideas), tmp_path / "judgments"
    foreseal.judge(release, entry, judgments, **ideas_server.judging)
    options = {"judgments": [judgments], "cutoff": episodes[0]["cutoff"]}
    [board] = foreseal.leaderboard(release, [entry], tmp_path / "page", **options).boards
    assert (
        board.standings[0].result == foreseal.score(release, entry, **options).results[board.task]
    )
    assert 0 < board.scored < len(episodes)
    assert foreseal.verify_page(tmp_path / "page", release=release)
