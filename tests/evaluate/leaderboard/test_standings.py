"""Ranks across rounds, and among entries that answered different questions. All data is synthetic."""

import csv
import math
import random
import shutil

import numpy as np
import pytest
from helpers.pages import ROUNDS, Season, page_of, ranks, words, yes_or_no, yes_release
from helpers.questions import make_questions_release
from helpers.releases import DATA, edit_json, make_release, needs_data, renew, unfold

import foreseal
from foreseal.evaluate.intervals import METHODS, student
from foreseal.evaluate.leaderboard.contest import Contender, Field, Footing, PageRules
from foreseal.evaluate.leaderboard.matrix import Grid
from foreseal.evaluate.leaderboard.skill import skills
from foreseal.evaluate.scoring import Scoring
from foreseal.evaluate.sheets import Column, Sheet
from foreseal.release.reader import open_release
from foreseal.schemas.metrics import Metric

NAN, INF = math.nan, math.inf
BRIER = Metric("brier", lower_is_better=True, lowest=0, highest=1)
ACCURACY = Metric("accuracy", lower_is_better=False, lowest=0, highest=1)


@pytest.fixture(scope="module")
def twelve(tmp_path_factory):
    return yes_release(tmp_path_factory.mktemp("twelve"), optional=True)


@pytest.fixture(scope="module")
def season(tsa, tmp_path_factory):
    teams = {"red": (0.9, 0.4), "blue": (0.7, 0.7), "late-comer": (None, 0.99)}
    return Season(tmp_path_factory.mktemp("season"), tsa, teams)


def test_relative_skill_is_the_geometric_mean_of_ratios_on_shared_questions():
    losses = np.array([[1, 3, NAN], [2, 6, 10], [NAN, NAN, 5]])
    found = skills(losses, True, [True] * 3)
    assert found.relative == pytest.approx([0.5**0.5, 4 ** (1 / 3), 0.5**0.5])
    assert found.ranks == [1, 3, 1]
    assert skills(losses, True, [True] * 3, baseline=1).relative[1] == 1


def test_where_higher_is_better_it_is_the_mean_paired_difference():
    found = skills(np.array([[1, 1, NAN], [0, 1, 1]]), False, [True] * 2)
    assert (found.relative, found.ranks) == ([0.25, -0.25], [1, 2])


@pytest.mark.parametrize(("row", "expected"), [([0, 0], [1, 2, 3]), ([INF, 0], [3, 1, 2])])
def test_a_mean_loss_of_zero_or_infinity_ranks_by_difference(row, expected):
    found = skills(np.array([row, [1, 1], [2, 2]], dtype=float), True, [True] * 3)
    assert (found.ranked_by, found.ranks) == ("mean paired difference", expected)
    assert found.relative == found.ranked == [None] * 3


def test_the_page_says_when_it_ranks_by_difference(twelve, tmp_path):
    page = page_of(
        twelve, tmp_path, {"sure": [1] * 11, "fair": [0.7] * 12}, rank_by="relative_skill"
    )
    assert (ranks(page.overall[0]), page.overall[0].standings[0].relative_skill) == (
        {"sure": 1, "fair": 2},
        None,
    )
    assert "Mean difference, which decides the rank" in words(tmp_path / "page")


def test_equal_means_tie_despite_rounding():
    values = np.array([[0.1, 0.2, 0.3], [0.3, 0.2, 0.1], [0.0, 0.0, 0.1]])
    assert values[0].sum() != values[1].sum()
    assert skills(values, False, [True] * 3).ranks == [1, 1, 3]
    assert skills(values, True, [True] * 3).ranks == [2, 2, 1]


@pytest.mark.parametrize("method", METHODS.values())
def test_arrays_give_the_paired_differences_that_score_gives(method):
    draw = random.Random(0)
    groups = {f"q{n}": f"g{n % 9}" for n in range(40)}

    def column(shift):
        ids = draw.sample(sorted(groups), 25)
        return Column(
            BRIER, ids, [groups[id] for id in ids], [draw.random() / 2 + shift for _ in ids]
        )

    ours, *others = (column(shift) for shift in (0, 0, 0.05, 0.1, 0.2, 0.5))
    grid = Grid(BRIER, groups, method)
    leads = grid.leads(grid.rows([ours]), grid.rows(others))
    for lead, expected in zip(leads, (ours.lead_over(e, method) for e in others), strict=True):
        assert (lead.difference, *lead.interval, lead.clear) == pytest.approx(
            (expected.difference, *expected.interval, expected.clear)
        )
    assert {lead.clear for lead in leads} == {True, False}


