"""`close`: fix one timely commitment for each team, and have that roster timestamped."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from foreseal.release.ancestors import open_round
from foreseal.release.bundles import Files, under
from foreseal.release.checksums import sha256
from foreseal.release.folder import require_folder
from foreseal.release.reader import open_release
from foreseal.release.trust.admission import admit
from foreseal.release.trust.anchors import load_signers, load_trust
from foreseal.release.trust.receipts import OpenRounds, Pledge, check_public
from foreseal.release.trust.request_stamps import obtain_stamps
from foreseal.release.trust.root import Root
from foreseal.release.trust.timestamps import Trust, roots_of
from foreseal.release.write_seal import require_unsealed
from foreseal.schemas import rounds
from foreseal.schemas.base import Record
from foreseal.schemas.periods import spell_time
from foreseal.schemas.rounds import Refusal, Roster, RosterEntry
from foreseal.support import canonical
from foreseal.support.atomic import new_folder, write_files
from foreseal.support.errors import CheckError, ForesealError, IncompleteError, public
from foreseal.support.paths import StrPath, several
from foreseal.verify.forecasts import read_receipt
from foreseal.verify.inheritance import open_rounds


class CloseReport(Record, frozen=True):
    """The roster that was written. `roster` is the hash to publish.

    `refused` maps each path that was not entered to the reason. `roots` has one root for each of
    the `authorities`, and `root` is that of the stamp which gives `stamped_by`.
    """

    release: str
    synthetic: bool
    period: str
    roster: str
    teams: tuple[str, ...]
    authenticated: bool
    refused: dict[str, str]
    stamped_by: datetime
    authorities: tuple[str, ...]
    warnings: tuple[str, ...]
    root: Root | None = None
    roots: tuple[Root, ...] = ()


@public
def close(
    release: StrPath,
    receipts: Sequence[StrPath],
    output: StrPath,
    *,
    round: str | None = None,
    tsa: Sequence[str] = (),
    trust: Sequence[StrPath] = (),
    signers: StrPath | None = None,
) -> CloseReport:
    """Write the roster of a round, with one timely commitment for each team, and have it stamped.

    Args:
        release: The release in which the round is open.
        receipts: The receipts that were handed in, or their public parts.
        output: The folder to write, which must not exist.
        round: The round's period, if several are open.
        tsa: Addresses of timestamp authorities, in place of two public ones.
        trust: PEM files with roots to trust beside the built-in ones.
        signers: An allowed-signers file. Only a team's own key may then use its name.

    Returns:
        The roster's hash, the teams, and why any hand-in was refused.

    Raises:
        CheckError: The round has closed, or no commitment can be entered.
        InputError: A path is wrong, or nothing shows which of a team's commitments counts.
        IncompleteError: No authority gave a stamp, or no commitment could be checked.
    """
    opened, roots, allowed = open_release(release), load_trust(trust), load_signers(signers)
    period = open_round(opened, round)
    times = opened.recipe.rounds[period]
    if datetime.now(UTC) > times.closes:
        raise CheckError(
            f"{period} closed at {spell_time(times.closes)}; a roster would not count now"
        )
    pledges, refused = _read(several(receipts), open_rounds(opened), roots)
    chosen, objections = admit(pledges, period, allowed)
    for path, objection in objections.items():
        refused[path] = Refusal(pledges[path].commitment.team, pledges[path].hash, objection.reason)
    refused = dict(sorted(refused.items()))
    if not chosen:
        error = CheckError if all(o.is_certain for o in objections.values()) else IncompleteError
        reasons = (f"{path}: {refusal.reason}" for path, refusal in refused.items())
        raise error("no commitment can be entered, so no roster was written", *reasons)
    entries = tuple(
        RosterEntry(team, each.hash, each.key if allowed else None) for team, each in chosen.items()
    )
    refusals = tuple(sorted(set(refused.values()), key=canonical.row))
    roster = canonical.document(
        Roster(1, opened.digest, period, allowed is not None, entries, refusals)
    )

    require_unsealed(Path(output))
    with new_folder(Path(output)) as root:
        stamped = obtain_stamps(roster, tsa, roots)
        if (by := stamped.earliest.by) > times.closes:
            raise CheckError(
                f"the earliest stamp proves only {spell_time(by)}, after the round closed at "
                f"{spell_time(times.closes)}; no roster was written"
            )
        write_files(root, {rounds.ROSTER: roster} | under(rounds.STAMPS, stamped.files))
        for team, each in chosen.items():
            write_files(root / rounds.ENTRIES / team, each.files)
    early = (
        [f"teams may still freeze until {spell_time(times.deadline)}"]
        if by < times.deadline
        else []
    )
    return CloseReport(
        release=opened.digest,
        synthetic=opened.recipe.dataset.synthetic,
        period=period,
        roster=sha256(roster),
        teams=tuple(chosen),
        authenticated=allowed is not None,
        refused={path: refusal.reason for path, refusal in refused.items()},
        stamped_by=by,
        authorities=stamped.authorities,
        warnings=(*stamped.warnings, *early),
        root=stamped.earliest.root,
        roots=roots_of(stamped.files, roster, roots),
    )


def _read(
    receipts: Sequence[StrPath], open: OpenRounds, trust: Trust
) -> tuple[dict[str, Pledge], dict[str, Refusal]]:
    """The hand-ins that are sound and those that are not, each by its path."""
    pledges, refused = {}, {}
    for path in sorted(set(map(Path, receipts))):
        require_folder(path)  # the maintainer's own slip must not cost a team its entry
        files: Files = {}
        try:
            files, _ = read_receipt(path)
            pledges[str(path)] = check_public(files, open, trust)
        except ForesealError as error:
            hash = sha256(files[rounds.COMMITMENT]) if rounds.COMMITMENT in files else None
            refused[str(path)] = Refusal(None, hash, error.problems[0].removeprefix(f"{path}: "))
    return pledges, refused
