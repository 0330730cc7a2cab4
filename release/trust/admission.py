"""Which commitments a roster lists. No I/O here.

1. A commitment is admitted if it is for this round and a valid stamp puts it by the deadline. With a
   list of signers, the team's key must have signed it too.
2. A team has one entry. Of several that it signed, the last by its own clock counts.
3. Where nothing shows which one the team meant, no choice is made for it.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from foreseal.release.trust.receipts import Pledge
from foreseal.release.trust.signatures import Signers
from foreseal.schemas.periods import spell_time
from foreseal.support.errors import InputError


@dataclass(frozen=True)
class Objection:
    """Why a commitment is not entered. Unless `is_certain`, it may be sound for all we can tell."""

    reason: str
    is_certain: bool = True


def admit(
    pledges: Mapping[str, Pledge], period: str, signers: Signers | None
) -> tuple[dict[str, Pledge], dict[str, Objection]]:
    """From hand-ins by their names: each team's entry, and the objection to each one refused.

    Raises InputError under rule 3.
    """
    refused: dict[str, Objection] = {}
    teams: dict[str, dict[str, str]] = defaultdict(dict)
    for name in sorted(pledges, key=lambda n: (pledges[n].commitment.made, pledges[n].stamp.by)):
        pledge = pledges[name]
        if objection := _objection(pledge, period, signers):
            refused[name] = objection
        else:  # copies of one commitment are one
            teams[pledge.commitment.team].setdefault(pledge.hash, name)
    entered, disputes = {}, []
    for team, names in sorted(teams.items()):
        *earlier, last = names.values()
        made = pledges[last].commitment.made
        if earlier and (not signers or pledges[earlier[-1]].commitment.made == made):
            cause = "claim the same moment" if signers else "are not authenticated"
            choices = ", ".join(names.values())
            disputes.append(f"{team} has several commitments, which {cause}; pass one of {choices}")
        refused |= dict.fromkeys(earlier, Objection("the team signed a later commitment"))
        entered[team] = pledges[last]
    if disputes:
        raise InputError(*disputes)
    return entered, refused


def _objection(pledge: Pledge, period: str, signers: Signers | None) -> Objection | None:
    if pledge.commitment.period != period:
        return Objection(f"it is for the round {pledge.commitment.period}")
    if signers and pledge.may_be_signed_by_team(signers):
        return Objection(f"it is signed, but {pledge.claim}", is_certain=False)
    if signers and not pledge.is_signed_by_team(signers):
        lapsed = f", but by {signers.describe(pledge.key)}" if pledge.key in signers.lapsed else ""
        return Objection(f"it is not signed by the team's key{lapsed}")
    if pledge.stamp.status != "valid":
        return Objection(f"its time is unproven: {pledge.stamp.reason}", is_certain=False)
    if not pledge.is_timely:
        return Objection(f"its stamp proves only {spell_time(pledge.stamp.by)}, after the deadline")
    return None
