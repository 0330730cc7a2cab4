"""`close`: fix one timely commitment for each team, and have that roster timestamped."""

from collections.abc import Sequence
from datetime import UTC, datetime
from operator import attrgetter
from pathlib import Path

from foreseal.release.bundles import Files, under
from foreseal.release.checksums import sha256
from foreseal.release.hand_ins import from_path
from foreseal.release.inbox import Inbox
from foreseal.release.reader import Release, open_release
from foreseal.release.trust.anchors import load_signers, load_trust
from foreseal.release.trust.receipts import entry_of
from foreseal.release.trust.request_stamps import obtain_stamps
from foreseal.release.trust.root import Root
from foreseal.release.trust.signatures import key_fingerprint
from foreseal.release.trust.ssh_keygen import make_signature
from foreseal.release.write_seal import require_unsealed
from foreseal.schemas import rounds
from foreseal.schemas.base import Record
from foreseal.schemas.recipe import Round
from foreseal.schemas.rounds import InboxState, Roster
from foreseal.schemas.times import spell_time
from foreseal.support import canonical
from foreseal.support.atomic import new_folder, require_vacant, write_files
from foreseal.support.errors import CheckError, IncompleteError, InputError, public
from foreseal.support.paths import StrPath, several
from foreseal.verify.forecasts import Examiner
from foreseal.verify.sifting import Sifted, sift
from foreseal.workflows.rounds.which_round import round_in_time


class CloseReport(Record, frozen=True):
    """The roster that was written. `roster` is the hash to publish.

    `refused` maps each path that was not entered to the reason. `roots` has one root for each of
    the `authorities`, and `root` is that of the stamp which gives `stamped_by`. `key` signed it.
    `authenticated` means by a list of signers. No key holds the names of the `keyless` teams.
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
    key: str | None = None
    keyless: tuple[str, ...] = ()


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
    key: StrPath | None = None,
    inbox: StrPath | None = None,
    earlier: Sequence[StrPath] = (),
) -> CloseReport:
    """Write the roster of a round, with one timely commitment for each team, and have it stamped.

    Args:
        release: The release in which the round is open.
        receipts: The receipts that were handed in, their public parts, or archives of those.
        output: The folder to write, which must not exist.
        round: The round, if several can still be closed.
        tsa: Addresses of RFC 3161 timestamp authorities, in place of DigiCert and Sigstore.
        trust: PEM files with roots to trust beside the built-in ones.
        signers: An allowed-signers file. Only a team's own key may then use its name.
        key: The organiser's private SSH key, which signs the roster.
        inbox: A folder or Hub inbox to read, in place of `receipts`.
        earlier: Rosters of earlier rounds that the release lacks, whose keys keep their names.

    Returns:
        The roster's hash, the teams, and why any hand-in was refused.

    Raises:
        CheckError: The round has closed, or no commitment can be entered.
        InputError: A path is wrong, the deadline is still ahead, or nothing shows which of a team's
            commitments counts.
        IncompleteError: No authority gave a stamp, or no commitment could be checked.
    """
    examiner = Examiner(open_release(release), load_trust(trust), load_signers(signers))
    period = round_in_time(examiner.release, round, attrgetter("closes"))
    if datetime.now(UTC) > (closes := examiner.release.recipe.rounds[period].closes):
        raise CheckError(f"{period} closed at {spell_time(closes)}; a roster would not count now")
    _require_deadline_passed(examiner.release, period, datetime.now(UTC))
    paths = sorted(set(map(Path, several(receipts))))
    if bool(paths) == (inbox is not None):
        raise InputError("name either the receipts or --inbox")
    hand_ins = list(map(from_path, paths))
    state = None
    if inbox:
        hand_ins, state = Inbox(inbox).read(period)
    known = examiner.keys_before(period, map(examiner.read_roster, several(earlier)))
    sifted = sift(hand_ins, period, examiner, known)
    if paths and sifted.disputes:
        raise InputError(*sifted.disputes)
    if not sifted.entered:
        error = CheckError if sifted.is_certain else IncompleteError
        reasons = (f"{name}: {refusal.reason}" for name, refusal in sifted.refused.items())
        raise error("no commitment can be entered, so no roster was written", *reasons)
    require_unsealed(Path(output))
    require_vacant(Path(output))
    files, report = make_roster(examiner, period, sifted, state, key, tsa)
    with new_folder(Path(output)) as root:
        write_files(root, files)
    return report


def make_roster(
    examiner: Examiner,
    period: str,
    sifted: Sifted,
    inbox: InboxState | None,
    key: StrPath | None,
    tsa: Sequence[str],
) -> tuple[Files, CloseReport]:
    """A roster's files, signed and stamped."""
    release = examiner.release
    authenticated = examiner.signers is not None
    times = release.recipe.rounds[period]
    pledges = sifted.entered.values()
    entries = tuple(entry_of(each, authenticated) for each in pledges)
    refusals = tuple(sorted(set(sifted.refused.values()), key=canonical.row))
    roster = canonical.document(
        Roster(
            rounds.ROSTER_FORMAT, release.digest, period, authenticated, entries, refusals, inbox
        )
    )
    files = {rounds.ROSTER: roster}
    signer = None
    if key is not None:
        files[rounds.ROSTER_SIGNATURE], signer = make_signature(roster, key)
    require_organiser(period, times, signer)
    stamped = obtain_stamps(roster, tsa, examiner.trust)
    if (by := stamped.earliest.by) > times.closes:
        raise CheckError(
            f"the earliest stamp proves only {spell_time(by)}, after the round closed at "
            f"{spell_time(times.closes)}; no roster was written"
        )
    _require_deadline_passed(release, period, by)  # this machine's clock may be fast
    files |= under(rounds.STAMPS, stamped.files)
    for label, each in sifted.entered.items():
        files |= under(f"{rounds.ENTRIES}/{label}", each.files)
    warnings = stamped.warnings
    if by < times.deadline:
        warnings += (f"teams may still freeze until {spell_time(times.deadline)}",)
    return files, CloseReport(
        release=release.digest,
        synthetic=release.recipe.dataset.synthetic,
        period=period,
        roster=sha256(roster),
        teams=tuple(sifted.entered),
        authenticated=authenticated,
        refused={name: refusal.reason for name, refusal in sifted.refused.items()},
        stamped_by=by,
        authorities=stamped.authorities,
        warnings=warnings,
        root=stamped.earliest.root,
        roots=stamped.roots,
        key=signer,
        keyless=tuple(each.team for each in entries if not each.key),
    )


def _require_deadline_passed(release: Release, period: str, now: datetime) -> None:
    """An early roster shuts out teams that are still in time. A synthetic round may be rehearsed."""
    deadline = release.recipe.rounds[period].deadline
    if now < deadline and not release.recipe.dataset.synthetic:
        raise InputError(
            f"teams may enter {period} until {spell_time(deadline)}; close it after that deadline"
        )


def require_organiser(period: str, round: Round, key: str | None) -> None:
    if round.organiser and key != (organiser := key_fingerprint(round.organiser)):
        mend = f"the key given is {key}" if key else "pass it as --key"
        raise InputError(
            f"a roster of {period} counts only if its organiser, {organiser}, signs it; {mend}"
        )
