"""Each rule of a receipt and a roster, on files in memory that break it alone."""

from datetime import timedelta

import pytest
from helpers.authority import pem
from helpers.pledges import (
    CLOSES,
    OPENED,
    RELEASE,
    commitment,
    open_rounds,
    pledge,
    public,
    register,
    roster,
)
from helpers.proofs import (
    CHAIN,
    NOON,
    OWN_SIGNER,
    ROOT,
    SECOND,
    SIGNER,
    STRANGER,
    Key,
    assert_broken,
    beacon,
    token,
)

from foreseal.release.bundles import under
from foreseal.release.checksums import sha256
from foreseal.release.trust import receipts
from foreseal.release.trust.receipts import counting_roster, entry_of, is_authenticated, timing
from foreseal.release.trust.signatures import Signers
from foreseal.schemas.rounds import Provenance, RosterEntry
from foreseal.support import canonical
from foreseal.support.errors import IncompleteError

KEY, OTHER = Key(1), Key(2)
SIGNERS = Signers(((KEY.fingerprint, "red"),))
FILE, SIGNATURE, STAMP = "commitment.json", "commitment.json.sig", "stamps/a.tsr"
RED, SIGNED = public(), public(signed=KEY)
NAMING = public(signed=KEY, key=KEY.fingerprint)
CLAIMED = {SIGNATURE: KEY.claim()}


def crlf(files, name):
    return files | {name: files[name].replace(b"\n", b"\r\n")}


def without(files, name):
    return {each: data for each, data in files.items() if each != name}


def stored(files, name=FILE):
    """A file with its one stamp, as they are kept."""
    stem = f"stamps/{sha256(files[STAMP])[:16]}"
    return {name: files[name], f"{stem}.tsr": files[STAMP], f"{stem}.pem": pem(SIGNER, ROOT)}


def private(team="red", **changes):
    owner = canonical.document(Provenance(1, RELEASE, "r", team, "1", {}, {}))
    files = {"forecast.jsonl": b"rows\n", "provenance.json": owner, "salt": b"salt"} | changes
    sums = "".join(f"{sha256(data)}  {name}\n" for name, data in files.items())
    return files | {"SHA256SUMS": sums.encode()}


def reveal(files, committed=None):
    sums = (committed or files)["SHA256SUMS"]
    return receipts.check_private(files, commitment(private=sha256(sums)))


def test_the_files_that_were_committed_to_give_the_forecast():
    assert reveal(private()) == b"rows\n"


@pytest.mark.parametrize(
    ("files", "found"),
    [
        (private(salt=b"other"), ("mismatch", "SHA256SUMS", "not the one that was committed to")),
        (crlf(private(), "SHA256SUMS"), ("line-endings", "SHA256SUMS", "CRLF")),
        (crlf(private(), "forecast.jsonl"), ("line-endings", "forecast.jsonl", "CRLF")),
        (private() | {"salt": b"other"}, ("mismatch", "salt", "changed after the freeze")),
        (private() | {"more": b""}, ("unexpected", "more", "not committed to")),
        (without(private(), "salt"), ("missing", "salt", "not there")),
    ],
)
def test_other_files_than_were_committed_to_are_refused(files, found):
    assert_broken(lambda: reveal(files, private()), found)


def test_files_that_were_committed_to_must_be_the_teams_three():
    assert_broken(lambda: reveal(private(more=b"")), ("bad-manifest", "SHA256SUMS", "must list"))
    assert_broken(lambda: reveal(private("blue")), ("mismatch", "provenance.json", "another team"))
    both = private(more=b"") | {"salt": b"other", "extra": b""}
    found = (
        ("bad-manifest", "SHA256SUMS", ""),
        ("mismatch", "salt", ""),
        ("unexpected", "extra", ""),
    )
    assert_broken(lambda: reveal(both), *found)


