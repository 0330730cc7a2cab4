"""One table in every form, and the files that must be refused before they fill memory."""

import gzip
import json
from pathlib import Path

import pandas as pd
import pytest
from helpers.formats import (
    PACKINGS,
    as_sheet,
    feather,
    json_lines,
    parquet,
    table,
    tarred,
    workbook,
    zipped,
)

from foreseal.support import limits
from foreseal.support.errors import InputError, Problems
from foreseal.support.packing import archive_files
from foreseal.support.rows import Cells, NoHeader, read_rows

ROWS = [{"Id": "01", "the value": "café"}, {"Id": "2401.10", "the value": "b, c"}]
FRAME = pd.DataFrame(ROWS)
FORMS = {
    "json lines": json_lines(ROWS),
    "array": json.dumps(ROWS),
    "objects over lines": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "wrapped": json.dumps({"count": 2, "tags": [{"a": 1}], "data": {"rows": ROWS}}, indent=1),
    "lists by column": json.dumps(FRAME.to_dict("list")),
    **{f"pandas {o}": FRAME.to_json(orient=o) for o in ("columns", "index", "split", "table")},
    "csv": "A title\n\n" + table(ROWS, ";"),
    "parquet": parquet(ROWS),
    "feather": feather(ROWS),
    "workbook": workbook([["Notes"]], [["A title"], [], *as_sheet(ROWS)]),
}


def read(data, **options):
    data = data.encode() if isinstance(data, str) else data
    return list(
        read_rows(Path("t"), lambda keys: {"id", "thevalue"} <= set(keys), data=data, **options)
    )


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("packing", PACKINGS)
def test_every_form_in_every_packing_gives_the_same_rows(form, packing):
    data = FORMS[form].encode() if isinstance(FORMS[form], str) else FORMS[form]
    rows = [row for _, row in read(PACKINGS[packing](data))]
    assert [{key: row[key] for key in row if key != "index"} for row in rows] == ROWS
    assert isinstance(rows[0], Cells) == (form in ("csv", "workbook"))


def test_a_lone_object_is_a_row_even_if_it_holds_others():
    row = {"id": "a", "the value": [{"id": "b", "the value": 1}]}
    assert read("\n" + json.dumps(row)) == [(2, row)]


def test_a_sheet_keeps_its_types_and_row_numbers():
    sheet = [["id", "the value"], [], ["a", 0.5], ["b"], ["c", 0]]
    assert [(n, row["the value"]) for n, row in read(workbook(sheet))] == [
        (3, 0.5),
        (4, ""),
        (5, 0),
    ]


@pytest.mark.parametrize(
    "data", ["a,b\n1,2\n", parquet([{"a": 1}]), workbook([["a"]])], ids=range(3)
)
def test_a_table_without_the_columns_is_refused(data):
    with pytest.raises(NoHeader):
        read(data)


REFUSED = {
    "several files": lambda: zipped({"a": table(ROWS), "b": table(ROWS)}),
    "no file of data": lambda: zipped({"README.md": "#"}),
    "both hold a table": lambda: workbook(as_sheet(ROWS), as_sheet(ROWS)),
    "packed more than the limit": lambda: gzip.compress(gzip.compress(PACKINGS["tar.gz"](b"a"))),
    "damaged or cut tar": lambda: tarred({"a": table(ROWS).encode(), "b": b"a"})[:1100],
    "damaged or cut zstd": lambda: PACKINGS["zstd"](table(ROWS).encode())[:-5],
    "damaged or cut xz": lambda: PACKINGS["xz"](table(ROWS).encode())[:-5],
    "binary data": lambda: b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)),
    "Markdown code block": lambda: f"```csv\n{table(ROWS)}```\n",
    "pickle": lambda: b"\x80\x05\x95abc",
    "save the sheet as .xlsx": lambda: b"\xd0\xcf\x11\xe0abc",
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refusal_names_the_cause(message):
    with pytest.raises(InputError, match=message):
        read(REFUSED[message]())


