"""`advance` gives a forecast hub proof of time, from its checkout alone."""

import json
import shutil
import subprocess
import sys

import pytest
from helpers.authority import faketime
from helpers.forecast_hubs import (
    MODELS,
    ROUNDS,
    WIS,
    WIS_OF_WEEKS,
    SmallHub,
    model_task,
    observed_rows,
    output_rows,
)
from helpers.league import write_table
from helpers.releases import DATA, needs_data, read_rows, replace_in, tree

import foreseal
from foreseal.evaluate.leaderboard.round_times import answers_due
from foreseal.release.reader import open_release
from foreseal.workflows.advance import whole_files

FIRST, SECOND, THIRD = ROUNDS
# In UTC. The first round takes files from the 11th to the end of the 14th, in New York.
OPEN = "2099-01-12 12:00:00"
AFTER_THE_DEADLINE = "2099-01-15 07:00:00"
OBSERVED = "2099-01-25 12:00:00"


def use_authority(config, tsa):
    own = f"tsa = [{json.dumps(tsa.url)}]\ntrust = [{json.dumps(str(tsa.root))}]\n"
    kept = (
        line
        for line in config.read_text().split("\n")
        if not line.startswith(("tsa", "trust", "beacon"))
    )
    config.write_text(own + "\n".join(kept))


class LiveHub(SmallHub):
    def __init__(self, home, tsa):
        super().__init__(home)
        self.tsa = tsa
        self.config = home / "advance.toml"
        self.set_tasks()
        self.set("admin.json", {"name": "Small hub", "timezone": "America/New_York"})

    def start(self):
        foreseal.init(self.home, protocol="questions", sources=[self.folder], rehearsal=True)
        use_authority(self.config, self.tsa)
        return self

    def at(self, time, code=0, **options):
        with self.tsa.at(time):
            report = foreseal.advance(self.config, now=time, **options)
        assert report.exit_code == code, (report.unfinished, report.warnings)
        self.release = report.release
        return report

    def enter(self, round=FIRST):
        for model, shift in MODELS.items():
            self.hand_in(model, output_rows(round, shift), round)

    @property
    def standings(self):
        [table] = json.loads((self.home / "page/results.json").read_bytes())["overall"]
        assert table["group"] == "prospective"
        return {each["name"]: each for each in table["standings"]}


@pytest.fixture
def hub(tmp_path, tsa, monkeypatch):
    monkeypatch.setattr(whole_files, "QUIET_SECONDS", 0)
    return LiveHub(tmp_path, tsa)


def test_the_recipe_names_the_hubs_maintainer_and_hints_at_what_it_lacks(hub):
    hub.set("admin.json", {"name": "Small hub", "maintainer": "Small Lab"})
    recipe = (hub.start().home / "recipe.toml").read_text()
    about = recipe.partition("[questions]")[0]
    assert '\nmaintainer = "Small Lab"\n' in about
    hinted = [line.split()[1] for line in about.splitlines() if line.startswith("#")]
    assert hinted == ["homepage", "repository", "tool"]


def test_two_rounds_from_tasks_json_to_a_verified_page(hub, tsa):
    report = hub.start().at(OPEN)
    assert {name: str(time) for name, time in report.open.items()} == {
        FIRST: "2099-01-15 04:59:59+00:00"
    }
    asked = open_release(hub.release).questions.values()
    assert {(q.details["horizon"], q.details["target_end_date"]) for q in asked} == {
        ("0", FIRST),
        ("1", SECOND),
    }
    assert f"{FIRST}-TEAM-MODEL.csv" in (hub.home / "page/index.html").read_text()

    hub.enter()
    assert hub.at(OPEN, dry_run=True).rounds[0].entered == ("hub-baseline", "lab-model")
    assert not hub.at("2099-01-15 05:30:00").closed  # the last pull requests are being merged
    [closed] = hub.at(AFTER_THE_DEADLINE).closed
    assert closed.teams == ("hub-baseline", "lab-model")
    own = shutil.copy(hub.file("lab-Model"), hub.home)
    assert (
        foreseal.verify_forecast(own, release=hub.release, trust=[tsa.root]).timing == "prospective"
    )

    hub.hand_in(
        "hub-baseline", output_rows(shift=10)
    )  # a change after the roster counts for nothing
    hub.hand_in("late-comer", output_rows())
    assert list(hub.at("2099-01-19 12:00:00").open) == [SECOND]
    hub.enter(SECOND)
    hub.at("2099-01-22 07:00:00")
    hub.observe(observed_rows(weeks=3))  # the third week has not ended, so its value cannot be one
    hub.at(OBSERVED)
    assert list(hub.standings) == ["lab-model", "hub-baseline"]
    baseline = hub.standings["hub-baseline"]
    assert (baseline["by_period"][FIRST], baseline["scored"]) == (pytest.approx(WIS), 6)
    assert foreseal.verify_page(hub.home / "page", release=hub.release, trust=[tsa.root])
    assert hub.at(OBSERVED).steps == ()


