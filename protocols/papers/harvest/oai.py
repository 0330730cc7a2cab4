"""A polite client of arXiv, whose one rate limit covers OAI-PMH and the query API.

The maintained clients hide the raw pages and the resumption token, which a harvest must keep, and
do not pace their requests.
"""

import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import TypeVar
from urllib.parse import parse_qs, unquote, urlencode

from foreseal.protocols.papers.sources.arxiv import oai_error, oai_rows
from foreseal.protocols.papers.sources.xml import parse_xml
from foreseal.support import limits, web
from foreseal.support.dates import parse_day, parse_time, retry_seconds
from foreseal.support.errors import IncompleteError, InputError
from foreseal.support.retry import Outage, is_transient, retry

T = TypeVar("T")

INTERVAL = 3.0  # arXiv's limit, counted here from the end of one request to the start of the next
TIMEOUT = 300.0
TRIES = 8
LONGEST_WAIT = 3600.0
_ERROR = re.compile(rb"<error|/api/errors")
_RESUME = "Run the same command later to resume."


class NoService(IncompleteError):
    """The server has nothing of the kind at that address."""


@dataclass(frozen=True)
class OaiPage:
    """One reply. `error` is a code, and `reason` the server's words for it."""

    data: bytes
    served: datetime
    error: str | None
    reason: str
    records: int
    token: str | None
    expires: datetime | None


class OaiClient:
    """Paces and retries requests. `url` is the OAI-PMH endpoint.

    `mark` records for a later run how long it must wait, and `wait` is what an earlier run left.
    """

    def __init__(self, url: str, wait: float, mark: Callable[[float], None]) -> None:
        self.url = url
        self._mark = mark
        self._ready = time.monotonic() + wait

    @property
    def wait(self) -> float:
        return max(self._ready - time.monotonic(), 0)

    def list_records(self, arguments: Mapping[str, str]) -> OaiPage:
        return self.get(self.url, {"verb": "ListRecords", **arguments}, _page)

    def get(self, url: str, arguments: Mapping[str, str], read: Callable[[bytes], T]) -> T:
        """`read` raises ValueError or InputError for a reply that is worth asking for again."""
        address = f"{url}?{urlencode(arguments)}"
        if (wait := self.wait) > LONGEST_WAIT:
            raise IncompleteError(
                f"{url}: it asked us to wait; try again in {wait / 60:,.0f} minutes"
            )
        pauses = (INTERVAL * 2**n for n in range(TRIES - 1))
        try:
            return retry(lambda: self._request(address, read), pauses, LONGEST_WAIT, self._hold)
        except Outage as outage:
            self._hold(outage.asked)
            raise IncompleteError(f"{url}: {outage}", _RESUME) from None

    def _hold(self, seconds: float) -> None:
        self._ready = time.monotonic() + max(seconds, INTERVAL)
        self._mark(max(seconds, INTERVAL))

    def _request(self, address: str, read: Callable[[bytes], T]) -> T:
        time.sleep(self.wait)
        self._mark(INTERVAL)
        try:
            reply = web.fetch(address, None, {}, timeout=TIMEOUT, limit=limits.DOCUMENT_BYTES)
            if reply.status == 200 or (reply.status == 400 and _ERROR.search(reply.body)):
                return read(reply.body)
        except (InputError, ValueError) as error:
            raise Outage(error) from None
        finally:
            self._hold(INTERVAL)
        failure = f"it answered HTTP {reply.status}"
        if location := reply.headers.get("Location"):
            failure += f", and points to {web.shown(location)}; pass that as --url"
        if asked := retry_seconds(reply.headers.get("Retry-After", "")):
            failure += f", and asks us to wait {asked:,.0f} s"
        if is_transient(reply.status):
            raise Outage(failure, asked)
        self._hold(asked)
        error_kind = NoService if reply.status == 404 else IncompleteError
        raise error_kind(f"{web.shown(address)}: {failure}", _RESUME)


def _page(data: bytes) -> OaiPage:
    root = parse_xml(data, "the reply")
    if root.name != "OAI-PMH":
        raise ValueError("the reply is not an OAI-PMH page")
    error = oai_error(root)
    listing = root.first("ListRecords")
    records = 0 if error else sum(1 for _ in oai_rows(root, "the reply"))
    token = listing.first("resumptionToken") if listing else None
    expires = token.attributes.get("expirationDate") if token else None
    return OaiPage(
        data,
        served=parse_time(root.text("responseDate")),
        error=error,
        reason=root.text("error") or "",
        records=records,
        token=(token.text() if token else None) or None,
        expires=parse_time(expires) if expires else None,
    )


def day_in(token: str | None) -> date | None:
    """The day that a token of arXiv's has reached. It is only `from=DAY&skip=N`, with no snapshot."""
    query = parse_qs(unquote(token or ""))
    try:
        return parse_day(query["from"][0]) if "skip" in query else None
    except (KeyError, ValueError):
        return None
