"""`close`: fix one timely commitment for each team, and have that roster timestamped."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from foreseal.release.ancestors import open_round
from foreseal.release.bundles import Files, under
from foreseal.release.checksums import sha256
from foreseal.release.folder import require_folder
from foreseal.release.reader import open_release
from foreseal.release.trust.anchors import load_signers, load_trust
from foreseal.release.trust.receipts import OpenRounds, Pledge, check_public
from foreseal.release.trust.request_stamps import obtain_stamps
from foreseal.release.trust.signatures import Signers
from foreseal.release.trust.timestamps import Trust
from foreseal.release.write_seal import require_unsealed
from foreseal.schemas import rounds
from foreseal.schemas.base import Record
from foreseal.schemas.periods import spell_time
from foreseal.schemas.rounds import Refusal, Roster, RosterEntry
from foreseal.support import canonical
from foreseal.support.atomic import new_folder, write_files
from foreseal.support.errors import CheckError, ForesealError, InputError, public
from foreseal.support.paths import StrPath, several
from foreseal.verify.forecasts import read_receipt
from foreseal.verify.inheritance import open_rounds


class CloseReport(Record, frozen=True):
    """`refused` maps each path that was not entered to the reason. `roster` is the hash to publish."""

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


@dataclass(frozen=True)
class _Application:
    path: Path
    pledge: Pledge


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
    """Write the roster of a round from receipts, or from their public parts."""
    opened, roots, allowed = open_release(release), load_trust(trust), load_signers(signers)
    period = open_round(opened, round)
    times = opened.recipe.rounds[period]
    if datetime.now(UTC) > times.closes:
        raise CheckError(
            f"{period} closed at {spell_time(times.closes)}; a roster would not count now"
        )
    refused: dict[Path, Refusal] = {}
    paths = sorted(set(map(Path, several(receipts))))
    admitted = list(_admit(paths, period, open_rounds(opened), roots, allowed, refused))
    chosen = _one_each(admitted, allowed is not None, refused)
    if not chosen:
        reasons = (f"{path}: {refusal.reason}" for path, refusal in refused.items())
        raise CheckError("no commitment can be entered, so no roster was written", *reasons)
    entries = tuple(
        RosterEntry(team, each.pledge.hash, each.pledge.key if allowed else None)
        for team, each in chosen.items()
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
            write_files(root / rounds.ENTRIES / team, each.pledge.files)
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
        refused={str(path): refusal.reason for path, refusal in sorted(refused.items())},
        stamped_by=by,
        authorities=stamped.authorities,
        warnings=(*stamped.warnings, *early),
    )


def _admit(
    paths: Sequence[Path],
    period: str,
    open: OpenRounds,
    trust: Trust,
    signers: Signers | None,
    refused: dict[Path, Refusal],
) -> Iterator[_Application]:
    for path in paths:
        require_folder(path)  # the maintainer's own slip must not cost a team its entry
        files: Files = {}
        try:
            files, _ = read_receipt(path)
            pledge = check_public(files, open, trust)
        except ForesealError as error:
            hash = sha256(files[rounds.COMMITMENT]) if rounds.COMMITMENT in files else None
            refused[path] = Refusal(None, hash, error.problems[0].removeprefix(f"{path}: "))
            continue
        if reason := _objection(pledge, period, signers):
            refused[path] = Refusal(pledge.commitment.team, pledge.hash, reason)
        else:
            yield _Application(path, pledge)


def _objection(pledge: Pledge, period: str, signers: Signers | None) -> str | None:
    if pledge.commitment.period != period:
        return f"it is for the round {pledge.commitment.period}"
    if signers and not pledge.is_signed_by_team(signers):
        return "it is not signed by the team's key"
    if pledge.stamp.status != "valid":
        return f"its time is unproven: {pledge.stamp.reason}"
    if not pledge.is_timely:
        return f"its stamp proves only {spell_time(pledge.stamp.by)}, after the deadline"
    return None


def _one_each(
    admitted: list[_Application], authenticated: bool, refused: dict[Path, Refusal]
) -> dict[str, _Application]:
    teams: dict[str, dict[str, _Application]] = defaultdict(dict)
    for each in sorted(
        admitted, key=lambda each: (each.pledge.commitment.made, each.pledge.stamp.by)
    ):
        teams[each.pledge.commitment.team].setdefault(each.pledge.hash, each)
    chosen, disputes = {}, []
    for team, commitments in sorted(teams.items()):
        *earlier, last = commitments.values()
        if earlier and (
            not authenticated or earlier[-1].pledge.commitment.made == last.pledge.commitment.made
        ):
            paths = ", ".join(str(each.path) for each in commitments.values())
            cause = "claim the same moment" if authenticated else "are not authenticated"
            disputes.append(f"{team} has several commitments, which {cause}; pass one of {paths}")
        for each in earlier:
            refused[each.path] = Refusal(
                team, each.pledge.hash, "the team signed a later commitment"
            )
        chosen[team] = last
    if disputes:
        raise InputError(*disputes)
    return chosen
