"""The hash of a table's rows: the same for the same rows, however they are saved."""

import hashlib
import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from helpers.datasets import reviews, save, sharded
from hypothesis import given, settings
from hypothesis import strategies as st

import foreseal
from foreseal import InputError


def table_of(folder):
    [table] = foreseal.seal(folder, name="reviews", version="1").tables
    return table


def hash_of(folder, name, rows):
    save(folder / name / name, rows)
    return table_of(folder / name).sha256


def test_the_hash_is_as_the_manual_says(tmp_path):
    rows = [{"b": "é", "a": 1.0}, {"b": None, "a": 0.5}]
    hashes = sorted(hashlib.sha256(row.encode()).digest() for row in ("1:12:é", "3:0.50:"))
    due = hashlib.sha256(b'["a","b"]\n' + b"".join(hashes)).hexdigest()
    assert hash_of(tmp_path, "a.parquet", rows) == due


def test_format_compression_shards_and_order_make_no_difference(tmp_path):
    rows = [
        row | {"flag": row["id"] > 3, "day": "2024-01-02", "code": "007", "lines": "a\r\n b "}
        for row in reviews()
    ]
    rows[3]["score"] = rows[4]["text"] = rows[5]["label"] = None
    tables = [table_of(sharded(tmp_path / "zstd", rows[::-1], 2, compression="zstd"))]
    for number, extension in enumerate(
        ["parquet", "arrow", "json", "jsonl", "jsonl.gz", "csv", "tsv", "csv.xz"]
    ):
        tables.append(table_of(sharded(tmp_path / extension, rows, number + 1, extension)))
    assert {(each.sha256, each.rows) for each in tables} == {(tables[0].sha256, 20)}
    kinds = {"id": "number", "text": "text", "label": "number", "score": "number"}
    kinds |= {"flag": "boolean", "day": "time", "code": "text", "lines": "text"}
    assert [each.columns for each in tables] == [kinds] * len(tables)


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        (pa.array([0.1], pa.float32()), 0.1),
        (pa.array([Decimal("1.50"), Decimal("100.00")]), [1.5, 100]),
        (pa.array([date(2024, 1, 2)]), "2024-01-02"),
        (pa.array([datetime(2024, 1, 2, tzinfo=UTC)]), "2024-01-02"),
        (pa.array([datetime(2024, 1, 2, 3, 4, 5, tzinfo=UTC)]), "2024-01-02T04:04:05+01:00"),
        (pa.array([1_500_000_000], pa.timestamp("ns")), "1970-01-01 00:00:01.500000000"),
        (pa.array([float("nan"), 1e-7, 1e22]), [None, 1e-7, 1e22]),
        (pa.array(["a", "b"]).dictionary_encode(), ["a", "b"]),
        (pa.array([2**63], pa.uint64()), 2**63),
    ],
)
def test_a_typed_value_is_the_value_that_json_spells(tmp_path, typed, plain):
    rows = [{"a": each} for each in (plain if isinstance(plain, list) else [plain])]
    assert hash_of(tmp_path, "a.parquet", pa.table({"a": typed})) == hash_of(
        tmp_path, "a.jsonl", rows
    )


TEXT = st.text(max_size=4)
NUMBER = st.floats(allow_infinity=False)
INNER = st.fixed_dictionaries({"it's": st.lists(st.none() | NUMBER, max_size=2), "b": TEXT})
ROW = {
    "number": NUMBER,
    "whole": st.integers(-(2**63), 2**63 - 1),
    "texts": st.lists(st.none() | TEXT, max_size=3),
    "record": st.fixed_dictionaries({"z": st.booleans(), "a": st.lists(INNER, max_size=2)}),
}


@settings(max_examples=15)
@given(st.lists(st.fixed_dictionaries({k: st.none() | v for k, v in ROW.items()}), min_size=20))
def test_python_and_sql_spell_every_value_alike(tmp_path_factory, rows):
    folder = tmp_path_factory.mktemp("values")
    assert hash_of(folder, "a.parquet", rows) == hash_of(folder, "a.jsonl", rows)


@pytest.mark.parametrize("extension", ["parquet", "jsonl", "csv"])
@pytest.mark.parametrize(
    ("one", "other"),
    [
        ([{"a": "007"}], [{"a": "7"}]),
        ([{"a": "3.10"}], [{"a": "3.1"}]),
        ([{"a": " x"}], [{"a": "x"}]),
        ([{"a": "NA"}], [{"a": "null"}]),
        ([{"a": "x", "b": "yz"}], [{"a": "xy", "b": "z"}]),
        ([{"a": 1, "b": 2}], [{"b": 1, "a": 2}]),
        ([{"a": 1}], [{"A": 1}]),
        ([{"a": 1}] * 2 + [{"a": 2}], [{"a": 1}] + [{"a": 2}] * 2),
        ([{"a": 2**60}], [{"a": 2**60 + 1}]),
        ([{"a": ["x,y"]}], [{"a": ["x", "y"]}]),
    ],
)
def test_other_rows_have_another_hash(tmp_path, extension, one, other):
    assert hash_of(tmp_path, f"a.{extension}", one) != hash_of(tmp_path, f"b.{extension}", other)


