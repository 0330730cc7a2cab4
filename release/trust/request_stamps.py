"""Decides nothing: asks timestamp authorities, and keeps a reply only if it verifies."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from rfc3161_client import HashAlgorithm, TimestampRequestBuilder

from foreseal.release.trust.root import Root
from foreseal.release.trust.timestamps import Stamp, Trust, check_stamp, deciding, stamp_files
from foreseal.support import limits, web
from foreseal.support.errors import IncompleteError
from foreseal.support.paths import several
from foreseal.support.retry import Outage, is_transient, retry

DEFAULT_AUTHORITIES = (
    "http://timestamp.digicert.com",  # plain HTTP is safe: the reply is signed and holds our nonce
    "https://timestamp.sigstore.dev/api/v1/timestamp",
)
TIMEOUT = 10.0
PAUSES = (0.5, 1.5)


@dataclass(frozen=True)
class Stamped:
    """The valid replies as received, with their chains. `earliest` is the stamp that counts."""

    files: dict[str, bytes]
    earliest: Stamp
    authorities: tuple[str, ...]
    roots: tuple[Root, ...]
    warnings: tuple[str, ...]


def obtain_stamps(message: bytes, urls: Sequence[str], trust: Trust) -> Stamped:
    urls = list(dict.fromkeys(map(web.require_url, several(urls) or DEFAULT_AUTHORITIES)))
    with ThreadPoolExecutor(len(urls)) as pool:
        replies = list(pool.map(lambda url: _ask(url, message, trust), urls))
    files: dict[str, bytes] = {}
    stamps = []
    failures = []
    for url, (reply, stamp) in zip(urls, replies, strict=True):
        if stamp.status != "valid":
            failures.append(f"{web.shown(url)}: {stamp.reason}")
            continue
        files |= stamp_files(reply, stamp)
        stamps.append(stamp)
    if not stamps:
        raise IncompleteError(
            "no authority gave a timestamp that verifies; nothing was written", *failures
        )
    if failures:
        failures.insert(0, f"only {len(stamps)} of {len(urls)} authorities gave a timestamp")
    authorities = tuple(stamp.authority for stamp in stamps)
    roots = tuple(stamp.root for stamp in stamps if stamp.root)
    return Stamped(files, deciding(stamps), authorities, roots, tuple(failures))


def _ask(url: str, message: bytes, trust: Trust) -> tuple[bytes, Stamp]:
    request = TimestampRequestBuilder(
        message, HashAlgorithm.SHA256, nonce=True, cert_req=True
    ).build()
    headers = {"Content-Type": "application/timestamp-query"}

    def attempt() -> tuple[bytes, Stamp]:
        reply = web.fetch(url, request.as_bytes(), headers, timeout=TIMEOUT, limit=limits.MIB)
        if reply.status == 200:
            return reply.body, check_stamp(reply.body, message, trust, nonce=request.nonce)
        failure = f"it answered HTTP {reply.status}"
        if is_transient(reply.status):
            raise Outage(failure)
        return b"", Stamp("invalid", failure)

    try:
        return retry(attempt, PAUSES)
    except web.NoResponse as error:
        return b"", Stamp("invalid", f"no answer ({error})")
    except Outage as outage:
        return b"", Stamp("invalid", str(outage))


def date_signature(
    signature: bytes, urls: Sequence[str] | None, trust: Trust, is_synthetic: bool = False
) -> tuple[Stamped | None, tuple[str, ...]]:
    """The stamps of a signature, and warnings. Without a stamp it counts while its key does.

    A synthetic release is a rehearsal, for which no public authority is asked.
    """
    if urls is None or (is_synthetic and not urls):
        return None, ()
    try:
        stamped = obtain_stamps(signature, urls, trust)
    except IncompleteError as error:
        undated = (
            "no authority stamped the signature, so it counts only until its key's valid-before"
        )
        return None, (undated, *error.problems[1:])
    return stamped, stamped.warnings
