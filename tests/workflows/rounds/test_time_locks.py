"""Entries that open by themselves. Each way to cheat has a test named after it."""

import json
import shutil
from base64 import b64decode

import pytest
from helpers.locked import REVEALS, Relay, public_line
from helpers.releases import edit_json, faults, make_open_release, sha256, toml, tree

import foreseal
from foreseal.release.reader import open_release
from foreseal.release.trust import reveals, tlock
from foreseal.schemas.chains import QUICKNET
from foreseal.support import canonical
from foreseal.workflows.demo.chain import OwnChain


def lock_of(locked, data, later=0):
    return tlock.encrypt(data, locked.chain.info, locked.chain.info.round_at(REVEALS) + later)


def test_a_team_that_vanishes_is_revealed_and_scored_from_the_command_line(locked, tsa, cli):
    receipt, opened, trust = locked.home / "red", locked.home / "opened", ["--trust", tsa.root]
    entry = [locked.release, locked.forecast, "--team", "red", "--key", locked.key("red")]
    result = cli(
        "submit", *entry, "-o", receipt, "--inbox", locked.inbox, "--chain", locked.info, *tsa.flags
    )
    assert (result.code, "Time-locked until 2099-01-04" in result.out) == (0, True)
    private = tree(receipt / "private")
    shutil.rmtree(receipt)
    close = ["close", locked.release, "--inbox", locked.inbox, "--key", locked.organiser]
    assert cli(*close, "-o", locked.roster, *tsa.flags).code == 0
    reveal = ["reveal", locked.release, locked.roster, "-o", opened, *trust]
    assert (result := cli(*reveal)).code == 3 and "stay locked until" in result.err
    assert "opened 1 team of 2099H1: red" in cli(*reveal, "--beacon", locked.beacon).out
    assert tree(opened / "red/private") == private

    resolved = locked.resolve()
    assert cli("verify", resolved, *trust).code == 0
    # The release keeps the beacon, so its own copy of the public part is enough for good.
    for each in (opened / "red", resolved / "rosters/2099H1/commitments/red"):
        report = cli("score", resolved, each, "--json", *trust).json
        assert (report["timing"], report["receipt"]["revealed"]) == ("prospective", "lock")
        assert report["receipt"]["authenticated"]
        assert "not drand's quicknet" in report["receipt"]["warnings"][0]


def test_nothing_public_tells_more_of_a_forecast_than_its_size(locked):
    other = locked.home / "other.jsonl"
    foreseal.run(locked.release, "uniform", other, scope="round-2099H1")
    receipts = [
        locked.submit("red", "first"),
        locked.submit("red", "again"),
        locked.submit("red", forecast=other),
    ]
    commitments = [json.loads((each / "public/commitment.json").read_bytes()) for each in receipts]
    # The same forecast twice differs in exactly what two forecasts differ in.
    for each in commitments[1:]:
        assert {key for key in each if each[key] != commitments[0][key]} == {
            "made",
            "private",
            "lock",
        }
    bodies = [
        b64decode(b"".join((each / "public/private.tle").read_bytes().split(b"\n")[1:-2]))
        for each in receipts
    ]
    assert (
        sum(a == b for a, b in zip(bodies[0][400:], bodies[1][400:], strict=True))
        < len(bodies[0]) / 100
    )
    public = b"".join([*tree(locked.inbox).values(), *bodies])
    for name, data in tree(receipts[0] / "private").items():
        assert sha256(receipts[0] / "private" / name).encode() not in public or name == "SHA256SUMS"
        assert data[-32:] not in public
    assert b"forecast.jsonl" not in public


def test_a_ciphertext_of_another_forecast_is_forfeited(locked):
    honest, cheat, spare = (
        locked.submit("red"),
        locked.submit("blue"),
        locked.submit("blue", "spare"),
    )
    locked.relock(cheat, (spare / "public/private.tle").read_bytes())
    locked.close(honest, cheat)
    report = locked.reveal()
    assert (report.opened, list(report.forfeited)) == (("red",), ["blue"])
    assert "not the one that was committed to" in report.forfeited["blue"]
    assert not (locked.home / "opened/blue/private").exists()
    assert locked.judge(locked.home / "opened/blue").revealed == "forfeited"


def test_a_lock_swapped_after_the_stamp(locked):
    receipt, spare = locked.submit("red"), locked.submit("red", "spare")
    shutil.copy(spare / "public/private.tle", receipt / "public")
    assert faults(locked.judge(receipt, roster=None)) == {("mismatch", "public/private.tle")}


@pytest.mark.parametrize("cheat", ["later round", "other chain", "no lock"])
def test_an_entry_locked_to_a_later_round_is_refused_and_else_forfeited(locked, cheat, monkeypatch):
    honest, receipt = locked.submit("red"), locked.submit("blue")
    packed = tlock.decrypt(
        (receipt / "public/private.tle").read_bytes(), locked.chain.beacon_at(REVEALS)
    )
    if cheat == "no lock":
        edit_json(receipt / "public/commitment.json", lambda each: each.pop("lock"))
        locked.sign(receipt / "public/commitment.json", "blue")
    else:
        locked.relock(
            receipt,
            lock_of(locked, packed, 1)
            if cheat == "later round"
            else tlock.encrypt(packed, QUICKNET, 9),
        )
    [reason] = locked.close(honest, receipt, output=locked.home / "strict").refused.values()
    assert {
        "later round": "locked to beacon",
        "other chain": "another chain",
        "no lock": "has no lock",
    }[cheat] in reason

    monkeypatch.setattr("foreseal.release.trust.receipts.lock_fault", lambda *_: None)
    locked.close(honest, receipt)  # by an organiser who lets it through
    assert reason in locked.reveal().forfeited["blue"]


