"""What teams hand in, and sifting it into a roster's entries and refusals."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from foreseal.release.bundles import Files, Receipt, read_bundle
from foreseal.release.checksums import format_sums, sha256
from foreseal.release.trust.admission import admit
from foreseal.release.trust.receipts import Pledge, check_public
from foreseal.schemas import rounds
from foreseal.schemas.rounds import Refusal
from foreseal.support import limits
from foreseal.support.errors import CheckError, ForesealError, InputError
from foreseal.verify.forecasts import Examiner

_STAMP = re.compile(rf"{rounds.STAMPS}/\w[\w.-]{{0,80}}\.(?:tsr|pem)", re.ASCII)
_LONGEST_REASON = 400


@dataclass(frozen=True)
class HandIn:
    """A public part, with no file that does not belong in one. `problem` is why there is none."""

    name: str
    files: Files
    problem: str | None = None

    @classmethod
    def among(cls, name: str, read: Callable[[], Files]) -> "HandIn":
        """Whatever is wrong with the files becomes the problem. A failure to fetch them is raised."""
        try:
            public = Receipt.among(read(), name).public
            files = {path: data for path, data in public.items() if belongs_in_public(path)}
            require_small(name, list(map(len, files.values())))
        except (CheckError, InputError) as error:
            return cls(name, {}, error.problems[0].removeprefix(f"{name}: "))
        return cls(name, files)

    @property
    def digest(self) -> str:
        """It covers the stamps too, so that a spoiled copy never takes a sound one's place."""
        return sha256(format_sums({name: sha256(data) for name, data in self.files.items()}))


@dataclass(frozen=True)
class Sifted:
    """`refused` is by the hand-ins' names. Unless `is_certain`, a refused one may be sound."""

    entered: Mapping[str, Pledge]
    refused: Mapping[str, Refusal]
    disputes: list[str]
    is_certain: bool


def belongs_in_public(name: str) -> bool:
    return name in (rounds.COMMITMENT, rounds.SIGNATURE, rounds.LOCK) or bool(
        _STAMP.fullmatch(name)
    )


def require_small(name: str, sizes: list[int]) -> None:
    if len(sizes) > limits.HAND_IN_FILES or sum(sizes) > limits.HAND_IN_BYTES:
        limit = f"{limits.HAND_IN_FILES} files and {limits.spell(limits.HAND_IN_BYTES)}"
        raise InputError(f"{name}: it is larger than an entry's limit of {limit}")


def from_path(path: Path) -> HandIn:
    if not path.exists():  # the maintainer's own slip must not cost a team its entry
        raise InputError(f"{path}: no such folder or archive")
    return HandIn.among(str(path), lambda: read_bundle(path))


def pledge_of(hand_in: HandIn, examiner: Examiner) -> Pledge | Refusal:
    open = examiner.open  # a fault of the release is not the team's
    try:
        if not (reason := hand_in.problem):
            return check_public(hand_in.files, open, examiner.trust)
    except ForesealError as error:
        reason = error.problems[0]
    commitment = hand_in.files.get(rounds.COMMITMENT)
    return Refusal(None, sha256(commitment) if commitment else None, _plain(reason))


def sift(
    hand_ins: Iterable[HandIn], period: str, examiner: Examiner, holders: Mapping[str, str]
) -> Sifted:
    checked = {each.name: pledge_of(each, examiner) for each in hand_ins}
    pledges = {name: each for name, each in checked.items() if isinstance(each, Pledge)}
    refused = {name: each for name, each in checked.items() if isinstance(each, Refusal)}
    admission = admit(pledges, period, examiner.signers, holders)
    for name, objection in admission.refused.items():
        pledge = pledges[name]
        refused[name] = Refusal(pledge.commitment.team, pledge.hash, _plain(objection.reason))
    is_certain = all(each.is_certain for each in admission.refused.values())
    return Sifted(admission.entered, dict(sorted(refused.items())), admission.disputes, is_certain)


def _plain(reason: str) -> str:
    """A reason may quote an entrant, and is published."""
    return "".join(each if each.isprintable() else "?" for each in reason[:_LONGEST_REASON])
