"""`convert hubverse` reads a hub's files by value, and refuses a join that could be wrong."""

import json
import tomllib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers.forecast_hubs import (
    ROUNDS,
    WIS,
    WIS_OF_WEEKS,
    SmallHub,
    model_task,
    observed_rows,
    output_rows,
    scored_alike,
    week,
)
from helpers.league import write_table
from helpers.releases import read_rows, replace_in

import foreseal


@pytest.fixture
def hub(tmp_path):
    return SmallHub(tmp_path).filled()


def changed(rows, **changes):
    return [row | {key: change(row[key]) for key, change in changes.items()} for row in rows]


def renamed(rows, old, new):
    return [{new if key == old else key: cell for key, cell in row.items()} for row in rows]


def without(rows, column):
    return [{key: cell for key, cell in row.items() if key != column} for row in rows]


def american(day):
    year, month, number = map(int, day.split("-"))
    return f"{month}/{number}/{year}"


def refused(hub, cause, **options):
    with pytest.raises(foreseal.InputError, match=cause):
        hub.convert(**options)
    assert not (hub.home / "out").exists()


@pytest.mark.parametrize("has_tasks", [False, True])
@pytest.mark.parametrize(
    "changes",
    [
        {"reference_date": american, "target_end_date": american},
        {"target_end_date": "{} 00:00:00".format},
        {"horizon": float},
        {"output_type_id": "{:.3f}".format, "target": " {} ".format},
    ],
)
def test_another_spelling_is_the_same_task(changes, has_tasks, hub):
    if has_tasks:
        hub.set_tasks()
    hub.hand_in("hub-baseline", changed(output_rows(), **changes))
    assert (hub.convert().report.questions, hub.number().wis) == (4, pytest.approx(WIS))


def test_a_date_that_could_be_two_days_is_placed(hub):
    rows = output_rows()
    hub.hand_in("lab-Model", rows[:3] + changed(rows[3:], target_end_date=lambda _: "2/3/2099"))
    refused(hub, r"lab-Model.csv:5: target_end_date: .*ambiguous")


def test_parquet_with_four_byte_levels_and_an_index(hub):
    table = pa.Table.from_pylist(output_rows()[::-1])
    table = table.set_column(6, "output_type_id", table["output_type_id"].cast(pa.float32()))
    hub.file("hub-baseline").unlink()
    path = hub.file("hub-baseline").with_suffix(".parquet")
    pq.write_table(table.append_column("__index_level_0__", pa.array(range(12))), path)
    assert (hub.convert().report.questions, hub.number().wis) == (4, pytest.approx(WIS))


@pytest.mark.parametrize("saved", [{"delimiter": ";"}, {"encoding": "utf-16"}, {"quoting": 1}])
def test_a_table_as_a_spreadsheet_saves_it(saved, hub):
    write_table(hub.file("hub-baseline"), output_rows(), **saved)
    assert hub.convert().number().wis == pytest.approx(WIS)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (",0.5,20", ",0.5,NA", "csv:3: .*its value is empty"),
        (",0.5,20", ",0.5,many", "csv:3: .*'many' is not a finite number"),
        (",0.5,20", ",,20", "csv:3: .*its output_type_id is empty"),
        (",0.5,20", ",0.5", "csv:3: this row has 7 cells under 8 columns"),
        (",0.5,20", ",0.1,20", "csv:3: 0.1 is repeated from line 2"),
        (",0.5,20", ",0.10,20", "csv:3: 0.1 is repeated from line 2"),
        (",0.5,20", ",0.6,20", "csv:2: .*no value for the level 0.5"),
        (",0.9,30", ",0.9,3", "csv:2: .*the quantiles cross"),
    ],
)
@pytest.mark.parametrize("blank_lines", [0, 2])
def test_a_bad_row_has_its_line_and_cause(old, new, cause, blank_lines, hub):
    path = hub.file("hub-baseline")
    path.write_text(
        path.read_text().replace(old, new, 1).replace("\n", "\n" * (blank_lines + 1), 1)
    )
    line = int(cause[4]) + blank_lines
    refused(hub, f"csv:{line}{cause[5:]}".replace("line 2", f"line {2 + blank_lines}"))


