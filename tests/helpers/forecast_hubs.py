"""A small synthetic forecast hub, and the release's own `score.py` run as a user runs it."""

import json
import subprocess
import sys
from datetime import date, timedelta

import pytest
from msgspec import to_builtins

import foreseal
from helpers.league import write_table

ROUNDS = "2099-01-17", "2099-01-24", "2099-01-31"
PLACES = "06", "US"
MODELS = {"hub-baseline": 0, "lab-Model": 4}
LEVELS = 0.1, 0.5, 0.9


def week(round, horizon):
    return str(date.fromisoformat(round) + timedelta(weeks=horizon))


def output_rows(round=ROUNDS[0], shift=0, target="cases", levels=LEVELS):
    """Quantiles 10, 20 and 30, plus `shift`, for two places and two horizons."""
    return [
        {
            "reference_date": round,
            "target": target,
            "horizon": horizon,
            "location": place,
            "target_end_date": week(round, horizon),
            "output_type": "quantile",
            "output_type_id": level,
            "value": 10 * number + shift,
        }
        for place in PLACES
        for horizon in (0, 1)
        for number, level in enumerate(levels, 1)
    ]


def observed_rows(weeks=2, target="cases"):
    """20 in the first week, 40 in the second, and so on."""
    return [
        {
            "target": target,
            "location": place,
            "target_end_date": week(ROUNDS[0], number),
            "observation": 20 * (number + 1),
        }
        for place in PLACES
        for number in range(weeks)
    ]


# Of the quantiles 10, 20 and 30, against 20 and against 40.
WIS_OF_WEEKS = 4 / 3, 44 / 3
WIS = sum(WIS_OF_WEEKS) / 2


def model_task(target="cases", **output_types):
    ids = {
        "reference_date": ROUNDS,
        "target": [target],
        "horizon": [-1, 0, 1],
        "location": PLACES,
        "target_end_date": [week(ROUNDS[0], number) for number in range(-1, 4)],
    }
    about = {"target_id": target, "target_name": f"weekly {target}", "target_units": "count"}
    return {
        "task_ids": {name: {"required": None, "optional": each} for name, each in ids.items()},
        "output_type": output_types or {"quantile": {"output_type_id": {"required": LEVELS}}},
        "target_metadata": [about | {"description": "Synthetic.", "time_unit": "week"}],
    }


class SmallHub:
    def __init__(self, home):
        self.home = home
        self.folder = home / "hub"

    def filled(self):
        for model, shift in MODELS.items():
            self.hand_in(model, output_rows(shift=shift))
        self.observe(observed_rows())
        return self

    def file(self, model, round=ROUNDS[0]):
        return self.folder / f"model-output/{model}/{round}-{model}.csv"

    def hand_in(self, model, rows, round=ROUNDS[0]):
        return write_table(self.file(model, round), rows)

    def observe(self, rows, name="time-series.csv"):
        return write_table(self.folder / "target-data" / name, rows)

    def set(self, name, value):
        (self.folder / "hub-config").mkdir(parents=True, exist_ok=True)
        (self.folder / "hub-config" / name).write_text(json.dumps(value, indent=1))

    def set_tasks(self, *tasks, **keys):
        round = {
            "round_id_from_variable": True,
            "round_id": "reference_date",
            "model_tasks": tasks or [model_task()],
            "submissions_due": {"relative_to": "reference_date", "start": -6, "end": -3},
        }
        self.set("tasks.json", {"rounds": [round | keys]})

    def convert(self, **options):
        self.report = foreseal.convert("hubverse", [self.folder], self.home / "out", **options)
        self.release = self.home / "release"
        foreseal.build(self.report.recipe, self.release)
        return self

    def results(self, model="hub-baseline", **options):
        entry = self.home / f"out/submissions/{model}.jsonl"
        return foreseal.score(self.release, entry, **options).results

    def number(self, model="hub-baseline"):
        return self.results(model)["questions/number"]


def run_script(release, *words):
    command = [sys.executable, "-I", release / "score.py", *words, "--json"]
    return subprocess.run(command, capture_output=True, text=True)


def scored_alike(release, entry, *words, **options):
    """Our results, once the release's own script has given the same figures."""
    ours = foreseal.score(release, entry, **options).results
    done = run_script(release, entry, *words)
    assert done.returncode == 0, done.stderr
    theirs = json.loads(done.stdout)["results"]
    assert theirs.keys() == ours.keys()
    for task, result in theirs.items():
        own = to_builtins(ours[task])
        figures = {key: each for key, each in own.items() if isinstance(each, float)}
        assert figures == pytest.approx({k: v for k, v in result.items() if isinstance(v, float)})
        assert own.get("coverage", {}) == pytest.approx(result.get("coverage", {}))
        assert (own["scored"], own.get("scale")) == (result["scored"], result.get("scale"))
    return ours
