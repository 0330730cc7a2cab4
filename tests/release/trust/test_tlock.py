"""The time-lock's format, against drand's own vector and against its second implementation."""

import json
import os
import subprocess
import tarfile
from base64 import b64decode
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from io import BytesIO
from itertools import count
from pathlib import Path
from random import Random

import pytest
from helpers.proofs import CHAIN, NOON, assert_broken, beacon
from helpers.releases import DATA, needs_data
from msgspec import to_builtins
from msgspec.structs import replace
from py_arkworks_bls12381 import G2Point

from foreseal.builders.recipes import read_chain
from foreseal.release.trust import reveals, tlock
from foreseal.schemas.chains import QUICKNET, Beacon
from foreseal.schemas.recipe import Round
from foreseal.support import canonical
from foreseal.support.errors import InputError
from foreseal.workflows.demo.chain import OwnChain

OWN_CHAIN = OwnChain()
NODE_MODULES = Path(os.environ.get("FORESEAL_NODE_MODULES", "absent"))


@needs_data
def test_drands_own_ciphertext_opens_with_the_real_beacon_and_no_other():
    folder = DATA / "data/tlock"
    file = (folder / "hello-world.tle").read_bytes()
    beacon = canonical.parse_document((folder / "round-12040883.json").read_bytes(), Beacon)
    assert read_chain(folder / "quicknet-info.json") == QUICKNET
    assert tlock.locked_to(file) == (QUICKNET.chain_hash, beacon.round)
    assert tlock.is_signed(beacon, QUICKNET)
    assert tlock.decrypt(file, beacon) == b"hello world"
    assert tlock.decrypt(tlock.encrypt(b"ours", QUICKNET, beacon.round), beacon) == b"ours"
    assert not tlock.is_signed(replace(beacon, round=beacon.round + 1), QUICKNET)
    other = OWN_CHAIN.beacon(beacon.round)
    assert not tlock.is_signed(other, QUICKNET)
    with pytest.raises(ValueError, match="does not open it"):
        tlock.decrypt(file, other)


@pytest.mark.parametrize("size", [0, 1, 65_535, 65_536, 65_537, 131_072])
def test_a_file_opens_with_its_own_rounds_beacon_alone(size):
    data = Random(size).randbytes(size)
    file = tlock.encrypt(data, OWN_CHAIN.info, 7)
    assert tlock.decrypt(file, OWN_CHAIN.beacon(7)) == data
    with pytest.raises(ValueError, match="does not open it"):
        tlock.decrypt(file, OWN_CHAIN.beacon(8))


def test_any_changed_or_cut_file_is_refused():
    armoured = tlock.encrypt(bytes(70_000), OWN_CHAIN.info, 7)
    file, beacon = b64decode(b"".join(armoured.split(b"\n")[1:-2])), OWN_CHAIN.beacon(7)
    assert tlock.decrypt(file, beacon) == bytes(70_000)
    spoiled = [file[:n] + bytes([file[n] ^ 4]) + file[n + 1 :] for n in (*range(0, 350, 9), 69_000)]
    for each in (*spoiled, file[: -(70_000 - 65_536 + 16)], file[:-1], file + b"\0", b""):
        with pytest.raises(ValueError):
            tlock.decrypt(each, beacon)


def test_a_chain_whose_key_is_the_identity_signs_and_locks_nothing():
    chain = replace(OWN_CHAIN.info, public_key="c0" + "00" * 95)
    assert not tlock.is_signed(Beacon(7, "c0" + "00" * 47), chain)
    with pytest.raises(ValueError, match="locks nothing"):
        tlock.encrypt(b"secret", chain, 7)


def test_a_lock_is_to_the_first_round_at_or_after_its_time():
    genesis = datetime.fromtimestamp(QUICKNET.genesis_time, UTC)
    rounds = [QUICKNET.round_at(genesis + timedelta(seconds=s)) for s in (-9, 0, 0.001, 3, 4, 6, 7)]
    assert rounds == [1, 1, 2, 2, 3, 3, 4]


# The client is a plain object, so nothing is fetched.
SCRIPT = """
const fs = require("fs"), tlock = require("tlock-js");
const {chain, beacon} = JSON.parse(fs.readFileSync("given.json"));
const info = {...chain, hash: chain.chain_hash, schemeID: chain.scheme};
const randomness = require("crypto").createHash("sha256").update(Buffer.from(beacon.signature, "hex")).digest("hex");
const client = {options: {}, chain: () => ({info: async () => info}), get: async () => ({...beacon, randomness})};
(async () => {
  fs.writeFileSync("opened", await tlock.timelockDecrypt(fs.readFileSync("ours", "utf8"), client));
  fs.writeFileSync("theirs", await tlock.timelockEncrypt(beacon.round, fs.readFileSync("data"), client));
})();
"""


