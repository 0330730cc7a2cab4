"""`convert`, on small synthetic files in the forms of a forecast hub and of ForecastBench."""

import json

import pytest
from helpers.forecast_hubs import scored_alike
from helpers.releases import read_rows, replace_in

import foreseal

OUTPUT = """reference_date,location,horizon,target,target_end_date,output_type,output_type_id,value
2030-01-05,01,0,cases,2030-01-05,quantile,0.25,10
2030-01-05,01,0,cases,2030-01-05,quantile,0.75,20
2030-01-05,02,0,cases,2030-01-05,quantile,0.750,4
2030-01-05,02,0,cases,2030-01-05,quantile,0.250,2
2030-01-05,01,NA,trend,NA,pmf,flat,0.5
2030-01-05,01,NA,trend,NA,pmf,down,0.1
2030-01-05,01,NA,trend,NA,pmf,up,0.4
2030-01-05,01,0,cases,2030-01-05,mode,NA,12
"""
ORACLE = """as_of,location,target,target_end_date,output_type,output_type_id,oracle_value
2030-01-19,01,cases,2030-01-05,quantile,NA,30
2030-01-12,01,cases,2030-01-05,quantile,NA,25
2030-01-12,02,cases,2030-01-05,quantile,NA,NA
2030-01-12,01,trend,NA,pmf,flat,0
2030-01-12,01,trend,NA,pmf,up,1
"""
TREND = {
    "output_type": {"pmf": {"output_type_id": {"required": ["down", "flat", "up"]}}},
    "target_metadata": [
        {"target_id": "trend", "target_name": "the trend", "target_type": "ordinal"}
    ],
}
FILE = "model-output/lab-model/2030-01-05-lab-model.csv"


@pytest.fixture
def hub_folder(tmp_path):
    round = {"round_id_from_variable": True, "round_id": "reference_date", "model_tasks": [TREND]}
    files = {
        FILE: OUTPUT,
        "target-data/oracle-output.csv": ORACLE,
        "hub-config/tasks.json": json.dumps({"rounds": [round]}),
    }
    for name, text in files.items():
        (tmp_path / "hub" / name).parent.mkdir(parents=True)
        (tmp_path / "hub" / name).write_text(text)
    return tmp_path / "hub"


def results(folder, model, **options):
    if not (folder / "release").exists():
        foreseal.build(folder / "out/recipe.toml", folder / "release")
    return foreseal.score(
        folder / "release", folder / f"out/submissions/{model}.jsonl", **options
    ).results


def test_a_hub_is_scored_against_its_latest_observations(hub_folder, cli, tmp_path):
    said = cli("convert", "hubverse", hub_folder, "-o", tmp_path / "out").out
    assert "output type mode are left out: 1" in said
    got = results(tmp_path, "lab-model")
    number, choice = got["questions/number"], got["questions/choice"]
    assert (number.wis, number.scored, number.open) == (0.25 * 20 + 0.75 * 10, 1, 1)
    assert choice.rps == pytest.approx(0.1**2 + 0.6**2)
    assert read_rows(tmp_path / "release/questions.jsonl")[0]["group"] == "01"


def test_filters_keep_rows_and_refuse_a_value_that_none_has(hub_folder, cli, tmp_path):
    flags = "--only", "target=cases", "--exclude", "location=02", "--provisional", "--json"
    assert (
        cli("convert", "hubverse", hub_folder, "-o", tmp_path / "out", *flags).json["questions"]
        == 1
    )
    assert results(tmp_path, "lab-model")["questions/number"].provisional == 1
    with pytest.raises(foreseal.InputError, match="no forecast has location=1; did you mean '01'"):
        foreseal.convert("hubverse", [hub_folder], tmp_path / "other", only={"location": ["1"]})


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        (FILE, "0.75,20", "0.75,5", r"model.csv:2: lab-model, .*the quantiles cross"),
        (FILE, "0.750,4", "0.25,4", r"model.csv:5: 0.25 is repeated"),
        (FILE, "output_type_id", "level", r"model.csv:1: this is not a table with the columns"),
        (
            "target-data/oracle-output.csv",
            "2030-01-19",
            "2030-01-12",
            r"output.csv:3: .* is 25 here, and 30 above",
        ),
        ("hub-config/tasks.json", "model_tasks", "tasks", "this is not a hub's tasks.json"),
    ],
)
def test_a_bad_hub_file_is_placed(file, old, new, cause, hub_folder, tmp_path):
    replace_in(hub_folder / file, old, new)
    with pytest.raises(foreseal.InputError, match=cause):
        foreseal.convert("hubverse", [hub_folder], tmp_path / "out")


def test_an_invalid_forecast_is_skipped_only_on_request(hub_folder, tmp_path):
    replace_in(hub_folder / FILE, "0.75,20", "0.75,5")
    report = foreseal.convert("hubverse", [hub_folder], tmp_path / "out", skip_invalid=True)
    assert (report.submissions, "cross" in report.warnings[-1]) == ({"lab-model.jsonl": 2}, True)


