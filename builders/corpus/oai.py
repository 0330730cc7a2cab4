"""A polite OAI-PMH client.

The maintained clients hide the raw pages and the resumption token, which a harvest must keep, and
do not pace their requests.
"""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from urllib.parse import parse_qs, unquote, urlencode

from foreseal.builders.corpus.sources.arxiv import oai_error, oai_rows
from foreseal.builders.corpus.sources.xml import parse_xml
from foreseal.support import limits, web
from foreseal.support.dates import parse_day, parse_time, retry_seconds
from foreseal.support.errors import IncompleteError, InputError
from foreseal.support.retry import Outage, is_transient, retry

INTERVAL = 3.0  # arXiv's limit, counted here from the end of one request to the start of the next
TIMEOUT = 300.0
TRIES = 8
LONGEST_WAIT = 3600.0
_RESUME = "Run the same command later to resume."


@dataclass(frozen=True)
class Page:
    """One reply. `error` is a code, and `reason` the server's words for it."""

    data: bytes
    served: datetime
    error: str | None
    reason: str
    records: int
    token: str | None
    expires: datetime | None


class Client:
    """Paces and retries requests to one server.

    `mark` records for a later run how long it must wait, and `wait` is what an earlier run left.
    """

    def __init__(self, url: str, wait: float, mark: Callable[[float], None]) -> None:
        self._url, self._mark = url, mark
        self._ready = time.monotonic() + wait

    @property
    def wait(self) -> float:
        return max(self._ready - time.monotonic(), 0)

    def list_records(self, arguments: Mapping[str, str]) -> Page:
        address = f"{self._url}?{urlencode({'verb': 'ListRecords', **arguments})}"
        if (wait := self.wait) > LONGEST_WAIT:
            raise IncompleteError(
                f"{self._url}: it asked us to wait; try again in {wait / 60:,.0f} minutes"
            )
        pauses = (INTERVAL * 2**n for n in range(TRIES - 1))
        try:
            return retry(lambda: self._request(address), pauses, LONGEST_WAIT, self._hold)
        except Outage as outage:
            self._hold(outage.asked)
            raise IncompleteError(f"{self._url}: {outage}", _RESUME) from None

    def _hold(self, seconds: float) -> None:
        self._ready = time.monotonic() + max(seconds, INTERVAL)
        self._mark(max(seconds, INTERVAL))

    def _request(self, address: str) -> Page:
        time.sleep(self.wait)
        self._mark(INTERVAL)
        try:
            reply = web.fetch(address, None, {}, timeout=TIMEOUT, limit=limits.DOCUMENT_BYTES)
            if reply.status == 200 or (reply.status == 400 and b"<error" in reply.body):
                return _page(reply.body)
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
        raise IncompleteError(f"{self._url}: {failure}", _RESUME)


def _page(data: bytes) -> Page:
    root = parse_xml(data, "the reply")
    if root.name != "OAI-PMH":
        raise ValueError("the reply is not an OAI-PMH page")
    error, listing = oai_error(root), root.first("ListRecords")
    records = 0 if error else sum(1 for _ in oai_rows(root, "the reply"))
    token = listing.first("resumptionToken") if listing else None
    expires = token.attributes.get("expirationDate") if token else None
    return Page(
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
