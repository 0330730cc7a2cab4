"""`diff` of two datasets, by the rows of their tables."""

import csv
import json
import shutil
from collections import Counter
from decimal import Decimal

import datasets
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers.datasets import reviews, save, sharded, with_card
from helpers.releases import DATA, needs_data
from hypothesis import given, settings
from hypothesis import strategies as st

import foreseal
from foreseal import InputError


def compare(folder, old, new, formats=("parquet", "parquet"), **options):
    save(folder / f"old/a.{formats[0]}", old)
    save(folder / f"new/b.{formats[1]}", new)
    [table] = foreseal.diff(folder / "old", folder / "new", **options).tables
    return table


def counts(table):
    return table.added, table.removed, table.changed


@pytest.mark.parametrize("old", ["parquet", "jsonl.gz", "csv"])
@pytest.mark.parametrize("new", ["parquet", "arrow", "jsonl", "tsv"])
def test_one_changed_label_is_one_row_in_any_formats(tmp_path, old, new):
    rows = reviews()
    sharded(tmp_path / "old", rows, 2, old)
    report = foreseal.diff(tmp_path / "old", sharded(tmp_path / "same", rows, 3, new))
    assert report.summary == "The tables have the same rows."
    rows[7]["label"] = 9
    [table] = foreseal.diff(tmp_path / "old", sharded(tmp_path / "new", rows, 3, new)).tables
    assert (counts(table), table.key, table.columns) == ((0, 0, 1), ("id",), {"label": 1})
    [row] = table.examples
    assert (row.key, row.old, row.new) == ({"id": "7"}, {"label": "1"}, {"label": "9"})


def test_the_report_ends_with_release_notes(cli, tmp_path):
    rows = reviews(21)[1:]
    rows[3]["text"] = "mended"
    old = with_card(tmp_path / "v1")
    new = with_card(tmp_path / "v2", train=rows)
    (new / "LICENSE").write_text("MIT")
    foreseal.seal(old, name="reviews", version="1")
    digest = foreseal.seal(new, version="2", parent=old, reason="A <b>typo</b>").digest
    said = cli("diff", old, new).out
    assert said.startswith("1 of 3 tables differs. Other files differ.\n")
    assert """changed, where id = '4': text from 'Review "4", café' to 'mended'""" in said
    assert said.partition("Release notes:\n\n")[2].splitlines() == [
        "## reviews 2 (since 1)",
        r"A \<b\>typo\</b\>",
        "- films/train: the same rows.",
        "- reviews/test: the same rows.",
        "- reviews/train: 1 row changed (text); 1 row added; 1 row removed.",
        "- Other files added: LICENSE.",
        f"- Digest: {digest}",
    ]
    table = cli("diff", old, new, "--json").json["tables"][2]
    assert [table[key] for key in ("split", "added", "removed", "changed")] == ["train", 1, 1, 1]
    assert [each["change"] for each in table["examples"]] == ["changed", "added", "removed"]


def test_a_table_without_ids_is_paired_by_what_tells_its_rows_apart(tmp_path):
    rows = [{"label": n % 2, "question": f"q{n}"} for n in range(6)]
    table = compare(tmp_path / "a", rows, [{"label": 5, "question": "q0"}, *rows[1:]])
    assert (counts(table), table.key) == ((0, 0, 1), ("question",))
    table = compare(tmp_path / "b", rows, [{"label": 0, "question": "other"}, *rows[1:]])
    assert (counts(table), table.key) == ((1, 1, 0), ())
    games = [{"day": day, "team": team, "won": 0} for day in (1, 2) for team in "ab"]
    table = compare(tmp_path / "c", games, [games[0] | {"won": 1}, *games[1:]])
    assert (counts(table), table.key) == ((0, 0, 1), ("day", "team"))


def test_a_key_must_be_a_column_that_tells_rows_apart(tmp_path):
    new = [reviews()[0] | {"id": 99}, *reviews()[1:]]
    assert counts(compare(tmp_path, reviews(), new)) == (1, 1, 0)
    assert compare(tmp_path, reviews(), new, key="text").columns == {"id": 1}
    with pytest.raises(InputError, match="--key label does not tell its rows apart, since '0'"):
        compare(tmp_path, reviews(), new, key="label")
    with pytest.raises(InputError, match="did you mean 'text'"):
        compare(tmp_path, reviews(), new, key="txet")


def test_columns_that_come_go_or_change_type_are_named(tmp_path):
    new = [{"id": r["id"], "label": str(r["label"]), "text": r["text"], "x": 1} for r in reviews()]
    table = compare(tmp_path, reviews(), new)
    found = table.columns_added, table.columns_removed, table.columns_retyped
    assert (found, counts(table), table.is_same) == (
        (("x",), ("score",), ("label",)),
        (0, 0, 0),
        False,
    )


