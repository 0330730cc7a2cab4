"""A synthetic forecast hub in its own layout: a CSV file for each model and week."""

import json
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm

from benchmarks.forecast_hub import ENTRIES, LEVELS

WEEKS = 10
HORIZONS = 4
PLACES = [*(f"{number:02}" for number in range(1, 53)), "US"]


def rows_in(weeks: int) -> int:
    return ENTRIES * weeks * HORIZONS * len(PLACES) * len(LEVELS)


def write_hub_files(hub: Path, weeks: int = WEEKS) -> Path:
    random = np.random.default_rng(0)
    days = np.array([str(date(2027, 1, 2) + timedelta(weeks=n)) for n in range(weeks + HORIZONS)])
    means = random.lognormal(5, 1, (len(days), len(PLACES)))
    observed = pd.MultiIndex.from_product([days, PLACES], names=["target_end_date", "location"])
    outcomes = (means * random.normal(1, 0.2, means.shape)).round().ravel()
    (hub / "target-data").mkdir(parents=True)
    table = pd.DataFrame({"target": "wk inc", "observation": outcomes}, observed)
    table.to_csv(hub / "target-data/time-series.csv")

    horizon, place, level = np.indices((HORIZONS, len(PLACES), len(LEVELS))).reshape(3, -1)
    for number in range(ENTRIES):
        (folder := hub / f"model-output/team-m{number}").mkdir(parents=True)
        for week, day in enumerate(days[:weeks]):
            errors = random.normal(1, 0.05 + number / 200, (HORIZONS, len(PLACES)))
            factors = errors[horizon, place] + 0.2 * norm.ppf(LEVELS)[level]
            columns = {
                "reference_date": day,
                "target": "wk inc",
                "horizon": horizon,
                "location": np.array(PLACES)[place],
                "target_end_date": days[week + horizon],
                "output_type": "quantile",
                "output_type_id": np.array(LEVELS)[level],
                "value": (means[week + horizon, place] * factors).round(2),
            }
            pd.DataFrame(columns).to_csv(folder / f"{day}-{folder.name}.csv", index=False)
    return hub


def as_long_table(entry: Path) -> Path:
    """An entry of JSON Lines as CSV, with a row for each level."""
    rows = map(json.loads, entry.read_bytes().splitlines())
    lines = (f"{r['id']},{level},{q}\n" for r in rows for level, q in r["quantiles"].items())
    entry.with_suffix(".csv").write_text("id,quantile,value\n" + "".join(lines))
    return entry.with_suffix(".csv")


def require_same_wis(page: Path, theirs: dict[str, float]) -> None:
    standings = json.loads((page / "results.json").read_bytes())["overall"][0]["standings"]
    ours = {each["name"]: each["scores"]["wis"]["value"] for each in standings}
    assert ours.keys() == theirs.keys()
    np.testing.assert_allclose(list(ours.values()), [theirs[name] for name in ours], rtol=1e-9)
