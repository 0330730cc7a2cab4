"""Each rule of a signature, a list of signers, an attestation and an auditor."""

import time
from base64 import b64decode
from datetime import UTC, datetime
from hashlib import sha512
from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from helpers.proofs import NOON, SECOND, STRANGER, TRUST, Key, assert_broken, assert_findings, token
from helpers.signatures import HEADER, armoured, line_and_signature, pack, security_key_signature

from foreseal.release.trust import signatures
from foreseal.release.trust.anchors import load_signers
from foreseal.release.trust.attestations import Vouching, weigh
from foreseal.release.trust.audits import Auditor, identify
from foreseal.release.trust.signatures import (
    Signers,
    Uncheckable,
    key_fingerprint,
    parse_signers,
    signing_key,
)
from foreseal.schemas.recipe import Round
from foreseal.support.errors import InputError

RED, BLUE = Key(1), Key(2)
SIGNERS = Signers(((RED.fingerprint, "red"),))
RSA = rsa.generate_private_key(65537, 2048)


def body(signature):
    return b64decode(b"".join(signature.splitlines()[1:-1]))


def rsa_signature(message):
    kind, blob = RSA.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).split()
    data = b"SSHSIG" + pack(*HEADER, sha512(message).digest())
    value = RSA.sign(data, padding.PKCS1v15(), SHA256())
    return line_and_signature(kind, b64decode(blob), pack(b"rsa-sha2-256", value))


@pytest.mark.parametrize(
    ("line", "signature"),
    [
        (RED.line, RED.sign(b"m")),
        (RED.line, RED.sign(b"m", hash="sha256")),
        rsa_signature(b"m"),
        security_key_signature("ed25519", b"m", 1),
        security_key_signature("ecdsa", b"m", 1),
    ],
    ids=["ed25519", "sha256", "rsa", "sk-ed25519", "sk-ecdsa"],
)
def test_a_signature_names_its_key_for_its_own_bytes_alone(line, signature):
    assert signing_key(signature, b"m") == key_fingerprint(line)
    with pytest.raises(ValueError, match="not a signature of these bytes"):
        signing_key(signature, b"other")


def test_a_fingerprint_is_that_of_ssh_keygen():
    line = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAX note"
    assert key_fingerprint(line) == "SHA256:J4juyf/4mXqh8lJT4AxJFq5rhP32SNBODd2uBMwHmMg"


@pytest.mark.parametrize(
    ("signature", "words"),
    [
        (b"text", "not an SSH signature"),
        (RED.sign(b"m", b"git"), "namespace 'foreseal'"),
        (RED.sign(b"m", scheme=b"rsa-sha2-512"), "not a signature of these bytes"),
        (RED.sign(b"m", tail=b"\0"), "not a signature of these bytes"),
        (armoured(body(RED.sign(b"m")) + b"\0"), "damaged"),
        (armoured(body(RED.sign(b"m"))[:-1]), "damaged"),
    ],
    ids=["text", "namespace", "scheme", "flags", "longer", "shorter"],
)
def test_a_wrong_signature_is_refused_with_its_cause(signature, words):
    with pytest.raises(ValueError, match=words) as caught:
        signing_key(signature, b"m")
    assert not isinstance(caught.value, Uncheckable)


def claim_of(signature):
    with pytest.raises(Uncheckable) as caught:
        signing_key(signature, b"m")
    return caught.value


CERTIFIED = line_and_signature(b"ssh", pack(b"ssh-cert-v01", b"key"), pack(b"ssh-ed25519"))[1]


def test_what_cannot_be_checked_is_named_with_the_key_that_it_claims():
    claims = [claim_of(each) for each in (RED.sign(b"m", hash="sha384"), RED.claim(), CERTIFIED)]
    assert list(map(str, claims)) == [
        "its hash 'sha384' cannot be checked",
        "its algorithm 'ssh-future' cannot be checked",
        "its type of key 'ssh-cert-v01' cannot be checked",
    ]
    assert [each.key == RED.fingerprint for each in claims] == [True, True, False]
    assert [each.is_certified for each in claims] == [False, False, True]


