"""The first version of each revised paper of a harvest. OAI-PMH serves only the latest.

They are saved beside the pages, as a table. `build` takes a paper's text from its lowest version.
The files themselves tell what is left to fetch, so a kill loses one request at most.
"""

import gzip
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

from foreseal.protocols.papers.harvest import oai
from foreseal.protocols.papers.rules.paper import split_id
from foreseal.protocols.papers.sources.arxiv import ATOM_KEYS, oai_rows
from foreseal.protocols.papers.sources.harvests import page_name
from foreseal.protocols.papers.sources.xml import parse_xml
from foreseal.support import canonical, progress
from foreseal.support.atomic import write_file
from foreseal.support.dates import parse_day
from foreseal.support.errors import IncompleteError
from foreseal.support.packing import read_whole, unpack_one
from foreseal.support.rows import read_rows

API = "https://export.arxiv.org/api/query"
IDS_A_REQUEST = 100
_FILES = "first-versions-*.jsonl.gz"
_TRIES = 2  # users report that the API sometimes leaves papers out of a reply


def fetch_first_versions(folder: Path, pages: int, client: oai.OaiClient) -> tuple[int, list[str]]:
    """Returns how many were fetched, and the ids of those that the API does not give."""
    wanted = sorted(set(_revised(folder, pages)) - set(_saved(folder)))
    url = _api_beside(client.url)
    fetched = set[str]()
    number = max((int(path.name.split("-")[2][:6]) for path in folder.glob(_FILES)), default=0)
    # A mirror need not have the query API. Its revised papers then stay without a first version.
    no_api = nullcontext() if url == API else suppress(oai.NoService)
    with no_api, progress.track("Fetching first versions", len(wanted)) as advance:
        for _ in range(_TRIES):
            left = [id for id in wanted if id not in fetched]
            for start in range(0, len(left), IDS_A_REQUEST):
                if rows := _ask(client, url, left[start : start + IDS_A_REQUEST]):
                    number += 1
                    name = _FILES.replace("*", f"{number:06}")
                    write_file(folder / name, gzip.compress(canonical.rows(rows.values()), mtime=0))
                    fetched.update(rows)
                    advance(len(rows))
    return len(fetched), [id for id in wanted if id not in fetched]


def _api_beside(oai_url: str) -> str:
    """A harvest of another server asks that server, and never arXiv."""
    is_arxiv = f".{urlsplit(oai_url).hostname}".endswith(".arxiv.org")
    return API if is_arxiv else urljoin(oai_url, "/api/query")


def _revised(folder: Path, pages: int) -> Iterator[str]:
    for number in range(1, pages + 1):
        for file in unpack_one(folder / page_name(number)):
            page = parse_xml(read_whole(file.chunks, file.name), file.name)
            for _, row in oai_rows(page, file.name):
                if isinstance(row, dict) and len(row.get("versions", ())) > 1:
                    with suppress(ValueError):  # `build` will name the bad record
                        yield split_id(row["id"])[0]


def _saved(folder: Path) -> Iterator[str]:
    for path in folder.glob(_FILES):
        yield from (row["id"] for _, row in read_rows(path, bool) if isinstance(row, dict))


def _ask(client: oai.OaiClient, url: str, ids: list[str]) -> dict[str, dict[str, Any]]:
    """The rows by id. One id that the API objects to spoils a request, so it is asked without it."""
    query = {"id_list": ",".join(f"{id}v1" for id in ids), "max_results": str(len(ids))}
    entries = client.get(url, query, _entries)
    if errors := [each["summary"] for each in entries if "/api/errors" in each["id"]]:
        rest = [id for id in ids if id not in errors[0]]
        if rest == ids:
            raise IncompleteError(f"{url} answers with an error: {errors[0][:300]}")
        return _ask(client, url, rest) if rest else {}
    rows = filter(None, map(_first_version, entries))
    return {row["id"]: row for row in rows if row["id"] in ids}


def _entries(reply: bytes) -> list[dict[str, str]]:
    if (feed := parse_xml(reply, "the reply")).name == "OAI-PMH":
        raise oai.NoService("the query API's address answers with OAI-PMH")
    if feed.name != "feed":
        raise ValueError("the reply is not a page of arXiv's API")
    return [{key: entry.text(key) or "" for key in ATOM_KEYS} for entry in feed.all("entry")]


def _first_version(entry: dict[str, str]) -> dict[str, Any] | None:
    """It has no categories, so that the paper keeps those of its page."""
    try:
        id, version = split_id(entry["id"])
        dates = {"date": parse_day(entry["published"]), "text_date": parse_day(entry["updated"])}
    except ValueError:
        return None
    if version != 1 or not entry["title"] or not entry["summary"]:
        return None
    return {"id": id, "version": 1, **dates, "title": entry["title"], "abstract": entry["summary"]}
