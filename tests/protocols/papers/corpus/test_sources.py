"""Papers in every format, and as people really save them."""

import gzip
import json
import re
from datetime import date

import pytest
from helpers.formats import (
    FORMATS,
    PAPERS,
    TEXT_FORMATS,
    atom,
    export_rows,
    json_lines,
    oai,
    parquet,
    table,
)
from helpers.hub import Repo
from helpers.releases import (
    DATA,
    all_papers,
    needs_data,
    paper,
    read_rows,
    some_papers,
    tree,
    write_recipe,
    write_rows,
)

import foreseal
from foreseal.support import limits, packing
from foreseal.support.dates import parse_day

RAW = DATA / "data/raw"


def load(tmp_path, content, **options):
    (tmp_path / "source").write_bytes(content.encode() if isinstance(content, str) else content)
    return all_papers(tmp_path / "build", tmp_path / "source", **options)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_every_format_gives_the_same_corpus(format, pack, tmp_path):
    assert load(tmp_path, pack(FORMATS[format](PAPERS))) == PAPERS


SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: f"\n \n{text}\n\n".encode(),
}


@pytest.mark.parametrize("format", TEXT_FORMATS)
@pytest.mark.parametrize("saved", SAVED)
def test_a_file_as_people_save_it_gives_the_same_corpus(format, saved, tmp_path, monkeypatch):
    monkeypatch.setattr(
        packing, "_CHUNK", 64
    )  # so that characters and line ends fall across chunks
    assert load(tmp_path, SAVED[saved](TEXT_FORMATS[format](PAPERS))) == PAPERS


@pytest.mark.parametrize("format", FORMATS)
def test_a_line_separator_in_an_abstract_is_text(format, tmp_path):
    papers = [PAPERS[0] | {"abstract": "It has one\u2028two\u0085three"}]
    assert load(tmp_path, FORMATS[format](papers)) == papers


@pytest.mark.parametrize(
    "above",
    [
        "Papers, 2024\n\n",
        "[draft] My title\n",
        "sep=;\n",
        "Papers with title, abstract, date\n",
        "Title;;\n;;;\n",
    ],
)
def test_a_table_may_have_a_title_empty_rows_and_its_header_twice(above, tmp_path):
    rows = [
        {f" {key.upper()} ": value for key, value in row.items()} for row in export_rows(PAPERS)
    ]
    assert load(tmp_path, above + table(rows[:1], ";") + ";;;\n\n" + table(rows[1:], ";")) == PAPERS


@pytest.mark.parametrize(
    "spelling",
    ["2024-02-22", "2024/2/22", "20240222", "22 Feb 2024", "22-FEB-2024", "February 22nd, 2024", "22.02.2024", "2/22/2024", "22/02/2024 3:04 PM", "Thu, 22 Feb 2024 23:59:59 GMT", "2024-02-23T00:30:00+01:00", "2024-02-21 19:00:00.5-05:00", " 2024-02-22 "],
)  # fmt: skip
def test_other_spellings_of_a_date(spelling):
    assert parse_day(spelling) == date(2024, 2, 22)


@pytest.mark.parametrize(
    "spelling",
    [
        "03/04/2024",
        "3.4.2024",
        "22/02/24",
        "2024-02",
        "Feb 2024",
        "45344",
        1708560000,
        None,
        "2024-W08-4",
        "0024-02-22",
        "2024-02-22T00:00+99:99",
    ],
)
def test_a_date_is_never_guessed(spelling):
    with pytest.raises(ValueError, match="YYYY-MM-DD"):
        parse_day(spelling)


