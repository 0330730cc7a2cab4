"""Decides which hand-ins a roster lists and which it refuses, by release/trust/admission.py.

`close` makes a roster with this, and `verify-roster` derives it again with this.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from operator import itemgetter

from foreseal.release.hand_ins import HandIn
from foreseal.release.trust.admission import admit
from foreseal.release.trust.receipts import Pledge, check_public, entry_of
from foreseal.release.trust.team_keys import TeamKeys
from foreseal.schemas.rounds import ROSTER_FORMAT, Refusal, labels_of
from foreseal.support.errors import CheckError, ForesealError, InputError
from foreseal.verify.forecasts import Examiner

_LONGEST_REASON = 400


@dataclass(frozen=True)
class Sifted:
    """A round's pledges by the names of their folders, and its refusals by the names of the hand-ins.

    Unless `is_certain`, a refused one may be sound.
    """

    entered: Mapping[str, Pledge]
    refused: Mapping[str, Refusal]
    disputes: list[str]
    is_certain: bool


def pledge_of(hand_in: HandIn, examiner: Examiner) -> Pledge | Refusal:
    open = examiner.open  # a fault of the release is not the team's
    try:
        files = hand_in.files()
    except (CheckError, InputError) as error:  # a failure to fetch them is not the team's either
        return Refusal(None, hand_in.commitment, _plain(error.problems[0]))
    try:
        if not (reason := hand_in.problem):
            return check_public(files, open, examiner.trust)
    except ForesealError as error:
        reason = error.problems[0]
    return Refusal(None, hand_in.commitment, _plain(reason))


def sift(
    hand_ins: Iterable[HandIn],
    period: str,
    examiner: Examiner,
    earlier: TeamKeys,
    format: int = ROSTER_FORMAT,
) -> Sifted:
    """Hand-ins are read one at a time, and only those that are entered keep their files."""
    by_name = {each.name: each for each in hand_ins}
    pledges = {}
    refused = {}
    for name, hand_in in by_name.items():
        if isinstance(checked := pledge_of(hand_in, examiner), Pledge):
            pledges[name] = checked.without_files()
        else:
            refused[name] = checked
    choice = admit(pledges, period, examiner.signers, earlier, format)
    for name, objection in choice.refused.items():
        pledge = pledges[name]
        refused[name] = Refusal(pledge.commitment.team, pledge.hash, _plain(objection.reason))
    chosen = []
    for name in choice.entered:
        if isinstance(checked := pledge_of(by_name[name], examiner), Pledge):
            chosen.append(checked)
        else:
            refused[name] = checked
    labels = labels_of([entry_of(each, examiner.signers is not None) for each in chosen])
    entered = dict(sorted(zip(labels, chosen, strict=True), key=itemgetter(0)))
    is_certain = all(each.is_certain for each in choice.refused.values())
    return Sifted(entered, dict(sorted(refused.items())), choice.disputes, is_certain)


def _plain(reason: str) -> str:
    """A reason may quote an entrant, and is published."""
    return "".join(each if each.isprintable() else "?" for each in reason[:_LONGEST_REASON])
