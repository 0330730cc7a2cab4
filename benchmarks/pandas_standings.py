"""The peer of `leaderboard` on a hub: each entry's scores and relative skill, as JSON."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import scoringrules

release, *entries = map(Path, sys.argv[1:])
answers = pd.read_json(release / "references/answers.jsonl", lines=True, dtype={"id": str})
outcomes = answers.set_index("id")["answer"].astype(float)

losses, figures = {}, {}
for path in entries:
    rows = pd.read_json(path, lines=True, dtype={"id": str}, precise_float=True)
    table = pd.DataFrame(rows["quantiles"].tolist(), index=rows["id"])
    levels, quantiles = table.columns.astype(float).to_numpy(), table.to_numpy()
    y = outcomes[table.index].to_numpy()
    wis = scoringrules.crps_quantile(y, quantiles, levels, backend="numpy")
    half = len(levels) // 2
    inside = (quantiles[:, :half] <= y[:, None]) & (y[:, None] <= quantiles[:, :half:-1])
    losses[path.stem] = pd.Series(wis, table.index)
    figures[path.stem] = {
        "wis": wis.mean(),
        "ae_median": np.abs(quantiles[:, half] - y).mean(),
        "coverage": inside.mean(axis=0).tolist(),
    }

loss = pd.DataFrame(losses)
shared = loss.fillna(0).to_numpy().T @ loss.notna().to_numpy()
for name, skill in zip(loss, np.exp(np.log(shared / shared.T).mean(axis=1)), strict=True):
    figures[name]["relative_skill"] = skill
print(json.dumps(figures))