def test_shards_may_differ_in_their_columns_and_types(tmp_path):
    save(tmp_path / "mixed/a.parquet", [{"x": 1, "X": "p"}])
    save(tmp_path / "mixed/b.parquet", [{"x": 2.5, "y": None}])
    rows = [{"x": 1, "X": "p"}, {"x": 2.5, "y": None}]
    assert table_of(tmp_path / "mixed").sha256 == hash_of(tmp_path, "a.jsonl", rows)


def test_no_name_is_taken_for_sql_or_for_a_pattern(tmp_path):
    rows = [{"a\"; DROP --'": {"k'\"": 1}}]
    save(tmp_path / "year=2024/it's [a]/a*.parquet", rows)
    save(tmp_path / "year=2024/it's a/ab.parquet", [{"other": 1}])
    assert table_of(tmp_path / "year=2024/it's [a]").sha256 == hash_of(tmp_path, "a.jsonl", rows)


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.csv", b"\xef\xbb\xbfa,b\r\n1,\xc3\xa9\r\n", ""),
        ("a.csv", "a,b\n1,é".encode("utf-16"), ""),
        ("a.csv", "a;b\n1;é\n".encode(), "sep: ';'"),
        ("a.csv", "a\tb\n1\té\n".encode(), "sep: '\\t'"),
        ("a.csv", "1,é\n".encode(), "column_names: [a, b]"),
        ("a.json", json.dumps({"v": 1, "data": [{"a": 1, "b": "é"}]}).encode(), "field: data"),
        ("a.json", json.dumps({"a": [1], "b": ["é"]}).encode(), ""),
    ],
)
def test_a_file_as_people_save_it(tmp_path, name, content, options):
    (folder := tmp_path / "saved").mkdir()
    (folder / name).write_bytes(content)
    (folder / "README.md").write_text(f"---\nconfigs:\n- config_name: x\n  {options}\n---\n")
    assert table_of(folder).sha256 == hash_of(tmp_path, "a.jsonl", [{"a": 1, "b": "é"}])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.parquet", b"PAR1 cut", "a.parquet: damaged or cut Parquet"),
        ("a.csv", b"a,b\n1,2,3\n", "a.csv: .*Expected 2 columns"),
        ("a.csv", b"a;b\n1,5;2\n", "the card's config sets `sep`"),
        ("a.csv", b"a,a\n1,2\n", "two columns are named 'a'"),
        ("a.jsonl", b'{"a": 1}\n{"a": \n', "a.jsonl:2: not valid JSON"),
        ("a.json", b"[1, 2]", "a.json:1: each row must be"),
        ("a.csv", ",".join(map(str, range(2001))).encode() + b"\n", "2,000 columns"),
    ],
)
def test_an_unreadable_table_is_named_and_nothing_is_written(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        table_of(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_csv_file_of_many_blocks_is_text_throughout(tmp_path, monkeypatch):
    monkeypatch.setattr("foreseal.support.limits.LINE_BYTES", 4096)
    rows = [{"a": str(n), "b": "x\ny"} for n in range(5000)] + [{"a": "007", "b": "z"}]
    assert hash_of(tmp_path, "a.csv", rows) == hash_of(tmp_path, "a.parquet", rows)


def test_csv_is_read_as_datasets_reads_it(tmp_path):
    (tmp_path / "a.tsv").write_text('a\t\t\n"x\t1\t\ny\t2\t\nz"\t3\t\n')
    (tmp_path / "README.md").write_text("---\nconfigs:\n- {config_name: a, quoting: 3}\n---\n")
    table = table_of(tmp_path)
    loaded = foreseal.load(tmp_path, split="train")
    assert (table.rows, list(table.columns)) == (loaded.num_rows, loaded.column_names)


def test_what_cannot_be_read_exactly_is_refused(tmp_path):
    save(tmp_path / "a/a.parquet", pa.table({"n": pa.array([10**45], pa.decimal256(50, 0))}))
    with pytest.raises(InputError, match="over 38 digits"):
        table_of(tmp_path / "a")
    save(tmp_path / "b/a.csv", reviews())
    (tmp_path / "b/README.md").write_text("---\nconfigs:\n- {config_name: a, sep: '||'}\n---\n")
    with pytest.raises(InputError, match="`sep` must be one ASCII character"):
        table_of(tmp_path / "b")
