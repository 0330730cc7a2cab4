"""The time-lock's format, against drand's own vector and against its second implementation."""

import json
import os
import subprocess
from base64 import b64decode
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

import pytest
from helpers.releases import DATA, needs_data
from msgspec import to_builtins
from msgspec.structs import replace

from foreseal.builders.recipes import read_chain
from foreseal.release.trust import tlock
from foreseal.schemas.chains import QUICKNET, Beacon
from foreseal.support import canonical
from foreseal.workflows.demo.chain import OwnChain

CHAIN = OwnChain()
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
    other = CHAIN.beacon(beacon.round)
    assert not tlock.is_signed(other, QUICKNET)
    with pytest.raises(ValueError, match="does not open it"):
        tlock.decrypt(file, other)


@pytest.mark.parametrize("size", [0, 1, 65_535, 65_536, 65_537, 131_072])
def test_a_file_opens_with_its_own_rounds_beacon_alone(size):
    data = Random(size).randbytes(size)
    file = tlock.encrypt(data, CHAIN.info, 7)
    assert tlock.decrypt(file, CHAIN.beacon(7)) == data
    with pytest.raises(ValueError, match="does not open it"):
        tlock.decrypt(file, CHAIN.beacon(8))


def test_any_changed_or_cut_file_is_refused():
    armoured = tlock.encrypt(bytes(70_000), CHAIN.info, 7)
    file, beacon = b64decode(b"".join(armoured.split(b"\n")[1:-2])), CHAIN.beacon(7)
    assert tlock.decrypt(file, beacon) == bytes(70_000)
    spoiled = [file[:n] + bytes([file[n] ^ 4]) + file[n + 1 :] for n in (*range(0, 350, 9), 69_000)]
    for each in (*spoiled, file[: -(70_000 - 65_536 + 16)], file[:-1], file + b"\0", b""):
        with pytest.raises(ValueError):
            tlock.decrypt(each, beacon)


def test_a_chain_whose_key_is_the_identity_signs_and_locks_nothing():
    chain = replace(CHAIN.info, public_key="c0" + "00" * 95)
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
    data, beacon = Random(size).randbytes(size), CHAIN.beacon(7)
    (tmp_path / "data").write_bytes(data)
    (tmp_path / "ours").write_bytes(tlock.encrypt(data, CHAIN.info, 7))
    (tmp_path / "given.json").write_text(
        json.dumps(to_builtins({"chain": CHAIN.info, "beacon": beacon}))
    )
    environment = os.environ | {"NODE_PATH": str(NODE_MODULES.resolve())}
    subprocess.run(["node", "-e", SCRIPT], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "opened").read_bytes() == data
    assert tlock.decrypt((tmp_path / "theirs").read_bytes(), beacon) == data
