"""The same synthetic papers, written in every format that a source can have."""

import bz2
import csv
import gzip
import io
import json
import lzma
import tarfile
import zipfile
from datetime import datetime
from xml.sax.saxutils import escape

import pyarrow as pa
import pyarrow.parquet as pq

PAPERS = [
    {"id": "astro-ph/0601001", "date": "2006-01-02", "title": "Stars & <planets>", "abstract": 'A "quoted", odd; text', "categories": ["astro-ph"], "text_date": "2006-01-02"},
    {"id": "0704.0010", "date": "2007-03-31", "title": "Sets", "abstract": "Two lines, caf\u00e9 \u2013 na\u00efve", "categories": ["math.CO", "cs.DM"], "text_date": "2008-11-26"},
    {"id": "2401.10000", "date": "2024-01-18", "title": "=SUM(A1) again", "abstract": "It is 100% text", "categories": ["cs.CL"], "text_date": "2024-01-18"},
]  # fmt: skip


def wrapped(paper):
    return "  " + paper["abstract"].replace(" ", "\n  ", 1) + "\n"


def versions(paper):
    days = dict.fromkeys((paper["date"], paper["text_date"]))
    times = (f"{datetime.fromisoformat(day):%a, %d %b %Y} 23:59:00 GMT" for day in days)
    return [{"version": f"v{number}", "created": time} for number, time in enumerate(times, 1)]


def json_lines(papers):
    return "".join(json.dumps(paper, ensure_ascii=False) + "\n" for paper in papers)


def kaggle_rows(papers):
    return [
        {"id": p["id"], "title": p["title"], "categories": " ".join(p["categories"]), "abstract": wrapped(p), "versions": versions(p), "update_date": "2025-01-01"}
        for p in papers
    ]  # fmt: skip


def table(rows, delimiter=","):
    out = io.StringIO()
    writer = csv.DictWriter(out, list(rows[0]), delimiter=delimiter, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def export_rows(papers):
    return [
        {"ID": n, "Title": p["title"], "Published Date": p["date"], "Updated": p["text_date"], "summary": wrapped(p), "Categories": ", ".join(p["categories"]), "URL": f"http://arxiv.org/abs/{p['id']}v1"}
        for n, p in enumerate(papers)
    ]  # fmt: skip


def atom(papers):
    entries = (
        f"<entry><id>http://arxiv.org/abs/{p['id']}v{len(versions(p))}</id><title>{escape(p['title'])}</title>"
        f"<updated>{p['text_date']}T01:00:00Z</updated><published>{p['date']}T01:00:00Z</published>"
        f"<summary>{escape(wrapped(p))}</summary><a:primary_category term='{p['categories'][0]}'/>"
        + "".join(f"<category term='{name}'/>" for name in ["I.2.7", *reversed(p["categories"])])
        + "</entry>\n"
        for p in papers
    )
    namespaces = "xmlns='http://www.w3.org/2005/Atom' xmlns:a='http://arxiv.org/schemas/atom'"
    return (
        f"<?xml version='1.0' encoding='UTF-8'?>\n<feed {namespaces}>\n{''.join(entries)}</feed>\n"
    )


def oai(papers, day="2026-12-02", token="", format="arXivRaw", error=None):
    def dates(p):
        if format == "arXiv":
            return f"<created>{p['date']}</created><updated>{p['text_date']}</updated>"
        return "".join(
            f"<version version='{v['version']}'><date>{v['created']}</date></version>"
            for v in versions(p)
        )

    records = "".join(
        f"<record><header/><metadata><{format} xmlns='http://arxiv.org/OAI/{format}/'><id>{p['id']}</id>{dates(p)}"
        f"<title>{escape(p['title'])}</title><categories>{' '.join(p['categories'])}</categories>"
        f"<abstract>{escape(wrapped(p))}</abstract></{format}></metadata></record>\n"
        for p in papers
    )
    body = f"<ListRecords>\n{records}<record><header status='deleted'/></record><resumptionToken>{token}</resumptionToken></ListRecords>"
    body = f"<error code='{error}'>No</error>" if error else body
    return f"<OAI-PMH xmlns='http://www.openarchives.org/OAI/2.0/'><responseDate>{day}T10:00:00Z</responseDate>{body}</OAI-PMH>\n"


def parquet(rows):
    out = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), out)
    return out.getvalue()


def feather(rows):
    out, table = io.BytesIO(), pa.Table.from_pylist(rows)
    with pa.ipc.new_file(out, table.schema) as writer:
        writer.write(table)
    return out.getvalue()


TEXT_FORMATS = {
    "json lines": json_lines,
    "json array": lambda papers: json.dumps(papers, indent=1, ensure_ascii=False),
    "kaggle": lambda papers: json_lines(kaggle_rows(papers)),
    "kaggle as csv": lambda papers: table(kaggle_rows(papers)),
    "csv": lambda papers: table(export_rows(papers)),
    "tsv": lambda papers: table(export_rows(papers), "\t"),
    "semicolons": lambda papers: table(export_rows(papers), ";"),
    "atom": atom,
    "oai": oai,
    "old oai": lambda papers: oai(papers, "2016-01-18", format="arXiv"),
}
FORMATS = {
    name: lambda papers, write=write: write(papers).encode() for name, write in TEXT_FORMATS.items()
} | {
    "parquet": lambda papers: parquet(
        [p | {"date": datetime.fromisoformat(p["date"] + "T00:30:00Z")} for p in papers]
    ),
    "feather": feather,
    "kaggle as parquet": lambda papers: parquet(kaggle_rows(papers)),
}


def workbook(*sheets):
    """Each sheet is a list of rows, and each row a list of cells."""
    from openpyxl import Workbook

    book, out = Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(out)
    return out.getvalue()


def as_sheet(rows):
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def tarred(files):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return out.getvalue()


PACKINGS = {
    "plain": bytes,
    "gzip": lambda data: gzip.compress(data, mtime=0),
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
    "zip": lambda data: zipped(
        {"d/": b"", "d/t": data, "__MACOSX/d/._t": b"\0", "README.md": b"#"}
    ),
    "tar": lambda data: tarred({"./._t": b"\0", "./t": data}),
    "tar.gz": lambda data: gzip.compress(tarred({"t": data}), mtime=0),
}
