"""What is put forward for scoring or judging: a plain submission, or a receipt."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foreseal.release import layout
from foreseal.release.amendments import as_ranked, voided_rounds
from foreseal.release.bundles import is_receipt
from foreseal.release.checksums import parse_digest, sha256
from foreseal.release.reader import Release, open_release
from foreseal.release.sealed import Broken
from foreseal.release.slices import Slice, sliced
from foreseal.release.submissions import Submission, read_forecasts
from foreseal.schemas.findings import Finding
from foreseal.schemas.rounds import round_scope
from foreseal.support.errors import InputError, warn
from foreseal.support.paths import StrPath
from foreseal.support.text import byte_chunks, read_whole
from foreseal.verify.report import ForecastReport

if TYPE_CHECKING:
    from foreseal.verify.forecasts import Examined


@dataclass(frozen=True)
class Entry:
    """`hash` is that of the very bytes that were parsed."""

    scope: str
    questions: list[Any]
    submission: Submission
    hash: str
    receipt: ForecastReport | None
    # Set for the scores that stand beside a round's first: they cover whatever can be scored.
    may_be_partial: bool = False


def open_for_scoring(
    location: StrPath, digest: str | None, verify: bool, trust: Sequence[StrPath]
) -> Release:
    """Open a release. Renewed checksums hide an edited answer from all but `digest` and `verify`."""
    release = open_release(location)
    if digest is not None and (expected := parse_digest(digest)) != release.digest:
        message = f"the digest is {release.digest}, not {expected}"
        raise Broken(Finding("digest", layout.SUMS, message))
    if verify:
        from foreseal.verify.steps import require_verified

        require_verified(location, digest=release.digest, trust=trust)
    return release


def read_entry(
    release: Release,
    path: Path,
    scope: str | None,
    allow_missing: bool,
    trust: Sequence[StrPath],
    encoding: str | None = None,
    part: Slice | None = None,
    examined: "Examined | None" = None,
) -> Entry:
    """A caller that has `examined` a receipt already passes that, and `path` then only names it."""
    if examined or is_receipt(path):
        if part:
            raise InputError(
                "a receipt is scored on its whole round, and never on a slice; --by KEY shows its parts"
            )
        receipt, data = _open_receipt(release, path, trust, examined)
        own = round_scope(str(receipt.period))
        if scope not in (None, own):
            raise InputError(f"a receipt is scored on its round alone, {own}, and not on {scope!r}")
        scope = own
    else:
        receipt, data = None, read_whole(byte_chunks(path), path)
        scope = scope or release.protocol.default_scope
    for round, record in voided_rounds(release).items():
        if round_scope(round) == scope:
            raise InputError(f"{round} was voided in version {record.version}: {record.reason}")
    release = as_ranked(release, scope)
    questions = sliced(release, release.scope(scope), part)
    release.protocol.require_outcome(release, questions)
    submission = read_forecasts(
        release, data, path, scope, part=part, allow_missing=allow_missing, encoding=encoding
    )
    for note in submission.notes:
        warn(note)
    return Entry(scope, questions, submission, sha256(data), receipt)


def _open_receipt(
    release: Release, receipt: Path, trust: Sequence[StrPath], examined: "Examined | None"
) -> tuple[ForecastReport, bytes]:
    # Imported here, so that scoring a plain submission loads no cryptography.
    from foreseal.release.trust.anchors import load_trust
    from foreseal.verify.forecasts import examine

    examined = examined or examine(release, receipt, load_trust(trust))
    if examined.report.findings:
        raise Broken(*examined.report.findings)
    if examined.forecast is None:
        raise InputError(f"{receipt}: private/ is absent, so there is no forecast to score")
    return examined.report, examined.forecast.encode()