@pytest.mark.parametrize("packing", sorted(PACKINGS.keys() - {"plain", "tar"}))
def test_no_packing_unpacks_past_the_limit(packing, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", limits.MIB)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read(PACKINGS[packing](b"a" * 2 * limits.MIB))


@pytest.mark.parametrize(
    ("limit", "data"),
    [
        ("EMPTY_ROWS", "{}\n" + " \n" * 99 + "{}"),
        ("EMPTY_ROWS", "id,the value\n" + ",\n" * 99),
        ("LINE_BYTES", "\n" * 99),
        ("LINE_BYTES", "id,the value\n" + '"\n",' * 99),
        ("JSON_VALUES", json.dumps({"a": [{}] * 99})),
        ("COLUMNS", "id,the value," + ",".join(map(str, range(99)))),
        ("CELLS", workbook(as_sheet(ROWS * 50))),
        ("SHEETS", workbook(*[[]] * 21)),
        ("MEMBERS", zipped({f".{n}": "" for n in range(99)})),
    ],
    ids=lambda value: value if value[:1].isupper() and isinstance(value, str) else "",
)
def test_each_limit_is_held(limit, data, monkeypatch):
    monkeypatch.setattr(limits, limit, 20)
    with pytest.raises(InputError, match="the limit of"):
        read(data)


def test_problems_are_sorted_and_capped():
    problems = Problems("t")
    problems.raise_any()
    problems.add(2, "b")
    problems.add(1, "a")
    with pytest.raises(InputError, match=r"^t:1: a\nt:2: b$"):
        problems.raise_any()
    with pytest.raises(InputError, match="more than 1,000 problems") as caught:
        for line in range(10**7):
            problems.add(line, "c")
    assert len(caught.value.problems) == 1_001


@pytest.mark.parametrize("pack", [zipped, tarred, lambda files: gzip.compress(tarred(files))])
def test_an_archives_files_are_given_as_they_are(pack):
    files = {"./SHA256SUMS": b"a", "d\\salt": b"\x1f\x8b", "d/.b": b""}
    assert archive_files(pack(files), "t", 99_999) == {"SHA256SUMS": b"a", "d/salt": b"\x1f\x8b", "d/.b": b""}  # fmt: skip
    for spoilt, cause in [
        ({"../a": b""}, "leads out"),
        ({"/a": b""}, "leads out"),
        ({"C:a": b""}, "leads out"),
        ({"a": b"", "./a": b""}, "twice"),
        ({"a": bytes(60_000), "b": bytes(60_000)}, "more than the limit"),
    ]:
        with pytest.raises(InputError, match=cause):
            archive_files(pack(spoilt), "t", 99_999)


@pytest.mark.parametrize("data", [b"a,b", gzip.compress(b"a,b"), FORMS["workbook"]], ids=range(3))
def test_what_is_no_archive_has_no_files(data):
    assert archive_files(data, "t", 99_999) is None


def test_a_stray_zero_byte_does_not_make_a_table_binary():
    assert read("id,the value\na,b\0\n") == [(2, {"id": "a", "the value": "b\0"})]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"a": [{"b": 1, "\\u0062": 2}]}', "the key 'b' is repeated; keep one"),
        ('{"é": 1,}'.encode(), "not valid JSON: trailing comma at column 9"),
        (b'{"a": 1', "not valid JSON: the line ends while parsing an object at column 7"),
        (b'{"a": 1} {"a": 2}', "not valid JSON: trailing characters at column 10"),
        (b'{"a": "\xff"}', "not valid UTF-8 text"),
        (b'{"a": "\\ud83d"}', "is half a character"),
        (b'{"a":' * 70 + b"1" + b"}" * 70, "nested deeper than the limit of 64"),
        (b"[" * 999, "nested deeper than the limit of 64"),
        (b"[1]", "each row must be one JSON object"),
    ],
    ids=range(9),
)
def test_a_bad_line_of_json_is_explained_and_the_next_is_read(line, cause):
    _, bad, last = read(b"{}\n" + line + b"\n\xef\xbb\xbf{}\n", encoding="utf-8")
    assert bad[0] == 2
    assert cause in bad[1]
    assert last == (3, {})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[{},\n{}", "Expecting ',' or ']'"),
        ("[{},\n", "Expecting value"),
        ("[{}]\n[{}]", "Text follows the array"),
        ('[{},\n{"a": 1, "a": 2}]', "the key 'a' is repeated"),
        ("{\n}]", "Expecting value"),
    ],
)
def test_a_fault_in_whole_json_is_the_last_row(text, cause):
    line, problem = read(text)[-1]
    assert line == 2
    assert cause in problem


@pytest.mark.parametrize("cell", ['a "b"', "a\nb", "a\n\nb", '"a"\tb'])
def test_quoted_cells_of_tsv_are_read_as_those_of_csv(cell):
    rows = [{"id": "a", "the value": cell}, {"id": "b", "the value": "c"}]
    assert [row for _, row in read(table(rows, "\t"))] == rows