def test_one_forecast_in_two_files_is_refused(hub):
    write_table(hub.file("lab-Model", ROUNDS[1]), output_rows(shift=1))
    refused(hub, "it is in an earlier file too")


@pytest.mark.parametrize("name", ["date", "truth_date", "time_idx"])
def test_next_week_never_gets_this_weeks_value(name, hub):
    hub.observe(renamed(observed_rows(weeks=1), "target_end_date", name))
    result = hub.convert().number()
    assert (result.wis, result.scored, result.open) == (pytest.approx(WIS_OF_WEEKS[0]), 2, 2)


def test_a_date_of_an_unknown_name_must_be_named(hub, cli):
    hub.observe(renamed(observed_rows(weeks=1), "target_end_date", "week_ending"))
    refused(hub, "lacks the column target_end_date.*--column target_end_date=week_ending")
    refused(
        hub,
        "no table has the column 'week'",
        columns={"target_end_date": "week_ending", "x": "week"},
    )
    flags = "--column", "target_end_date=week_ending", "--json"
    assert cli("convert", "hubverse", hub.folder, "-o", hub.home / "o", *flags).json["answers"] == 2
    hub.set("target-data.json", {"date_col": "week_ending"})
    assert hub.convert().report.answers == 2


def test_forecasts_without_a_date_are_not_joined_on_the_place_alone(hub):
    for model in ("hub-baseline", "lab-Model"):
        hub.hand_in(model, without(output_rows(), "target_end_date"))
    hub.observe(observed_rows(weeks=1))
    refused(hub, "no column that matches its target_end_date")


def test_observations_must_tell_the_places_apart(hub):
    hub.observe(renamed(observed_rows()[:2], "location", "state"))
    refused(hub, "no column `location`, and would answer 06 and US alike")


def test_the_latest_version_counts_however_it_is_dated(hub):
    early = [row | {"observation": 1, "as_of": "9/29/2099"} for row in observed_rows()]
    hub.observe([row | {"as_of": "10/13/2099"} for row in observed_rows()] + early)
    assert hub.convert().number().wis == pytest.approx(WIS)


@pytest.mark.parametrize("known_from", ["observations", "tasks.json", "other models"])
def test_a_place_without_its_zero_is_named(known_from, hub):
    if known_from != "observations":
        (hub.folder / "target-data/time-series.csv").unlink()
    if known_from == "tasks.json":
        hub.set_tasks()
    hub.hand_in("lab-Model", changed(output_rows(), location=lambda each: each.lstrip("0")))
    refused(hub, "lab-Model.csv:2: the location '6' matches none .*did you mean '06'")


def test_a_place_is_open_only_if_the_hub_lists_it(hub):
    hub.observe(observed_rows()[:2])
    refused(hub, "the location 'US' matches none of the observations")
    hub.set_tasks()
    assert hub.convert().number().open == 2


def test_observations_in_a_partitioned_folder(hub):
    (hub.folder / "target-data/time-series.csv").unlink()
    for target, factor in (("cases", 1), ("other%20cases", 100)):
        rows = changed(observed_rows(), observation=lambda each, by=factor: by * each)
        folder = hub.folder / f"target-data/time-series/target={target}"
        folder.mkdir(parents=True)
        pq.write_table(pa.Table.from_pylist(rows).drop_columns("target"), folder / "0.parquet")
    (folder.parent / "README.md").write_text("# Notes\n")
    assert hub.convert().number().wis == pytest.approx(WIS)


def test_a_later_round_may_add_a_column(hub):
    hub.hand_in("lab-Model", [row | {"age": "all"} for row in output_rows(ROUNDS[1])], ROUNDS[1])
    assert (hub.convert().report.questions, hub.report.answers) == (8, 6)


def test_a_round_whose_id_is_only_in_the_files_name(hub):
    task = model_task()
    del task["task_ids"]["reference_date"]
    hub.set_tasks(task, round_id_from_variable=False, round_id="round-a")
    hub.set("admin.json", {"model_output_dir": "forecasts"})
    rows = without(output_rows(), "reference_date")
    own = write_table(hub.folder / "forecasts/lab/round-a-lab.csv", rows)
    assert hub.convert().number("lab").wis == pytest.approx(WIS)
    assert read_rows(hub.release / "questions.jsonl")[0]["round"] == "round-a"
    assert foreseal.score(hub.release, own).results["questions/number"].wis == pytest.approx(WIS)


