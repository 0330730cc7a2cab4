"""Saved pages of arXiv's API (Atom) and of its OAI-PMH service."""

import re
from collections.abc import Iterator
from typing import Any

from foreseal.protocols.papers.sources.xml import Node, parse_xml
from foreseal.support.errors import InputError
from foreseal.support.json_rows import Row

ATOM_KEYS = ("id", "published", "updated", "title", "summary")
# Since the server's rewrite, `created` in the format `arXiv` is the date of the latest version.
_REWRITE = "2025-03"
# The API also lists ACM and MSC classes as categories.
_ARXIV_CATEGORY = re.compile(r"[a-z-]+(?:\.[A-Za-z-]+)?")


def xml_rows(data: bytes, source: str) -> Iterator[Row]:
    root = parse_xml(data, source)
    if root.name == "feed":
        return _atom_rows(root, source)
    if root.name == "OAI-PMH":
        return oai_rows(root, source)
    if root.name == "rss":
        raise _daily_feed(f"{source}:{root.line}")
    raise InputError(f"{source}: this XML is a page neither of arXiv's API nor of OAI-PMH")


def _atom_rows(feed: Node, source: str) -> Iterator[Row]:
    for entry in feed.all("entry"):
        if "/api/errors" in (entry.text("id") or ""):
            raise InputError(
                f"{source}:{entry.line}: this is an error from arXiv's API: {entry.text('summary')}"
            )
        if entry.first("announce_type") or "Announce Type:" in (entry.text("summary") or "")[:80]:
            raise _daily_feed(f"{source}:{entry.line}")
        categories = (*entry.all("primary_category"), *entry.all("category"))
        terms = (each.attributes.get("term", "") for each in categories)
        row = {key: entry.text(key) for key in ATOM_KEYS}
        yield entry.line, row | {"categories": list(filter(_ARXIV_CATEGORY.fullmatch, terms))}


def _daily_feed(place: str) -> InputError:
    return InputError(
        f"{place}: this is a daily feed, whose dates are the day of announcement and not of first "
        "submission; fetch the papers with `foreseal harvest`"
    )


def oai_error(page: Node) -> str | None:
    error = page.first("error")
    return error.attributes.get("code", "unknown") if error else None


def oai_rows(page: Node, source: str) -> Iterator[Row]:
    if (code := oai_error(page)) == "noRecordsMatch":
        return
    if code or not (listing := page.first("ListRecords") or page.first("GetRecord")):
        raise InputError(
            f"{source}: this OAI-PMH page holds no records: {code or 'another verb'} ({page.text('error')})"
        )
    for record in listing.all("record"):
        header = record.first("header")
        metadata = record.first("metadata")
        if header and header.attributes.get("status") == "deleted":
            continue
        if not metadata or not metadata.children:
            yield record.line, "this record has no metadata"
            continue
        paper = metadata.children[0]
        row = {key: paper.text(key) for key in ("id", "title", "abstract", "categories")}
        yield record.line, row | _dates(paper, page, f"{source}:{record.line}")


def _dates(paper: Node, page: Node, place: str) -> dict[str, Any]:
    if paper.name == "arXivRaw":
        versions = [
            {"version": each.attributes.get("version"), "created": each.text("date")}
            for each in paper.all("version")
        ]
        return {"versions": versions}
    if paper.name == "arXiv" and "2000" < (page.text("responseDate") or "") < _REWRITE:
        created = paper.text("created")
        updated = paper.text("updated")
        return {"date": created, "text_date": updated or created, "version": None if updated else 1}
    why = ""
    if paper.name == "arXiv":
        why = ": since March 2025 its `created` is the latest version's date"
    raise InputError(
        f"{place}: the OAI format {paper.name} lacks the date of first submission{why}. "
        "Fetch the format arXivRaw, as `foreseal harvest` does"
    )
