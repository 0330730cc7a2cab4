"""Each rule of a time-lock, on a chain whose secret the test holds."""

import json
import tarfile
from base64 import b64decode
from hashlib import sha256
from io import BytesIO
from itertools import count

import pytest
from helpers.proofs import CHAIN, NOON, assert_broken, beacon
from helpers.releases import DATA, needs_data
from msgspec.structs import replace
from py_arkworks_bls12381 import G2Point

from foreseal.release.trust import reveals, tlock
from foreseal.schemas.chains import QUICKNET, Beacon
from foreseal.schemas.recipe import Round
from foreseal.support import canonical
from foreseal.support.errors import InputError

PLAIN, USUAL = Round(NOON, NOON), Round(NOON, NOON, reveals=NOON)
OWN, DUE = replace(USUAL, chain=CHAIN), 14_309_812
BEACON, NO_KEY = beacon(DUE), G2Point.identity().to_compressed_bytes().hex()
LOCK, CHUNK = "private.tle", 64 * 1024
PINNED = "e70a191e34b988ec24a7be64076f755cd1e9f301568bbd005e0ea9d28e981d5f"


def unarmoured(file):
    return b64decode(b"".join(file.splitlines()[1:-1]))


@needs_data
def test_a_file_of_drands_own_tool_opens_with_quicknets_beacon():
    published = json.loads((DATA / "data/tlock/round-12040883.json").read_bytes())
    real = Beacon(published["round"], published["signature"])
    assert tlock.is_signed(real, QUICKNET)
    assert tlock.decrypt((DATA / "data/tlock/hello-world.tle").read_bytes(), real) == b"hello world"


def test_the_bytes_of_a_lock_never_change(monkeypatch):
    """The hash is of our own output, from the code that opens drand's file above."""
    draws = count()
    monkeypatch.setattr(tlock.secrets, "token_bytes", lambda size: bytes([next(draws)]) * size)
    # Enough locks that some need a second attempt at their blinding.
    locks = [tlock.encrypt(bytes(size), CHAIN, DUE) for size in (CHUNK + 1, *range(12))]
    assert sha256(b"".join(locks)).hexdigest() == PINNED


@pytest.mark.parametrize("size", [0, 1, CHUNK, CHUNK + 1])
def test_a_lock_opens_with_or_without_its_armour(size):
    file = tlock.encrypt(b"x" * size, CHAIN, DUE)
    assert tlock.locked_to(file) == (CHAIN.chain_hash, DUE)
    assert tlock.decrypt(file, BEACON) == tlock.decrypt(unarmoured(file), BEACON) == b"x" * size


FILE = tlock.encrypt(b"x" * (CHUNK + 1), CHAIN, DUE)


@pytest.mark.parametrize(
    ("file", "opener", "words"),
    [
        (FILE, beacon(DUE + 1), "does not open it"),
        (unarmoured(FILE).replace(b"c" * 64, b"d" * 64), BEACON, "header was changed"),
        (unarmoured(FILE)[:-17], BEACON, "changed or cut"),
        (FILE.replace(b"END", b"FIN"), BEACON, "not a tlock file"),
        (FILE.replace(b"\n", b"\n!", 1), BEACON, "base64"),
    ],
    ids=["another beacon", "another header", "no last chunk", "no end", "stray letters"],
)
def test_a_lock_does_not_open_with(file, opener, words):
    with pytest.raises(ValueError, match=words):
        tlock.decrypt(file, opener)


def test_a_round_locks_to_quicknet_unless_it_names_a_chain():
    assert [reveals.due(each) for each in (USUAL, OWN)] == [(QUICKNET, DUE), (CHAIN, DUE)]
    assert [reveals.has_own_chain(each) for each in (PLAIN, USUAL, OWN)] == [False, False, True]
    assert tlock.locked_to(reveals.lock({}, USUAL, None)) == (QUICKNET.chain_hash, DUE)


USELESS = replace(CHAIN, public_key=NO_KEY)


@pytest.mark.parametrize(
    ("round", "accepted", "words"),
    [
        (PLAIN, None, "no time-lock"),
        (USUAL, CHAIN, "not the chain"),
        (OWN, None, "not drand's quicknet"),
        (replace(OWN, chain=USELESS), USELESS, "no usable key: the chain's key locks nothing"),
    ],
)
def test_a_team_does_not_lock(round, accepted, words):
    with pytest.raises(InputError, match=words):
        reveals.lock({}, round, accepted)


def tar(*members):
    packed = BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name, data, type in members:
            member = tarfile.TarInfo(name)
            member.size, member.type = len(data), type
            archive.addfile(member, BytesIO(data))
    return packed.getvalue()


def test_files_come_out_of_a_lock_as_they_went_in():
    files = {"b": b"x" * 513, "a": b"", "é": b"y" * 512, "c": b"z"}
    lock = reveals.lock(files, OWN, CHAIN)
    assert reveals.unlock({LOCK: lock}, OWN, BEACON) == files
    assert tlock.decrypt(lock, BEACON) == tar(*((n, files[n], b"0") for n in sorted(files)))


def locked(data, chain=CHAIN, round=DUE):
    return {LOCK: tlock.encrypt(data, chain, round)}


def test_a_name_that_is_not_utf8_comes_out_as_one_that_nobody_committed_to():
    assert reveals.unlock(locked(tar(("\udcff", b"", b"0"))), OWN, BEACON) == {"\ufffd": b""}


NEGATIVE = tarfile.TarInfo("a")
NEGATIVE.size = -1


@pytest.mark.parametrize(
    ("public", "words"),
    [
        ({}, "has no lock"),
        ({LOCK: b"text"}, "its lock is not a tlock file"),
        (locked(b"", QUICKNET), "another chain"),
        (locked(b"", round=DUE + 1), f"beacon {DUE + 1}, and not {DUE}"),
        (locked(b"X" * 512), "other than a tar file"),
        (locked(tar(("a", b"", tarfile.SYMTYPE))), "more than plain files"),
        (locked(tar(*[("a", b"", b"0")] * 2)), "each named once"),
        (locked(NEGATIVE.tobuf(tarfile.GNU_FORMAT)), "more than plain files"),
    ],
)
def test_an_entry_is_forfeited(public, words):
    assert_broken(lambda: reveals.unlock(public, OWN, BEACON), ("mismatch", LOCK, words))


def test_a_beacon_counts_if_the_chain_signed_that_very_round():
    assert reveals.check_beacon(canonical.row(BEACON), OWN) == BEACON
    assert_broken(lambda: reveals.check_beacon(b"{", OWN), ("schema", "beacon.json", ""))


@pytest.mark.parametrize(
    ("given", "round", "code", "words"),
    [
        (BEACON, PLAIN, "unexpected", "no time-lock"),
        (beacon(DUE + 1), OWN, "mismatch", f"locked to {DUE}"),
        (replace(beacon(DUE + 1), round=DUE), OWN, "signature", "did not sign"),
        (Beacon(DUE, "0" * 96), OWN, "signature", "did not sign"),
        (BEACON, USUAL, "signature", "did not sign"),
    ],
)
def test_any_other_beacon_is_refused(given, round, code, words):
    found = code, "beacon.json", words
    assert_broken(lambda: reveals.check_beacon(canonical.row(given), round), found)
