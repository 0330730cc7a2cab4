"""Names held by keys, the organiser's roster, and entries as people hand them in."""

import io
import json
import re
import shutil
import tarfile
from random import Random

import pytest
from helpers.hub import GUEST_TOKEN, Refusal
from helpers.locked import zipped
from helpers.releases import edit_json, faults, make_release, some_papers, tree
from helpers.rounds import Round

import foreseal
from foreseal.release.hub.repository import Hub
from foreseal.release.trust.ssh_keygen import make_signature
from foreseal.support import limits

INBOX = "hf://datasets/org/entries"


def check(locked, *rosters, **options):
    return foreseal.verify_roster(
        rosters or [locked.roster], release=locked.release, **locked.trust, **options
    )


def test_a_roster_without_the_organisers_key_does_not_count(locked):
    receipt = locked.submit("red")
    for key in (None, locked.key("red")):
        with pytest.raises(foreseal.InputError, match="only if its organiser"):
            locked.close(key=key)
    locked.close()
    assert locked.judge(receipt).timing == "prospective"
    for spoil in (
        lambda file: locked.sign(file, "red"),
        lambda file: file.with_suffix(".json.sig").unlink(),
    ):
        spoil(locked.roster / "roster.json")
        report = locked.judge(receipt)
        assert (report.timing, report.authenticated) == ("unregistered", False)
        assert any("did not sign the roster" in each for each in report.warnings)
        assert check(locked).verdict == "failed"
        with pytest.raises(foreseal.CheckError, match="did not sign the roster"):
            locked.resolve()


def test_two_signed_rosters_shown_together_fail(locked, cli):
    red, blue, second = locked.submit("red"), locked.submit("blue"), locked.home / "second"
    locked.close(red, blue)
    locked.close(red, output=second)
    for alone in (check(locked), check(locked, second)):
        assert (alone.verdict, alone.findings) == ("incomplete", ())
        assert "--inbox" in alone.not_checked[0]
    result = cli(
        "verify-roster",
        locked.roster,
        second,
        "--release",
        locked.release,
        "--trust",
        locked.tsa.root,
    )
    assert (result.code, "signed several rosters" in result.out) == (1, True)
    with pytest.raises(foreseal.CheckError, match="signed several rosters"):
        locked.resolve(locked.roster, second)
    report = locked.judge(red, release=locked.resolve(), roster=second)
    assert faults(report) == {("signature", f"{second}/roster.json")}


def test_a_timely_entry_left_off_is_reported(locked):
    locked.submit("red")
    blue = locked.submit("blue")
    locked.close()
    assert (report := check(locked, inbox=locked.inbox)) and report.derived

    # The organiser drops blue, and at first admits to having read its entry.
    edit_json(locked.roster / "roster.json", lambda roster: roster["entries"].pop(0))
    locked.sign(locked.roster / "roster.json", "organiser")
    report = check(locked, inbox=locked.inbox)
    assert (report.verdict, report.left_off) == ("failed", ("blue",))
    assert any("it was left off" in each for each in locked.judge(blue).warnings)

    edit_json(locked.roster / "roster.json", lambda roster: roster.pop("inbox"))
    locked.sign(locked.roster / "roster.json", "organiser")
    report = check(locked, inbox=locked.inbox)
    assert (report.verdict, report.left_off) == ("incomplete", ("blue",))


def test_an_entry_that_never_was_in_the_inbox_is_reported(locked):
    (locked.home / "elsewhere").mkdir()
    locked.close(locked.submit("red"), locked.submit("friend", inbox=locked.home / "elsewhere"))
    assert (
        "the entry of friend is not in the inbox" in check(locked, inbox=locked.inbox).not_checked
    )


def test_a_copied_commitment_signed_by_another_key(locked):
    receipt = locked.submit("red")
    copy = shutil.copytree(receipt / "public", locked.inbox / "a-copy")
    signature, _ = make_signature((copy / "commitment.json").read_bytes(), locked.key("thief"))
    (copy / "commitment.json.sig").write_bytes(signature)
    stripped = shutil.copytree(receipt / "public", locked.inbox / "a-stripped-copy")
    (stripped / "commitment.json.sig").unlink()
    report = locked.close()
    assert [("it names the key" in each) for each in report.refused.values()] == [True, True]
    assert report.teams == ("red",) and locked.judge(receipt).authenticated


