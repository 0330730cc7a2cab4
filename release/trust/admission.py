"""Decides which pledges a roster lists, and which key holds a team's name. No I/O here.

1. A commitment is admitted if it is for this round and a valid stamp puts it by the deadline. In a
   time-locked round, it must be locked to that round's beacon.
2. With a list of signers, the team's key must have signed it. Without one, a name belongs to the
   first key that a roster listed for it.
3. A new name goes to the earliest stamp of a commitment that names its own key. No other commitment
   can claim one, since anyone could copy it with its stamp and sign it again.
4. A team has one entry. Of several that it signed, the last by its own clock counts.
5. Where nothing shows which one the team meant, no choice is made for it.
6. If the entries together are too large for a roster, the largest are left out.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from foreseal.release.trust.receipts import Pledge, Register
from foreseal.release.trust.signatures import Signers
from foreseal.schemas.times import spell_time
from foreseal.support import limits
from foreseal.support.file_names import reserved_problem


@dataclass(frozen=True)
class Objection:
    """Why a commitment is not entered. Unless `is_certain`, it may be sound for all we can tell."""

    reason: str
    is_certain: bool = True


@dataclass
class RosterChoice:
    """The name of each team's entry, and the hand-ins refused. `disputes` are under rule 5."""

    entered: dict[str, str] = field(default_factory=dict)
    refused: dict[str, Objection] = field(default_factory=dict)
    disputes: list[str] = field(default_factory=list)


def name_holders(registers: Iterable[Register]) -> dict[str, str]:
    """Rule 2: each name's key. The maintainer's list of signers can give a name a new one."""
    holders: dict[str, str] = {}
    for register in sorted(registers, key=lambda each: each.round.closes):
        listed = {each.team: each.key for each in register.roster.entries if each.key}
        if not register.void:
            holders = holders | listed if register.roster.authenticated else listed | holders
    return holders


def admit(
    pledges: Mapping[str, Pledge], period: str, signers: Signers | None, holders: Mapping[str, str]
) -> RosterChoice:
    """Apply the rules to pledges, by their hand-ins' names. `holders` are from the earlier rounds."""
    choice = RosterChoice()
    for name, pledge in pledges.items():
        if objection := _objection(pledge, period, signers):
            choice.refused[name] = objection
    sound = {name: each for name, each in pledges.items() if name not in choice.refused}
    holders = {} if signers else {**_claims(sound.values()), **holders}
    teams: dict[str, dict[str, str]] = defaultdict(dict)
    for name in sorted(sound, key=lambda name: (*_order(sound[name]), name)):
        pledge = sound[name]
        team = pledge.commitment.team
        if team in holders and holders[team] != (pledge.commitment.key or pledge.key):
            choice.refused[name] = Objection(f"the name {team} is held by {holders[team]}")
        else:  # copies of one commitment are one
            teams[team].setdefault(pledge.hash, name)
    for team, copies in sorted(teams.items()):
        rivals = {name: sound[name] for name in copies.values()}
        _choose(team, rivals, signers is not None or team in holders, choice)
    _make_room(choice, pledges)
    return choice


def _objection(pledge: Pledge, period: str, signers: Signers | None) -> Objection | None:
    if pledge.commitment.period != period:
        return Objection(f"it is for the round {pledge.commitment.period}")
    signature_matters = pledge.commitment.key or (signers and pledge.may_be_signed_by_team(signers))
    if pledge.claim and signature_matters:
        return Objection(f"it is signed, but {pledge.claim}", is_certain=False)
    if signers and not pledge.is_signed_by_team(signers):
        lapsed = f", but by {signers.describe(pledge.key)}" if pledge.key in signers.lapsed else ""
        return Objection(f"it is not signed by the team's key{lapsed}")
    if pledge.stamp.status != "valid":
        return Objection(f"its time is unproven: {pledge.stamp.reason}", is_certain=False)
    if not pledge.is_timely:
        return Objection(f"its stamp proves only {spell_time(pledge.stamp.by)}, after the deadline")
    fault = pledge.lock_fault or reserved_problem(pledge.commitment.team)
    return Objection(fault) if fault else None


def _order(pledge: Pledge) -> tuple[datetime, bool, int]:
    """By the team's clock. Anyone can hand in a copy, so a weakened or padded one comes last."""
    root = pledge.stamp.root
    return pledge.commitment.made, not (root and root.built_in), pledge.size


def _claims(pledges: Iterable[Pledge]) -> dict[str, str]:
    """Rule 3. The hash settles a tie within one second."""
    claims: dict[str, str] = {}
    for pledge in sorted(pledges, key=lambda each: (each.stamp.by, each.hash)):
        if pledge.commitment.key:
            claims.setdefault(pledge.commitment.team, pledge.commitment.key)
    return claims


def _choose(team: str, rivals: Mapping[str, Pledge], are_signed: bool, into: RosterChoice) -> None:
    """Rules 4 and 5, for a team's commitments in the order in which it made them."""
    *earlier, last = rivals
    is_tie = earlier and rivals[earlier[-1]].commitment.made == rivals[last].commitment.made
    if earlier and (is_tie or not are_signed):
        cause = "claim the same moment" if are_signed else "are not authenticated"
        reason = f"{team} has several commitments, which {cause}"
        into.disputes.append(f"{reason}; pass one of {', '.join(rivals)}")
        into.refused |= dict.fromkeys(rivals, Objection(reason))
    else:
        into.refused |= dict.fromkeys(earlier, Objection("the team signed a later commitment"))
        into.entered[team] = last


def _make_room(choice: RosterChoice, pledges: Mapping[str, Pledge]) -> None:
    """Rule 6. Going by size, a few swollen entries cannot crowd out the others."""
    sizes = {team: pledges[name].size for team, name in choice.entered.items()}
    room = limits.ROSTER_BYTES
    for team in sorted(sizes, key=lambda team: (sizes[team], team)):
        room -= sizes[team]
        if room < 0:
            reason = (
                f"a roster holds {limits.spell(limits.ROSTER_BYTES)}, and smaller entries fill it"
            )
            choice.refused[choice.entered.pop(team)] = Objection(reason)
