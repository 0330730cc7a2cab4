"""A stand-in OAI-PMH server on loopback."""

import threading
import time
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from helpers.formats import oai


@contextmanager
def serve_oai(answer, api=lambda query: (404, {}, "")):
    """`answer` takes the query and gives a page, or (status, headers, page). Yields the URL and a log.

    `api` does the same for the query API, whose requests are not logged.
    """
    log = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            query = dict(parse_qsl(urlsplit(self.path).query))
            if self.path.startswith("/api/query?"):
                reply = api(query)
            else:
                log.append((time.monotonic(), query))
                reply = answer(query)
            status, headers, page = reply if isinstance(reply, tuple) else (200, {}, reply)
            body = page.encode() if isinstance(page, str) else page
            with suppress(ConnectionError):
                self.send_response(status)
                for header in ({"Content-Length": len(body)} | headers).items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/oai", log
        server.shutdown()


def one_a_page(papers, day="2026-12-02"):
    def answer(query):
        place = int(query.get("resumptionToken", "skip%3D0").removeprefix("skip%3D"))
        return oai(
            papers[place : place + 1], day, f"skip%3D{place + 1}" if papers[place + 1 :] else ""
        )

    return answer


def scripted(replies, then):
    """Give some replies first; None stands for the usual one."""
    replies = iter(replies)
    return lambda query: next(replies, None) or then(query)


class Arxiv:
    """Lists one record a page by its last change, as arXiv does.

    A token is only a day and a count, and is never refused. `changed` has each paper's datestamp.
    """

    def __init__(self, papers, changed, now):
        self.papers, self.now = papers, datetime.fromisoformat(now)
        self.changed = {paper["id"]: day for paper, day in zip(papers, changed, strict=True)}

    def revise(self, paper, pause):
        self.now += pause
        self.changed[paper["id"]] = str(self.now.date())

    def __call__(self, query):
        query = dict(parse_qsl(unquote(query.get("resumptionToken", "")))) or query
        start, skip = query.get("from", "2005-09-16"), int(query.get("skip", 0))
        if start < "2005-09-16":
            page = oai([], error="badArgument").replace(">No<", ">start date too early<")
            return 400, {}, page
        listed = sorted((day, id) for id, day in self.changed.items() if day >= start)
        token = ""
        if listed[skip + 1 :]:
            day = listed[skip + 1][0]
            token = quote(f"from={day}&skip={sum(each == day for each, _ in listed[: skip + 1])}")
        page = oai([each for each in self.papers if each["id"] == listed[skip][1]], "NOW", token)
        midnight = f"{self.now.date() + timedelta(days=1)}T00:00:00Z"
        return page.replace("NOWT10:00:00", self.now.isoformat()).replace(
            "<resumptionToken>", f"<resumptionToken expirationDate='{midnight}'>"
        )