def test_an_observation_is_revised_until_it_is_final(hub):
    hub.set_tasks(
        model_task()
        | {"task_ids": model_task()["task_ids"] | {"reference_date": {"required": [FIRST]}}}
    )
    replace_in(hub.start().config, '# final_after = "8 weeks"', 'final_after = "2 weeks"')
    hub.at(OPEN)
    hub.enter()
    hub.at(AFTER_THE_DEADLINE)

    def answers_after(time, value):
        hub.observe([row | {"observation": value} for row in observed_rows()])
        hub.at(time)
        rows = read_rows(open_release(hub.release).sealed.locate("references/answers.jsonl"))
        return {(each["answer"], each["status"]) for each in rows}

    assert answers_after(OBSERVED, 1) == {("1", "provisional")}
    assert answers_after("2099-02-01 12:00:00", 2) == {("2", "final"), ("2", "provisional")}
    assert answers_after("2099-02-08 12:00:00", 3) == {("2", "final"), ("3", "final")}


@pytest.mark.parametrize("rostered", ["2099-01-18 07:00:00", "2099-01-19 12:00:00"])
def test_an_outcome_that_the_hub_had_before_the_roster_counts_for_nobody(hub, rostered):
    hub.set_tasks(submissions_due={"relative_to": "reference_date", "start": -6, "end": 0})
    replace_in(hub.start().config, "# known_after", "known_after")
    hub.at(OPEN)
    hub.enter()
    hub.observe(observed_rows(weeks=1))
    assert hub.at(rostered).closed
    hub.config.write_text("more_rounds = false\n" + hub.config.read_text())
    hub.observe(observed_rows())
    hub.at("2099-01-24 12:00:00")
    release = open_release(hub.release)
    states = {
        (release.questions[id].details["horizon"], each.status)
        for id, each in release.answers.items()
        if id.startswith(FIRST)
    }
    assert states == {("0", "void"), ("1", "provisional")}
    assert hub.standings["hub-baseline"]["by_period"][FIRST] == pytest.approx(WIS_OF_WEEKS[1])


def test_tasks_that_no_team_takes_up_unrank_nobody_and_answers_have_time_to_come(hub):
    hub.start().at(OPEN)
    hub.config.write_text("more_rounds = false\n" + hub.config.read_text())
    for model, count in (("both", 6), ("one", 3)):
        hub.hand_in(model, output_rows()[:count])
    hub.at(AFTER_THE_DEADLINE)
    assert str(answers_due(open_release(hub.release), FIRST).date()) == "2099-02-07"
    hub.observe(observed_rows())
    hub.at("2099-02-08 12:00:00")
    assert {name: each["rank"] for name, each in hub.standings.items()} == {"both": 1, "one": None}


def test_fetch_may_make_the_checkout_afresh_for_each_run(hub):
    hub.start().enter()
    hub.folder.rename(hub.home / "remote")
    hub.config.write_text(hub.config.read_text() + 'fetch = ["cp", "-r", "remote", "hub"]\n')
    for time in (OPEN, "2099-01-13 12:00:00", AFTER_THE_DEADLINE):
        report = hub.at(time)
        shutil.rmtree(hub.folder)
    assert report.closed[0].teams == ("hub-baseline", "lab-model")


def test_nobody_enters_in_anothers_name_or_through_a_link(hub):
    hub.start().at(OPEN)
    hub.enter()
    write_table(hub.folder / f"model-output/thief/{FIRST}-lab-Model.csv", output_rows(shift=99))
    (hub.folder / "model-output/link").mkdir()
    hub.file("link").symlink_to(hub.file("lab-Model"))
    hub.hand_in("broken", output_rows()[1:])
    report = hub.at(AFTER_THE_DEADLINE)
    assert report.closed[0].teams == ("hub-baseline", "lab-model")
    assert any("broken.csv is refused" in each and "level 0.1" in each for each in report.warnings)