def test_the_recipe_says_what_the_hub_does(hub):
    hub.set_tasks()
    replace_in(hub.folder / "hub-config/tasks.json", '"rounds": [', '"rounds": [ // the "first"')
    repository = {"host": "github", "owner": "org", "name": "hub"}
    hub.set(
        "admin.json",
        {"name": 'The "Flu" // Hub', "repository": repository, "maintainer": " Flu\nLab"},
    )
    hub.observe(
        [row | {"location_name": row["location"].replace("06", "Sixth")} for row in observed_rows()]
    )
    hub.convert()
    recipe = tomllib.loads((hub.home / "out/recipe.toml").read_text())
    assert recipe["dataset"]["name"] == 'The "Flu" // Hub'
    assert recipe["dataset"]["homepage"] == "https://github.com/org/hub"
    assert recipe["dataset"]["maintainer"] == "Flu Lab"
    assert recipe["questions"]["baseline"] == "hub-baseline"
    described = {
        "date": "target_end_date",
        "horizon": "horizon",
        "place": "location",
        "places": {"06": "Sixth"},
        "targets": {
            "cases": {"name": "weekly cases", "description": "Synthetic.", "unit": "count"}
        },
    }
    assert (
        json.loads((hub.release / "recipe.json").read_bytes())["questions"]["hubverse"] == described
    )


def test_targets_have_their_own_levels_and_are_never_averaged(hub):
    rates = output_rows(target="rate", levels=(0.25, 0.75))
    hub.hand_in("hub-baseline", output_rows() + rates)
    hub.observe(observed_rows() + observed_rows(target="rate"))
    entry = hub.convert().home / "out/submissions/hub-baseline.jsonl"
    results = scored_alike(hub.release, entry)
    assert {task: each.wis for task, each in results.items()} == pytest.approx(
        {"questions/number/cases": WIS, "questions/number/rate": (2.5 + 22.5) / 2}
    )
    alone = scored_alike(hub.release, entry, "--scope", "cases", scope="cases")
    assert alone["questions/number"].wis == pytest.approx(WIS)
    by_target = foreseal.score(hub.release, entry, by=["target"]).by["target"]
    assert list(by_target["rate"]) == ["questions/number/rate"]
    page = foreseal.leaderboard(hub.release, [entry], hub.home / "page")
    assert [each.task for each in page.boards] == list(results)
    assert foreseal.verify_page(hub.home / "page", release=hub.release)


def every_output_type():
    task = {key: output_rows()[0][key] for key in list(output_rows()[0])[:5]}
    given = {
        "sample": {"s1": 10, "s2": 30},
        "mean": {"NA": 23},
        "median": {"": 24},
        "cdf": {"10": 0.2, "20.0": 0.7, "30": 0.9},
    }
    return [
        task | {"output_type": kind, "output_type_id": part, "value": value}
        for kind, parts in given.items()
        for part, value in parts.items()
    ]


def test_every_output_type_gets_its_proper_score(hub):
    own = hub.hand_in("hub-baseline", output_rows() + every_output_type())
    hub.convert()
    for entry in (own, hub.home / "out/submissions/hub-baseline.jsonl"):
        results = scored_alike(hub.release, entry)
        assert results["questions/samples"].crps == 10 - 10 / 2
        assert results["questions/mean"].se_mean == 9
        assert results["questions/median"].ae_median == 4
        assert results["questions/cdf"].rps == pytest.approx(0.2**2 + 0.3**2 + 0.1**2)
    foreseal.leaderboard(hub.release, [own, hub.file("lab-Model")], hub.home / "page")
    assert foreseal.verify_page(hub.home / "page", release=hub.release)


# A hub's own rows as an entry


