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

from foreseal.models.reasons import error_in, reason_in
from foreseal.schemas.runs import Model
from foreseal.support import limits
from foreseal.support.dates import retry_seconds
from foreseal.support.errors import IncompleteError, InputError
from foreseal.support.retry import Outage, is_transient, retry

T = TypeVar("T")

KEY = "OPENAI_API_KEY"
EMBED_KEY = "FORESEAL_EMBED_API_KEY"
PAUSES = (1.0, 2.0, 5.0, 15.0, 30.0, 60.0)
_LONGEST_PAUSE = 600.0
_SHOWN = 600  # characters of a server's reason
_OVERFLOW = re.compile(
    r"context.{0,3}(size|length|window)|maximum context|(prompt|input) is too long|too many tokens"
    r"|exceeds the maximum number of tokens|batch size|max allowed tokens",
    re.I,
)
_FILTER = re.compile(
    r"content.(filter|policy|management|exists risk)|(prompt|input) was flagged|prohibited.content"
    r"|data.inspection.failed",
    re.I,
)
_UNPARSED = re.compile(r"(failed to|error|could not) pars.{0,40}(input|tool)|tool_use_failed", re.I)
# What a refusal says when it is about a setting that we can do without.
_OPTIONAL = {
    "reasoning": re.compile("reasoning.effort", re.I),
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


class Filtered(Exception):
    """The server's content filter refused the prompt."""


class _Refusal(Exception):
    """An error from the server, whether it came with an HTTP status of its own or as a reply."""

    def __init__(self, status: int, body: object, asked: float = 0) -> None:
        self.status = status
        self.reason = reason_in(body)
        self.asked = asked


class Server:
    """One OpenAI-compatible server. It gets the key in the environment variable `key`, and no other."""

    def __init__(self, model: Model, key: str = KEY) -> None:
        url = model.base_url or os.environ.get("OPENAI_BASE_URL")
        self._variable = key
        self._key = os.environ.get(key, "").strip()
        self._url_flag = "--base-url" if key == KEY else "--embed-url"
        if not re.fullmatch("[ -~]*", self._key):  # the HTTP client's own error would print it
            raise InputError(f"{key} holds a line break or a character beyond ASCII")
        if not url and not self._key:
            raise InputError(f"name a model server with --base-url, or set {key} for OpenAI's own")
        address = _address(url or "https://api.openai.com/v1", self._url_flag)
        local = address.host in ("localhost", "127.0.0.1", "::1")  # never through a proxy
        self.url = str(address).rstrip("/")
        self.api = openai.OpenAI(
            base_url=self.url,
            api_key=self._key or "none",
            timeout=model.timeout,
            max_retries=0,
            default_headers=None if key == KEY else _own_headers(self._key),
            http_client=openai.DefaultHttpxClient(trust_env=not local, follow_redirects=False),
        )
        self.stopping = threading.Event()
        self._timeout = model.timeout
        self._refused: set[str] = set()

    def scrub(self, text: str) -> str:
        """Hide the key, which servers echo. A short one is a placeholder, and may be a real word."""
        return text.replace(self._key, "***") if len(self._key) >= 8 else text

    def send(
        self, call: Callable[..., Any], request: dict[str, Any], read: Callable[[bytes], T]
    ) -> tuple[T, list[str]]:
        """The reply as `read` takes it, and the settings that were left out. An outage always raises."""
        refused = set(self._refused)

        def attempt() -> T:
            try:
                return read(self._fetch(call, _without(request, refused)))
            except _Refusal as refusal:
                failure = f"HTTP {refusal.status}: {self.scrub(refusal.reason)}"
                if setting := self._classify(refusal.status, failure, _settings(request) - refused):
                    refused.add(setting)
                    return attempt()
                raise Outage(failure[:_SHOWN], refusal.asked) from None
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
        return reply, sorted(refused & _settings(request) - {"max_tokens"})

    def _fetch(self, call: Callable[..., Any], request: dict[str, Any]) -> bytes:
        # A socket's own time-out starts again with every byte, and routers send blanks while they wait.
        deadline = monotonic() + self._timeout
        body = bytearray()
        try:
            with call(**request) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if monotonic() > deadline:
                        raise TimeoutError(f"timed out after {self._timeout:g} s")
                    if len(body) > limits.DOCUMENT_BYTES:
                        raise ValueError("it is too large")
        except openai.APIStatusError as error:
            asked = retry_seconds(error.response.headers.get("Retry-After", ""))
            raise _Refusal(error.status_code, error.body or error.message, asked) from None
        reply = json.loads(body.decode(errors="replace"))
        if found := error_in(reply):
            raise _Refusal(*found)
        # Written afresh, so that no escape hides the key, and half an emoji becomes a question mark.
        return self.scrub(json.dumps(reply, ensure_ascii=False)).encode(errors="replace")

    def _classify(self, status: int, failure: str, settings: set[str]) -> str | None:
        """A setting to leave out, or None for an outage. Any other refusal raises."""
        shown = failure[:_SHOWN]
        is_chat = "messages" in settings
        if status in (400, 403, 422, 451) and is_chat and _FILTER.search(failure):
            raise Filtered(shown)
        # A 500 about the context can come from other requests that share it, so it is an outage.
        if status == 413 or (status in (400, 422) and _OVERFLOW.search(failure)):
            raise Overflow(shown)
        if status in (400, 422, 500) and "tools" in settings and _UNPARSED.search(failure):
            raise Garbled(shown)
        if status in (400, 422):
            for name, words in _OPTIONAL.items():
                if name in settings and words.search(failure):
                    return name
            # Of all settings, a schema is the likeliest cause of a refusal that names none.
            if "response_format" in settings:
                return "response_format"
        if status == 409 or is_transient(status):
            return None
        names = ["--model" if is_chat else "--embedder", self._url_flag]
        if is_chat and "extra_body" in settings:
            names.append("--extra")
        suspects = self._variable if status in (401, 403) else " and ".join(names)
        raise IncompleteError(f"{self.url}: {shown}; check {suspects}")


def is_same_server(one: str, other: str) -> bool:
    first, second = (_address(url, "--embed-url") for url in (one, other))
    return (first.scheme, first.host, first.port) == (second.scheme, second.host, second.port)


def _own_headers(key: str) -> dict[str, Any]:
    """Withhold the headers that OpenAI's client takes from the environment for the chat server."""
    custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
    names = {line.partition(":")[0].strip() for line in custom if ":" in line}
    withheld = dict.fromkeys(names | {"OpenAI-Organization", "OpenAI-Project"}, openai.omit)
    withheld.pop("Authorization", None)  # so that ours comes last, however theirs is spelled
    return withheld | {"Authorization": f"Bearer {key or 'none'}"}


def _address(url: str, flag: str) -> httpx2.URL:
    try:
        address = httpx2.URL(url)
        is_web = address.scheme in ("http", "https") and address.host
        if is_web and not address.userinfo and not address.query:
            return address
    except (httpx2.InvalidURL, ValueError):
        pass
    raise InputError(
        f"{flag} must be a plain http(s) URL such as http://127.0.0.1:8000/v1, without a key"
    )


def _settings(request: dict[str, Any]) -> set[str]:
    """The request's fields. Some models take tools only without reasoning, so that counts as one."""
    if "tools" in request and "reasoning_effort" not in request.get("extra_body", ()):
        return {*request, "reasoning"}
    return set(request)


def _without(request: dict[str, Any], refused: set[str]) -> dict[str, Any]:
    kept = {key: value for key, value in request.items() if key not in refused}
    if "max_tokens" in refused & request.keys():
        kept["max_completion_tokens"] = request["max_tokens"]
    if "reasoning" in refused & _settings(request):
        kept["reasoning_effort"] = "none"
    return kept
