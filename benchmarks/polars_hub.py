"""The same as `pandas_hub.py`, with polars."""

import json
import sys
from pathlib import Path

import polars as pl

hub = Path(sys.argv[1])
text = {"location": pl.String}
forecasts = pl.scan_csv(
    hub / "model-output/*/*.csv", schema_overrides=text, include_file_paths="file"
).with_columns(model=pl.col("file").str.split("/").list.get(-2))
observed = pl.scan_csv(hub / "target-data/time-series.csv", schema_overrides=text)
error = pl.col("value") - pl.col("observation")
loss = 2 * ((error > 0).cast(pl.Float64) - pl.col("output_type_id")) * error
wis = (
    forecasts.join(observed, on=["target", "location", "target_end_date"])
    .group_by("model", "reference_date", "target", "horizon", "location")
    .agg(wis=loss.mean())
    .group_by("model")
    .agg(pl.col("wis").mean())
)
print(json.dumps(dict(wis.collect().iter_rows())))
