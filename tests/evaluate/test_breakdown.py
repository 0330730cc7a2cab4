import csv
from statistics import fmean

import pytest
from helpers.questions import make_questions_release, play_round, some_questions, write_forecast
from helpers.releases import FIELDS, make_release, read_rows, write_rows

import foreseal

# A release chooses its directions by the period before its first, unless they are given.
BOOKS = {"fruit": {"selected": ["apple", "pear", "plum"]}}


@pytest.fixture(scope="module")
def backtest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("backtest")
    foreseal.run(make_release(folder, books=BOOKS), "search-count", folder / "s")
    return folder / "release", folder / "s"


def assert_rows_average_to(results, rows):
    for task, result in results.items():
        assert result.intervals
        for name in result.intervals:
            values = [r[name] for r in rows if r["task"] == task and r[name] not in (None, "")]
            assert fmean(map(float, values)) == pytest.approx(getattr(result, name), abs=1e-12)


@pytest.mark.parametrize(
    ("part", "recipe"),
    [
        ({"period": "2024H2"}, {"attention": {"periods": ["2024H2"]}}),
        ({"field": "fruit"}, {"fields": {"fruit": FIELDS["fruit"]}}),
        ({"where": {"task": "trend"}}, {"attention": {"tasks": ["trend"]}}),
    ],
)
def test_a_slice_equals_a_release_built_for_it(part, recipe, backtest, tmp_path):
    small = make_release(tmp_path, books=BOOKS, **recipe)
    foreseal.run(small, "search-count", tmp_path / "s")
    expected = foreseal.score(small, tmp_path / "s").results
    assert foreseal.score(*backtest, **part).results == expected
    assert foreseal.score(backtest[0], tmp_path / "s", **part).results == expected
    assert foreseal.score(*backtest).results != expected


def test_a_backtest_of_the_last_cutoffs_needs_no_padding(backtest, cli, tmp_path):
    release, late = backtest[0], ["--from-cutoff", "2024-07-01"]
    cli("run", release, "--forecaster", "search-count", "-o", tmp_path / "s", *late)
    assert cli("score", release, tmp_path / "s").code == 2
    result = cli("score", release, tmp_path / "s", *late, "--setting", "forecast")
    assert result.out.startswith("SLICE: only the questions with the setting forecast, a cutoff")
    report = cli("score", release, tmp_path / "s", *late, "--setting", "forecast", "--json").json
    assert report["slice"] == {"where": {"setting": ["forecast"]}, "from_cutoff": "2024-07-01"}
    by_period = cli("score", *backtest, "--by", "period", "--setting", "forecast", "--json").json
    assert report["results"] == by_period["by"]["period"]["2024H2"]
    assert "Slices of forecast/trend by field" in cli("score", *backtest, "--by", "field").out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--field", "fruit", "--field", "tool"], "did you mean 'tools'"),
        (["--by", "feild"], "did you mean 'field'"),
        (["--from-cutoff", "2030-01-01"], "none of these questions has a cutoff from 2030-01-01"),
        (["--where", "task"], "KEY=VALUE"),
    ],
)
def test_a_mistyped_slice_is_refused(options, message, backtest, cli):
    result = cli("score", *backtest, *options)
    assert (result.code, message in result.err) == (2, True)


def test_attention_values_average_to_the_scores(backtest, tmp_path):
    for name in "v.jsonl", "v.jsonl", "v.csv", "v.csv":
        results = foreseal.score(*backtest, per_question=tmp_path / name).results
    rows = read_rows(tmp_path / "v.jsonl")
    assert len(rows) == 36
    assert all(row["answer"]["id"] == row["id"] and row["forecast"] for row in rows)
    assert_rows_average_to(results, rows)
    assert_rows_average_to(
        results, list(csv.DictReader((tmp_path / "v.csv").read_text().splitlines()))
    )


def test_ideas_are_sliced_from_the_judgments_of_the_whole(ideas_release, ideas_server, tmp_path):
    foreseal.run(ideas_release, lambda question, view: [{"title": "k7x0=333"}], tmp_path / "s")
    judged = ideas_release, tmp_path / "s"
    foreseal.judge(*judged, tmp_path / "j", controls=False, **ideas_server.judging)
    options = {"judgments": [tmp_path / "j"], "by": "period", "per_question": tmp_path / "v"}
    report = foreseal.score(*judged, **options)
    assert_rows_average_to(report.results, read_rows(tmp_path / "v"))
    assert [each["forecast/ideas"].hit for each in report.by["period"].values()] == [1, 0]
    assert (
        foreseal.score(*judged, period="2024-07", **options).results
        == report.by["period"]["2024-07"]
    )


def test_questions_are_sliced_by_their_own_columns(cli, tmp_path):
    release = make_questions_release(tmp_path)
    entry = write_forecast(release, tmp_path / "s")
    report = foreseal.score(release, entry, by=["region"], per_question=tmp_path / "v")
    assert_rows_average_to(report.results, read_rows(tmp_path / "v"))
    answers = read_rows(tmp_path / "inputs/answers.jsonl")[::2]
    north = make_questions_release(tmp_path / "north", some_questions()[::2], answers)
    expected = foreseal.score(north, write_forecast(north, tmp_path / "n")).results
    assert report.by["region"]["north"] == expected
    assert "  south" in cli("score", release, entry, "--by", "region").out


def test_a_formula_stays_text_and_an_infinite_value_is_spelt_out(tmp_path):
    release = make_questions_release(tmp_path, some_questions(1, prefix="=")[:1])
    entry = write_rows(tmp_path / "s", [{"id": "=b0", "p": 0}])
    for name in "v.csv", "v.jsonl":
        foreseal.score(release, entry, per_question=tmp_path / name)
    assert "\n'=b0,questions/binary,'=b0,,1.0,inf," in (tmp_path / "v.csv").read_text()
    assert read_rows(tmp_path / "v.jsonl")[0]["log"] == "inf"


def test_a_receipt_is_never_scored_on_a_slice(tsa, tmp_path):
    release, (receipt, _) = play_round(tmp_path, tsa)
    with pytest.raises(foreseal.InputError, match="never on a slice"):
        foreseal.score(release, receipt, where={"region": "north"}, trust=[tsa.root])
    whole, parted = (
        foreseal.score(release, receipt, trust=[tsa.root], by=by) for by in ([], ["region"])
    )
    assert (parted.results, parted.timing, parted.slice) == (whole.results, "prospective", None)
    assert list(parted.by["region"]) == ["north", "south"]