@pytest.mark.parametrize(
    "id",
    [
        "2401.1",
        "2401.1234",
        "704.001",
        "2401,1",
        "2.4011E+03",
        "240.112.345",
        "2.401,12",
        "240110000",
        "2401",
    ],
)
def test_an_id_that_a_spreadsheet_cut_is_reported(id, tmp_path):
    with pytest.raises(foreseal.InputError, match=r"source:2: .*a spreadsheet cut"):
        load(tmp_path, table([paper(id, "2024-01-01", "a")]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json_lines([{"id": "a", "title": "T", "abstract": "a", "update_date": "2024-01-01"}]), "source:1: there is no date of first submission ('update_date' can be a later"),
        ("id,title,abstract,created\na,T,a,2024-01-01\n", "source:1: there is no date of first submission ('created' can"),
        ("id,title,abstract,date,published\na,T,a,2024-01-01,2023-01-01\n", "source:2: 'date' and 'published' give different"),
        ("id,title,abstract,date\na,T,a, b,2024-01-01\n", "source:2: this row has 5 cells"),
        ('id,title,abstract,date\na,T,"a,2024-01-01\nb,T,b,2024-01-01\n', "source:2: broken quotes"),
        ("id,title,abstract,month\na,T,a,2024-05\n", "source:1: there is no date of first submission"),
        ('{"date" :"2024-01-02","date":"2024-06-01"}', "source:1: the key 'date' is repeated"),
        ("id,title,Title,abstract,date\n", "source:1: two columns are named 'title'"),
        ("just some words\n", "source:1: this is not JSON, XML, Parquet, or a table"),
        (oai(PAPERS, format="arXiv"), "source:2: the OAI format arXiv lacks the date of first submission"),
        (oai(PAPERS, error="badArgument"), "holds no records: badArgument"),
        (atom(PAPERS)[:-40], "damaged or cut XML"),
        ('<!DOCTYPE feed [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><feed>&b;</feed>', "entities are not expanded"),
        ("<!DOCTYPE html><html>503</html>", "this is a web page"),
        ("<a>" * 100, "nested deeper than the limit of 64"),
        ('{"a":' * 100 + "1" + "}" * 100, "nested deeper than the limit of 64"),
        ("[" * 100_000, "nested deeper than the limit of 64"),
        ('[\n{"id": "a"},\n{"id": }]', "source:3: not valid JSON"),
        (gzip.compress(json_lines(PAPERS).encode(), mtime=0)[:-20], "damaged or cut gzip"),
        (parquet(PAPERS)[:-20], "damaged or cut Parquet"),
        (parquet([paper(2401.1, "2024-01-01", "a")]), "source: row 1: the id 2401.1 is not a string"),
        (b"PK\x03\x04 a workbook", "damaged or cut zip"),
    ],
    # Bytes stay out of the names: a packed file can hold the time, and all workers must agree.
    ids=lambda value: re.sub(r"\W+", " ", value)[:30] if isinstance(value, str) else "bytes",
)  # fmt: skip
def test_a_source_that_cannot_be_trusted_is_refused_with_the_cause(content, message, tmp_path):
    with pytest.raises(foreseal.InputError, match=re.escape(message)):
        load(tmp_path, content)


def test_a_line_beyond_the_limit_is_refused(tmp_path):
    with pytest.raises(
        foreseal.InputError, match="source:4: this line is longer than the limit of 8 MiB"
    ):
        load(tmp_path, json_lines([*PAPERS, PAPERS[0] | {"abstract": "a" * limits.LINE_BYTES}]))