def test_a_claim_might_count_only_where_its_key_or_an_authority_is_listed():
    signers = Signers(SIGNERS.entries, certified=("blue",))
    for signature, names in ((RED.claim(), [None, "red"]), (CERTIFIED, [None, "blue"]), (BLUE.claim(), [])):  # fmt: skip
        claim = claim_of(signature)
        assert [n for n in (None, "red", "blue") if signers.might_allow(claim, n)] == names


@pytest.mark.parametrize(
    ("patterns", "name", "allowed"),
    [("blue,r?d", "red", True), ("*,!red", "red", False), ("*,!red", "blue", True), ("[r]ed", "red", False), ("[r]ed", "[r]ed", True), ("Xred", "red", False), ("red!", "red", False)],
)  # fmt: skip
def test_names_are_openssh_patterns(patterns, name, allowed):
    assert Signers((("key", patterns),)).allow("key", name) == allowed


@pytest.fixture
def at_noon(monkeypatch):
    clock = SimpleNamespace(now={UTC: NOON}.get, fromisoformat=datetime.fromisoformat)
    monkeypatch.setattr(signatures, "datetime", clock)


ALLOWED = Signers(((RED.fingerprint, "X,red"),))
LAPSED = Signers((), frozenset({RED.fingerprint}))


@pytest.mark.parametrize(
    ("options", "signers"),
    [
        ("", ALLOWED),
        ('NAMESPACES="git,foreseal"', ALLOWED),
        ('valid-after="20250101120000Z",valid-before="202501011200Z"', ALLOWED),
        ('valid-after="20241230"', ALLOWED),
        ('valid-after="20250101120001Z"', LAPSED),
        ('valid-before="20250101115959Z"', LAPSED),
        ("cert-authority", Signers((), certified=("X,red",))),
    ],
)
def test_a_line_of_signers(options, signers, at_noon):
    text = f'# a note\n\nblue namespaces="git" {BLUE.line}\r\n "X,red" {options} {RED.line} mine\n'
    assert parse_signers(text, "list") == signers


@pytest.mark.parametrize(("zone", "signers"), [("Z", LAPSED), ("", ALLOWED)])
def test_a_time_is_local_unless_it_ends_in_z(zone, signers, at_noon, monkeypatch):
    with monkeypatch.context() as east:
        east.setenv("TZ", "EAST-2")
        time.tzset()
        found = parse_signers(f'X,red valid-after="202501011300{zone}" {RED.line}', "list")
    time.tzset()
    assert found == signers


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (RED.line, "write a name"),
        (f"red {RED.line[:-1]}", "write a name"),
        (f"red no-touch-required {RED.line}", "the options are"),
        (f"red cert-authority,cert-authority {RED.line}", "the options are"),
        (f'red valid-after="2020" {RED.line}', "'2020' is not a time"),
        (f'red valid-after="20201301" {RED.line}', "'20201301' is not a time"),
    ],
    ids=["no name", "cut", "option", "twice", "year", "month"],
)
def test_a_line_that_cannot_be_honoured_is_refused_by_its_number(line, words):
    with pytest.raises(InputError, match=f"list:2: {words}"):
        parse_signers(f"\n{line}", "list")


def test_a_list_may_lack_auditors_but_not_signers(tmp_path):
    (path := tmp_path / "list").write_text(f'red namespaces="git" {RED.line}')
    assert load_signers(None) is None
    assert load_signers(path, "foreseal-audit") == Signers(())
    with pytest.raises(InputError, match="list: it lists no key"):
        load_signers(path)


def test_a_lapsed_key_is_described_as_such():
    assert LAPSED.describe("other") == "other"
    assert LAPSED.describe(RED.fingerprint).startswith(f"{RED.fingerprint} (outside")


def weighed(signers=None, **files):
    named = {name.replace("_", "."): data for name, data in files.items()}
    return weigh(named, b"sums", signers, TRUST)


