import csv
import shutil
from random import Random

import numpy as np
import pytest
from helpers.releases import (
    edit_rows,
    make_release,
    paper,
    read_rows,
    renew,
    replace_in,
    write_rows,
)
from scipy import stats

import foreseal
from foreseal.evaluate import intervals

TREND, COMPARISON = "tools/forecast/trend/2024H1/saw", "tools/forecast/comparison/2024H1"


@pytest.fixture
def submission(pristine, tmp_path):
    foreseal.run(pristine, "search-count", tmp_path / "submission.jsonl")
    return tmp_path / "submission.jsonl"


def test_scoring_needs_no_corpus(release, submission, cli):
    whole = cli("score", release, submission, "--no-verify", "--json").json
    shutil.rmtree(release / "corpora")
    shutil.rmtree(release / "memberships")
    assert cli("score", release, submission, "--digest", whole["release"], "--json").json == whole
    assert whole.keys() >= {"release", "scope", "timing", "labels", "missing", "results"}
    assert (whole["scope"], whole["timing"], whole["labels"]) == (
        "extended",
        "retrospective",
        "derived",
    )


def test_an_edited_answer_file_is_never_scored(release, submission, cli):
    replace_in(release / "references/answers.jsonl", '["gain"]', '["loss"]')
    result = cli("score", release, submission)
    assert (result.code, result.out) == (1, "")


def test_a_dropped_answer_is_never_scored_around(release, submission):
    edit_rows(release / "references/answers.jsonl", lambda rows: rows.pop(0))
    renew(release)
    with pytest.raises(foreseal.CheckError, match="no answer that fits"):
        foreseal.score(release, submission, verify=False)


