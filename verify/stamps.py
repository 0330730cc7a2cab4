"""Decides `verify-stamp`: an invalid token is a fault, and an untrusted one is a gap."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from foreseal.release.trust.anchors import load_trust
from foreseal.release.trust.root import Root
from foreseal.release.trust.timestamps import check_stamp
from foreseal.support.errors import public
from foreseal.support.paths import StrPath
from foreseal.support.text import byte_chunks, read_whole
from foreseal.verify.verdict import Verification, decide


class StampReport(Verification, frozen=True):
    """What a token proves: nothing unless `ok`. `stamped_by` is its `time` plus its accuracy."""

    time: datetime | None
    stamped_by: datetime | None
    authority: str | None
    reason: str | None
    root: Root | None = None


@public
def verify_stamp(file: StrPath, token: StrPath, *, trust: Sequence[StrPath] = ()) -> StampReport:
    """Check a timestamp reply or bare token, offline. A failure is a verdict, not an error.

    Args:
        file: The file that was stamped.
        token: The RFC 3161 reply or token. A `.pem` of the same name may supply its chain.
        trust: PEM files with roots to trust beside the built-in ones.

    Returns:
        The time, the authority and its root, or the reason why the token proves none.

    Raises:
        InputError: A file is missing or too large, or a PEM file is unreadable.
    """
    data = read_whole(byte_chunks(Path(token)), token)
    chain = Path(token).with_suffix(".pem")
    links = read_whole(byte_chunks(chain), chain) if chain.is_file() else b""
    stamp = check_stamp(data, Path(file).read_bytes(), load_trust(trust), links)
    verdict = decide(has_fault=stamp.status == "invalid", has_gap=stamp.status != "valid")
    if verdict != "ok":
        return StampReport(verdict, None, None, None, stamp.reason)
    time = stamp.time.astimezone(UTC).replace(microsecond=0)
    return StampReport(verdict, time, stamp.by, stamp.authority, None, stamp.root)
