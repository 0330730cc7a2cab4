"""What the Hub client's errors mean: which may pass, and what to tell the user."""

import re
from json import JSONDecodeError
from traceback import walk_tb

import httpx2
from huggingface_hub import get_token
from huggingface_hub.errors import (
    GatedRepoError,
    HfHubHTTPError,
    OfflineModeIsEnabled,
    RepositoryNotFoundError,
    RevisionNotFoundError,
    XetDownloadError,
)
from huggingface_hub.utils import parse_ratelimit_headers  # type: ignore[attr-defined]

from foreseal.support.dates import retry_seconds
from foreseal.support.errors import IncompleteError, InputError
from foreseal.support.retry import Outage, is_transient

CLIENT_ERRORS = (
    *(httpx2.HTTPError, XetDownloadError),
    *(OSError, RuntimeError, KeyError, TypeError, ValueError),
)
_ADVICE = {
    401: "the Hub does not accept your login (401); run `hf auth login`",
    412: "someone else committed meanwhile (412); look at that commit, then run this again",
}


def translate(repo: str, error: BaseException, kind: str = "dataset") -> BaseException:
    """One of our errors, or an Outage if another try may work. Trouble with the disk stays as it is."""
    # The client wraps network errors in RuntimeError and ValueError.
    while not isinstance(error, httpx2.HTTPError) and error.__cause__:
        error = error.__cause__
    if isinstance(error, GatedRepoError):  # it is a kind of RepositoryNotFoundError
        return gated(repo)
    if isinstance(error, RevisionNotFoundError):
        return InputError(f"{repo} has no such revision")
    if isinstance(error, RepositoryNotFoundError):
        noun = "Space" if kind == "space" else kind
        return InputError(f"there is no {noun} {repo}, or it is private; `hf auth login` logs in")
    if isinstance(error, OSError) and error.errno:
        return error
    message = _without_secrets(f"{repo}: {_describe(error)}")
    return Outage(message, _asked_wait(error)) if _may_pass(error) else IncompleteError(message)


def gated(repo: str) -> InputError:
    return InputError(
        f"{repo} is gated; ask for access on its page, and log in with `hf auth login`"
    )


def _describe(error: BaseException) -> str:
    words = " ".join(str(error).split()) or type(error).__name__
    if isinstance(error, HfHubHTTPError):
        status = error.response.status_code
        if status == 429 and (wait := _asked_wait(error)):
            return f"the Hub's rate limit is reached (429); run this again in {wait:,.0f} s"
        reason = error.server_message or "no reason given"
        if status == 403:
            return f"the Hub forbids this (403): {reason}; if that is no help, check your token's rights"
        return _ADVICE.get(status, f"the Hub answered HTTP {status}: {reason}")
    if isinstance(error, httpx2.HTTPError):
        return f"the Hub gave no answer ({words})"
    if isinstance(error, KeyError | TypeError | JSONDecodeError):
        return f"the reply is not one of the Hub's; check HF_ENDPOINT and any proxy ({words})"
    if _is_from_xet(error):
        return f"the Hub's Xet storage failed ({words}); HF_HUB_DISABLE_XET=1 does without it"
    return words


def _is_from_xet(error: BaseException) -> bool:
    """Xet is written in Rust, and raises Python's plain errors from the client's calls to it."""
    frames = walk_tb(error.__traceback__)
    return any("xet" in frame.f_code.co_name.split("_") for frame, _ in frames)


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, HfHubHTTPError):
        return is_transient(error.response.status_code)
    if isinstance(error, OfflineModeIsEnabled):  # it is a kind of ConnectionError
        return False
    return isinstance(error, httpx2.TransportError | ConnectionError | TimeoutError)


def _asked_wait(error: BaseException) -> float:
    if not isinstance(error, HfHubHTTPError):
        return 0
    limit = parse_ratelimit_headers(error.response.headers)
    if limit and not limit.remaining:
        return limit.reset_in_seconds + 1  # its count is in whole seconds
    return retry_seconds(error.response.headers.get("Retry-After", ""))


def _without_secrets(words: str) -> str:
    words = re.sub(r"Bearer \S+", "Bearer ***", words)
    # Upload addresses carry their credentials in the query.
    words = re.sub(r"(https?://[^\s?]*)\?\S*", r"\1", words)
    return words.replace(get_token() or chr(0), "***")