def test_a_checkout_that_could_not_be_updated_holds_up_the_roster(hub):
    hub.start().at(OPEN)
    hub.enter()
    hub.config.write_text(hub.config.read_text() + 'fetch = ["false"]\n')
    assert not hub.at(AFTER_THE_DEADLINE, code=3).closed
    late = hub.at("2099-01-15 09:00:00", code=1)
    assert (len(late.closed), "may lack files" in late.warnings[0]) == (1, True)


def test_faulty_observations_stop_no_round(hub):
    hub.start().at(OPEN)
    hub.enter()
    hub.at(AFTER_THE_DEADLINE)
    hub.observe([row | {"location": row["location"].lstrip("0")} for row in observed_rows()])
    report = hub.at("2099-01-19 12:00:00", code=2)
    assert (list(report.open), "location '06'" in report.needs_you[0]) == ([SECOND], True)


def test_a_plain_inbox_and_submit_take_a_hubs_rows(hub, tsa, keys):
    hub.start().at(OPEN)
    hub.enter()
    write_table(hub.home / f"inbox/entries/{FIRST}/{FIRST}-by-mail.csv", output_rows())
    with tsa.at(OPEN):
        foreseal.submit(
            hub.release,
            hub.file("lab-Model"),
            team="keyed",
            output=hub.home / "receipt",
            inbox=hub.home / "inbox",
            key=keys / "ed25519",
            tsa=[tsa.url],
            trust=[tsa.root],
        )
    [closed] = hub.at(AFTER_THE_DEADLINE).closed
    assert closed.teams == ("by-mail", "hub-baseline", "keyed", "lab-model")


def test_a_round_that_is_due_after_its_outcome_asks_only_what_is_still_ahead(hub):
    hub.set_tasks(submissions_due={"relative_to": "reference_date", "start": -6, "end": 8})
    hub.start().at(OPEN)
    assert {each.details["horizon"] for each in open_release(hub.release).questions.values()} == {
        "1"
    }


def test_a_hub_without_a_coming_round_or_a_window_is_told_so(hub):
    assert "still to come" in hub.start().at("2099-06-01 00:00:00", code=2).needs_you[0]
    hub.set_tasks(submissions_due=None)
    assert "no `submissions_due`" in hub.at(OPEN, code=2).needs_you[0]


@needs_data
@pytest.mark.slow
def test_metrocasts_round_is_replayed_as_a_live_one(tsa, tmp_path):
    def at(moment, *arguments):
        command = [*faketime(moment), sys.executable, "-m", "foreseal", *arguments, "--json"]
        with tsa.at(moment):
            return json.loads(subprocess.check_output(command, cwd=tmp_path))

    real = DATA / "data/questions/hubs/metrocast"
    shutil.copytree(real / "hub-config", tmp_path / "hub/hub-config")
    foreseal.init(tmp_path, protocol="questions", sources=[tmp_path / "hub"])
    use_authority(tmp_path / "advance.toml", tsa)
    opened = at("2026-01-05 12:00:00", "advance", "advance.toml")
    assert opened["open"] == {"2026-01-10": "2026-01-12T04:59:59Z"}

    # The copy has the files of this round alone, so no later one is opened.
    config = tmp_path / "advance.toml"
    config.write_text("more_rounds = false\n" + config.read_text())
    shutil.copytree(real / "model-output", tmp_path / "hub/model-output")
    [closed] = at("2026-01-12 07:00:00", "advance", "advance.toml")["closed"]
    assert (len(closed["teams"]), closed["refused"]) == (11, {})

    shutil.copytree(real / "target-data", tmp_path / "hub/target-data")
    last = at("2026-07-01 12:00:00", "advance", "advance.toml")
    assert tree(tmp_path / "hub/model-output") == tree(real / "model-output")
    assert foreseal.verify_page(tmp_path / "page", release=last["release"], trust=[tsa.root])
    overall = json.loads((tmp_path / "page/results.json").read_bytes())["overall"]
    [flu] = [each for each in overall if each["task"].endswith("Flu ED visits pct")]
    wis = {each["name"]: each["scores"]["wis"]["value"] for each in flu["standings"]}
    assert flu["group"] == "prospective"
    assert (wis["epiengage-baseline"], wis["ut-gbqr"]) == pytest.approx(
        (3.379083677918991, 1.0918861775409767), rel=0, abs=1e-9
    )
