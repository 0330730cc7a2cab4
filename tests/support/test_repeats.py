"""Tables that store a repeated value once are measured before it is written out."""

import subprocess
import sys
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.feather as feather
import pyarrow.parquet as pq
import pytest

import foreseal
from foreseal.support import limits
from foreseal.support.rows import read_rows

# The peak of the process that started it would count too, were it taken from getrusage.
READ = r"""
import re, sys, pathlib, foreseal
from foreseal.support.rows import read_rows
try:
    print(sum(1 for _ in read_rows(pathlib.Path(sys.argv[1]), bool)), "rows")
except foreseal.InputError as error:
    print(error)
print(re.search(r"VmHWM:\s*(\d+)", open("/proc/self/status").read())[1])
"""


def repeated(megabytes, times):
    return pa.DictionaryArray.from_arrays([0] * times, ["x" * int(megabytes * 10**6)])


def parquet(column, **options):
    table = pa.table({"id": column})
    return lambda path: pq.write_table(
        table, path, compression="zstd", store_schema=False, dictionary_pagesize_limit=2**30, **options
    )  # fmt: skip


def arrow(column):
    return lambda path: feather.write_feather(pa.table({"id": column}), path, compression="zstd")


def one_large_buffer(path):
    zeros = pa.Array.from_buffers(pa.int64(), 75_000_000, [None, pa.py_buffer(bytes(600_000_000))])
    feather.write_feather(pa.table({"id": zeros}), path, compression="zstd", chunksize=len(zeros))


def views_of_one_text():
    one = pa.array(["x" * 10**6], pa.string_view())
    _, view, text = one.buffers()
    views = pa.py_buffer(view.to_pybytes()[:16] * 2000)
    return pa.Array.from_buffers(pa.string_view(), 2000, [None, views, text])


BOMBS = {
    "parquet, a long text": lambda: parquet(repeated(20, 100)),
    "parquet, many texts": lambda: parquet(repeated(4, 400)),
    "parquet, one row's list": lambda: parquet(pa.ListArray.from_arrays([0, 400], repeated(4, 400))),
    "arrow, a dictionary": lambda: arrow(repeated(4, 400)),
    "arrow, one row's list": lambda: arrow(pa.ListArray.from_arrays([0, 400], repeated(4, 400))),
    "arrow, runs": lambda: arrow(pa.RunEndEncodedArray.from_arrays([400], ["x" * 4 * 10**6])),
    "arrow, views": lambda: arrow(views_of_one_text()),
    "arrow, a compressed buffer": lambda: one_large_buffer,
}  # fmt: skip


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak memory from /proc")
@pytest.mark.parametrize("bomb", BOMBS)
def test_a_small_file_of_repeats_is_refused_before_they_are_written_out(bomb, tmp_path):
    BOMBS[bomb]()(path := tmp_path / "table")
    assert path.stat().st_size < 100_000
    ran = subprocess.run([sys.executable, "-c", READ, path], capture_output=True, text=True)
    message, peak = ran.stdout.splitlines()
    assert "than the limit of" in message
    assert int(peak) < 400_000


@pytest.mark.parametrize("write", [parquet, arrow])
@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.dictionary(pa.int32(), pa.string())])  # fmt: skip
def test_ordinary_repeats_are_read(write, kind, tmp_path):
    values = ["yes", None, "no"] * 1000
    write(pa.array(values, kind))(path := tmp_path / "table")
    assert [row["id"] for _, row in read_rows(path, bool)] == values


def test_views_and_texts_that_share_their_start_are_read(tmp_path):
    values = [f"a long shared start {n}" for n in range(1000)]
    arrow(pa.array([*values, None], pa.string_view()))(path := tmp_path / "table")
    assert [row["id"] for _, row in read_rows(path, bool)] == [*values, None]
    parquet(values, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY")(path)
    assert [row["id"] for _, row in read_rows(path, bool)] == values


@pytest.mark.parametrize(
    ("rows", "cells", "limit"),
    [(1, limits.ROW_CELLS + 1, "a row has more than the limit of 16,384"), (400, 16_000, "limit of 16 MiB")],
)  # fmt: skip
def test_a_small_workbook_of_very_wide_rows_is_refused(rows, cells, limit, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["id"])
    book.save(plain := tmp_path / "plain.xlsx")
    wide = (b"<row>" + b"<c/>" * cells + b"</row>") * rows + b"</sheetData>"
    path = tmp_path / "wide.xlsx"
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"</sheetData>", wide))
    with pytest.raises(foreseal.InputError, match=limit):
        list(read_rows(path, bool))
