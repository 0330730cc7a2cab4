"""Decides nothing: fetches the beacon that opens a round, and keeps it only if it verifies."""

from pathlib import Path

from foreseal.release.sealed import Broken
from foreseal.release.trust.reveals import check_beacon, due, has_own_chain
from foreseal.schemas.chains import Beacon
from foreseal.schemas.recipe import Round
from foreseal.support import limits, web
from foreseal.support.errors import CheckError, IncompleteError, InputError
from foreseal.support.paths import StrPath
from foreseal.support.text import read_text

RELAYS = ("https://api.drand.sh", "https://drand.cloudflare.com", "https://api2.drand.sh")
TIMEOUT = 10.0


def obtain_beacon(round: Round, source: StrPath | None) -> Beacon:
    """From a file, from a relay's address, or else from drand's own relays."""
    if source is not None and not str(source).startswith(("http://", "https://")):
        return read_beacon(Path(source), round)
    if source is None and has_own_chain(round):
        raise InputError(
            "this round has a chain of its own; name its beacon or relay with --beacon"
        )
    chain, number = due(round)
    failures = []
    for relay in RELAYS if source is None else [web.require_url(str(source))]:
        url = f"{relay.rstrip('/')}/{chain.chain_hash}/public/{number}"
        try:
            reply = web.fetch(url, None, {}, timeout=TIMEOUT, limit=limits.MIB)
            if reply.status != 200:
                raise web.NoResponse(f"it answered HTTP {reply.status}")
            return check_beacon(reply.body, round)
        except (web.NoResponse, Broken) as error:
            failures.append(f"{web.shown(relay)}: {error}")
    raise IncompleteError(f"no relay gave beacon {number}; try again later", *failures)


def read_beacon(path: Path, round: Round) -> Beacon:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file of a beacon")
    try:
        return check_beacon(read_text(path).encode(), round)
    except Broken as broken:
        raise CheckError(*(f"{path}: {each.message}" for each in broken.findings)) from None