def tarred(files, mode="w:gz"):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=mode) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


def test_entries_as_people_hand_them_in(locked):
    receipt = locked.submit("red", inbox=locked.home)
    whole = {f"Desktop/receipt/{name}": data for name, data in tree(receipt).items()}
    (locked.inbox / "Red Team.ZIP").write_bytes(zipped(whole | {"__MACOSX/._receipt": b"x"}))
    assert locked.close().teams == ("red",)
    assert not any("forecast" in name for name in tree(locked.roster))
    resolved, forms = locked.resolve(), locked.home / "forms"
    shutil.copytree(receipt, forms / "deeper/receipt")
    (forms / "receipt.tar.gz").write_bytes(tarred(whole))
    (forms / "private.zip").write_bytes(zipped(tree(receipt / "private")))
    expected = foreseal.score(resolved, receipt, **locked.trust)
    assert expected.timing == "prospective"
    for each in (*forms.iterdir(), locked.inbox / "Red Team.ZIP", receipt / "private"):
        assert foreseal.score(resolved, each, **locked.trust) == expected
    with pytest.raises(foreseal.InputError, match="private/ alone, and no roster here lists red"):
        locked.judge(receipt / "private", roster=None)


def test_an_archive_that_climbs_out_or_unpacks_too_large_stops_nobody(locked):
    public = tree(locked.submit("red") / "public")
    (locked.inbox / "climbs.zip").write_bytes(zipped(public | {"../../escaped": b"x"}))
    (locked.inbox / "absolute.tar").write_bytes(
        tarred(public | {f"{locked.home}/escaped": b"x"}, "w")
    )
    (locked.inbox / "bomb.tgz").write_bytes(
        tarred(public | {"private.tle": bytes(limits.HAND_IN_BYTES + 1)})
    )
    (locked.inbox / "cut.zip").write_bytes(zipped(public)[:-40])
    (locked.inbox / "link").mkdir()
    (locked.inbox / "link/commitment.json").symlink_to(locked.home / "red/private/provenance.json")
    report = locked.close()
    causes = {
        "climbs.zip": "leads out",
        "absolute.tar": "leads out",
        "bomb.tgz": "for a file of its size",
        "link/commitment.json": "it is a link",
        "cut.zip": "damaged",
    }
    assert {name: cause in report.refused[name] for name, cause in causes.items()} == dict.fromkeys(
        report.refused, True
    )
    assert report.teams == ("red",)
    assert not [*locked.home.rglob("escaped"), *locked.home.parent.glob("escaped")]


def test_swollen_entries_cannot_crowd_out_the_others(locked, monkeypatch):
    small, swollen = locked.submit("red"), locked.submit("blue")
    lock = (swollen / "public/private.tle").read_bytes()
    locked.relock(swollen, lock + b"\n" * 100_000)
    monkeypatch.setattr(limits, "ROSTER_BYTES", 125_000)
    report = locked.close(small, swollen)
    assert (report.teams, "smaller entries fill it" in report.refused[str(swollen)]) == (
        ("red",),
        True,
    )


def test_a_padded_copy_cannot_make_a_rivals_entry_the_largest(locked):
    public = locked.submit("red") / "public"
    copy = shutil.copytree(public, locked.inbox / "a-copy")
    (copy / "commitment.json.sig").write_bytes(
        (public / "commitment.json.sig").read_bytes() + b" " * 99_999
    )
    locked.close()
    assert tree(locked.roster / "commitments/red") == tree(public)


def test_no_damage_to_a_hand_in_stops_the_close(locked):
    public, random = tree(locked.submit("red") / "public"), Random(0)
    for number in range(60):
        name = random.choice(sorted(public))
        start = random.randrange(len(public[name]))
        junk = random.choice([b"", b"\xff\0", b"[" * 999, b"9" * 999, b'"', random.randbytes(9)])
        spoiled = public[name][:start] + junk + public[name][start + random.choice([1, 40, 9999]) :]
        (locked.inbox / f"{number}.zip").write_bytes(zipped(public | {name: spoiled}))
    report = locked.close()
    assert report.teams == ("red",) and len(report.refused) > 20
    assert locked.reveal().opened == ("red",)


