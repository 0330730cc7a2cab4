"""A synthetic flu season and a synthetic quiz, whose figures can be worked out by hand."""

import json
import re

import foreseal
from helpers.forecast_hubs import SmallHub, model_task, week
from helpers.quizzes import NUMBERS, make_quiz, sums
from helpers.releases import write_rows

WEEKS = [week("2099-01-17", number) for number in range(9)]
PLACES = {f"0{number + 1}": f"Shire {letter}" for number, letter in enumerate("ABCDEFGH")}
_STEPS = {0.025: -4, 0.25: -1, 0.5: 0, 0.75: 1, 0.975: 4}
# Each model's error and spread, by place, round and horizon. The last enters only the last round.
MODELS = {
    "lab-good": lambda place, round, horizon: (8 * horizon, 5),
    "lab-wide": lambda place, round, horizon: (1, 20 + place),
    "hub-baseline": lambda place, round, horizon: (40 + place + round % 2, 5),
    "lab-late": lambda place, round, horizon: (0, 1),
}


def outcome(place, week):
    return 100 * (place + 1) + 10 * week


def _forecasts(model, round):
    for place, code in enumerate(PLACES):
        for horizon in (0, 1):
            error, spread = MODELS[model](place, round, horizon)
            for level, step in _STEPS.items():
                yield {
                    "reference_date": WEEKS[round],
                    "target": "cases",
                    "horizon": horizon,
                    "location": code,
                    "target_end_date": WEEKS[round + horizon],
                    "output_type": "quantile",
                    "output_type_id": level,
                    "value": outcome(place, round + horizon) + error + step * spread,
                }


def season(home, rounds=range(8)):
    """The release and the entries of some rounds, each for eight places and two horizons."""
    hub = SmallHub(home)
    for model in MODELS:
        for round in rounds[-1:] if model == "lab-late" else rounds:
            hub.hand_in(model, list(_forecasts(model, round)), WEEKS[round])
    observed = [
        {"target": "cases", "location": code, "location_name": name, "target_end_date": day}
        | {"observation": outcome(place, number)}
        for place, (code, name) in enumerate(PLACES.items())
        for number, day in enumerate(WEEKS)
    ]
    hub.observe(observed)
    task = model_task(quantile={"output_type_id": {"required": list(_STEPS)}})
    for name, values in (
        ("reference_date", WEEKS),
        ("target_end_date", WEEKS),
        ("location", PLACES),
    ):
        task["task_ids"][name]["optional"] = list(values)
    hub.set_tasks(task)
    return hub.convert().release, sorted((home / "out/submissions").iterdir())


def quiz(home, working="So"):
    """Twelve sums. "sure" gets all right, and "half" only the six of the subject "small"."""
    rows = [row | {"subject": "small" if n < 6 else "large"} for n, row in enumerate(sums(12))]
    release = make_quiz(home, {"test.jsonl": rows}, details=["subject"], **NUMBERS)
    entries = [
        write_rows(
            home / f"{name}.jsonl",
            [
                {"id": str(n), "output": f"{working} {n}+{n}.\nA: {2 * n + (n >= known)}"}
                for n in range(12)
            ],
        )
        for name, known in (("sure", 12), ("half", 6))
    ]
    return release, entries


def data_of(page):
    """What each file in a page's `data/` delivers, by its name."""
    calls = (path.read_text(encoding="utf-8") for path in sorted(page.glob("data/*.js")))
    parts = (re.fullmatch(r'deliver\("(.+?)", "\w+", (.*)\);\n', each, re.S) for each in calls)
    return {part[1]: json.loads(part[2]) for part in parts}


def page_with_data(release, entries, folder, **options):
    """The results of a page with one main table, and its files by the ends of their names."""
    results = foreseal.leaderboard(release, entries, folder, **options)
    return results, {name.partition("-")[2]: each for name, each in data_of(folder).items()}