@pytest.mark.slow
@pytest.mark.parametrize("size", [1, 200_000])
def test_tlock_js_opens_ours_and_we_open_its(size, tmp_path):
    if not (NODE_MODULES / "tlock-js").is_dir():
        assert not os.environ.get("CI"), "CI must install tlock-js"
        pytest.skip("set FORESEAL_NODE_MODULES to a node_modules that has tlock-js")
    data, beacon = Random(size).randbytes(size), OWN_CHAIN.beacon(7)
    (tmp_path / "data").write_bytes(data)
    (tmp_path / "ours").write_bytes(tlock.encrypt(data, OWN_CHAIN.info, 7))
    (tmp_path / "given.json").write_text(
        json.dumps(to_builtins({"chain": OWN_CHAIN.info, "beacon": beacon}))
    )
    environment = os.environ | {"NODE_PATH": str(NODE_MODULES.resolve())}
    subprocess.run(["node", "-e", SCRIPT], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "opened").read_bytes() == data
    assert tlock.decrypt((tmp_path / "theirs").read_bytes(), beacon) == data


# Each rule of a time-lock, on a chain whose secret the test holds.

PLAIN, USUAL = Round(NOON, NOON), Round(NOON, NOON, reveals=NOON)
OWN, DUE = replace(USUAL, chain=CHAIN), 14_309_812
BEACON, NO_KEY = beacon(DUE), G2Point.identity().to_compressed_bytes().hex()
LOCK, CHUNK = "private.tle", 64 * 1024
PINNED = "e70a191e34b988ec24a7be64076f755cd1e9f301568bbd005e0ea9d28e981d5f"


def unarmoured(file):
    return b64decode(b"".join(file.splitlines()[1:-1]))


@pytest.mark.unit
@needs_data
def test_a_file_of_drands_own_tool_opens_with_quicknets_beacon():
    published = json.loads((DATA / "data/tlock/round-12040883.json").read_bytes())
    real = Beacon(published["round"], published["signature"])
    assert tlock.is_signed(real, QUICKNET)
    assert tlock.decrypt((DATA / "data/tlock/hello-world.tle").read_bytes(), real) == b"hello world"


@pytest.mark.unit
def test_the_bytes_of_a_lock_never_change(monkeypatch):
    """The hash is of our own output, from the code that opens drand's file above."""
    draws = count()
    monkeypatch.setattr(tlock.secrets, "token_bytes", lambda size: bytes([next(draws)]) * size)
    # Enough locks that some need a second attempt at their blinding.
    locks = [tlock.encrypt(bytes(size), CHAIN, DUE) for size in (CHUNK + 1, *range(12))]
    assert sha256(b"".join(locks)).hexdigest() == PINNED


@pytest.mark.unit
@pytest.mark.parametrize("size", [0, 1, CHUNK, CHUNK + 1])
def test_a_lock_opens_with_or_without_its_armour(size):
    file = tlock.encrypt(b"x" * size, CHAIN, DUE)
    assert tlock.locked_to(file) == (CHAIN.chain_hash, DUE)
    assert tlock.decrypt(file, BEACON) == tlock.decrypt(unarmoured(file), BEACON) == b"x" * size


FILE = tlock.encrypt(b"x" * (CHUNK + 1), CHAIN, DUE)


@pytest.mark.unit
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


@pytest.mark.unit
def test_a_round_locks_to_quicknet_unless_it_names_a_chain():
    assert [reveals.due(each) for each in (USUAL, OWN)] == [(QUICKNET, DUE), (CHAIN, DUE)]
    assert [reveals.has_own_chain(each) for each in (PLAIN, USUAL, OWN)] == [False, False, True]
    assert tlock.locked_to(reveals.lock({}, USUAL, None)) == (QUICKNET.chain_hash, DUE)


USELESS = replace(CHAIN, public_key=NO_KEY)


@pytest.mark.unit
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


@pytest.mark.unit
def test_files_come_out_of_a_lock_as_they_went_in():
    files = {"b": b"x" * 513, "a": b"", "é": b"y" * 512, "c": b"z"}
    lock = reveals.lock(files, OWN, CHAIN)
    assert reveals.unlock({LOCK: lock}, OWN, BEACON) == files
    assert tlock.decrypt(lock, BEACON) == tar(*((n, files[n], b"0") for n in sorted(files)))


def locked(data, chain=CHAIN, round=DUE):
    return {LOCK: tlock.encrypt(data, chain, round)}


@pytest.mark.unit
def test_a_name_that_is_not_utf8_comes_out_as_one_that_nobody_committed_to():
    assert reveals.unlock(locked(tar(("\udcff", b"", b"0"))), OWN, BEACON) == {"\ufffd": b""}


NEGATIVE = tarfile.TarInfo("a")
NEGATIVE.size = -1


@pytest.mark.unit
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


@pytest.mark.unit
def test_a_beacon_counts_if_the_chain_signed_that_very_round():
    assert reveals.check_beacon(canonical.row(BEACON), OWN) == BEACON
    assert_broken(lambda: reveals.check_beacon(b"{", OWN), ("schema", "beacon.json", ""))


@pytest.mark.unit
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