def test_a_team_is_one_row_across_rounds(season, tmp_path):
    page = season.page(tmp_path / "page")
    [overall] = page.overall
    assert ranks(overall) == {"blue": 1, "late-comer": 2, "red": 3}
    assert [ranks(each)["red"] for each in page.boards] == [1, 3]
    blue, late, red = overall.standings
    assert red.by_period == pytest.approx({ROUNDS[0]: 0.01, ROUNDS[1]: 0.36})
    assert (red.scored, late.participation, late.ranked_skill) == (16, 0.5, None)
    assert blue.ranked_skill == pytest.approx((0.09 / 0.185) ** 0.5)
    assert "red (2)" not in words(tmp_path / "page")


def test_a_withheld_round_gets_the_worst_value(season, tmp_path):
    page = season.page(tmp_path / "page", season.all_but((ROUNDS[1], "red")))
    [red] = [each for each in page.overall[0].standings if each.name == "red"]
    assert (red.rank, red.forfeited, red.by_period[ROUNDS[1]]) == (3, (ROUNDS[1],), 1)
    assert list(red.scores) == ["brier"]
    assert f"forfeited {ROUNDS[1]}" in words(tmp_path / "page")


def test_withholding_unranks_a_team_where_there_is_no_worst_value(season, tmp_path):
    page = season.page(tmp_path / "page", season.all_but((ROUNDS[1], "red")), rank_by="log")
    assert ranks(page.overall[0]) == {"late-comer": 1, "blue": 2, "red": None}


@pytest.mark.parametrize("metric", [BRIER, ACCURACY, Metric("wis", True, lowest=0)])
def test_in_simulation_withholding_never_gains_and_one_answer_moves_no_rank(metric, tmp_path):
    draw, rounds = random.Random(metric.name), [f"r{n}-" for n in range(8)]
    asked = [question for round in rounds for question in yes_or_no(3, round)]
    release = open_release(make_questions_release(tmp_path, asked, []))
    rules = PageRules(Scoring.of(release.protocol).wording(release), student, None, None, 2, None)
    footing = Footing("questions/binary", "prospective", None, ())
    sign = 1 if metric.lower_is_better else -1

    def sheet(ids, level):
        values = [min(1, level * draw.random()) for _ in ids]
        return Sheet(footing.task, None, {metric.name: Column(metric, ids, ids, values)}, {})

    def placed(contenders):
        field = Field(footing, contenders, release.questions, release.questions, rules, home=None)
        return dict(zip(field.names, field.skills.ranks, strict=True))

    losses = 0
    for _ in range(60):
        teams = []
        for name in "abcde":
            entered = draw.sample(rounds, draw.randint(5, 8))
            sheets = [sheet([f"{r}{n}" for n in range(3)], draw.uniform(0.2, 2)) for r in entered]
            teams.append(Contender(name, sheets, privileged=False))
        honest = placed(teams)
        by_loss = sorted(teams[0].sheets, key=lambda each: sign * each.columns[metric.name].mean)
        kept = draw.randrange(1, len(by_loss))
        lost = [id for each in by_loss[kept:] for id in each.columns[metric.name].ids]
        after = placed([Contender("a", by_loss[:kept], False, lost), *teams[1:]])["a"]
        assert (after or INF) >= (honest["a"] or INF)
        losses += after != honest["a"]
        once = sheet([draw.choice(asked)["id"]], draw.choice([0, 1e-9, 1, 100]))
        assert placed([*teams, Contender("once", [once], False)]) == honest | {"once": None}
    assert losses > 10


