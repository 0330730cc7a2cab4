"""Each rule by which a roster admits commitments."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from helpers.pledges import CLOSES, OPENED, pledge, public
from helpers.proofs import NOON, OWN_SIGNER, SECOND, STRANGER, Key, token

from foreseal.release.trust.admission import RosterChoice, admit
from foreseal.release.trust.signatures import SignerLine, Signers
from foreseal.release.trust.team_keys import TeamKeys
from foreseal.schemas.rounds import RosterEntry
from foreseal.support import limits

pytestmark = pytest.mark.unit

KEY, OTHER = Key(1), Key(2)
SIGNERS = Signers(
    (
        SignerLine(KEY.fingerprint, "red"),
        SignerLine(OTHER.fingerprint, "red", start=NOON.replace(year=2999)),
    )
)
CLAIMED = {"commitment.json.sig": KEY.claim()}


def register(closes, authenticated=False, void=None, **keys):
    entries = [RosterEntry(team, "", key) for team, key in keys.items()]
    roster = SimpleNamespace(entries=entries, authenticated=authenticated)
    return SimpleNamespace(round=SimpleNamespace(closes=closes), roster=roster, void=void)


def chosen(pledges, period, signers, held, *format):
    """As `admit`, where an earlier roster listed the names in `held` with those keys."""
    bare = {name: each.without_files() for name, each in pledges.items()}
    return admit(bare, period, signers, TeamKeys([register(1, **held)]), *format)


def admitted(pledges, *rules):
    """The same, with each pledge that is entered by its team."""
    choice = chosen(pledges, *rules)
    return replace(
        choice, entered={pledges[name].commitment.team: pledges[name] for name in choice.entered}
    )


def named(key, **options):
    return pledge(public(signed=key, key=key.fingerprint, **options))


def reasons(admission):
    return {name: each.reason for name, each in admission.refused.items()}


@pytest.mark.parametrize(
    ("files", "rules", "signers", "end", "is_certain"),
    [
        (public(period="s"), {}, None, "for the round s", True),
        (public(key=KEY.fingerprint) | CLAIMED, {}, None, "cannot be checked", False),
        (public() | CLAIMED, {}, SIGNERS, "cannot be checked", False),
        (public("blue") | CLAIMED, {}, SIGNERS, "not signed by the team's key", True),
        (public(signed=OTHER), {}, SIGNERS, f"{OTHER.fingerprint} (outside its valid-after or valid-before)", True),
        (public(authority=STRANGER), {}, None, "if you trust it", False),
        (public(by=NOON + SECOND), {}, None, "after the deadline", True),
        (public(), {"reveals": CLOSES}, None, "has no lock", True),
        (public("nul"), {}, None, "choose another", True),
    ],
)  # fmt: skip
def test_a_commitment_is_refused(files, rules, signers, end, is_certain):
    admission = admitted({"a": pledge(files, **rules)}, "r", signers, {})
    assert (admission.entered, admission.disputes) == ({}, [])
    assert reasons(admission)["a"].endswith(end)
    assert admission.refused["a"].is_certain is is_certain


def test_a_claim_that_nothing_rests_on_is_no_obstacle():
    only = pledge(public() | CLAIMED)
    assert admitted({"a": only}, "r", None, {}) == RosterChoice({"red": only})


def test_a_weakened_or_padded_copy_of_a_commitment_is_not_the_one_entered():
    files = public()
    padded = pledge(files | {"stamps/b.tsr": token(files["commitment.json"])})
    weakened = replace(pledge(public(authority=OWN_SIGNER)), size=0)
    copies = {"a": weakened, "b": padded, "c": pledge(files)}
    assert admitted(copies, "r", None, {}) == RosterChoice({"red": copies["c"]})


def test_in_format_2_a_new_name_went_to_the_first_stamp_that_names_its_key():
    first, second = named(KEY, by=NOON - SECOND), named(OTHER)
    unnamed = pledge(public(by=OPENED, signed=OTHER))
    admission = admitted({"a": second, "b": first, "c": unnamed}, "r", None, {}, 2)
    assert admission.entered == {"red": first}
    assert reasons(admission) == dict.fromkeys("ac", f"the name red is held by {KEY.fingerprint}")


def test_in_format_2_a_name_stayed_with_its_holder_unless_the_signers_said_otherwise():
    ours, theirs = named(KEY, by=OPENED), pledge(public(signed=OTHER))
    held = {"red": OTHER.fingerprint}
    assert admitted({"a": ours, "b": theirs}, "r", None, held, 2).entered == {"red": theirs}
    assert admitted({"a": ours, "b": theirs}, "r", SIGNERS, held, 2).entered == {"red": ours}


def made(seconds, **options):
    return pledge(public(made=OPENED + seconds * SECOND, signed=KEY, **options))


def test_two_keys_and_one_unsigned_entry_of_one_name_are_three_teams():
    pledges = {"c": named(KEY), "b": named(OTHER), "a": pledge(public(signed=KEY))}
    assert chosen(pledges, "r", None, {"red": OTHER.fingerprint}) == RosterChoice(["a", "b", "c"])


def test_entries_go_by_their_teams_whatever_they_were_handed_in_as():
    pledges = {"a": pledge(public("red")), "b": pledge(public("blue"))}
    assert chosen(pledges, "r", None, {}).entered == ["b", "a"]


def test_a_key_has_one_entry_and_keeps_its_name():
    pledges = {"a": named(KEY, team="ash"), "b": named(KEY, team="box", made=NOON)}
    assert chosen(pledges, "r", None, {}).entered == ["b"]
    for order in (pledges, {"a": named(KEY, team="ash", made=CLOSES), "b": pledges["b"]}):
        choice = chosen(order, "r", None, {"ash": KEY.fingerprint})
        assert choice.entered == ["a"]
        assert reasons(choice) == {"b": "its key has entered as ash, and keeps that name"}


def test_a_list_that_gives_a_name_two_keys_or_a_key_two_names_enters_one():
    signers = Signers((SignerLine(KEY.fingerprint, "*"), SignerLine(OTHER.fingerprint, "red")))
    for later in (
        pledge(public(signed=OTHER, made=NOON)),
        pledge(public("blue", signed=KEY, made=NOON)),
    ):
        assert chosen({"a": later, "b": made(0)}, "r", signers, {}).entered == ["a"]


def test_an_undated_signature_of_an_expired_key_is_not_called_another_keys():
    signers = Signers((SignerLine(KEY.fingerprint, "red", end=NOON),))
    [objection] = chosen({"a": made(0)}, "r", signers, {}).refused.values()
    assert (objection.is_certain, "valid-before" in objection.reason) == (False, True)


def test_a_signature_stamped_before_its_key_was_valid_is_called_so():
    signers = Signers((SignerLine(KEY.fingerprint, "red", start=NOON),))
    [objection] = chosen(
        {"a": replace(made(0), signed_by=OPENED)}, "r", signers, {}
    ).refused.values()
    assert objection.reason.endswith("(outside its valid-after or valid-before)")


@pytest.mark.parametrize("format", [2, 3])
@pytest.mark.parametrize(("signers", "key"), [(SIGNERS, None), (None, KEY.fingerprint)])
def test_the_last_that_a_team_signed_counts_by_its_own_clock(signers, key, format):
    pledges = {
        "a": made(2, by=OPENED, key=key),
        "b": made(1, key=key),
        "c": made(1, private="1" * 64, key=key),
    }
    admission = admitted(pledges, "r", signers, {}, format)
    assert (admission.entered, admission.disputes) == ({"red": pledges["a"]}, [])
    assert reasons(admission) == dict.fromkeys("bc", "the team signed a later commitment")


@pytest.mark.parametrize(
    ("signers", "last", "cause"), [(SIGNERS, 2, "the same moment"), (None, 3, "not authenticated")]
)
def test_no_choice_is_made_for_a_team(signers, last, cause):
    pledges = {"a": made(0), "b": made(1), "c": made(2), "d": made(last, private="1" * 64)}
    admission = admitted(pledges | {"e": pledge(public(period="s"))}, "r", signers, {})
    assert (admission.entered, sorted(admission.refused)) == ({}, list("abcde"))
    assert reasons(admission)["d"].endswith(cause)
    dispute = f"{reasons(admission)['a']}; pass one of a, b, "
    assert admission.disputes in ([f"{dispute}c, d"], [f"{dispute}d, c"])


def test_the_largest_entries_give_way_when_the_roster_is_full(monkeypatch):
    monkeypatch.setattr(limits, "ROSTER_BYTES", 5)
    sizes = {"ash": 4, "box": 3, "elm": 2}
    pledges = {team.upper(): replace(pledge(public(team)), size=n) for team, n in sizes.items()}
    admission = admitted(pledges | {"late": pledge(public(by=CLOSES))}, "r", None, {})
    assert (list(admission.entered), list(admission.refused)) == (["box", "elm"], ["late", "ASH"])
    assert "smaller entries fill it" in reasons(admission)["ASH"]


def test_in_format_2_a_name_was_held_by_its_first_key_until_a_list_of_signers_gives_it_another():
    registers = [
        register(3, red="second", blue="first"),
        register(4, True, green="given"),
        register(2, red="first", blue=None, green="first"),
        register(1, void="late", red="void"),
    ]
    assert TeamKeys(registers).holders == {"red": "first", "blue": "first", "green": "given"}


def test_a_pledge_knows_the_size_of_the_files_that_held_up():
    sound = pledge(public() | {"junk": bytes(9)})
    assert sound.without_files().size == sum(map(len, sound.files.values())) > 0
    assert "junk" not in sound.files


def test_a_pledge_that_waits_for_admission_keeps_no_file():
    kept = replace(pledge(public()), unchecked={"stamps/a.tsr": b"a"}).without_files()
    assert (kept.files, kept.unchecked) == ({}, {})
