"""Dataset folders, saved as maintainers save them."""

import gzip
import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

CARD = """---
license: mit
configs:
- config_name: reviews
  default: true
  data_files:
  - {split: train, path: reviews/train-*}
  - {split: test, path: reviews/test-*}
- config_name: films
  data_files: films.csv
---
# Reviews
"""


def reviews(count=20, first=0):
    return [
        {"id": n, "text": f'Review "{n}", café', "label": n % 3, "score": n / 4}
        for n in range(first, first + count)
    ]


def save(path, rows, **options):
    """Write rows in the format that the path names."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if ".parquet" in path.name:
        table = rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(rows)
        pq.write_table(table, path, **options)
    elif ".arrow" in path.name:
        table = pa.Table.from_pylist(rows)
        with pa.ipc.new_stream(path, table.schema) as writer:
            writer.write_table(table)
    elif ".jsonl" in path.name:
        data = "".join(json.dumps(row) + "\n" for row in rows).encode()
        path.write_bytes(gzip.compress(data, mtime=0) if path.suffix == ".gz" else data)
    elif ".json" in path.name:
        path.write_text(json.dumps(rows, indent=1))
    else:
        pd.DataFrame(rows).to_csv(path, index=False, sep="\t" if ".tsv" in path.name else ",")


def sharded(folder, rows, shards=1, extension="parquet", split="train", **options):
    for number in range(shards):
        name = f"data/{split}-{number:05}-of-{shards:05}.{extension}"
        save(folder / name, rows[number::shards], **options)
    return folder


def with_card(folder, train=None, test=None):
    """Two configs in two formats, one of which has two splits."""
    save(folder / "reviews/train-0.parquet", train or reviews())
    save(folder / "reviews/test-0.parquet", test or reviews(5, first=100))
    save(folder / "films.csv", [{"film": "Alpha", "year": 1999}, {"film": "Beta", "year": 2004}])
    (folder / "README.md").write_text(CARD)
    return folder
