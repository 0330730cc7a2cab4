"""Decides what a time-locked entry opens to, and when it is forfeited. No I/O here.

1. A round with `reveals` locks to the first round of its chain at or after that time.
2. A beacon counts only if that chain signed that very round.
3. Given the beacon, only what the lock opens to counts. Otherwise a team could lock rubbish, and
   reveal by hand when it wins.
4. An entry is forfeited unless its lock opens to the files that it committed to.
5. Whoever holds a chain's key can read every entry early. So a team locks to quicknet alone, unless
   it names the round's other chain itself.
"""

import tarfile
from io import BytesIO

from foreseal.release.bundles import Files
from foreseal.release.sealed import Broken, parse_document
from foreseal.release.trust import tlock
from foreseal.schemas import rounds
from foreseal.schemas.chains import QUICKNET, Beacon, Chain
from foreseal.schemas.findings import Finding
from foreseal.schemas.recipe import Round
from foreseal.support.errors import InputError

OWN_CHAIN = (
    "its chain is not drand's quicknet, and whoever holds that chain's key can read entries early"
)


def due(round: Round) -> tuple[Chain, int]:
    """Rule 1: the chain, and the number of its round."""
    if round.reveals is None:
        raise InputError("this round has no time-lock, so its teams reveal private/ themselves")
    chain = round.chain or QUICKNET
    return chain, chain.round_at(round.reveals)


def has_own_chain(round: Round) -> bool:
    return round.reveals is not None and due(round)[0] != QUICKNET


def lock(private: Files, round: Round, accepted: Chain | None) -> bytes:
    """Rule 5. The files go in as a plain tar, since a compressed one's size would tell more."""
    chain, number = due(round)
    if accepted and accepted != chain:
        raise InputError("--chain is not the chain that this round locks to")
    if not accepted and has_own_chain(round):
        raise InputError(
            f"this round is time-locked, but {OWN_CHAIN}; to accept that, pass the chain's own "
            "file as --chain"
        )
    packed = BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name, data in sorted(private.items()):
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, BytesIO(data))
    try:
        return tlock.encrypt(packed.getvalue(), chain, number)
    except ValueError as error:
        raise InputError(f"the round's chain has no usable key: {error}") from None


def lock_fault(public: Files, round: Round) -> str | None:
    """What anyone can see to be wrong with an entry's lock, before it opens."""
    if round.reveals is None:
        return None
    if rounds.LOCK not in public:
        return "the round is time-locked, and this entry has no lock"
    chain, number = due(round)
    try:
        chain_hash, claimed = tlock.locked_to(public[rounds.LOCK])
    except ValueError:
        return "its lock is not a tlock file"
    if chain_hash != chain.chain_hash:
        return "it is locked to another chain than the round's"
    return None if claimed == number else f"it is locked to beacon {claimed}, and not {number}"


def check_beacon(data: bytes, round: Round) -> Beacon:
    """Rule 2."""
    beacon = parse_document(data, rounds.BEACON, Beacon)
    if round.reveals is None:
        raise Broken(Finding("unexpected", rounds.BEACON, "this round has no time-lock"))
    chain, number = due(round)
    if beacon.round != number:
        message = f"it is beacon {beacon.round}, but the entries are locked to {number}"
        raise Broken(Finding("mismatch", rounds.BEACON, message))
    if not tlock.is_signed(beacon, chain):
        raise Broken(Finding("signature", rounds.BEACON, "the round's chain did not sign it"))
    return beacon


def unlock(public: Files, round: Round, beacon: Beacon) -> dict[str, bytes]:
    """Rule 3. The files are still to be held against the commitment."""
    try:
        if fault := lock_fault(public, round):
            raise ValueError(fault)
        return _unpacked(tlock.decrypt(public[rounds.LOCK], beacon))
    except ValueError as error:
        raise Broken(Finding("mismatch", rounds.LOCK, str(error))) from None


def _unpacked(data: bytes) -> dict[str, bytes]:
    """Plain headers and their files, and none of tar's extensions, so that all readers agree."""
    files = {}
    start = 0
    while (header := data[start : start + tarfile.BLOCKSIZE]).strip(b"\0"):
        try:
            member = tarfile.TarInfo.frombuf(header, "utf-8", "replace")
        except tarfile.TarError:
            raise ValueError("it opens to something other than a tar file") from None
        if member.type != tarfile.REGTYPE or member.size < 0 or member.name in files:
            raise ValueError("it opens to more than plain files, each named once")
        start += tarfile.BLOCKSIZE
        files[member.name] = data[start : start + member.size]
        start += member.size + -member.size % tarfile.BLOCKSIZE
    return files