@pytest.mark.parametrize(
    "write",
    [lambda rows: gzip.compress(json_lines(rows).encode()), parquet],
    ids=["gzip", "parquet"],
)
def test_a_file_that_unpacks_beyond_the_limit_is_refused(write, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", limits.MIB)
    with pytest.raises(foreseal.InputError, match="unpacks to more than the limit"):
        load(tmp_path, write([PAPERS[0] | {"abstract": "a" * 100_000}] * 100))


def test_other_columns_can_be_mapped_in_the_recipe_or_by_flag(cli, tmp_path):
    rows = [
        {
            "Key": "a",
            "date": "2024-12-01",
            "First seen": "2024-01-05",
            "title": "T",
            "abstract": "fruit",
        }
    ]
    recipe = write_recipe(tmp_path, rows, tail='[corpus.columns]\nid = "key"\n')
    assert cli("build", recipe, "-o", tmp_path / "out", "--column", "date=First seen").code == 0
    assert read_rows(tmp_path / "out/corpora/fruit.jsonl")[0]["date"] == "2024-01-05"
    result = cli("build", recipe, "-o", tmp_path / "typo", "--column", "date=Frist seen")
    assert (result.code, "no source has the column 'Frist seen'" in result.err) == (2, True)
    source = write_rows(tmp_path / "new", [rows[0] | {"Key": "b", "First seen": "2025-01-05"}])
    flags = [
        "--source",
        source,
        "--until",
        "2025-07-01",
        "--version",
        "2",
        "--column",
        "id=Key",
        "--column",
        "date=first_seen",
    ]
    assert (
        cli("resolve", tmp_path / "out", *flags, "--allow-gaps", "-o", tmp_path / "next").code == 0
    )
    assert read_rows(tmp_path / "next/corpora/fruit.jsonl")[1]["date"] == "2025-01-05"


LONG = "A sentence of the abstract. " * 12


@pytest.mark.parametrize(
    "markdown",
    [
        f"# Title\n\nA. Author\n\n## Abstract\n\n{LONG}\n\n## 1 Introduction\n\nBody.",
        f"# Abstract Meaning\n\n###### ABSTRACT\n{LONG}\n1 Introduction\nBody.",
        f"# Title\n\n**Abstract.** {LONG}\n\n**Keywords:** a, b",
        f"# Title\r\n\r\nAbstract\u2014{LONG}\r\n\r\nIndex Terms\u2014a",
        f"# Title\n\nA. Author\n\n{LONG}\n\n# Introduction\n\n{LONG} Body.",
        f"Abstract: {LONG}\n\n" + "Body. " * 2000,
    ],
    ids=range(6),
)
def test_monthly_parquet_is_dated_at_the_months_end_with_its_abstract_cut_out(markdown, tmp_path):
    title = "Abstract Meaning" if "Meaning" in markdown else "Title"
    [found] = load(
        tmp_path,
        parquet([{"arxiv_id": "2402.10000", "month": "2024-02", "title": title, "text": markdown}]),
    )
    assert (found["id"], found["date"], found["abstract"]) == (
        "2402.10000",
        "2024-02-29",
        LONG.strip(),
    )


def test_markdown_without_an_abstract_is_reported(tmp_path):
    with pytest.raises(foreseal.InputError, match="row 1: no abstract can be found"):
        load(
            tmp_path,
            parquet([{"arxiv_id": "a", "month": "2024-02", "title": "T", "text": "# T\n\nShort."}]),
        )


@pytest.mark.slow
def test_a_data_set_on_the_hub_or_saved_to_disk_is_a_source(hub, tmp_path):
    import datasets

    (tmp_path / "data").mkdir()
    (tmp_path / "data/train.parquet").write_bytes(parquet(PAPERS[:2]))
    (tmp_path / "data/test.parquet").write_bytes(parquet(PAPERS[2:]))
    foreseal.seal(tmp_path / "data")
    commit = foreseal.publish(tmp_path / "data", "lab/papers", tag="v1").commit
    hub.repos["lab/papers"].commit({})
    assert all_papers(tmp_path / "a", f"hf://datasets/lab/papers@{commit}") == PAPERS
    assert (
        all_papers(
            tmp_path / "b", "hf://datasets/lab/papers@v1#default", report=tmp_path / "report"
        )
        == PAPERS
    )
    assert (
        f"name hf://datasets/lab/papers@{commit}"
        in json.loads((tmp_path / "report").read_text())["warnings"][0]
    )
    with pytest.raises(foreseal.InputError, match="@REVISION"):
        all_papers(tmp_path / "c", "hf://datasets/lab/papers")
    datasets.Dataset.from_list(PAPERS).save_to_disk(tmp_path / "saved")
    assert (
        all_papers(tmp_path / "d", tmp_path / "saved")
        == all_papers(tmp_path / "e", tmp_path / "data")
        == PAPERS
    )


def test_a_release_on_the_hub_is_a_source(hub, pristine, tmp_path):
    foreseal.publish(pristine, "lab/bench", tag="v1")
    foreseal.build(
        pristine / "recipe.json", tmp_path / "again", sources=["hf://datasets/lab/bench@v1"]
    )
    assert tree(tmp_path / "again") == tree(pristine)


@pytest.mark.filterwarnings("ignore:.*not Unicode")
@pytest.mark.parametrize("saved", SAVED)
def test_a_recipe_and_codebook_as_people_save_them_give_the_same_release(saved, tmp_path):
    settings = {
        "papers": [*some_papers(), paper("é", "2024-01-01", "un café")],
        "books": {"fruit": {"terms": ["fruit", "café"]}},
    }
    clean = foreseal.build(write_recipe(tmp_path / "clean", **settings), tmp_path / "a")
    recipe = write_recipe(tmp_path / "saved", **settings)
    for path in (tmp_path / "saved").rglob("*.toml"):
        path.write_bytes(
            SAVED[saved](path.read_text(encoding="utf-8").replace('"2022-07-01"', '"1 July 2022"'))
        )
    assert foreseal.build(recipe, tmp_path / "b").digest == clean.digest


@needs_data
@pytest.mark.parametrize(
    ("file", "count", "id", "day", "text_date"),
    [
        ("kaggle-arxiv-metadata-oai-snapshot.json", 200, "0704.0001", "2007-04-02", "2007-07-24"),
        ("api-old-style-id.xml", 1, "astro-ph/0601001", "2006-01-02", "2006-01-02"),
        ("oai-2026-arXivRaw-token.xml", 4, "2601.00765", "2026-01-02", "2026-10-08"),
        ("oai-2016-arXiv-cs.xml", 46, "1101.4388", "2011-01-23", "2012-03-28"),
        ("csv-listing-export.csv", 20, "2405.00021", "2024-02-22", None),
        ("csv-api-export.csv", 698, "2406.15609", "2024-06-21", None),
        ("oai-2015-arXivRaw-token.xml", 6, "0704.0471", "2007-04-03", "2007-04-03"),
        ("api-page-100.xml", 100, "2405.13786", "2024-05-22", "2024-05-22"),
        ("api-page-start*.xml", 20, "2004.03322", "2020-04-07", "2020-04-07"),
    ],
)
def test_real_files_load_with_the_right_ids_and_dates(file, count, id, day, text_date, tmp_path):
    papers = {row["id"]: row for row in all_papers(tmp_path, RAW / file)}
    assert (len(papers), papers[id]["date"], papers[id]["text_date"]) == (count, day, text_date)


@needs_data
@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("oai-2026-arXiv-created-not-v1.xml", "lacks the date of first submission"),
        ("api-error-400.xml", "an error from arXiv's API: incorrect id format for abc"),
        ("oai-2015-error-badResumptionToken.xml", "badResumptionToken"),
        ("oai-2018-503-retry-after.html", "a web page"),
    ],
)
def test_real_files_that_hold_no_usable_paper_are_refused_even_when_skipping(
    file, message, tmp_path
):
    with pytest.raises(foreseal.InputError, match=message):
        all_papers(tmp_path, RAW / file, RAW / "api-old-style-id.xml", skip_invalid=True)


