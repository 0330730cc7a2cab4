"""Papers and memberships as other tools export them, and the folders that they lie in."""

import json
import shutil
from datetime import date

import pandas as pd
import pytest
from helpers.formats import (
    PACKINGS,
    PAPERS,
    as_sheet,
    atom,
    export_rows,
    json_lines,
    parquet,
    table,
    workbook,
    zipped,
)
from helpers.releases import (
    DATA,
    all_papers,
    needs_data,
    paper,
    read_rows,
    renew,
    replace_in,
    some_papers,
    tree,
    write_recipe,
    write_rows,
)

import foreseal
from foreseal.protocols.papers.sources.columns import Columns, paper_id
from foreseal.support.dates import parse_day


def load(tmp_path, content):
    (tmp_path / "source").write_bytes(content.encode() if isinstance(content, str) else content)
    return all_papers(tmp_path / "build", tmp_path / "source")


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        (["cs.CL", "68T50 (primary), 68T07 (secondary)"], "cs.CL 68T50 68T07"),
        ("cs.CL 68T50 (Primary)", "cs.CL 68T50"),
        ("cs.CL (primary), cs.AI", "cs.CL cs.AI"),
        ("cs.CL; I.2.7 (acm)", "cs.CL I.2.7 acm"),
        ("cs.CL, Artificial Intelligence (cs.AI)", "cs.CL cs.AI"),
        ("Computational Engineering, Finance, and Science (cs.CE); High Energy Physics - Theory (hep-th)", "cs.CE hep-th"),
        ("{cs.CL,cs.AI}", "cs.CL cs.AI"),
        (float("nan"), ""),
    ],
)  # fmt: skip
def test_no_remark_erases_a_category(written, kept):
    found, _ = Columns({}).read(paper("a", "2024-01-01", "a", categories=written))
    assert found.categories == tuple(kept.split())


@pytest.mark.parametrize(
    "link",
    [
        "https://huggingface.co/papers/2403.00007",
        "hf.co/papers/2403.00007",
        "https://www.alphaxiv.org/overview/2403.00007v2",
        "https://ar5iv.labs.arxiv.org/html/2403.00007",
        "https://papers.cool/arxiv/2403.00007",
        "https://api.semanticscholar.org/arXiv:2403.00007",
        "https://dx.doi.org/10.48550/arXiv.2403.00007",
        "doi:10.48550/ARXIV.2403.00007",
        "https://arxiv.org/abs/arXiv:2403.00007",
    ],
)
def test_a_link_to_an_arxiv_paper_is_that_paper(link):
    assert paper_id(link)[0] == "2403.00007"


@pytest.mark.parametrize(
    "id",
    ["https://doi.org/10.1145/2403.00007", "https://vixra.org/abs/1403.0007", "https://x.org/papers/2413.00007", "https://x.org/abs/2403.000071", "https://x.org/abs/2403.00007-notes"],
)  # fmt: skip
def test_a_link_that_only_looks_like_one_stays_as_it_is(id):
    assert paper_id(id) == (id, None)


def test_a_release_that_kept_such_a_link_as_an_id_still_verifies(tmp_path):
    papers = [*some_papers(), paper("zz", "2022-07-31", "fruit")]
    foreseal.build(write_recipe(tmp_path, papers), release := tmp_path / "out")
    replace_in(release / "corpora/fruit.jsonl", '"zz"', '"https://hf.co/papers/2207.00099"')
    renew(release)
    assert foreseal.verify(release).findings == ()


@pytest.mark.parametrize(
    "feed",
    [
        atom(PAPERS).replace("</entry>", "<a:announce_type>replace</a:announce_type></entry>"),
        atom(PAPERS).replace("<summary>", "<summary>arXiv:1 Announce Type: new Abstract:"),
        "<rss><channel/></rss>",
    ],
    ids=range(3),
)
def test_a_daily_feed_is_refused(feed, tmp_path):
    with pytest.raises(foreseal.InputError, match="day of announcement"):
        load(tmp_path, feed)


@pytest.mark.parametrize(
    ("value", "day"),
    [(1708646399999, "2024-02-22"), (1708560000000.0, "2024-02-22"), ("682128000000", "1991-08-14"), (20240222, "2024-02-22")],
)  # fmt: skip
def test_a_number_that_can_mean_only_one_day(value, day):
    assert parse_day(value) == date.fromisoformat(day)


@pytest.mark.parametrize("value", [202402221030, 2024022210, 20240222103000, 45344, True])
def test_a_number_that_could_mean_another_is_refused(value):
    with pytest.raises(ValueError, match="YYYY-MM-DD"):
        parse_day(value)


def timed(papers):
    times = {
        key: lambda frame, key=key: pd.to_datetime(frame[key]) for key in ("date", "text_date")
    }
    return pd.DataFrame(papers).assign(**times)


def from_datasets(papers, path):
    from datasets import Dataset

    Dataset.from_pandas(timed(papers)).to_json(path)
    return path.read_bytes()


