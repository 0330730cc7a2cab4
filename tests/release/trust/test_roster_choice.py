"""Each rule by which a roster admits commitments."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from helpers.pledges import CLOSES, OPENED, pledge, public
from helpers.proofs import NOON, OWN_SIGNER, SECOND, STRANGER, Key, token

from foreseal.release.trust.admission import RosterChoice, admit, name_holders
from foreseal.release.trust.signatures import Signers
from foreseal.schemas.rounds import RosterEntry
from foreseal.support import limits

pytestmark = pytest.mark.unit

KEY, OTHER = Key(1), Key(2)
SIGNERS = Signers(((KEY.fingerprint, "red"),), lapsed=frozenset({OTHER.fingerprint}))
CLAIMED = {"commitment.json.sig": KEY.claim()}


def admitted(pledges, *rules):
    """As `admit`, with each team's pledge in the place of its name."""
    admission = admit({name: each.without_files() for name, each in pledges.items()}, *rules)
    return replace(
        admission, entered={team: pledges[name] for team, name in admission.entered.items()}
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


def test_a_new_name_goes_to_the_first_stamp_that_names_its_key():
    first, second = named(KEY, by=NOON - SECOND), named(OTHER)
    unnamed = pledge(public(by=OPENED, signed=OTHER))
    admission = admitted({"a": second, "b": first, "c": unnamed}, "r", None, {})
    assert admission.entered == {"red": first}
    assert reasons(admission) == dict.fromkeys("ac", f"the name red is held by {KEY.fingerprint}")


def test_a_name_stays_with_its_holder_unless_the_signers_say_otherwise():
    ours, theirs = named(KEY, by=OPENED), pledge(public(signed=OTHER))
    held = {"red": OTHER.fingerprint}
    assert admitted({"a": ours, "b": theirs}, "r", None, held).entered == {"red": theirs}
    assert admitted({"a": ours, "b": theirs}, "r", SIGNERS, held).entered == {"red": ours}


def made(seconds, **options):
    return pledge(public(made=OPENED + seconds * SECOND, signed=KEY, **options))


@pytest.mark.parametrize(("signers", "held"), [(SIGNERS, {}), (None, {"red": KEY.fingerprint})])
def test_the_last_that_a_team_signed_counts_by_its_own_clock(signers, held):
    pledges = {"a": made(2, by=OPENED), "b": made(1), "c": made(1, private="1" * 64)}
    admission = admitted(pledges, "r", signers, held)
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


def test_a_name_is_held_by_its_first_key_until_a_list_of_signers_gives_it_another():
    def register(closes, authenticated=False, void=None, **keys):
        entries = [RosterEntry(team, "", key) for team, key in keys.items()]
        roster = SimpleNamespace(entries=entries, authenticated=authenticated)
        return SimpleNamespace(round=SimpleNamespace(closes=closes), roster=roster, void=void)

    registers = [
        register(3, red="second", blue="first"),
        register(4, True, green="given"),
        register(2, red="first", blue=None, green="first"),
        register(1, void="late", red="void"),
    ]
    assert name_holders(registers) == {"red": "first", "blue": "first", "green": "given"}


def test_a_pledge_knows_the_size_of_the_files_that_held_up():
    sound = pledge(public() | {"junk": bytes(9)})
    assert sound.without_files().size == sum(map(len, sound.files.values())) > 0
    assert "junk" not in sound.files


def test_a_pledge_that_waits_for_admission_keeps_no_file():
    kept = replace(pledge(public()), unchecked={"stamps/a.tsr": b"a"}).without_files()
    assert (kept.files, kept.unchecked) == ({}, {})
