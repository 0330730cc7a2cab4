"""`verify-stamp`: one RFC 3161 token over one file."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from foreseal.release.trust.anchors import load_trust
from foreseal.release.trust.timestamps import check_stamp
from foreseal.support.errors import public
from foreseal.support.paths import StrPath
from foreseal.support.text import byte_chunks, read_whole
from foreseal.verify.report import Judged, Verdict

_VERDICTS: dict[str, Verdict] = {"valid": "ok", "invalid": "failed", "untrusted": "incomplete"}


class StampReport(Judged, frozen=True):
    """`time` is the token's own, and `stamped_by` adds its accuracy. Both are null unless `ok`."""

    time: datetime | None
    stamped_by: datetime | None
    authority: str | None
    reason: str | None


@public
def verify_stamp(file: StrPath, token: StrPath, *, trust: Sequence[StrPath] = ()) -> StampReport:
    """Check a timestamp reply or bare token, offline. A `.pem` beside it may supply its chain."""
    data, chain = read_whole(byte_chunks(Path(token)), token), Path(token).with_suffix(".pem")
    links = read_whole(byte_chunks(chain), chain) if chain.is_file() else b""
    stamp = check_stamp(data, Path(file).read_bytes(), load_trust(trust), links)
    if stamp.status != "valid":
        return StampReport(_VERDICTS[stamp.status], None, None, None, stamp.reason)
    time = stamp.time.astimezone(UTC).replace(microsecond=0)
    return StampReport("ok", time, stamp.by, stamp.authority, None)