def test_csv_with_labels_scores_as_json_does(pristine, submission, tmp_path):
    with (tmp_path / "s.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "option", "probability"])
        for row in read_rows(submission):
            values = (row.get("probabilities") or row.get("shares") or {}).values()
            cells = [(f"D{n}", value) for n, value in enumerate(values, 1)] or [
                ("gain", row["p_gain"])
            ]
            writer.writerows((row["id"], *cell) for cell in reversed(cells))
    assert foreseal.score(pristine, tmp_path / "s.csv") == foreseal.score(pristine, submission)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"id": "tools/forecast/trend/2024H1/sow", "p_gain": 0.5}', f"did you mean '{TREND}'"),
        ('{"id": "tools/forecast/trend/2024H1/axe", "p_gain": 0.5}', "is repeated from line 1"),
        ('{"id": "T", "p_gain": 0.5, "p_gain": 0.6}', "the key 'p_gain' is repeated"),
        ('{"id": "T", "p_gain": NaN}', "nan is not a finite number"),
        ('{"id": "T", "p_gain": 1e999}', "inf is not a finite number"),
        ('{"id": "T", "p_gain": -0.1}', "not a finite number from 0 to 1"),
        ('{"id": "T", "p_gain": 75}', "looks like a percentage"),
        ('{"id": "T", "p_gain": true}', "True is not a number"),
        ('{"id": "T", "p_gain": null}', 'needs "p_gain"'),
        ('{"id": "T", "p_gain": 0.5', "not valid JSON"),
        ('{"p_gain": 0.5}', 'no "id"'),
        ("[0.5]", "one JSON object"),
        ('{"id": "C", "p_gain": 0.5}', 'needs "probabilities"'),
        ('{"id": "C", "probabilities": {"saw": 1}}', "no value for axe"),
        ('{"id": "C", "probabilities": {"saw": 0.5, "D3": 0.5}}', "'D3' is not an option"),
        ('{"id": "C", "probabilities": {"saw": 0.5, "D1": 0.5, "D2": 0}}', "'saw' is given twice"),
        ('{"id": "C", "probabilities": {"saw": 0.5, "axe": 0.53}}', "sum to 1.03"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(line, message, pristine, cli, tmp_path):
    line = line.replace('"T"', f'"{TREND}"').replace('"C"', f'"{COMPARISON}"')
    (tmp_path / "s").write_text(
        f'{{"id": "tools/forecast/trend/2024H1/axe", "p_gain": 1}}\n\n{line}\n'
    )
    result = cli("score", pristine, tmp_path / "s", "--allow-missing")
    assert (result.code, result.out) == (2, "")
    assert f"{tmp_path / 's'}:3: " in result.err
    assert message in result.err


def test_a_sum_within_the_tolerance_is_normalised(pristine, tmp_path):
    def brier(saw, axe):
        rows = [{"id": COMPARISON, "probabilities": {"saw": saw, "axe": axe}}]
        report = foreseal.score(pristine, write_rows(tmp_path / "s", rows), allow_missing=True)
        return report.results["forecast/comparison"].brier

    assert brier(0.765, 0.255) == pytest.approx(brier(0.75, 0.25), abs=1e-15)
    assert brier(0.765, 0.235) != pytest.approx(brier(0.75, 0.25))


def test_missing_rows_are_an_error_unless_allowed_and_then_counted(pristine, submission, cli):
    edit_rows(submission, lambda rows: rows.pop(0))
    assert cli("score", pristine, submission).code == 2
    report = foreseal.score(pristine, submission, allow_missing=True, scope="core")
    assert (report.missing, report.ignored) == (1, 16)


def test_baselines_in_a_worked_case(tmp_path):
    # saw: 1/2, 3/4, 1/4, 1; so saw gains, loses, gains, and axe does the opposite.
    saws = {"2023-02-01": 2, "2023-08-01": 3, "2024-02-01": 1, "2024-08-01": 4}
    papers = [
        paper(f"{day}-{n}", day, "tools saw" if n < count else "tools axe")
        for day, count in saws.items()
        for n in range(4)
    ]
    periods = {"periods": ["2023H2", "2024H1", "2024H2"], "tasks": ["trend"]}
    release = make_release(tmp_path, papers, fields={"tools": ["saw", "axe"]}, attention=periods)
    rows = [{"id": f"tools/forecast/trend/{p}/saw", "p_gain": 0.8} for p in periods["periods"]]
    result = foreseal.score(release, write_rows(tmp_path / "s", rows), allow_missing=True).results[
        "forecast/trend"
    ]
    assert result.accuracy == pytest.approx((2 + 3 * 0.5) / 6)
    assert result.brier == pytest.approx((2 * 0.04 + 0.64 + 3 * 0.25) / 6)
    assert result.uniform == result.best_constant == {"accuracy": 0.5, "brier": 0.25}
    assert result.lead["accuracy"].difference == pytest.approx(0.5 / 6)
    assert result.intervals["accuracy"] is None  # one field cannot give an interval


def test_no_constant_forecast_beats_the_best_one(pristine, tmp_path):
    trends = [
        row["id"] for row in read_rows(pristine / "questions.jsonl") if row["task"] == "trend"
    ]
    results = []
    for percent in range(0, 101, 2):
        path = write_rows(tmp_path / "s", [{"id": id, "p_gain": percent / 100} for id in trends])
        results.append(foreseal.score(pristine, path, allow_missing=True).results["forecast/trend"])
    best = results[0].best_constant
    assert max(result.accuracy for result in results) == best["accuracy"]
    assert 0 <= min(result.brier for result in results) - best["brier"] + 1e-12 < 1e-3


@pytest.mark.parametrize("degrees", [1, 2, 3, 4, 5, 15, 53, 268, 2000])
def test_the_t_quantile_equals_scipys(degrees):
    assert intervals.t_quantile(degrees) == pytest.approx(stats.t.ppf(0.975, degrees), rel=1e-10)


def test_with_equal_fields_the_interval_is_the_t_interval_of_their_means():
    values = np.random.RandomState(1).rand(7, 5)
    means = values.mean(axis=1)
    clusters = intervals.cluster((f"f{n}", v) for n, row in enumerate(values) for v in row)
    expected = stats.t.interval(0.95, 6, means.mean(), stats.sem(means))
    assert intervals.student(clusters) == pytest.approx(expected)


def test_the_bootstrap_is_seeded_and_near_the_t_interval_with_many_fields():
    random = Random(2)
    clusters = [(random.randint(0, size), size) for size in random.choices([10, 15], k=200)]
    assert intervals.bootstrap(clusters) == intervals.bootstrap(clusters)
    assert intervals.bootstrap(clusters) == pytest.approx(intervals.student(clusters), abs=0.003)


def test_an_open_round_cannot_be_scored(cli, tmp_path):
    release = make_release(tmp_path, attention={"periods": ["2025H1"]}, tail="[rounds.2025H1]\n")
    foreseal.run(release, "momentum", tmp_path / "s", scope="round-2025H1")
    result = cli("score", release, tmp_path / "s", "--scope", "round-2025H1")
    assert result.code == 2
    assert "2025H1 has no answers" in result.err