def test_rank_by_and_its_recipe_key_choose_the_metric(twelve, cli, tmp_path):
    entries = {"bold": [1] * 11 + [0], "shy": [0.55] * 12}
    assert ranks(page_of(twelve, tmp_path / "a", entries).boards[0]) == {"bold": 1, "shy": 2}
    by_flag = page_of(twelve, tmp_path / "b", entries, rank_by="log")
    assert ranks(by_flag.boards[0]) == ranks(by_flag.overall[0]) == {"shy": 1, "bold": 2}
    assert "This page's maker chose to rank by Log score" in words(tmp_path / "b/page")
    release = yes_release(tmp_path / "c", dataset={"rank_by": "accuracy"})
    assert page_of(release, tmp_path / "c", entries).boards[0].metric == "accuracy"
    assert "maker chose" not in words(tmp_path / "c/page")
    assert b"rank_by" not in (twelve / "recipe.json").read_bytes()
    for flag, value, hint in (("--rank-by", "brer", "'brier'"), ("--baseline", "shi", "'shy'")):
        refused = cli(
            "leaderboard", twelve, tmp_path / "a/shy.jsonl", flag, value, "-o", tmp_path / "p"
        )
        assert (refused.code, f"did you mean {hint}" in refused.err) == (2, True)


def test_a_misspelt_rank_by_fails_the_build(tmp_path):
    with pytest.raises(foreseal.InputError, match="did you mean 'brier'"):
        make_release(tmp_path, dataset={"rank_by": "brer"})


def test_the_ranking_metric_cannot_change_once_entries_are_in(season, tmp_path):
    forged = unfold(shutil.copytree(season.release, tmp_path / "forged"))
    edit_json(forged / "recipe.json", lambda recipe: recipe["dataset"].update(rank_by="log"))
    renew(forged)
    with pytest.raises(foreseal.CheckError, match="rank_by"):
        foreseal.leaderboard(forged, season.all_but(), tmp_path / "page")


def test_pairs_leader_keeps_only_the_leaders_differences(twelve, tmp_path):
    entries = {name: [0.9 - place / 10] * 12 for place, name in enumerate("abcd")}
    every = page_of(twelve, tmp_path / "all", entries).boards[0].differences
    few = page_of(twelve, tmp_path / "few", entries, pairs="leader").boards[0].differences
    assert (len(every), few) == (6 * 3, tuple(each for each in every if each.entries[0] == "a"))


def test_all_pairs_of_too_many_entries_are_refused(twelve, tmp_path, monkeypatch):
    monkeypatch.setattr("foreseal.support.limits.ALL_PAIRS", 1)
    with pytest.raises(foreseal.InputError, match="pass --pairs leader"):
        page_of(twelve, tmp_path, {"a": [0.5] * 12, "b": [0.6] * 12}, pairs="all")


def test_by_default_a_large_board_has_only_its_leaders_pairs(twelve, tmp_path, monkeypatch):
    monkeypatch.setattr("foreseal.support.limits.USUAL_PAIRS", 3)
    for count, pairs in ((3, 3), (4, 3)):
        entries = {f"e{n}": [0.9 - n / 10] * 12 for n in range(count)}
        [board] = page_of(twelve, tmp_path / str(count), entries).boards
        assert len({each.entries for each in board.differences}) == pairs


@needs_data
@pytest.mark.slow
@pytest.mark.parametrize(("name", "models"), [("week-2025-01-11", 43), ("season-2024-25-us", 48)])
def test_relative_skill_is_flusights_own(name, models, tmp_path):
    source = DATA / "data/questions/flusight" / name
    foreseal.convert("hubverse", [source], tmp_path / "inputs")
    foreseal.build(tmp_path / "inputs/recipe.toml", tmp_path / "release")
    published = list(csv.DictReader((source / "published-scores.csv").read_text().splitlines()))
    entries = list((tmp_path / "inputs/submissions").iterdir())
    assert len(published) == models
    for metric in ("wis", "ae_median"):
        [overall] = foreseal.leaderboard(
            tmp_path / "release",
            entries,
            tmp_path / metric,
            baseline="FluSight-baseline",
            rank_by=metric,
        ).overall
        assert {each.name: each.relative_skill for each in overall.standings} == pytest.approx(
            {row["model_id"]: float(row[f"{metric}_scaled_relative_skill"]) for row in published},
            rel=1e-9,
        )
