"""`harvest`: arXiv's records into a folder that `build` takes as a source.

A page is saved before the state that counts it, so a kill costs at most one request.
"""

import gzip
import os
import time
from datetime import date, timedelta
from pathlib import Path

from msgspec.structs import replace

from foreseal.builders.corpus import oai
from foreseal.builders.corpus.sources.harvests import STATE, page_name, read_state
from foreseal.release.write_seal import require_unsealed
from foreseal.schemas.base import Record
from foreseal.schemas.harvest import HarvestState, Pass
from foreseal.support import canonical, progress, web
from foreseal.support.atomic import STAGING_SUFFIX, write_file
from foreseal.support.dates import day_given
from foreseal.support.errors import IncompleteError, InputError, public
from foreseal.support.locks import locked
from foreseal.support.paths import StrPath

ARXIV = "https://oaipmh.arxiv.org/oai"
_RESTARTS = 3
_OVERLAP = timedelta(days=1)  # datestamps are whole days, in a time zone that we need not know


class HarvestReport(Record, frozen=True):
    """`records` counts this run's; `pages` all that the folder holds."""

    set: str
    output: str
    as_of: date
    records: int
    pages: int


@public
def harvest(
    output: StrPath, *, set: str, since: date | str | None = None, url: str | None = None
) -> HarvestReport:
    """Harvest an OAI-PMH set such as `cs:cs:CL`. On an earlier harvest's folder, resume or update it.

    `since` skips the records that last changed before that day.
    """
    folder = Path(output)
    start = None if since is None else day_given("--from", since)
    if url and "?" in url:
        raise InputError("--url must be the endpoint alone, without a query")
    fresh = HarvestState(1, web.require_url(url or ARXIV), set, start, None, 0, None)
    require_unsealed(folder / STATE)
    if not (folder / STATE).exists() and any(
        not path.name.startswith(".") for path in folder.glob("*")
    ):
        raise InputError(f"{folder}: this holds other files and no harvest; choose a new folder")
    with locked(folder, "another harvest into this folder is running"):
        for leftover in folder.glob(f".*{STAGING_SUFFIX}"):
            leftover.unlink()
        return _run(folder, _earlier(folder, fresh, url))


def _earlier(folder: Path, fresh: HarvestState, url: str | None) -> HarvestState:
    if not (folder / STATE).exists():
        return fresh
    state = read_state(folder)
    if not state.pages and not (state.unfinished and state.unfinished.pages):
        return fresh
    if state.set != fresh.set or fresh.since not in (None, state.since):
        since = f" from {state.since}" if state.since else ""
        raise InputError(f"{folder}: this is a harvest of {state.set}{since}; choose a new folder")
    return replace(state, url=fresh.url) if url else state


def _run(folder: Path, state: HarvestState) -> HarvestReport:
    path = folder / STATE

    def mark(wait: float) -> None:
        """The state file's time is when the next request is due, whichever run makes it."""
        os.utime(path, (time.time() + wait,) * 2)

    client = oai.Client(state.url, path.stat().st_mtime - time.time() if path.exists() else 0, mark)
    walk, records, restarts = state.unfinished or Pass(), 0, 0
    tokens: set[str] = set()
    with progress.track("Harvesting") as advance:
        while True:
            write_file(path, canonical.document(replace(state, unfinished=walk)))
            mark(client.wait)
            page = client.list_records(
                {"resumptionToken": walk.token} if walk.token else _query(state)
            )
            if walk.token and (page.error or page.token in tokens):
                # Tokens expire daily, and the list has no order that would let us rejoin it.
                if (restarts := restarts + 1) > _RESTARTS:
                    cause = page.error or "its pages go round in a circle"
                    raise IncompleteError(f"{state.url}: the list keeps breaking off: {cause}")
                walk, records, tokens = Pass(walk.began), 0, set()
                continue
            if page.error and (page.error != "noRecordsMatch" or not state.as_of):
                raise InputError(
                    f"{state.url} answers {page.error} for the set {state.set!r}; sets look like cs:cs:CL"
                )
            began, pages = walk.began or page.day, walk.pages + bool(page.records)
            if page.records:
                write_file(
                    folder / page_name(state.pages + pages), gzip.compress(page.data, mtime=0)
                )
            records += page.records
            advance(page.records)
            if not page.token:
                break
            tokens.add(page.token)
            walk = Pass(began, page.token, pages)
    state = replace(state, as_of=began, pages=state.pages + pages, unfinished=None)
    write_file(path, canonical.document(state))
    mark(oai.INTERVAL)
    return HarvestReport(state.set, str(folder), began, records, state.pages)


def _query(state: HarvestState) -> dict[str, str]:
    start = state.as_of - _OVERLAP if state.as_of else state.since
    return {"metadataPrefix": "arXivRaw", "set": state.set} | (
        {"from": str(start)} if start else {}
    )
