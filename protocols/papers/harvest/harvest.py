"""`harvest`: arXiv's records into a folder that `build` takes as a source.

A page is saved before the state that counts it, so a kill loses nothing.

arXiv's tokens count records within a day. If an earlier one is revised, it leaves that day, and
the count skips another. So after a pause, a pass goes on from the start of the day, not the token.
"""

import gzip
import os
import time
from datetime import date, datetime, timedelta
from pathlib import Path

from msgspec.structs import replace

from foreseal.protocols.papers.harvest import oai
from foreseal.protocols.papers.harvest.first_versions import fetch_first_versions
from foreseal.protocols.papers.sources.harvest_state import HarvestState, Pass
from foreseal.protocols.papers.sources.harvests import STATE, page_name, read_state
from foreseal.release.write_seal import require_unsealed
from foreseal.schemas.base import Record
from foreseal.support import canonical, progress, web
from foreseal.support.atomic import STAGING_SUFFIX, write_file
from foreseal.support.dates import day_given
from foreseal.support.errors import IncompleteError, InputError, excerpt, public
from foreseal.support.locks import locked
from foreseal.support.paths import StrPath

ARXIV = "https://oaipmh.arxiv.org/oai"
_RESTARTS = 3
_PAUSE = timedelta(minutes=10)  # longer than any one page takes
_EARLIEST = date(2005, 9, 16)  # arXiv refuses a start before its first datestamp
_OVERLAP = timedelta(days=1)  # datestamps are whole days, in a time zone that we need not know


class HarvestReport(Record, frozen=True):
    """What a harvest fetched. `records` counts this run's, and `pages` all that the folder holds.

    `first_versions` counts the revised papers whose first text this run fetched. arXiv did not give
    that of those `without_first_version`, so forecasters do not see them at an earlier cutoff.
    """

    set: str
    output: str
    as_of: date
    records: int
    pages: int
    first_versions: int = 0
    without_first_version: tuple[str, ...] = ()


@public
def harvest(
    output: StrPath, *, set: str, since: date | str | None = None, url: str | None = None
) -> HarvestReport:
    """Harvest an OAI-PMH set such as `cs:cs:CL`. On an earlier harvest's folder, resume or update it.

    It also fetches the first version of each revised paper, whose text `build` then uses.

    Args:
        output: A new folder, or that of an earlier harvest of this set.
        set: The set to list.
        since: Skip the records that last changed before this day.
        url: The server, if not arXiv's. First versions are asked of its `/api/query`.

    Returns:
        The day that the harvest is of, and how much it holds.

    Raises:
        InputError: The folder holds something else, or the server refuses the set or the day.
        IncompleteError: The server failed. The same call resumes the harvest.
    """
    folder = Path(output)
    start = None if since is None else day_given("--from", since)
    if url and "?" in url:
        raise InputError("--url must be the endpoint alone, without a query")
    fresh = HarvestState(1, web.require_url(url or ARXIV), set, start, None, 0, None)
    require_unsealed(folder / STATE)
    has_files = any(not path.name.startswith(".") for path in folder.glob("*"))
    if has_files and not (folder / STATE).exists():
        raise InputError(f"{folder}: this holds other files and no harvest; choose a new folder")
    with locked(folder, "another harvest into this folder is running"):
        for leftover in folder.glob(f".*.{'[0-9a-f]' * 8}{STAGING_SUFFIX}"):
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

    client = oai.OaiClient(
        state.url, path.stat().st_mtime - time.time() if path.exists() else 0, mark
    )
    walk = state.unfinished or Pass()
    records = 0
    restarts = 0
    tokens: set[str] = set()
    rejoin = oai.day_in(walk.token)
    heard = None
    with progress.track("Harvesting") as advance:
        while True:
            write_file(path, canonical.document(replace(state, unfinished=walk)))
            mark(client.wait)
            token = None if rejoin else walk.token
            query = {"resumptionToken": token} if token else _query(state, rejoin)
            page = client.list_records(query)
            is_stale = bool(token) and _is_stale(walk, heard, page.served)
            if is_stale or (walk.token and (page.error or page.token in tokens)):
                restarts += 1
                if restarts > _RESTARTS:
                    cause = "its tokens expire" if is_stale else "its pages go round in a circle"
                    raise IncompleteError(
                        f"{state.url}: the list keeps breaking off: {page.error or cause}"
                    )
                rejoin = oai.day_in(token) if is_stale else None
                tokens = set()
                if not rejoin:  # nothing tells where in the list we were
                    walk = Pass(walk.began)
                    records = 0
                continue
            if page.error and (page.error != "noRecordsMatch" or not state.as_of):
                raise _refusal(state, page)
            began = walk.began or page.served.date()
            pages = walk.pages
            if page.records:
                pages += 1
                packed = gzip.compress(page.data, mtime=0)
                write_file(folder / page_name(state.pages + pages), packed)
            records += page.records
            advance(page.records)
            if not page.token:
                break
            tokens.add(page.token)
            walk = Pass(began, page.token, pages, page.expires)
            rejoin = None
            heard = page.served
    state = replace(state, as_of=began, pages=state.pages + pages, unfinished=None)
    write_file(path, canonical.document(state))
    mark(oai.INTERVAL)
    fetched, lacking = fetch_first_versions(folder, state.pages, client)
    return HarvestReport(
        state.set, str(folder), began, records, state.pages, fetched, tuple(lacking)
    )


def _query(state: HarvestState, rejoin: date | None) -> dict[str, str]:
    start = rejoin or (state.as_of - _OVERLAP if state.as_of else state.since)
    query = {"metadataPrefix": "arXivRaw", "set": state.set}
    return query | {"from": str(start)} if start else query


def _is_stale(walk: Pass, issued: datetime | None, used: datetime) -> bool:
    """Whether the list may have moved under the walk's token. arXiv never says so itself."""
    if walk.expires and used >= walk.expires:
        return True
    return bool(issued and used - issued > _PAUSE and oai.day_in(walk.token))


def _refusal(state: HarvestState, page: oai.OaiPage) -> InputError:
    advice = "sets look like cs:cs:CL"
    if page.error == "badArgument" and state.since and state.since < _EARLIEST:
        advice = f"arXiv's records begin on {_EARLIEST}, so leave out --from to get them all"
    return InputError(
        f"{state.url} answers {page.error} for the set {state.set!r}: {excerpt(page.reason)}; {advice}"
    )
