"""One request to a server: retried through outages, and fitted to what that server accepts."""

import json
import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any, TypeVar

import httpx2
import openai

from foreseal.schemas.runs import Model
from foreseal.support import limits
from foreseal.support.dates import retry_seconds
from foreseal.support.errors import IncompleteError, InputError
from foreseal.support.retry import Outage, is_transient, retry

T = TypeVar("T")

PAUSES = (1.0, 2.0, 5.0, 15.0, 30.0, 60.0)
_LONGEST_PAUSE = 600.0
_OVERFLOW = re.compile(
    r"context.{0,3}(size|length|window)|maximum context|(prompt|input) is too long|too many tokens",
    re.I,
)
_UNPARSED = re.compile(r"(failed to|error|could not) pars.{0,40}(input|tool)|tool_use_failed", re.I)
# What a refusal says when it is about a setting that we can do without.
_OPTIONAL = {
    "temperature": re.compile("temperature", re.I),
    "max_tokens": re.compile("max_completion_tokens", re.I),
    "response_format": re.compile("response.format|json.schema|grammar|structured", re.I),
}


class Overflow(Exception):
    """The request is longer than the model's context."""


@contextmanager
def must_fit(complaint: str) -> Iterator[None]:
    """For a request that cannot be shortened: an overflow stops the command."""
    try:
        yield
    except Overflow as error:
        raise IncompleteError(f"{complaint}: {error}") from None


class Garbled(Exception):
    """The model wrote a tool call that its own server could not parse."""


class Server:
    def __init__(self, model: Model) -> None:
        url, self._key = (
            model.base_url or os.environ.get("OPENAI_BASE_URL"),
            os.environ.get("OPENAI_API_KEY", "").strip(),
        )
        if not re.fullmatch("[ -~]*", self._key):  # the HTTP client's own error would print it
            raise InputError("OPENAI_API_KEY holds a line break or a character beyond ASCII")
        if not url and not self._key:
            raise InputError(
                "name a model server with --base-url, or set OPENAI_API_KEY for OpenAI's own"
            )
        address = _address(url or "https://api.openai.com/v1")
        local = address.host in ("localhost", "127.0.0.1", "::1")  # never through a proxy
        self.url = str(address).rstrip("/")
        self.api = openai.OpenAI(
            base_url=self.url,
            api_key=self._key or "none",
            timeout=model.timeout,
            max_retries=0,
            http_client=openai.DefaultHttpxClient(trust_env=not local, follow_redirects=False),
        )
        self.stopping, self._timeout = threading.Event(), model.timeout
        self._refused: set[str] = set()

    def scrub(self, text: str) -> str:
        """Servers echo keys in their errors. A short one is a placeholder, and may be a real word."""
        return text.replace(self._key, "***") if len(self._key) >= 8 else text

    def send(
        self, call: Callable[..., Any], request: dict[str, Any], read: Callable[[bytes], T]
    ) -> tuple[T, list[str]]:
        """The reply as `read` takes it, and the settings that were left out. An outage always raises."""
        refused = set(self._refused)

        def attempt() -> T:
            try:
                return read(self._fetch(call, _without(request, refused)))
            except openai.APIStatusError as error:
                reason = self.scrub(" ".join(error.message.split()))[:400]
                failure = f"HTTP {error.status_code}: {reason}"
                if setting := self._classify(error, failure, request.keys() - refused):
                    refused.add(setting)
                    return attempt()
                asked = retry_seconds(error.response.headers.get("Retry-After", ""))
                raise Outage(failure, asked) from None
            except (openai.APIConnectionError, httpx2.HTTPError, TimeoutError) as error:
                raise Outage(self.scrub(f"no answer ({error.__cause__ or error})")) from None
            except (ValueError, RecursionError) as error:
                raise Outage(f"its reply is not one of this API ({error})") from None

        try:
            reply = retry(attempt, PAUSES, _LONGEST_PAUSE, self.stopping.wait)
        except Outage as outage:
            advice = "Run the same command again to resume."
            raise IncompleteError(f"{self.url}: {outage}", advice) from None
        self._refused |= refused
        return reply, sorted(refused & request.keys() - {"max_tokens"})

    def _fetch(self, call: Callable[..., Any], request: dict[str, Any]) -> bytes:
        # A socket's own time-out starts again with every byte, and routers send blanks while they wait.
        deadline, body = monotonic() + self._timeout, bytearray()
        with call(**request) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if monotonic() > deadline:
                    raise TimeoutError(f"timed out after {self._timeout:g} s")
                if len(body) > limits.DOCUMENT_BYTES:
                    raise ValueError("it is too large")
        # Written afresh, so that no escape hides the key, and half an emoji becomes a question mark.
        text = json.dumps(json.loads(body.decode(errors="replace")), ensure_ascii=False)
        return self.scrub(text).encode(errors="replace")

    def _classify(
        self, error: openai.APIStatusError, failure: str, settings: set[str]
    ) -> str | None:
        """A setting to leave out, or None for an outage. Any other refusal raises."""
        status = error.status_code
        # A 500 about the context can come from other requests that share it, so it is an outage.
        if status == 413 or (status in (400, 422) and _OVERFLOW.search(failure)):
            raise Overflow(failure)
        if status in (400, 422, 500) and "tools" in settings and _UNPARSED.search(failure):
            raise Garbled(failure)
        if status in (400, 422):
            named = [
                name
                for name, words in _OPTIONAL.items()
                if name in settings and words.search(failure)
            ]
            # Of all settings, a schema is the likeliest cause of a refusal that names none.
            if setting := next(
                iter(named), "response_format" if "response_format" in settings else None
            ):
                return setting
        if status == 409 or is_transient(status):
            return None
        hint = (
            "; check OPENAI_API_KEY" if status in (401, 403) else "; check --model and --base-url"
        )
        raise IncompleteError(f"{self.url}: {failure}{hint}")


def _address(url: str) -> httpx2.URL:
    try:
        address = httpx2.URL(url)
        if (
            address.scheme in ("http", "https")
            and address.host
            and not (address.userinfo or address.query)
        ):
            return address
    except (httpx2.InvalidURL, ValueError):
        pass
    raise InputError(
        "--base-url must be a plain http(s) URL such as http://127.0.0.1:8000/v1, without a key"
    )


def _without(request: dict[str, Any], refused: set[str]) -> dict[str, Any]:
    kept = {key: value for key, value in request.items() if key not in refused}
    if "max_tokens" in refused & request.keys():
        kept["max_completion_tokens"] = request["max_tokens"]
    return kept
