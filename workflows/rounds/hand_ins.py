"""What teams hand in, and sifting it into a roster's entries and refusals."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from foreseal.release.bundles import Files, Receipt, from_archive, read_bundle
from foreseal.release.checksums import format_sums, sha256
from foreseal.release.trust.admission import Candidate, admit
from foreseal.release.trust.receipts import Pledge, check_public
from foreseal.schemas import rounds
from foreseal.schemas.rounds import Commitment, Refusal
from foreseal.support import canonical, limits
from foreseal.support.errors import CheckError, ForesealError, InputError
from foreseal.verify.forecasts import Examiner
from foreseal.workflows.rounds.stores import unreadable

_STAMP = re.compile(rf"{rounds.STAMPS}/\w[\w.-]{{0,80}}\.(?:tsr|pem)", re.ASCII)
_LONGEST_REASON = 400


@dataclass(frozen=True)
class HandIn:
    """A public part that was handed in. `problem` is why there is none.

    It keeps no file, and reads them again when asked, so that any number of them fit in memory.
    `digest` covers the stamps too, so that a spoiled copy never takes a sound one's place.
    `commitment` is the hash of that file, and `period` the round that it claims, unchecked.
    """

    name: str
    problem: str | None = None
    digest: str | None = None
    commitment: str | None = None
    period: str | None = None
    _read: Callable[[], Files] = dict

    @classmethod
    def among(cls, name: str, read: Callable[[], Files]) -> "HandIn":
        """Whatever is wrong with the files becomes the problem. A failure to fetch them is raised."""
        try:
            files = _public_part(name, read())
        except (CheckError, InputError) as error:
            return cls(name, error.problems[0].removeprefix(f"{name}: "))
        stated, period = files.get(rounds.COMMITMENT), None
        with suppress(ValueError):
            period = canonical.parse_document(stated or b"", Commitment).period
        digest = _digest(files) if files else None
        return cls(name, None, digest, sha256(stated) if stated else None, period, read)

    def files(self) -> Files:
        """With no file that does not belong in a public part."""
        files = _public_part(self.name, self._read()) if self.digest else {}
        if self.digest and _digest(files) != self.digest:
            raise InputError("it changed while it was being read")
        return files


@dataclass(frozen=True)
class Sifted:
    """`refused` is by the hand-ins' names. Unless `is_certain`, a refused one may be sound."""

    entered: Mapping[str, Pledge]
    refused: Mapping[str, Refusal]
    disputes: list[str]
    is_certain: bool


def _public_part(name: str, found: Files) -> Files:
    public = Receipt.among(found, name).public
    files = {path: data for path, data in public.items() if belongs_in_public(path)}
    require_small(name, list(map(len, files.values())))
    return files


def _digest(files: Files) -> str:
    return sha256(format_sums({name: sha256(data) for name, data in files.items()}))


def belongs_in_public(name: str) -> bool:
    return name in (rounds.COMMITMENT, rounds.SIGNATURE, rounds.LOCK) or bool(
        _STAMP.fullmatch(name)
    )


def require_small(name: str, sizes: list[int]) -> None:
    if len(sizes) > limits.HAND_IN_FILES or sum(sizes) > limits.HAND_IN_BYTES:
        limit = f"{limits.HAND_IN_FILES} files and {limits.spell(limits.HAND_IN_BYTES)}"
        raise InputError(f"{name}: it is larger than an entry's limit of {limit}")


def unpacked(archive: bytes, name: str) -> Files:
    """A tiny archive gets little room, so that hundreds of them take no time."""
    room = min(limits.HAND_IN_BYTES, max(limits.MIB, limits.EXPANSION * len(archive)))
    return from_archive(archive, name, room)


def from_path(path: Path) -> HandIn:
    def read() -> Files:
        try:
            if not path.is_file():
                return read_bundle(path / "public" if (path / "public").is_dir() else path)
            require_small(str(path), [path.stat().st_size])
            return unpacked(path.read_bytes(), str(path))
        except OSError as error:
            raise InputError(unreadable(error)) from None

    with suppress(OSError):  # which `read` turns into the entry's reason
        if not path.exists():  # the maintainer's own slip must not cost a team its entry
            raise InputError(f"{path}: no such folder or archive")
    return HandIn.among(str(path), read)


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
    hand_ins: Iterable[HandIn], period: str, examiner: Examiner, holders: Mapping[str, str]
) -> Sifted:
    """One at a time. Only the files of those that are entered are kept."""
    by_name, candidates, refused = {each.name: each for each in hand_ins}, {}, {}
    for name, hand_in in by_name.items():
        if isinstance(checked := pledge_of(hand_in, examiner), Pledge):
            candidates[name] = Candidate.of(checked)
        else:
            refused[name] = checked
    admission = admit(candidates, period, examiner.signers, holders)
    for name, objection in admission.refused.items():
        pledge = candidates[name].pledge
        refused[name] = Refusal(pledge.commitment.team, pledge.hash, _plain(objection.reason))
    entered = {}
    for team, name in admission.entered.items():
        if isinstance(checked := pledge_of(by_name[name], examiner), Pledge):
            entered[team] = checked
        else:
            refused[name] = checked
    is_certain = all(each.is_certain for each in admission.refused.values())
    return Sifted(entered, dict(sorted(refused.items())), admission.disputes, is_certain)


def _plain(reason: str) -> str:
    """A reason may quote an entrant, and is published."""
    return "".join(each if each.isprintable() else "?" for each in reason[:_LONGEST_REASON])