def test_check_and_score_take_a_teams_file(hub):
    hub.convert(exclude={"horizon": ["1.0"]})
    report = foreseal.check(hub.release, hub.file("hub-baseline"))
    assert (report.valid, report.forecasts, report.ignored) == (True, 2, 2)
    assert "no question has the horizon '1' (line 5)" in report.warnings[0]
    with pytest.warns(foreseal.InputWarning, match="left out"):
        result = scored_alike(hub.release, hub.file("hub-baseline"))["questions/number"]
    assert result.wis == pytest.approx(WIS_OF_WEEKS[0])


def test_an_entry_in_memory_with_other_names_and_further_levels(hub):
    rows = output_rows(levels=(0.1, 0.5, 0.9, 0.99))
    rows = renamed(changed(rows, target_end_date=american, horizon=float), "location", "state")
    report = foreseal.score(hub.convert().release, rows, columns={"location": "state"})
    assert report.results["questions/number"].wis == pytest.approx(WIS)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (changed(output_rows(), location=lambda each: each.lstrip("0")), ":2: the location '6'"),
        (
            output_rows(ROUNDS[2]),
            "no row finds its question; here, no question has the reference_date",
        ),
        (renamed(output_rows(), "location", "state"), "it lacks the column location"),
        (output_rows() * 2, ":14: 0.1 is repeated from line 2"),
        (output_rows()[1:], ":2: .*no value for the level 0.1"),
        ([row | {"model_id": row["horizon"]} for row in output_rows()], "forecasts of 2 models"),
    ],
)
def test_a_teams_file_that_cannot_be_read_rightly_is_refused(rows, cause, hub):
    hub.convert()
    with pytest.raises(foreseal.InputError, match=cause):
        foreseal.score(hub.release, write_table(hub.home / "mine.csv", rows))


def test_a_file_without_rows_is_named(hub):
    empty = hub.hand_in("idle", output_rows())
    empty.write_text(empty.read_text().splitlines()[0] + "\n")
    assert f"{empty}: it has no rows" in hub.convert().report.warnings
    with pytest.raises(foreseal.InputError, match="it has no rows"):
        foreseal.score(hub.release, empty)


@pytest.mark.parametrize("missing", ["", "NA", "NaN"])
def test_a_missing_observation_leaves_its_question_open(missing, hub):
    first, *others = observed_rows()
    hub.observe([first | {"observation": missing}, *others])
    assert (hub.convert().number().scored, hub.number().open) == (3, 1)


def ranks(hub):
    entries = sorted((hub.home / "out/submissions").iterdir())
    [board] = foreseal.leaderboard(hub.release, entries, hub.home / "page").boards
    return {each.name: each.rank for each in board.standings}


def test_a_team_cannot_unrank_the_others_with_tasks_that_were_not_asked(hub):
    hub.set_tasks()
    hub.observe(observed_rows(weeks=4))
    further = [
        row
        | {"horizon": row["horizon"] + 2, "target_end_date": week(ROUNDS[0], row["horizon"] + 2)}
        for row in output_rows()
    ]
    hub.hand_in("hub-baseline", output_rows() + further)
    [warning] = hub.convert().report.warnings
    assert "tasks.json does not allow are left out: 4" in warning
    assert warning.endswith("hub-baseline.csv:14")
    assert ranks(hub) == {"lab-Model": 1, "hub-baseline": 2}


def test_a_horizon_with_a_second_date_is_left_out(hub):
    misdated = [row | {"target_end_date": ROUNDS[0]} for row in output_rows() if row["horizon"]]
    hub.hand_in("hub-baseline", output_rows() + misdated)
    warning, _ = hub.convert().report.warnings
    assert ("whose date is not" in warning, hub.report.questions) == (True, 4)


def test_the_settings_of_another_hub_are_refused(hub):
    hub.set_tasks(model_task("deaths"))
    with pytest.raises(foreseal.InputError, match=r"tasks\.json allows none"):
        hub.convert()


def test_levels_that_are_left_out_are_listed(hub):
    hub.hand_in("finer", output_rows(levels=(0.1, 0.25, 0.5, 0.9)))
    warning, unnamed = hub.convert().report.warnings
    assert warning == "levels that most forecasts of cases lack are left out: 0.25"
    assert unnamed.startswith("no tasks.json says in words what is forecast")