def test_a_pledge_keeps_only_what_held():
    files = public(signed=KEY, key=KEY.fingerprint, lock=sha256(b"lock")) | {"private.tle": b"lock"}
    odd = {"stamps/odd.tsr": token(files[FILE], signer=STRANGER)}
    found = pledge(odd | files | {"stamps/bad.tsr": b"", "outside.tsr": b"", "notes": b""})
    assert (found.hash, found.round) == (sha256(files[FILE]), open_rounds()[RELEASE, "r"].round)
    assert (found.key, found.claim, found.unchecked) == (KEY.fingerprint, None, odd)
    assert found.files == stored(files) | {SIGNATURE: files[SIGNATURE], "private.tle": b"lock"}
    assert [each.split(":")[0] for each in found.warnings] == ["stamps/odd.tsr", "stamps/bad.tsr"]


def test_a_signature_that_cannot_be_checked_is_a_claim_and_no_key():
    found = pledge(NAMING | CLAIMED)
    assert (found.key, found.claim.key, found.unchecked) == (None, KEY.fingerprint, CLAIMED)
    assert found.warnings == (f"{SIGNATURE}: {found.claim}",)
    assert found.files == stored(NAMING)


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({FILE: b"{"}, ("schema", FILE, "")),
        ({FILE: b"{}"}, ("schema", FILE, "")),
        (public(period="t"), ("lineage", FILE, "with t open")),
        (public(release="sha256:" + "b" * 64), ("lineage", FILE, "not this release")),
        (public(by=OPENED - SECOND), ("stamp", STAMP, "existed by 2024-12-31T11:59:59Z")),
        (RED | {STAMP: token(b"other"), "stamps/b.tsr": token(RED[FILE], signer=STRANGER)}, ("stamp", STAMP, "other bytes")),
        (crlf(RED, FILE) | {"stamps/b.tsr": RED[STAMP]}, ("line-endings", FILE, "CRLF")),
        (crlf(public(authority=STRANGER), FILE), ("line-endings", FILE, "CRLF")),
        (crlf(SIGNED, FILE) | {STAMP: token(crlf(SIGNED, FILE)[FILE])}, ("line-endings", FILE, "CRLF")),
        (RED | {SIGNATURE: KEY.sign(b"other")}, ("signature", SIGNATURE, "not a signature of these bytes")),
        (without(NAMING, SIGNATURE), ("signature", FILE, "but it is not signed")),
        (NAMING | {SIGNATURE: OTHER.sign(NAMING[FILE])}, ("signature", FILE, OTHER.fingerprint)),
        (NAMING | {SIGNATURE: OTHER.claim()}, ("signature", FILE, OTHER.fingerprint)),
        (public(lock=sha256(b"a\n")), ("missing", "private.tle", "not there")),
        (public(lock=sha256(b"a\n")) | {"private.tle": b"b"}, ("mismatch", "private.tle", "not the one")),
        (public(lock=sha256(b"a\n")) | {"private.tle": b"a\r\n"}, ("line-endings", "private.tle", "CRLF")),
    ],
)  # fmt: skip
def test_an_unsound_public_part_is_refused(files, found):
    assert_broken(lambda: pledge(files), found)


def test_line_ends_are_blamed_on_the_stamp_that_had_them_changed():
    sound = token(RED[FILE], facts={"serial_number": ord("\n")})
    assert_broken(
        lambda: pledge(crlf(RED | {STAMP: sound}, STAMP)), ("line-endings", STAMP, "CRLF")
    )


def test_a_later_format_is_not_called_wrong():
    with pytest.raises(IncompleteError, match=r"commitment\.json: it has format 3"):
        pledge({FILE: b'{"format": 3}'})


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"by": OPENED}, "prospective"),
        ({"by": NOON}, "prospective"),
        ({"by": NOON + SECOND}, "late"),  # it states the deadline itself, give or take a second
        ({"authority": STRANGER}, "unproven"),
    ],
)
def test_a_stamp_with_its_accuracy_must_meet_the_deadline(options, expected):
    found = pledge(files := public(**options))
    assert timing(found, register(roster(red=files))) == expected
    assert found.is_timely == (expected == "prospective")


