"""Synthetic inputs of a maintainer's own: two states of a large table, and a corpus of documents."""

from datetime import date, timedelta
from itertools import islice
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.workload import Workload

ROWS = 10_000_000
DOCUMENTS = 1_000_000
# What the peer runs: it counts the rows that were added, removed or changed.
JOIN = """
import sys, duckdb
duckdb.sql("SET enable_progress_bar = false")
print(duckdb.sql(f'''
    SELECT count(*) FROM '{sys.argv[1]}' old FULL JOIN '{sys.argv[2]}' new ON old.id = new.id
    WHERE old.text IS DISTINCT FROM new.text OR old.label IS DISTINCT FROM new.label
        OR old.score IS DISTINCT FROM new.score
''').fetchall()[0][0])
"""
_RECIPE = """
[dataset]
name = "news"
version = "1"
license = "cc0-1.0"
synthetic = true

[questions]
sources = ["questions.csv"]

[documents]
sources = ["news.parquet"]
columns = { date = "published", text = "body", text_date = "published" }
"""
_QUESTIONS = "id,type,text,cutoff,known_from\nq,binary,Will it?,2025-01-01,2025-01-02\n"
_DOCUMENT_CHARACTERS = 2_000
_AT_ONCE = 100_000


def write_tables(folder: Path) -> dict[str, Path]:
    """`new` lacks 50 rows, has 70 more, and 99 other labels. `shuffled` is `new` in another order."""
    text = "'review ' || md5(id::VARCHAR) || ' of the film number ' || id"
    rows = f"SELECT range AS id, {text} AS text, {{}} AS label, (id % 1000) / 7 AS score FROM range"
    new = rows.format("(id + (id % 100000 = 0)::INT) % 5") + f"(50, {ROWS + 70})"
    queries = {
        "old": rows.format("id % 5") + f"({ROWS})",
        "new": new,
        "shuffled": f"{new} ORDER BY hash(id)",
    }
    paths = {name: folder / name / "train.parquet" for name in queries}
    duckdb.sql("SET enable_progress_bar = false")
    for name, query in queries.items():
        paths[name].parent.mkdir(parents=True)
        duckdb.sql(f"COPY ({query}) TO '{paths[name]}'")
    return paths


def write_documents(folder: Path) -> Path:
    """Their dates are in no order. Returns the recipe."""
    folder.mkdir()
    papers = Workload().rows(_AT_ONCE)
    words = " ".join(paper["abstract"] for paper in islice(papers, _AT_ONCE))
    schema = pa.schema({"id": pa.int64(), "published": pa.date32(), "body": pa.string()})
    with pq.ParquetWriter(folder / "news.parquet", schema) as writer:
        for first in range(0, DOCUMENTS, _AT_ONCE):
            ids = range(first, first + _AT_ONCE)
            days = [date(2020, 1, 1) + timedelta(id * 7919 % 2200) for id in ids]
            starts = (id * 104_729 % (len(words) - _DOCUMENT_CHARACTERS) for id in ids)
            texts = [words[start : start + _DOCUMENT_CHARACTERS] for start in starts]
            writer.write_table(pa.table([list(ids), days, texts], schema=schema))
    (folder / "questions.csv").write_text(_QUESTIONS)
    (folder / "recipe.toml").write_text(_RECIPE)
    return folder / "recipe.toml"
