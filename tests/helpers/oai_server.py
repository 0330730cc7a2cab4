"""A stand-in OAI-PMH server on loopback."""

import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from helpers.formats import oai


@contextmanager
def serve_oai(answer):
    """`answer` takes the query and gives a page, or (status, headers, page). Yields the URL and a log."""
    log = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            query = dict(parse_qsl(urlsplit(self.path).query))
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