@pytest.mark.parametrize("name", [FILE, "roster.json"])
def test_a_built_in_root_is_preferred_among_the_stamps_that_are_in_time(name):
    files, check = (RED, pledge) if name == FILE else (roster(), register)
    assert check(
        files | {"stamps/b.tsr": token(files[name], OPENED, OWN_SIGNER)}
    ).stamp.root.built_in


def test_a_register_keeps_only_what_held():
    rules = {"organiser": OTHER.line, "reveals": CLOSES, "chain": CHAIN}
    files, opener = roster(signed=OTHER, red=RED | {"notes": b""}), beacon(CHAIN.round_at(CLOSES))
    found = register(files | {"beacon.json": canonical.row(opener)}, **rules)
    assert (found.key, found.beacon, found.void) == (OTHER.fingerprint, opener, None)
    assert (found.hash, found.pledges) == (sha256(files["roster.json"]), (pledge(RED, **rules),))
    assert found.files == stored(files, "roster.json") | under("commitments/red", stored(RED)) | {
        "roster.json.sig": files["roster.json.sig"],
        "beacon.json": canonical.document(opener),
    }


@pytest.mark.parametrize(
    ("options", "organiser", "void", "is_disqualified"),
    [
        ({}, None, None, False),
        ({"signed": KEY}, KEY.line, None, False),
        ({"by": CLOSES + SECOND}, None, "after the round closed", True),
        ({"authority": STRANGER}, None, "time is unproven", False),
        ({"authority": STRANGER}, KEY.line, "did not sign", True),
        ({"signed": OTHER}, KEY.line, "did not sign", True),
    ],
)
def test_a_roster_counts_if_the_organiser_stamped_it_by_the_close(
    options, organiser, void, is_disqualified
):
    found = register(roster(red=RED, **options), organiser=organiser)
    assert void in found.void if void else found.void is None
    assert found.is_disqualified == is_disqualified
    assert timing(pledge(RED), found) == ("unregistered" if void else "prospective")


def test_only_the_very_commitment_that_a_roster_lists_is_registered():
    assert timing(pledge(public(made=NOON)), register(roster(red=RED))) == "unregistered"
    assert timing(pledge(RED), None) == "unregistered"


def edited(files, old, new):
    message = files["roster.json"].replace(old, new)
    return files | {"roster.json": message, STAMP: token(message)}


UNLISTED = "mismatch", "commitments/red", "not the commitment that the roster lists"


@pytest.mark.parametrize(
    ("files", "found"),
    [
        (roster(authenticated=True, red=RED), UNLISTED),
        (roster(red=public(period="s")), UNLISTED),
        (roster(red=public("blue")), UNLISTED),
        (roster(authenticated=True, keys={"red": OTHER.fingerprint}, red=SIGNED), UNLISTED),
        (roster(red=RED | {STAMP: b""}), ("stamp", f"commitments/red/{STAMP}", "")),
        (roster(by=OPENED - SECOND), ("stamp", STAMP, "existed by")),
        (edited(roster(), b'"r"', b'"t"'), ("lineage", "roster.json", "with t open")),
        (edited(roster(red=RED, blue=RED), b"blue", b"red"), ("schema", "roster.json", "a team twice")),
    ],
    ids=["an unsigned entry", "another round's entry", "another team's", "another key's", "an unsound entry", "too early", "not open", "twice"],
)  # fmt: skip
def test_an_unsound_roster_is_refused(files, found):
    assert_broken(lambda: register(files), found)


def test_a_roster_that_rests_on_a_claim_is_incomplete():
    with pytest.raises(IncompleteError, match="signature of red: its algorithm"):
        register(roster(keys={"red": KEY.fingerprint}, red=NAMING | CLAIMED))
    with pytest.raises(IncompleteError, match=r"roster\.json\.sig: its algorithm"):
        register(roster() | {"roster.json.sig": KEY.claim()})
    assert register(roster(red=RED | CLAIMED)).void is None