def test_one_signature_that_holds_turns_the_others_into_warnings():
    others = {"bad_sig": RED.sign(b"other"), "new_sig": BLUE.claim()}
    alone = weighed(**others)
    assert_findings(alone.findings, ("signature", "bad.sig", "not a signature of these bytes"))
    assert alone.gaps == ["new.sig: its algorithm 'ssh-future' cannot be checked"]
    warnings = [f"Warning: {each}" for each in (*alone.findings, *alone.gaps)]
    named, unnamed = (weighed(s, red_sig=RED.sign(b"sums"), **others) for s in (SIGNERS, None))
    assert named == Vouching(
        notes=[f"Signed by red with the key {RED.fingerprint}", *warnings], is_signed=True
    )
    assert unnamed == Vouching(notes=warnings, asides=unnamed.asides)
    assert RED.fingerprint in unnamed.asides[0]


def test_with_signers_one_of_their_keys_must_have_signed_or_might_have():
    unsigned = "no key in --signers has signed this release"
    [nobody] = weighed(SIGNERS, new_sig=BLUE.claim()).findings
    assert (nobody.code, nobody.path, nobody.message) == ("signature", "attestations", unsigned)
    [strangers] = weighed(SIGNERS, a_sig=BLUE.sign(b"sums"), b_sig=BLUE.sign(b"sums")).findings
    assert (
        strangers.message == f"{unsigned}; it is signed by {BLUE.fingerprint}, {BLUE.fingerprint}"
    )
    maybe = weighed(SIGNERS, new_sig=RED.claim())
    assert (maybe.findings, len(maybe.gaps)) == ([], 1)


def test_the_earliest_valid_stamp_counts_and_turns_the_others_into_warnings():
    others = {"bad_tsr": token(b"other"), "odd_tsr": token(b"sums", signer=STRANGER)}
    alone = weighed(**others)
    assert_findings(alone.findings, ("stamp", "bad.tsr", "other bytes"))
    assert (alone.stamped_by, alone.notes) == (None, [])
    assert [each.startswith("odd.tsr: its signer leads") for each in alone.gaps] == [True]
    found = weighed(a_tsr=token(b"sums", NOON + SECOND), b_tsr=token(b"sums"), **others)
    assert found == Vouching(notes=found.notes, stamped_by=NOON)
    assert [each[:31] for each in found.notes[:2]] == [
        f"Existed by 2025-01-01T12:00:0{second}Z" for second in (0, 1)
    ]
    assert found.notes[2:] == [f"Warning: {each}" for each in (*alone.findings, *alone.gaps)]


def test_an_audit_is_independent_only_by_a_listed_key_that_is_no_organisers():
    rounds = [Round(NOON, NOON), Round(NOON, NOON, organiser=RED.line)]
    red, blue = (each.sign(b"m", b"foreseal-audit") for each in (RED, BLUE))
    independent = identify(b"m", red, SIGNERS, rounds[:1])
    assert (independent, independent.is_independent) == (
        Auditor(RED.fingerprint, "red", None),
        True,
    )
    for signature, signers, key, name, words in (
        (red, SIGNERS, RED.fingerprint, "red", "the organiser"),
        (blue, SIGNERS, BLUE.fingerprint, None, "no key in --signers"),
        (blue, None, BLUE.fingerprint, None, "no key in --signers"),
        (None, SIGNERS, None, None, "not signed"),
        (RED.sign(b"m", b"foreseal-audit", "sha384"), SIGNERS, None, None, "cannot be checked"),
    ):
        auditor = identify(b"m", signature, signers, rounds)
        assert (auditor.key, auditor.name, auditor.is_independent) == (key, name, False)
        assert words in auditor.doubt


def test_the_signature_of_a_release_does_not_pass_for_an_audits():
    found = ("signature", "audit.json.sig", "namespace")
    assert_broken(lambda: identify(b"m", RED.sign(b"m"), SIGNERS, []), found)


def test_junk_beside_a_pinned_folder_only_warns_unless_a_signer_is_required():
    junk = {"a.sig": b"junk", "a.tsr": b"junk"}
    pinned = weigh(junk, b"sums", None, TRUST, is_pinned=True)
    assert (pinned.findings, pinned.gaps, len(pinned.notes)) == ([], [], 2)
    assert len(weigh(junk, b"sums", None, TRUST).findings) == 2
    assert weigh(junk, b"sums", SIGNERS, TRUST, is_pinned=True).findings
