"""Real forecasts get the scores that their own projects published."""

import csv
import json
import math
import subprocess
import sys

import pytest
from helpers.authority import faketime
from helpers.forecast_hubs import scored_alike
from helpers.locked import public_line
from helpers.releases import DATA, needs_data, replace_in, toml

import foreseal

REAL = DATA / "data/questions"
pytestmark = [needs_data, pytest.mark.slow]


def table(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def converted(folder, format, *sources, **options):
    report = foreseal.convert(format, sources, folder / "inputs", **options)
    foreseal.build(report.recipe, folder / "release")
    assert foreseal.verify(folder / "release")

    def score(model, type, **options):
        submission = folder / f"inputs/submissions/{model}.jsonl"
        return foreseal.score(folder / "release", submission, **options).results[
            f"questions/{type}"
        ]

    return report, score


@pytest.mark.parametrize(("part", "models"), [("week-2025-01-11", 43), ("season-2024-25-us", 48)])
def test_flusight(part, models, tmp_path):
    report, score = converted(tmp_path, "hubverse", REAL / "flusight" / part)
    published = table(REAL / "flusight" / part / "published-scores.csv")
    assert len(published) == len(report.submissions) == models
    columns = ("wis", "ae_median", "interval_coverage_50", "interval_coverage_95", "n")
    for row in published:
        got = score(row["model_id"], "number")
        ours = got.wis, got.ae_median, got.coverage["0.5"], got.coverage["0.95"], got.scored
        assert ours == pytest.approx([float(row[key]) for key in columns], rel=0, abs=1e-9)


def test_a_hub_as_it_is_checked_out(tmp_path):
    truth = REAL / "flusight/week-2025-01-11/truth.csv"
    _, score = converted(tmp_path, "hubverse", REAL / "flusight/native", truth=truth)
    got = score("FluSight-ensemble", "number", scope="wk-inc-flu-hosp")
    assert got.wis == pytest.approx(181.695115089514, rel=0, abs=1e-9)
    assert (got.scored, got.open) == (204, 8)


@pytest.mark.parametrize("location", ["25", "48"])
def test_hub_examples_categories(location, tmp_path):
    order = ["low", "moderate", "high", "very high"]
    options = {"order": order, "only": {"location": [location]}}
    _, score = converted(tmp_path, "hubverse", REAL / "hubexamples", **options)
    rows = [
        r for r in table(REAL / "hubexamples/published-pmf-scores.csv") if r["location"] == location
    ]
    assert len(rows) == 3
    for row in rows:
        got = score(row["model_id"], "choice")
        ours = math.inf if got.log is None and got.infinite else got.log, got.rps
        assert ours == pytest.approx((float(row["log_score"]), float(row["rps"])), rel=0, abs=1e-9)


def test_hub_examples_quantiles(tmp_path):
    _, score = converted(tmp_path, "hubverse", REAL / "hubexamples")
    published = {
        "Flusight-baseline": (329.4545, 401.875),
        "MOBS-GLEAM_FLUH": (315.2393, 416.375),
        "PSI-DICE": (227.9527, 277.0),
    }
    for model, figures in published.items():
        got = score(model, "number")
        assert (round(got.wis, 4), got.ae_median) == figures


def test_hub_examples_samples(tmp_path):
    converted(tmp_path, "hubverse", REAL / "hubexamples")
    published = {"Flusight-baseline": 351.5887, "MOBS-GLEAM_FLUH": 347.1502, "PSI-DICE": 247.3640}
    for model, crps in published.items():
        results = scored_alike(tmp_path / "release", tmp_path / f"inputs/submissions/{model}.jsonl")
        assert round(results["questions/samples"].crps, 4) == crps


@pytest.mark.parametrize(
    ("scale", "figures"),
    [
        ("natural", {"epiENGAGE-baseline": 3.379083677918991, "UT-GBQR": 1.0918861775409767}),
        ("log", {"epiENGAGE-baseline": 0.5587710227644597, "UT-GBQR": 0.20585807897294295}),
    ],
)
def test_metrocast(scale, figures, tmp_path):
    hub = REAL / "hubs/metrocast"
    converted(tmp_path, "hubverse", hub, scale=scale)
    for model, wis in figures.items():
        own = hub / f"model-output/{model}/2026-01-10-{model}.csv"
        for entry in (tmp_path / f"inputs/submissions/{model}.jsonl", own):
            got = scored_alike(tmp_path / "release", entry)["questions/number/Flu ED visits pct"]
            assert (got.wis, got.scored) == (pytest.approx(wis, rel=0, abs=1e-9), 280)


@pytest.mark.parametrize(
    ("name", "questions", "answers"),
    [("v4-flusight", 14, 0), ("v4-simple", 26, 0), ("v6-target_dir", 50, 50)],
)
def test_hubverses_own_examples_convert_as_they_are(name, questions, answers, tmp_path):
    hub = REAL / "hubs/hubutils" / name
    report, _ = converted(tmp_path, "hubverse", hub)
    assert (report.questions, report.answers) == (questions, answers)
    files = [*hub.glob("model-output/*/*"), *hub.glob("forecasts/*/*")]
    checks = [foreseal.check(tmp_path / "release", each) for each in files]
    assert [(each.valid, each.ignored) for each in checks] == [(True, 0)] * len(files)
    assert sum(each.forecasts for each in checks) == sum(report.submissions.values())


def test_forecastbench(tmp_path):
    _, score = converted(tmp_path, "forecastbench", REAL / "forecastbench")
    exact = json.loads((REAL / "forecastbench/check-values.json").read_text())
    published = {"0": (0.329, 0.286), "0.5": (0.25, 0.25), "1": (0.671, 0.714)}
    for constant, figures in published.items():
        model = f"always-{constant}"
        parts = [score(model, "binary", scope=scope).brier for scope in ("dataset", "market")]
        assert tuple(round(each, 3) for each in parts) == figures
        assert parts[0] == pytest.approx(exact[f"Always {constant}"]["dataset"], rel=0, abs=1e-9)
        whole = scored_alike(tmp_path / "release", tmp_path / f"inputs/submissions/{model}.jsonl")
        assert whole["questions/binary"].overall == pytest.approx(sum(parts) / 2)


def test_nfl_games_with_ties_void(tmp_path):
    with (tmp_path / "games.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text", "answer", "status", "group"])
        forecasts = ["id,p"]
        for game in table(REAL / "nfl-elo/games.csv"):
            id, result = f"{game['date']} {game['team1']}-{game['team2']}", game["result1"]
            status = "void" if result == "0.5" else ""
            writer.writerow([id, f"Will {game['team1']} win?", result, status, game["season"]])
            forecasts.append(f"{id},{game['elo_prob1']}")
    (tmp_path / "elo.csv").write_text("\n".join(forecasts))
    (tmp_path / "recipe.toml").write_text(
        '[dataset]\nname = "nfl"\nversion = "1"\nlicense = "mit"\n'
        '[questions]\nsources = ["games.csv"]\ntype = "binary"\n'
    )
    foreseal.build(tmp_path / "recipe.toml", tmp_path / "release")
    got = foreseal.score(tmp_path / "release", tmp_path / "elo.csv").results["questions/binary"]
    assert (got.scored, got.void) == (16_494, 316)
    assert (got.brier, got.log) == pytest.approx((0.211704960172, 0.610882862898), rel=0, abs=1e-12)