def test_without_signers_an_entry_has_only_the_key_that_it_names():
    hash = sha256(RED[FILE])
    assert entry_of(pledge(SIGNED), False) == RosterEntry("red", hash, None)
    assert entry_of(pledge(RED | CLAIMED), True) == RosterEntry("red", hash, KEY.fingerprint)


def test_the_releases_own_roster_counts_and_another_is_refused():
    own, copy, other = register(roster()), register(roster()), register(roster(red=RED))
    assert counting_roster("r", own, copy) is counting_roster("r", None, own) is own
    assert counting_roster("r", own) is own
    assert_broken(lambda: counting_roster("r", own, other), ("mismatch", "roster.json", "another"))
    for pair in ((own, None), (None, own)):
        found = "mismatch", "roster.json", "of r, not of s"
        assert_broken(lambda pair=pair: counting_roster("s", *pair), found)


def test_an_organiser_who_signs_two_rosters_leaves_none():
    one, two = (register(roster(signed=KEY, **t), organiser=KEY.line) for t in ({}, {"red": RED}))
    found = "signature", "roster.json", f"{one.hash} and {two.hash}"
    assert_broken(lambda: counting_roster("r", one, two), found)
    unsigned = register(roster(red=RED), organiser=KEY.line)
    assert_broken(lambda: counting_roster("r", one, unsigned), ("mismatch", "roster.json", ""))


def test_with_signers_only_the_teams_own_signature_will_do():
    receipts.require_signed(pledge(SIGNED), SIGNERS)
    with pytest.raises(IncompleteError, match="cannot be checked"):
        receipts.require_signed(pledge(RED | CLAIMED), SIGNERS)
    for files, end in (
        (RED, "for red signed it"),
        (public("blue") | CLAIMED, "for blue signed it"),
        (public("blue", signed=KEY), f"for blue signed it; it is signed by {KEY.fingerprint}"),
    ):
        with pytest.raises(receipts.Broken) as caught:
            receipts.require_signed(pledge(files), SIGNERS)
        [finding] = caught.value.findings
        assert (finding.code, finding.path, finding.message[-len(end) :]) == (
            "signature",
            FILE,
            end,
        )


def test_a_receipt_is_authenticated_by_the_signers_or_else_by_a_roster_that_counts():
    options = {"authenticated": True, "keys": {"red": KEY.fingerprint}, "red": SIGNED}
    listing, void = register(roster(**options)), register(roster(CLOSES + SECOND, **options))
    signed = pledge(SIGNED)
    assert is_authenticated(signed, listing, None, {})
    assert is_authenticated(signed, None, SIGNERS, {})
    assert not is_authenticated(signed, listing, Signers(()), {})
    assert not is_authenticated(signed, None, None, {})
    assert not is_authenticated(signed, void, None, {})
    assert not is_authenticated(pledge(public(signed=OTHER)), listing, None, {})
    assert not is_authenticated(pledge(RED), register(roster(red=RED)), None, {})


def test_only_a_roster_made_with_signers_can_give_away_a_name_that_is_held():
    for authenticated in (True, False):
        listing = register(
            roster(keys={"red": KEY.fingerprint}, authenticated=authenticated, red=NAMING)
        )
        assert is_authenticated(pledge(NAMING), listing, None, {"blue": OTHER.fingerprint})
        held = {"red": OTHER.fingerprint}
        assert is_authenticated(pledge(NAMING), listing, None, held) == authenticated


def test_a_listed_entry_that_is_not_shown_to_be_timely_is_in_doubt():
    unstamped = {"commitment.json": public("bare")["commitment.json"]}
    late = public("late", by=NOON + timedelta(seconds=1))
    doubts = register(roster(red=public(), bare=unstamped, late=late)).doubts
    assert [each.split()[5] for each in doubts] == ["bare,", "late,"]