@pytest.mark.parametrize(
    ("old", "new", "formats", "changed"),
    [
        ("", None, ("parquet", "jsonl"), 1),
        ("", None, ("parquet", "csv"), 0),
        ("1.0", "1", ("jsonl", "parquet"), 1),
        ("1.0", "1", ("csv", "csv"), 0),
        ("0.50", 0.5, ("csv", "parquet"), 0),
        ("007", 7, ("csv", "parquet"), 1),
        ("2401.00120", 2401.0012, ("jsonl", "parquet"), 1),
        ("2401.00120", "2401.0012", ("csv", "csv"), 1),
        ("0.12345678901234567891", "0.12345678901234567899", ("csv", "csv"), 1),
        ("1e400", "2e999", ("csv", "csv"), 1),
        ("0.10000000000000001", 0.1, ("csv", "parquet"), 0),
        (Decimal("0.00001"), 1e-5, ("parquet", "jsonl"), 0),
        (Decimal("-0.00"), 0, ("parquet", "jsonl"), 0),
        ([""], [None], ("parquet", "parquet"), 1),
        ({"a": [1, 2]}, {"a": [2, 1]}, ("jsonl", "parquet"), 1),
        (b"image", b"other", ("parquet", "parquet"), 1),
    ],
)
def test_values_are_compared_as_exactly_as_the_formats_allow(tmp_path, old, new, formats, changed):
    rows = ([{"id": 1, "a": value}] for value in (old, new))
    assert counts(compare(tmp_path, *rows, formats)) == (0, 0, changed)


def test_one_odd_cell_does_not_change_the_rest_of_its_column(tmp_path):
    old = [{"id": n, "a": f"{n}.0"} for n in range(5)]
    assert counts(compare(tmp_path, old, [*old[:4], {"id": 4, "a": "?"}], ("csv", "csv"))) == (
        0,
        0,
        1,
    )


ROWS = st.lists(st.tuples(st.integers(0, 6), st.none() | st.integers(0, 2)), max_size=8)


@settings(max_examples=15)
@given(ROWS, ROWS)
def test_the_counts_add_up_with_repeated_rows_and_keys(tmp_path_factory, old, new):
    schema = pa.schema({"id": pa.int64(), "label": pa.int64()})
    tables = (
        pa.Table.from_pylist([{"id": a, "label": b} for a, b in r], schema) for r in (old, new)
    )
    table = compare(tmp_path_factory.mktemp("rows"), *tables)
    assert table.added + table.changed == (Counter(new) - Counter(old)).total()
    assert table.removed + table.changed == (Counter(old) - Counter(new)).total()
    assert min(counts(table)) >= 0


def test_a_partitions_folder_is_a_column(tmp_path):
    rows = pd.DataFrame(reviews()).assign(lang=["en", "a/b"] * 10)
    save(tmp_path / "whole/a.parquet", rows.to_dict("records"))
    rows.to_parquet(tmp_path / "old", partition_cols=["label", "lang"])
    assert foreseal.diff(tmp_path / "whole", tmp_path / "old").tables[0].is_same
    sealed = [foreseal.seal(tmp_path / each, name="a", version="1") for each in ("whole", "old")]
    assert sealed[0].tables == sealed[1].tables
    rows.loc[7, "label"] = 2
    rows.to_parquet(tmp_path / "new", partition_cols=["label", "lang"])
    assert foreseal.diff(tmp_path / "old", tmp_path / "new").tables[0].columns == {"label": 1}
    shutil.copytree(tmp_path / "new", tmp_path / "moved")
    (tmp_path / "moved/label=0").rename(tmp_path / "moved/label=5")
    assert foreseal.diff(tmp_path / "new", tmp_path / "moved").tables[0].changed == 7


def test_the_same_numbers_for_other_classes_are_not_the_same(tmp_path):
    for name, classes in (("old", ["bad", "good"]), ("new", ["good", "bad"])):
        features = datasets.Features({"label": datasets.ClassLabel(names=classes)})
        (tmp_path / name).mkdir()
        datasets.Dataset.from_dict({"label": [0]}, features).to_parquet(
            tmp_path / name / "a.parquet"
        )
    assert foreseal.diff(tmp_path / "old", tmp_path / "new").tables[0].columns_retyped == ("label",)


