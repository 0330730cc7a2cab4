"""One HTTP request, bounded in time and size. Redirects are not followed."""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cache
from ssl import SSLContext
from threading import Thread
from typing import TypeVar

import httpx2

from foreseal.support import VERSION, limits
from foreseal.support.errors import InputError
from foreseal.support.retry import Outage

T = TypeVar("T")


class NoResponse(Outage):
    """An outage in which no whole reply came in time. The message says why."""


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: bytes


def require_url(url: str) -> str:
    try:
        parts = httpx2.URL(url)
        is_web = parts.scheme in ("http", "https") and bool(parts.host)
        has_valid_port = 0 < (parts.port or 80) < 65536
        is_plain = is_web and has_valid_port and not parts.userinfo
    except (httpx2.InvalidURL, ValueError):
        is_plain = False
    if not is_plain:
        raise InputError("an address must be a plain http:// or https:// URL, without a password")
    return url


def shown(url: str) -> str:
    """An address without its query, which may hold a key."""
    return url.partition("?")[0]


def within(seconds: float, request: Callable[[], T]) -> T:
    """Bound a request by a client that takes no time-out. One that is late is left behind."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(request())
        except BaseException as error:
            outcome.set_exception(error)

    Thread(target=run, daemon=True).start()  # a pool's thread would keep Python from ending
    if not wait([outcome], seconds).done:
        raise httpx2.TimeoutException(f"timed out after {seconds:,.0f} s")
    return outcome.result()


def fetch(
    url: str, body: bytes | None, headers: Mapping[str, str], *, timeout: float, limit: int
) -> Response:
    # Asynchronous only for its deadline: a socket's own time-out starts again with every byte.
    request = _exchange(url, body, headers, timeout, limit)
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # as in a notebook, whose loop cannot be entered again
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, request).result()
    return asyncio.run(request)


@cache
def _tls(trust_env: bool) -> SSLContext:
    """Loading the certificates takes longer than many a request."""
    return httpx2.create_ssl_context(trust_env=trust_env)


async def _exchange(
    url: str, body: bytes | None, headers: Mapping[str, str], timeout: float, limit: int
) -> Response:
    local = httpx2.URL(url).host in ("localhost", "127.0.0.1", "::1")  # never through a proxy
    headers = {"User-Agent": f"foreseal/{VERSION}", "Accept-Encoding": "identity", **headers}
    data = bytearray()
    try:
        async with (
            asyncio.timeout(timeout),
            httpx2.AsyncClient(
                verify=_tls(not local), trust_env=not local, timeout=None, headers=headers
            ) as client,
            client.stream("GET" if body is None else "POST", url, content=body) as response,
        ):
            async for chunk in response.aiter_raw():
                data += chunk
                if len(data) > limit:
                    raise NoResponse(f"the reply is larger than {limits.spell(limit)}")
            return Response(response.status_code, response.headers, bytes(data))
    except TimeoutError:
        raise NoResponse(f"timed out after {timeout:g} s") from None
    except httpx2.ConnectError as error:
        raise NoResponse(f"cannot connect: {error}") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        raise NoResponse(str(error) or type(error).__name__) from None