@pytest.mark.parametrize("content", [b"rubbish" * 100, b""])
def test_a_rubbish_lock_revealed_by_hand(locked, content):
    receipt = locked.submit("red")
    locked.relock(receipt, lock_of(locked, content))
    locked.close(receipt)
    before = locked.judge(receipt)
    assert (before.timing, before.revealed) == ("prospective", "hand")
    assert any("provisional" in each for each in before.warnings)
    after = locked.judge(receipt, beacon=locked.beacon)
    assert (after.verdict, after.timing, after.revealed, after.team) == (
        "failed",
        None,
        "forfeited",
        "red",
    )
    locked.reveal()
    with pytest.raises(foreseal.CheckError, match=r"private\.tle"):
        foreseal.score(locked.resolve(), receipt, **locked.trust)


def test_a_lock_of_an_invalid_forecast_is_forfeited(locked):
    receipt = locked.submit("red")
    (receipt / "private/forecast.jsonl").write_text('{"id": "nothing"}\n')
    foreseal.seal(receipt / "private")
    edit_json(
        receipt / "public/commitment.json",
        lambda each: each.update(private=sha256(receipt / "private/SHA256SUMS")),
    )
    round = open_release(locked.release).recipe.rounds["2099H1"]
    locked.relock(receipt, reveals.lock(tree(receipt / "private"), round, locked.chain.info))
    locked.close(receipt)
    assert "no question 'nothing'" in locked.reveal().forfeited["red"]


def test_a_forged_beacon_opens_nothing_and_forfeits_nobody(locked):
    receipt = locked.submit("red")
    locked.close()
    number, forged = locked.chain.info.round_at(REVEALS), locked.home / "forged.json"
    for beacon, cause in (
        (OwnChain().beacon(number), "did not sign it"),
        (locked.chain.beacon(number - 1), "are locked to"),
    ):
        forged.write_bytes(canonical.document(beacon))
        with pytest.raises(foreseal.CheckError, match=cause):
            locked.reveal(beacon=forged)
        assert not (locked.home / "opened").exists()
        report = locked.judge(receipt, beacon=forged)
        assert (report.verdict, report.revealed) == ("failed", None)
    shutil.copy(forged, locked.roster / "beacon.json")
    with pytest.raises(foreseal.CheckError, match=r"beacon\.json"):
        locked.resolve()


def test_a_relay_is_believed_only_if_its_beacon_verifies(locked):
    locked.submit("red")
    locked.close()
    with Relay(locked.chain).running() as relay:
        for relay.reply in (
            (503, b""),
            (200, b"<html>"),
            (200, canonical.row(OwnChain().beacon_at(REVEALS))),
        ):
            with pytest.raises(foreseal.IncompleteError, match="no relay gave beacon"):
                locked.reveal(beacon=relay.url)
        relay.reply = None
        assert locked.reveal(beacon=relay.url).opened == ("red",)


def test_a_maintainers_own_chain_is_refused_unless_the_team_names_it(locked, tmp_path):
    with pytest.raises(foreseal.InputError, match="can read entries early"):
        locked.submit("red", chain=None)
    (tmp_path / "other.json").write_bytes(canonical.document(OwnChain().info))
    with pytest.raises(foreseal.InputError, match="not the chain that this round locks to"):
        locked.submit("red", chain=tmp_path / "other.json")

    # Its own key, under quicknet's hash and name.
    disguised = json.loads(canonical.row(QUICKNET)) | {"public_key": locked.chain.info.public_key}
    (tmp_path / "other.json").write_text(json.dumps(disguised))
    rules = toml({"reveals": "2099-01-04T00:00:00Z", "chain": str(tmp_path / "other.json")})
    locked.release = make_open_release(tmp_path / "disguised", rules)
    with pytest.raises(foreseal.InputError, match="can read entries early"):
        locked.submit("red", chain=None)
    assert not tree(locked.inbox) and not (tmp_path / "red").exists()

    locked.release = make_open_release(tmp_path / "quicknet", "reveals = 2099-01-04T00:00:00Z")
    lock = (locked.submit("red", chain=None) / "public/private.tle").read_bytes()
    assert tlock.locked_to(lock) == (
        QUICKNET.chain_hash,
        (REVEALS.timestamp() - 1692803367) / 3 + 1,
    )


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("reveals = 2099-01-03T00:00:00Z", "must not be before the round closes"),
        ('organiser = "SHA256:abc"', "is not a public SSH key"),
        ('reveals = 2099-01-04T00:00:00Z\nchain = "absent.json"', "absent.json"),
    ],
)
def test_a_round_with_unusable_keys_is_not_built(tmp_path, rules, cause):
    with pytest.raises(foreseal.InputError, match=cause):
        make_open_release(tmp_path, rules)


def test_the_next_round_takes_the_last_ones_keys(locked):
    papers, organiser = locked.folder / "inputs/papers.jsonl", public_line(locked.organiser)
    options = {"sources": [papers], "until": "2099-06-01", "version": "2", "open": "2099H2"}
    foreseal.resolve(
        locked.release,
        locked.home / "next",
        rules={"inbox": "hf://datasets/a/b"},
        key=locked.organiser,
        **options,
    )
    round = open_release(locked.home / "next").recipe.rounds["2099H2"]
    assert (round.organiser, round.chain, round.inbox) == (
        organiser,
        locked.chain.info,
        "hf://datasets/a/b",
    )
    assert round.reveals == round.closes