def test_a_failed_hand_in_keeps_the_receipt_and_the_same_command_goes_on(locked, hub, monkeypatch):
    Hub("org/entries").create(private=False)
    monkeypatch.setenv("HF_TOKEN", GUEST_TOKEN)

    def down():
        raise Refusal(503)

    hub.before["commit"] = down
    with pytest.raises(foreseal.IncompleteError, match="stamped and kept, but not handed in"):
        locked.submit("red", inbox=INBOX)
    frozen, repo = tree(locked.home / "red"), hub.repos["org/entries"]
    hub.before.clear()
    for _ in range(2):
        assert tree(locked.submit("red", inbox=INBOX)) == frozen
    proposed = {
        name.split("/", 3)[3]: data
        for name, (data, _) in repo.files("refs/pr/1").items()
        if "/" in name
    }
    assert (len(repo.requests), proposed) == (1, tree(locked.home / "red/public"))
    with pytest.raises(foreseal.InputError, match="receipt of another forecast, team or key"):
        locked.submit("red", key="blue", inbox=INBOX)

    assert locked.close(inbox=INBOX).teams == ("red",)
    assert (
        json.loads((locked.roster / "roster.json").read_bytes())["inbox"]["commit"]
        == repo.branches["main"]
    )
    assert check(locked, inbox=INBOX)


def test_submit_refuses_before_it_freezes(locked):
    for options, cause in (
        ({"inbox": None}, "names no inbox"),
        ({"inbox": locked.home / "typo"}, "no such folder"),
    ):
        with pytest.raises(foreseal.InputError, match=cause):
            locked.submit("red", **options)
    with pytest.raises(foreseal.InputError, match="the team name"):
        locked.submit("nul", key="red")
    assert not (locked.home / "red").exists()


def test_freeze_needs_no_round_when_only_one_can_still_be_entered(tsa, tmp_path):
    release = make_release(
        tmp_path,
        some_papers(range(2097, 2100)),
        corpus={"from": "2097-01-01", "until": "2098-12-01"},
        attention={"periods": ["2098H1", "2098H2", "2099H1"]},
        tail="[rounds.2098H2]\ndeadline = 2020-01-01T00:00:00Z\n[rounds.2099H1]\n",
    )
    foreseal.run(release, "uniform", tmp_path / "forecast.jsonl", scope="round-2099H1")
    assert Round(release, tmp_path, tsa).close().period == "2099H1"


def test_a_squatter_shuts_nobody_out_and_both_locks_open(locked):
    with locked.tsa.at("2098-12-10 00:00:00"):
        squatter = locked.submit("red", "squatter", key="thief")
    locked.submit("red", "first")
    last = locked.submit("red", "last")
    report = locked.close()
    assert list(report.refused.values()) == ["the team signed a later commitment"]
    assert [re.fullmatch(r"red\.[0-9a-f]{16}", each) is not None for each in report.teams] == [
        True
    ] * 2
    assert check(locked, inbox=locked.inbox)
    assert locked.reveal().opened == report.teams
    for each in map(locked.judge, (last, squatter, last / "private")):
        assert (each.timing, each.authenticated) == ("prospective", False)
        assert "another key has entered under this name too" in each.warnings[0]


def test_a_key_keeps_its_name_by_an_earlier_roster_that_the_release_lacks(locked):
    locked.submit("red")
    locked.close()
    options = {"sources": [locked.folder / "inputs/papers.jsonl"], "until": "2099-07-01"}
    release = locked.home / "next"
    foreseal.resolve(
        locked.release, release, version="2", open="2099H2", key=locked.organiser, **options
    )
    locked.release, locked.forecast = release, locked.home / "next.jsonl"
    foreseal.run(release, "ewma", locked.forecast, scope="round-2099H2")
    own, renamed = locked.submit("red", "again"), locked.submit("blue", key="red")
    report = locked.close(own, renamed, output=locked.home / "second", earlier=[locked.roster])
    assert (report.teams, list(report.refused)) == (("red",), [str(renamed)])


def test_a_release_of_papers_can_take_a_roster_without_new_papers(locked):
    locked.submit("red")
    locked.close()
    child = locked.home / "child"
    options = {"version": "2", "rosters": [locked.roster], "key": locked.organiser, **locked.trust}
    foreseal.resolve(locked.release, child, **options)
    assert foreseal.verify(child, **locked.trust)
    assert tree(child / "corpora") == tree(locked.release / "corpora")
    assert tree(child / "rosters/2099H1") == tree(locked.roster)
