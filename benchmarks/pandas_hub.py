"""The peer of `convert`, `build` and `leaderboard` on a hub's own files: each model's WIS, as JSON."""

import sys
from pathlib import Path

import pandas as pd

hub = Path(sys.argv[1])
text = {"location": str}
files = sorted(hub.glob("model-output/*/*.csv"))
forecasts = pd.concat(
    pd.read_csv(each, dtype=text).assign(model=each.parent.name) for each in files
)
observed = pd.read_csv(hub / "target-data/time-series.csv", dtype=text)
rows = forecasts.merge(observed, on=["target", "location", "target_end_date"])
error = rows["value"] - rows["observation"]
rows["loss"] = 2 * ((error > 0) - rows["output_type_id"]) * error
wis = rows.groupby(["model", "reference_date", "target", "horizon", "location"])["loss"].mean()
print(wis.groupby("model").mean().to_json(double_precision=15))