@needs_data
def test_real_empty_pages_only_warn(tmp_path):
    sources = RAW / "api-empty.xml", RAW / "*noRecordsMatch.xml", RAW / "api-old-style-id.xml"
    assert len(all_papers(tmp_path, *sources, report=tmp_path / "report")) == 1
    assert (tmp_path / "report").read_text().count("it holds no paper") == 3


def test_a_config_on_the_hub_is_read_from_its_own_checked_files(hub, tmp_path, monkeypatch):
    card = "---\nconfigs:\n- {config_name: a, default: true, data_files: [{split: train, path: 'a/*.csv'}]}\n- {config_name: b, data_dir: b}\n---\n"
    files = {
        "README.md": card,
        "a/x.csv": table(export_rows(PAPERS[2:])),
        "b/x.jsonl": json_lines(PAPERS[:1]),
    }
    hub.repos["lab/papers"] = Repo(private=False)
    hub.repos["lab/papers"].commit({name: (text.encode(), False) for name, text in files.items()})
    (tmp_path / "lab/papers").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    assert all_papers(tmp_path / "b", "hf://datasets/lab/papers@main#b") == PAPERS[:1]
    hub.after["get"] = lambda reply, path: (200, reply[1].replace(b"01-18", b"01-11"), reply[2])
    with pytest.raises(foreseal.CheckError, match="arrived damaged"):
        all_papers(tmp_path / "bad", "hf://datasets/lab/papers@main")
    hub.after.clear()
    assert all_papers(tmp_path / "a", "hf://datasets/lab/papers@main") == PAPERS[2:]


@pytest.mark.parametrize("spoil", [lambda path: path.unlink(), lambda path: path.write_text("")])
def test_a_sealed_source_must_be_whole(spoil, release, tmp_path):
    spoil(release / "corpora/tools.jsonl")
    with pytest.raises(foreseal.CheckError, match=r"tools\.jsonl"):
        all_papers(tmp_path / "b", release)


def test_quotes_in_a_tsv_without_quoting_swallow_no_row(tmp_path):
    texts = ['"Open quote', "Plain text", 'It is 5"', '"Why" a study', '"Never closed', "The end"]
    content = "id\tdate\ttitle\tabstract\n" + "".join(
        f"p{n}\t2024-01-01\tT\t{text}\n" for n, text in enumerate(texts)
    )
    assert [row["abstract"] for row in load(tmp_path, content)] == texts


@pytest.mark.parametrize(
    ("written", "id"),
    [("'2401.12340", "2401.12340"), ('="2401.10000"', "2401.10000"), ("abs/2401.10000v1", "2401.10000"), ("math.GT/0309136", "math/0309136")],
)  # fmt: skip
def test_other_spellings_of_an_id(written, id, tmp_path):
    assert load(tmp_path, table([paper(written, "2024-01-01", "a")]))[0]["id"] == id


def test_a_record_without_categories_does_not_erase_them(tmp_path):
    rows = [
        paper("2401.00001v1", "2024-01-01", "a"),
        paper(
            "2401.00001v2",
            "2024-01-01",
            "b",
            categories="Computation and Language (cs.CL); Sound (cs.SD)",
        ),
    ]
    assert [(row["abstract"], row["categories"]) for row in load(tmp_path, json_lines(rows))] == [
        ("a", ["cs.CL", "cs.SD"])
    ]
