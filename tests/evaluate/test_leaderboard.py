import csv
import json
import os
import random
import shlex
import shutil

import pytest
from helpers.ideas import JULY
from helpers.releases import make_release, replace_in, tree, write_rows
from helpers.rounds import Round
from markdown_it import MarkdownIt

import foreseal
from foreseal.evaluate.intervals import cluster, student

HOSTILE = "=1+1 <img src=x onerror=alert(1)> **b** [l](u) | $x$"


@pytest.fixture(scope="module")
def entries(pristine, tmp_path_factory):
    folder = tmp_path_factory.mktemp("entries")
    for name in ("uniform", "momentum", "ewma"):
        foreseal.run(pristine, name, folder / f"{name}.jsonl")
    shutil.copy(folder / "ewma.jsonl", folder / f"{HOSTILE}.jsonl")
    (folder / "broken.jsonl").write_text('{"id": "<b>nothing</b>"}\n')
    return sorted(folder.iterdir())


@pytest.fixture(scope="module")
def folder(pristine, entries, tmp_path_factory):
    foreseal.leaderboard(pristine, entries, output := tmp_path_factory.mktemp("page"))
    return output


@pytest.fixture
def results(folder):
    return json.loads((folder / "results.json").read_text())


def test_its_numbers_are_those_of_score(results, pristine, entries, folder, cli):
    rows = list(csv.DictReader((folder / "results.csv").read_text("utf-8-sig").splitlines()))
    scores = cli("score", pristine, entries[0].with_name("ewma.jsonl"), "--json").json["results"]
    assert {board["task"] for board in results["boards"]} == scores.keys()
    for board in results["boards"]:
        [ours] = [each for each in board["standings"] if each["entry"] == "ewma"]
        expected = scores[board["task"]]
        assert (ours["result"], ours["privileged"]) == (expected, True)
        shown = {
            r["metric"]: float(r["value"])
            for r in rows
            if (r["entry"], r["task"]) == ("ewma", board["task"])
        }
        assert shown == {metric: expected[metric] for metric in expected["intervals"]}
        values = [each["scores"][board["metric"]]["value"] for each in board["standings"]]
        assert values == sorted(values, reverse=True)


def test_a_submission_differs_from_itself_by_exactly_zero(results):
    for board in results["boards"]:
        pairs = [d for d in board["differences"] if set(d["entries"]) == {"ewma", HOSTILE}]
        assert {(d["difference"], *d["interval"]) for d in pairs} == {(0, 0, 0)}
        twins = {each["entry"]: each for each in board["standings"]}
        assert (twins["ewma"]["rank"], HOSTILE in twins["ewma"]["level_with"]) == (
            twins[HOSTILE]["rank"],
            True,
        )


@pytest.mark.parametrize("fields", [16, 269])
def test_the_interval_of_a_difference_covers_the_truth(fields):
    """One entry is right 60% of the time and one 50%, and each has its strong and weak fields."""
    draw, covered, trials = random.Random(fields), 0, 1500
    for _ in range(trials):
        gaps = []
        for field in range(fields):
            ours, theirs = draw.uniform(0.35, 0.85), draw.uniform(0.25, 0.75)
            gaps += [
                (field, (draw.random() < ours) - (draw.random() < theirs))
                for _ in range(4 + field % 8)
            ]
        low, high = student(cluster(gaps))
        covered += low <= 0.1 <= high
    assert 0.93 <= covered / trials <= 0.97


def test_the_printed_command_gives_the_same_bytes_elsewhere(
    folder, results, pristine, entries, cli, tmp_path, monkeypatch
):
    shutil.copytree(pristine, tmp_path / "RELEASE")
    for path in entries:
        shutil.copy(path, tmp_path)
    monkeypatch.chdir(tmp_path)
    assert [cli(*shlex.split(line)[1:]).code for line in results["command"].splitlines()] == [0, 0]
    assert tree(tmp_path / "page") == tree(folder)
    assert os.fsencode(entries[0].parent) not in b"".join(tree(folder).values())


def test_an_invalid_entry_is_refused_and_stops_no_other(results):
    refused = {each["name"]: each["refused"] for each in results["entries"] if each["refused"]}
    assert list(refused) == ["broken"]
    assert refused["broken"].startswith("broken.jsonl:1: the release has no question")
    assert len(results["boards"][0]["standings"]) == 4