def test_an_example_shows_where_a_long_text_differs(tmp_path):
    old, new = ([{"id": 1, "answer": f"{'So it goes. ' * 40}#### {n}"}] for n in (18, 19))
    [row] = compare(tmp_path, old, new).examples
    assert (row.old["answer"][-7:], row.new["answer"][-7:]) == ("#### 18", "#### 19")
    assert row.old["answer"].startswith("...") and len(row.old["answer"]) < 40


def test_a_split_that_comes_or_goes(tmp_path):
    old = sharded(sharded(tmp_path / "old", reviews()), reviews(2), split="dev")
    new = sharded(sharded(tmp_path / "new", reviews()), reviews(3), split="test")
    found = [(each.split, each.status, *counts(each)) for each in foreseal.diff(old, new).tables]
    assert found == [
        ("dev", "removed", 0, 2, 0),
        ("test", "added", 3, 0, 0),
        ("train", "in both", 0, 0, 0),
    ]


def test_a_table_that_cannot_be_read_is_never_called_the_same(tmp_path):
    new = with_card(tmp_path / "new")
    (new / "reviews/test-0.parquet").write_bytes(b"PAR1")
    report = foreseal.diff(with_card(tmp_path / "old"), new)
    assert report.summary == "The folders' files differ."
    assert report.other_files.changed == ("reviews/test-0.parquet",)
    assert "reviews/test was not compared" in report.warnings[0]


@pytest.mark.parametrize("hidden", [0x0101010101010101 + 256, 5, -(2**40)])
def test_a_files_own_statistics_are_not_taken_on_trust(tmp_path, hidden):
    usual = 0x0101010101010101
    old = [{"id": n, "label": usual} for n in range(3)]
    save(tmp_path / "old/a.parquet", old)
    save(path := tmp_path / "new/a.parquet", [old[0] | {"label": hidden}, *old[1:]])
    honest = foreseal.seal(path.parent, name="a", version="1").tables
    data = path.read_bytes()
    footer = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    stated = (each.to_bytes(8, "little", signed=True) for each in (hidden, usual))
    path.write_bytes(data[:footer] + data[footer:].replace(*stated))
    statistics = pq.read_metadata(path).row_group(0).column(1).statistics
    assert statistics.min == statistics.max == usual
    assert foreseal.seal(path.parent, version="1").tables == honest
    [table] = foreseal.diff(tmp_path / "old", tmp_path / "new").tables
    assert (counts(table), table.examples[0].new) == ((0, 0, 1), {"label": str(hidden)})


def test_a_record_is_not_taken_on_trust(tmp_path):
    old = with_card(tmp_path / "old")
    new = with_card(tmp_path / "new")
    for folder in old, new:
        foreseal.seal(folder, name="reviews", version="1")
    save(new / "reviews/test-0.parquet", reviews(4, first=100))
    report = foreseal.diff(old, new)
    assert (report.tables[1].removed, report.new) == (1, None)


@needs_data
def test_a_real_table_with_one_label_changed(tmp_path):
    lines = (DATA / "data/questions/gsm8k/test.jsonl").read_text().splitlines()
    rows = list(map(json.loads, lines))
    old = sharded(tmp_path / "old", rows, 2, split="test")
    rows[700]["answer"] += "0"
    new = sharded(tmp_path / "new", rows, 5, split="test", compression="zstd")
    [table] = foreseal.diff(old, new).tables
    assert (counts(table), table.columns, table.old_rows) == ((0, 0, 1), {"answer": 1}, 1319)
    assert table.examples[0].key == {"question": rows[700]["question"][:200]}


@needs_data
def test_a_real_csv_file_is_the_parquet_made_from_it(tmp_path):
    source = DATA / "data/questions/nfl-elo/games.csv"
    with source.open() as file:
        save(tmp_path / "old/games.csv", list(csv.DictReader(file)))
    games = pd.read_csv(source, parse_dates=["date"])
    save(tmp_path / "new/games.parquet", pa.Table.from_pandas(games))
    sealed = [foreseal.seal(tmp_path / each, name="nfl", version="1") for each in ("old", "new")]
    assert sealed[0].tables == sealed[1].tables
    games.loc[900, "result1"] = 0.5
    save(tmp_path / "new/games.parquet", pa.Table.from_pandas(games))
    [table] = foreseal.diff(tmp_path / "old", tmp_path / "new").tables
    assert (counts(table), table.columns) == ((0, 0, 1), {"result1": 1})


def test_a_page_that_is_larger_than_the_usual_memory_is_still_read(tmp_path, monkeypatch):
    monkeypatch.setattr("foreseal.release.tables.engine._MEMORY", "8MB")
    old = [{"id": n, "image": bytes([n]) * 2**20} for n in range(20)]
    assert counts(compare(tmp_path, old, [old[0] | {"image": b""}, *old[1:]])) == (0, 0, 1)
