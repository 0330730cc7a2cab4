"""What each type of forecast scores."""

import json
import math

import numpy as np
import pytest
from helpers.questions import (
    LEVELS,
    OPTIONS,
    answers_to,
    make_questions_release,
    some_questions,
    write_forecast,
)
from helpers.releases import write_rows

import foreseal


def scored(folder, type, cases, **settings):
    """Each case is a question's own keys, its answer's, and its forecast's."""
    questions = [
        {"id": f"q{n}", "type": type, "text": "?", **case[0]} for n, case in enumerate(cases)
    ]
    answers, rows = (
        [{"id": f"q{n}", **case[part]} for n, case in enumerate(cases) if case[part]]
        for part in (1, 2)
    )
    release = make_questions_release(folder, questions, answers, **settings)
    report = foreseal.score(release, write_rows(folder / "forecast.jsonl", rows))
    return report.results[f"questions/{type}"]


def test_generated_cases_agree_with_scoringrules(tmp_path):
    rules, random = pytest.importorskip("scoringrules"), np.random.RandomState(0)
    chances, outcomes = random.uniform(0.001, 0.999, 200), random.randint(2, size=200)
    cases = [({}, {"answer": int(y)}, {"p": p}) for p, y in zip(chances, outcomes, strict=True)]
    got = scored(tmp_path / "b", "binary", cases)
    assert got.brier == pytest.approx(rules.brier_score(outcomes, chances).mean(), rel=1e-12)
    assert got.log == pytest.approx(rules.log_score(outcomes, chances).mean(), rel=1e-12)

    chances, outcomes = random.dirichlet([1] * 3, 200), random.randint(3, size=200)
    cases = [
        (
            {"options": OPTIONS, "ordered": True},
            {"answer": OPTIONS[y]},
            {"probabilities": dict(zip(OPTIONS, p, strict=True))},
        )
        for p, y in zip(chances, outcomes, strict=True)
    ]
    got, hot = scored(tmp_path / "c", "choice", cases), np.eye(3)[outcomes]
    assert got.rps == pytest.approx(rules.rps_score(hot, chances, onehot=True).mean(), rel=1e-12)
    assert got.brier == pytest.approx(rules.brier_score(hot, chances).sum(axis=1).mean(), rel=1e-12)

    # Whole numbers, so that outcomes often fall on a quantile and quantiles often tie.
    values, outcomes = (
        np.sort(random.randint(-9, 9, (200, 5))) * 1.0,
        random.randint(-12, 12, 200) * 1.0,
    )
    cases = [
        ({}, {"answer": y}, {"quantiles": dict(zip(LEVELS, q, strict=True))})
        for q, y in zip(values, outcomes, strict=True)
    ]
    got = scored(tmp_path / "n", "number", cases)
    assert got.wis == pytest.approx(
        rules.crps_quantile(outcomes, values, np.array(LEVELS)).mean(), rel=1e-12
    )
    assert got.ae_median == pytest.approx(abs(values[:, 2] - outcomes).mean())
    held = {
        n: ((values[:, i] <= outcomes) & (outcomes <= values[:, -1 - i])).mean()
        for i, n in enumerate(("0.9", "0.5"))
    }
    assert got.coverage == pytest.approx(held)


def test_fractions_count_only_for_brier_and_void_for_nothing(tmp_path):
    got = scored(
        tmp_path,
        "binary",
        [
            ({}, {"answer": "yes"}, {"p": 0.8}),
            ({}, {"answer": "no"}, {"p": 0.5}),
            ({}, {"answer": 0.3, "status": "provisional"}, {"p": 0.4}),
            ({}, {"answer": 0.5, "status": "void"}, {"p": 0}),
            ({}, None, {"p": 0}),
            ({}, {"answer": "yes"}, None),
        ],
        optional=True,
    )
    assert (got.questions, got.scored, got.void, got.open, got.skipped, got.provisional) == (
        6,
        3,
        1,
        1,
        1,
        1,
    )
    assert got.counts == {"brier": 3, "log": 2, "accuracy": 2}
    assert (got.brier, got.log, got.accuracy) == pytest.approx((0.3 / 3, -math.log(0.4) / 2, 0.75))
    assert got.no_skill["brier"] == pytest.approx(0.54 / 3)


def test_an_infinite_log_is_null_and_counted(tmp_path, cli):
    ask = {"options": OPTIONS}
    tie = {"probabilities": {"low": 0.4, "mid": 0.4, "high": 0.2}}
    cases = [(ask, {"answer": "mid"}, each) for each in ({"answer": "low"}, {"answer": "mid"}, tie)]
    got = scored(tmp_path, "choice", cases)
    assert (got.log, got.infinite, got.intervals["log"], got.rps) == (None, 1, None, None)
    assert (got.accuracy, got.brier) == pytest.approx((0.5, 2.56 / 3))
    arguments = "score", tmp_path / "release", tmp_path / "forecast.jsonl"
    assert "make the log score infinite: 1" in cli(*arguments).out
    json.loads(cli(*arguments, "--json").out, parse_constant=pytest.fail)


def test_intervals_are_clustered_by_group(tmp_path):
    def width(name, group):
        cases = [({"group": group(n)}, {"answer": int(n < 6)}, {"p": 0.9}) for n in range(24)]
        low, high = scored(tmp_path / name, "binary", cases).intervals["brier"]
        return high - low

    assert width("alike", lambda n: n // 3) > 1.5 * width("apart", lambda n: n)


def test_a_missing_forecast_is_filled_in_only_on_request_and_never_for_a_number(tmp_path):
    release = make_questions_release(tmp_path)
    ids = [each["id"] for each in some_questions()]
    partial = write_forecast(release, tmp_path / "s", questions=ids[1:])
    with pytest.raises(foreseal.InputError, match="no forecast for b0"):
        foreseal.score(release, partial)
    got = foreseal.score(release, partial, allow_missing=True).results["questions/binary"]
    assert (got.filled, got.brier) == (1, pytest.approx((0.25 + 2 * 0.49 + 5 * 0.09) / 8))
    with pytest.raises(foreseal.InputError, match="n7 has no forecast, and no no-skill one"):
        foreseal.score(
            release, write_forecast(release, tmp_path / "t", questions=ids[:-1]), allow_missing=True
        )


def test_the_baseline_scores_what_is_reported_as_no_skill(tmp_path):
    release = make_questions_release(tmp_path, optional=True)
    assert foreseal.run(release, "no-skill", tmp_path / "s").questions == 16
    results = foreseal.score(release, tmp_path / "s").results
    choice, number = results["questions/choice"], results["questions/number"]
    assert choice.brier == choice.no_skill["brier"] == pytest.approx(2 / 3)
    assert (number.scored, number.skipped, number.wis) == (0, 8, None)


def test_a_page_ranks_entries_that_skip_or_score_infinity(tmp_path):
    questions = some_questions()
    release = make_questions_release(tmp_path, questions, answers_to(questions)[1:], optional=True)
    entries = [
        write_forecast(release, tmp_path / "all.jsonl"),
        write_forecast(release, tmp_path / "sure.jsonl", lean=0),
        write_forecast(release, tmp_path / "wrong.jsonl", lean=1),
        write_forecast(release, tmp_path / "dev.jsonl", scope="dev"),
        write_forecast(release, tmp_path / "test.jsonl", scope="test"),
    ]
    page = foreseal.leaderboard(release, entries, tmp_path / "page")
    assert [len(board.standings) for board in page.boards] == [5, 5, 5]
    json.loads((tmp_path / "page/results.json").read_text(), parse_constant=pytest.fail)