def test_a_damaged_release_stops_the_command_and_is_not_blamed_on_entries(
    release, entries, tmp_path
):
    replace_in(release / "references/answers.jsonl", "gain", "loss")
    with pytest.raises(foreseal.CheckError):
        foreseal.leaderboard(release, entries, tmp_path / "page")


def test_names_stay_text_in_markdown_and_csv(folder):
    rendered = MarkdownIt("commonmark").enable("table").render((folder / "results.md").read_text())
    assert f"<td>{HOSTILE.replace('<', '&lt;').replace('>', '&gt;')}</td>" in rendered
    assert not any(tag in rendered for tag in ("<img", "<b>", "<a "))
    cells = [
        cell
        for row in csv.reader((folder / "results.csv").read_text("utf-8-sig").splitlines())
        for cell in row
    ]
    assert (f"'{HOSTILE}" in cells, HOSTILE in cells) == (True, False)


def test_prospective_entries_rank_apart_and_silent_teams_are_listed(open_release, tsa, tmp_path):
    round = Round(open_release, tmp_path, tsa)
    round.close(round.receipt, round.freeze("silent"))
    entries = [round.receipt, round.freeze("outsider"), open_release.parent / "forecast.jsonl"]
    resolved, options = round.resolve(), {"scope": "round-2099H1"}
    page = foreseal.leaderboard(resolved, entries, tmp_path / "page", trust=[tsa.root], **options)
    groups = {board.group: [each.entry for each in board.standings] for board in page.boards}
    assert groups == {"prospective": ["red"], "not prospective": ["forecast", "outsider"]}
    assert page.unrevealed == {"2099H1": ("silent",)}
    assert all(each.authority and each.stamped_by for each in page.entries if each.name == "red")
    untrusted = foreseal.leaderboard(resolved, entries, tmp_path / "untrusted", **options)
    assert {board.group for board in untrusted.boards} == {"not prospective"}


def test_ideas_rank_by_judge_and_only_if_signed(ideas_release, ideas_server, keys, tmp_path):
    for name, title in (("good", f"{HOSTILE} k7x0=333"), ("poor", "vague"), ("vain", "k8x0=333")):
        write_rows(tmp_path / name, [{"id": JULY, "ideas": [{"title": title}]}])
    runs = [("good", "a", True), ("poor", "a", True), ("good", "b", True), ("vain", "a", False)]
    for name, judge, signed in runs:
        options = {
            "model": ideas_server.model(name=judge),
            "key": keys / "ed25519" if signed else None,
        }
        foreseal.judge(
            ideas_release,
            tmp_path / name,
            tmp_path / f"j-{name}-{judge}",
            embedder="words",
            **options,
        )
    page = foreseal.leaderboard(
        ideas_release,
        [tmp_path / name for name in ("good", "poor", "vain")],
        tmp_path / "page",
        judgments=[tmp_path / f"j-{name}-{judge}" for name, judge, _ in runs],
        signers=keys / "signers",
        allow_missing=True,
    )
    assert [
        (b.group, b.judge[0], [(s.entry, s.rank) for s in b.standings]) for b in page.boards
    ] == [
        ("not prospective", "a", [("good", 1), ("poor", 2)]),
        ("not prospective", "b", [("good", 1)]),
        ("self-judged", "a", [("vain", None)]),
    ]
    best = page.boards[0].standings[0]
    scored = foreseal.score(
        ideas_release, tmp_path / "good", judgments=[tmp_path / "j-good-a"], allow_missing=True
    )
    assert best.result == scored.results["forecast/ideas"]
    assert {"strict_hit", "past_hit", "generality"} <= best.scores.keys()


def test_score_and_verify_put_the_verdict_first_and_fit_80_columns(entries, cli, tmp_path):
    release = make_release(tmp_path, books={"fruit": {"core": True}})
    outputs = [cli("score", release, entries[0]).out, cli("verify", release).out]
    (release / "scopes.json").unlink()
    outputs.append(cli("verify", release).out)
    assert [text.split()[0] for text in outputs] == ["RETROSPECTIVE", "OK:", "FAILED:"]
    assert max(len(line) for text in outputs for line in text.splitlines()) <= 80
    assert "\x1b" not in "".join(outputs)