SHEET = [
    row | {"Published Date": date.fromisoformat(row["Published Date"])}
    for row in export_rows(PAPERS)
]
EXPORTS = {
    "pandas json": lambda _: timed(PAPERS).to_json(),
    "pandas lines": lambda _: timed(PAPERS).to_json(orient="records", lines=True),
    "pandas csv": lambda _: timed(PAPERS).to_csv(),
    "datasets": lambda folder: from_datasets(PAPERS, folder / "made"),
    "wrapped": lambda _: json.dumps({"total": 3, "papers": PAPERS}, indent=2),
    "workbook": lambda _: workbook(as_sheet(SHEET)),
    "workbook with returns": lambda _: workbook(as_sheet([row | {"summary": row["summary"].replace("\n", "_x000D_\n")} for row in SHEET])),
    "zip of two forms": lambda _: zipped({"a.jsonl": json_lines(PAPERS[:1]), "licensed.parquet": parquet(PAPERS[1:]), "manifest.json": "{}"}),
    **{name: lambda _, pack=pack: pack(json_lines(PAPERS).encode()) for name, pack in PACKINGS.items()},
}  # fmt: skip


@pytest.mark.filterwarnings("ignore:.*epoch")
@pytest.mark.parametrize("export", EXPORTS)
def test_every_export_gives_the_same_corpus(export, tmp_path):
    assert load(tmp_path, EXPORTS[export](tmp_path)) == PAPERS


BESIDE = ["manifest.json", "README", "readme.txt", "README.md", "LICENCE", "desktop.ini", "Thumbs.db", ".DS_Store", "~$a.xlsx", "a.csv:Zone.Identifier", "__MACOSX/d/a.csv", "d/._a.csv", ".git/HEAD"]  # fmt: skip


@pytest.mark.parametrize("pattern", ["", "/*", "/**/*"])
def test_what_lies_beside_the_papers_is_passed_over(pattern, tmp_path):
    folder = tmp_path / ".hidden/papers"
    for name in BESIDE:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text('{"files": 3}')
    write_rows(folder / "d/a.jsonl", PAPERS[:1])
    write_rows(folder / "readme-papers.jsonl", PAPERS[1:2])
    write_rows(folder / "citation.txt", PAPERS[2:])
    assert all_papers(tmp_path / "b", f"{folder}{pattern}") == PAPERS


def test_a_glob_of_codebooks_passes_over_litter(tmp_path):
    recipe = write_recipe(tmp_path, attention={"codebooks": ["codebooks/*"]})
    for name in ("Thumbs.db", "README.md"):
        (tmp_path / "codebooks" / name).write_text("no TOML")
    assert foreseal.build(recipe, tmp_path / "out").fields == 2


def test_a_zipped_or_deeper_release_is_no_heap_of_papers(pristine, tmp_path):
    shutil.copytree(pristine, tmp_path / "deep/v1")
    (tmp_path / "r.zip").write_bytes(zipped(tree(tmp_path / "deep")))
    with pytest.raises(foreseal.InputError, match=r"name .*deep/v1 itself"):
        all_papers(tmp_path / "a", tmp_path / "deep", skip_invalid=True)
    with pytest.raises(foreseal.InputError, match="holds a release; unpack it"):
        all_papers(tmp_path / "b", tmp_path / "r.zip", skip_invalid=True)


LABELS = [
    {"id": each["id"], "field": "fruit", "directions": ["apple", "fig"][: place % 3]}
    for place, each in enumerate(some_papers())
]
JOINED = [row | {"directions": "; ".join(row["directions"])} for row in LABELS]
LABEL_FORMS = {
    "csv": table(JOINED).encode(),
    "pandas csv": pd.DataFrame(LABELS).to_csv().encode(),
    "pandas json": pd.DataFrame(LABELS).to_json().encode(),
    "parquet": parquet(LABELS),
    "workbook": workbook(as_sheet(JOINED)),
    "links in a zip": zipped({"l": json_lines([row | {"id": f"hf.co/papers/{row['id']}"} for row in LABELS])}),
}  # fmt: skip


def labelled(folder, content):
    recipe = write_recipe(folder)
    (folder / "labels").write_bytes(content)
    foreseal.build(recipe, folder / "out", memberships=folder / "labels")
    return read_rows(folder / "out/memberships/fruit.jsonl")


@pytest.mark.parametrize("form", LABEL_FORMS)
def test_memberships_are_read_from_every_form(form, tmp_path):
    clean = labelled(tmp_path / "a", json_lines(LABELS).encode())
    assert {len(row["directions"]) for row in clean} == {1, 2}
    assert labelled(tmp_path / "b", LABEL_FORMS[form]) == clean


def test_memberships_without_their_columns_are_told_which(tmp_path):
    with pytest.raises(foreseal.InputError, match="columns id, field and directions"):
        labelled(tmp_path, b"id,label\na,b\n")


@pytest.mark.parametrize(
    "settings",
    [{"fields": {"con": ["a", "b"]}}, {"fields": {"lpt1": ["a", "b"]}}, {"tail": "[rounds.'Aux.1']\n"}],
)  # fmt: skip
def test_a_name_that_windows_reserves_is_refused(settings, tmp_path):
    with pytest.raises(foreseal.InputError, match=r"toml:\d+: .*Windows reserves"):
        foreseal.build(write_recipe(tmp_path, **settings), tmp_path / "out")


@needs_data
@pytest.mark.parametrize(
    ("file", "count"),
    [("maths-classes.jsonl", 3), ("links-as-ids.jsonl", 1), ("epoch-dates.jsonl", 4), ("pandas-columns.json", 4), ("wrapped.json", 4)],
)  # fmt: skip
def test_the_reported_cases(file, count, tmp_path):
    cases = DATA / "cases/papers"
    built = foreseal.build(cases / "recipe.toml", tmp_path / "out", sources=[cases / file])
    assert built.papers == count