def test_a_time_series_must_match_and_may_answer_one_target_only(hub_folder, tmp_path):
    truth = tmp_path / "truth.csv"
    truth.write_text("date,location,value\n2030-01-05,1,30\n")
    with pytest.raises(foreseal.InputError, match="none of its rows matches a forecast"):
        foreseal.convert("hubverse", [hub_folder], tmp_path / "out", truth=truth)
    replace_in(truth, ",1,30\n", ",01,30\n2030-01-05,02,30\n")
    (hub_folder / FILE).write_text(
        OUTPUT + "\n".join(OUTPUT.replace("cases", "deaths").split("\n")[1:3])
    )
    with pytest.raises(foreseal.InputError, match="would answer cases and deaths alike"):
        foreseal.convert("hubverse", [hub_folder], tmp_path / "out", truth=truth)


def test_forecastbench_asks_a_series_by_date_and_a_market_once(tmp_path):
    def resolution(source, day, value, resolved=True):
        return {
            "id": "x",
            "source": source,
            "resolution_date": day,
            "resolved_to": value,
            "resolved": resolved,
        }

    sets = {
        "questions": [
            {
                "id": "x",
                "source": "fred",
                "question": "Up by {resolution_date}?",
                "resolution_dates": ["2030-02-01", "2030-03-01"],
            },
            {"id": "x", "source": "manifold", "question": "Will it?", "resolution_dates": "N/A"},
            {"id": ["x", "y"], "source": "fred", "question": "N/A"},
        ],
        "resolutions": [
            resolution("fred", "2030-02-01", 1),
            resolution("manifold", "2030-03-01", 0.4, False),
            resolution("manifold", "2030-02-01", 0.9, False),
        ],
        "forecasts": [
            {"id": "x", "source": "fred", "resolution_date": "2030-02-01", "forecast": 0.8}
        ],
    }
    for key, items in sets.items():
        about = {"forecast_due_date": "2030-01-01", "organization": "../Lab", "model": "m/1"}
        (tmp_path / f"{key}.json").write_text(json.dumps(about | {key: items}))
    report = foreseal.convert("forecastbench", [tmp_path], tmp_path / "out")
    assert (report.questions, report.warnings) == (
        3,
        ("left out, as combinations of two questions: 1",),
    )
    got = results(tmp_path, "Lab.m_1", allow_missing=True)["questions/binary"]
    assert (got.brier, got.provisional, got.open) == (pytest.approx(0.04), 0, 2)
    assert read_rows(tmp_path / "release/questions.jsonl")[0]["text"] == "Up by 2030-02-01?"
    with pytest.raises(foreseal.InputError, match="--provisional does not apply"):
        foreseal.convert("forecastbench", [tmp_path], tmp_path / "other", provisional=True)


def test_a_model_whose_file_differs_is_not_silently_asked_other_questions(hub_folder, tmp_path):
    other = tmp_path / "2030-01-05-other.csv"
    other.write_text(OUTPUT.replace("\n", ",note\n"))
    with pytest.raises(
        foreseal.InputError, match=r"other.csv:2: only some forecasts have the column 'note'"
    ):
        foreseal.convert("hubverse", [hub_folder, other], tmp_path / "out")
    other.write_text(OUTPUT.replace("2030-01-05", "2030-05-01"))
    report = foreseal.convert("hubverse", [hub_folder, other], tmp_path / "out")
    assert any(each.startswith("other shares no task") for each in report.warnings)


def test_forecastbench_weighs_its_markets_and_its_data_sets_alike(tmp_path):
    market = {"source": "new", "question": "?", "resolution_dates": "N/A"}
    market["market_info_resolution_criteria"] = "By the count."
    series = {"id": "s", "source": "fred", "question": "?", "resolution_dates": ["2030-02-01"]}
    questions = [market | {"id": id} for id in "abc"] + [series]
    resolutions = [
        each | {"resolution_date": "2030-02-01", "resolved": True, "resolved_to": each is series}
        for each in questions
    ]
    resolutions = [each | {"resolved_to": float(each["resolved_to"])} for each in resolutions]
    about = {"forecast_due_date": "2030-01-01"}
    for name in ("2030-01-01-llm", "latest-llm"):
        (tmp_path / f"{name}.json").write_text(json.dumps(about | {"questions": questions}))
    (tmp_path / "latest-human.json").write_text("2030-01-01-llm.json")
    (tmp_path / "resolved.json").write_text(json.dumps(about | {"resolutions": resolutions}))
    foreseal.convert("forecastbench", [tmp_path], tmp_path / "out")
    assert results(tmp_path, "always-0", scope="market")["questions/binary"].scored == 3
    entry = tmp_path / "out/submissions/always-0.jsonl"
    got = scored_alike(tmp_path / "release", entry)["questions/binary"]
    assert (got.brier, got.overall) == (0.25, 0.5)
    assert "By the count." in (tmp_path / "release/questions.jsonl").read_text()
