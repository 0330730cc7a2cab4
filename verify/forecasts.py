"""`verify-forecast`: reads a receipt, a release and a roster, and has receipts.py judge them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from foreseal.release import layout
from foreseal.release.bundles import Files, read_bundle, within
from foreseal.release.checksums import sha256
from foreseal.release.reader import Release, open_release
from foreseal.release.sealed import Broken
from foreseal.release.submissions import read_forecasts
from foreseal.release.trust import receipts
from foreseal.release.trust.anchors import load_signers, load_trust
from foreseal.release.trust.receipts import OpenRounds, Pledge, Register
from foreseal.release.trust.signatures import Signers
from foreseal.release.trust.timestamps import Trust
from foreseal.schemas import rounds
from foreseal.schemas.findings import Finding
from foreseal.schemas.rounds import Timing, round_scope
from foreseal.support.errors import InputError, public
from foreseal.support.paths import StrPath
from foreseal.support.text import decode
from foreseal.verify.inheritance import open_rounds
from foreseal.verify.report import ForecastReport, Verdict

_NOT_PUBLISHED = "the roster is not the release's own; compare its hash with the maintainer's"
_VERDICTS: dict[Timing, Verdict] = {"late": "failed", "unproven": "incomplete"}


@dataclass(frozen=True)
class Examined:
    report: ForecastReport
    forecast: str | None = None


@public
def verify_forecast(
    receipt: StrPath,
    *,
    release: StrPath,
    roster: StrPath | None = None,
    signers: StrPath | None = None,
    trust: Sequence[StrPath] = (),
) -> ForecastReport:
    """Check when a frozen forecast was made, offline. A failure is a verdict, not an error.

    Args:
        receipt: The folder that `freeze` wrote, or its public part.
        release: The release that it was frozen for, or any that descends from it.
        roster: The round's roster, where the release does not hold it yet.
        signers: An allowed-signers file. The team's key in it must have signed the receipt.
        trust: PEM files with roots to trust beside the built-in ones.

    Returns:
        The timing, with the stamps, roots and key that it rests on.

    Raises:
        InputError: A path is not what it should be.
        IncompleteError: A format is too new, or a signature that is needed cannot be checked.
    """
    opened = open_release(release)
    return examine(opened, Path(receipt), load_trust(trust), roster, load_signers(signers)).report


def examine(
    release: Release,
    receipt: Path,
    trust: Trust,
    roster: StrPath | None = None,
    signers: Signers | None = None,
) -> Examined:
    failed = ForecastReport("failed", release.digest, release.recipe.dataset.synthetic)
    try:
        public, private = read_receipt(receipt)
        open = open_rounds(release)
        with Broken.inside("public"):
            pledge = receipts.check_public(public, open, trust)
            if signers:
                receipts.require_signed(pledge, signers)
        with Broken.inside("private"):
            forecast = _forecast(release, private, pledge) if private else None
        register = _register(release, pledge.commitment.period, roster, open, trust)
    except Broken as broken:
        return Examined(replace(failed, findings=broken.findings))

    timing, valid = receipts.timing(pledge, register), pledge.stamp.status == "valid"
    handed_over = (
        f"{layout.roster(pledge.commitment.period)}/{rounds.ROSTER}" not in release.sealed.hashes
    )
    caution = [_NOT_PUBLISHED] if register and handed_over else []
    report = replace(
        failed,
        verdict=_VERDICTS.get(timing, "ok" if private and not pledge.claim else "incomplete"),
        timing=timing if private else None,
        commitment_timing=timing,
        team=pledge.commitment.team,
        period=pledge.commitment.period,
        deadline=pledge.round.deadline,
        stamped_by=pledge.stamp.by if valid else None,
        authority=pledge.stamp.authority if valid else None,
        roster=sha256(register.files[rounds.ROSTER]) if register else None,
        authenticated=receipts.is_authenticated(pledge, register, signers),
        root=pledge.stamp.root,
        roster_root=register.stamp.root if register else None,
        key=pledge.key,
        commitment=pledge.hash,
        warnings=(*pledge.warnings, *caution, *_why_unregistered(timing, register)),
    )
    return Examined(report, forecast)


def read_receipt(folder: Path) -> tuple[Files, Files]:
    """The public and private parts of a receipt, or of a folder that is the public part alone."""
    files = read_bundle(folder)
    if rounds.COMMITMENT in files:
        return files, {}
    if not (public := within(files, "public")) and not within(files, "private"):
        raise InputError(f"{folder}: this is not a receipt, which holds public/{rounds.COMMITMENT}")
    return public, within(files, "private")


def published_roster(
    release: Release, period: str, open: OpenRounds, trust: Trust
) -> Register | None:
    folder = layout.roster(period)
    files = {
        name: release.sealed.read(name)
        for name in release.sealed.hashes
        if name.startswith(f"{folder}/")
    }
    if not files:
        return None
    with Broken.inside(folder):
        register = receipts.check_roster(within(files, folder), open, trust)
        return receipts.counting_roster(period, register)


def _register(
    release: Release, period: str, roster: StrPath | None, open: OpenRounds, trust: Trust
) -> Register | None:
    published = published_roster(release, period, open, trust)
    if roster is None:
        return published
    with Broken.inside(str(roster)):
        given = receipts.check_roster(read_bundle(Path(roster)), open, trust)
        return receipts.counting_roster(period, published, given)


def _forecast(release: Release, private: Files, pledge: Pledge) -> str:
    data = receipts.check_private(private, pledge.commitment)
    try:
        text = decode(data, "line")
        read_forecasts(release, text, "line", round_scope(pledge.commitment.period))
    except InputError as error:
        raise Broken(
            *(Finding("schema", rounds.FORECAST, each) for each in error.problems)
        ) from None
    return text


def _why_unregistered(timing: Timing, register: Register | None) -> list[str]:
    if timing != "unregistered":
        return []
    if register is None:
        return [
            "there is no roster for this round, so the team may have stamped other forecasts too"
        ]
    return [register.void or "the roster does not list this commitment"]