def test_the_flusight_week_is_replayed_as_a_prospective_round(tsa, keys, tmp_path):
    def at(moment, *arguments):
        command = [*faketime(moment), sys.executable, "-m", "foreseal", *arguments, "--json"]
        with tsa.at(moment):
            return json.loads(subprocess.check_output(command, cwd=tmp_path))

    foreseal.convert("hubverse", [REAL / "flusight/week-2025-01-11"], tmp_path / "hub")
    recipe, teams = (
        tmp_path / "hub/recipe.toml",
        {"ensemble": 181.695115089514, "baseline": 213.313090366581},
    )
    replace_in(recipe, 'answers = ["answers.jsonl"]\n', "")
    rules = {"deadline": "2025-01-09T04:00:00Z", "known_from": "2025-01-15T00:00:00Z"}
    rules |= {"organiser": public_line(keys / "ed25519"), "baseline": "baseline"}
    recipe.write_text(f"{recipe.read_text()}[rounds.2025-01-11]\n{toml(rules)}")
    signed = ["--key", keys / "ed25519", *tsa.flags]
    at("2025-01-05 12:00:00", "build", recipe, "-o", "open")
    for team in teams:
        forecast = f"hub/submissions/FluSight-{team}.jsonl"
        at(
            "2025-01-08 20:00:00",
            "freeze",
            "open",
            forecast,
            "--team",
            team,
            "-o",
            team,
            *tsa.flags,
        )
    at(
        "2025-01-09 06:00:00",
        "close",
        "open",
        *(f"{t}/public" for t in teams),
        "-o",
        "roster",
        *signed,
    )
    outcome = "--answers", "hub/answers.jsonl", "--roster", "roster", *signed
    at("2025-02-06 12:00:00", "resolve", "open", "--version", "2", *outcome, "-o", "resolved")
    assert foreseal.verify(tmp_path / "resolved", trust=[tsa.root])
    for team, wis in teams.items():
        report = foreseal.score(tmp_path / "resolved", tmp_path / team, trust=[tsa.root])
        assert report.timing == "prospective"
        assert report.results["questions/number"].wis == pytest.approx(wis, rel=0, abs=1e-9)
