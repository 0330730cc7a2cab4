import shutil
import subprocess
import time
from base64 import b64decode, b64encode
from datetime import UTC, datetime
from hashlib import sha512
from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from helpers.proofs import NOON, SECOND, STRANGER, TRUST, Key, assert_broken, assert_findings, token
from helpers.releases import faults, reseal
from helpers.signatures import (
    HEADER,
    armoured,
    future_signature,
    line_and_signature,
    pack,
    security_key_signature,
)

import foreseal
from foreseal.release.trust import signatures
from foreseal.release.trust.anchors import load_signers
from foreseal.release.trust.attestations import Vouching, weigh
from foreseal.release.trust.audits import Auditor, identify, with_interests
from foreseal.release.trust.signatures import (
    SignerLine,
    Signers,
    Uncheckable,
    key_fingerprint,
    parse_signers,
    signing_key,
)
from foreseal.release.trust.ssh_keygen import make_signature
from foreseal.schemas.recipe import Round
from foreseal.support.errors import InputError


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa", "rsa"])
def test_a_signed_release_verifies_here_and_with_ssh_keygen(kind, release, keys, cli):
    [name] = cli("sign", release, "--key", keys / kind, "--json").json["files"]
    command = [
        "ssh-keygen",
        "-Y",
        "verify",
        "-n",
        "foreseal",
        "-f",
        keys / "signers",
        "-I",
        kind,
        "-s",
        release / name,
    ]
    subprocess.run(command, input=(release / "SHA256SUMS").read_bytes(), check=True)
    report = foreseal.verify(release, signers=keys / "signers")
    assert report.verdict == "ok"
    assert report.notes[0].startswith(f"Signed by {kind} ")

    (release / "README.md").write_text("edited")
    reseal(release)
    assert ("signature", name) in faults(foreseal.verify(release, signers=keys / "signers"))
    assert ("signature", name) in faults(foreseal.verify(release))


def test_signers_fail_a_release_that_none_of_them_signed(release, keys, tmp_path):
    (tmp_path / "signers").write_text("me " + (keys / "rsa.pub").read_text())
    assert faults(foreseal.verify(release, signers=tmp_path / "signers")) == {
        ("signature", "attestations")
    }
    foreseal.sign(release, key=keys / "ed25519")
    assert faults(foreseal.verify(release, signers=tmp_path / "signers")) == {
        ("signature", "attestations")
    }
    assert any("Who made it" in gap for gap in foreseal.verify(release).not_checked)


def test_a_signature_for_another_purpose_does_not_count(keys):
    signature = subprocess.check_output(
        ["ssh-keygen", "-Y", "sign", "-n", "git", "-f", keys / "ed25519"], input=b"m"
    )
    with pytest.raises(ValueError, match="namespace"):
        signing_key(signature, b"m")


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa", "rsa"])
def test_no_damaged_signature_verifies(kind, keys):
    first, *body, last = make_signature(b"m", keys / kind)[0].splitlines()
    blob = b64decode(b"".join(body))
    for place in range(len(blob)):
        for damaged in (blob[:place], blob[:place] + bytes([blob[place] ^ 1]) + blob[place + 1 :]):
            with pytest.raises(ValueError):
                signing_key(first + b64encode(damaged) + last, b"m")


@pytest.mark.parametrize(
    ("start", "allowed"),
    [("red", True), ("blue,red", True), ("r*", True), ("*,!red", False), ("blue", False), ("[r]ed", False), ('red namespaces="git,foreseal"', True), ('red namespaces="git"', False),
     ('red valid-after="20200101"', True), ('red valid-after="20990101Z"', False), ('red valid-before="202001011200"', False),
     ('red VALID-AFTER="20200101",namespaces="foreseal",valid-before="20990101120000Z"', True), ("red cert-authority", False)],
)  # fmt: skip
def test_allowed_signers_are_read_as_ssh_keygen_reads_them(start, allowed, keys, tmp_path):
    signature, key = make_signature(b"m", keys / "ed25519")
    text = (
        f"# teams\n\n{start} {(keys / 'ed25519.pub').read_text()}x {(keys / 'rsa.pub').read_text()}"
    )
    theirs = ssh_keygen_accepts(tmp_path, text, signature)
    assert parse_signers(text, "signers").allow(key, "red") == theirs == allowed


@pytest.mark.parametrize(
    "start",
    ["", "red no-touch-required ", 'red valid-before="2020" ', 'red valid-after="20201301" ', 'red valid-before="20990101",valid-before="20200101" ', 'red cert-authority,, '],
)  # fmt: skip
def test_a_signer_line_that_we_cannot_honour_is_refused(start, keys):
    with pytest.raises(foreseal.InputError, match="signers:1: "):
        parse_signers(start + (keys / "ed25519.pub").read_text(), "signers")


def ssh_keygen_accepts(folder, signers, signature):
    (folder / "signers").write_text(signers)
    (folder / "sig").write_bytes(signature)
    command = ["ssh-keygen", "-Y", "verify", "-n", "foreseal", "-f", "signers", "-I", "red", "-s", "sig"]  # fmt: skip
    return subprocess.run(command, input=b"m", cwd=folder, capture_output=True).returncode == 0


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa"])
@pytest.mark.parametrize("flags", [0, 1, 5])
def test_a_security_keys_signature_is_judged_as_ssh_keygen_judges_it(kind, flags, keys, tmp_path):
    line, signature = security_key_signature(kind, b"m", flags)
    assert ssh_keygen_accepts(tmp_path, f"red {line}", signature)
    assert parse_signers(f"red {line}", "signers").allow(signing_key(signature, b"m"), "red")

    blob = b64decode(b"".join(signature.splitlines()[1:-1]))
    for place in range(len(blob)):  # the flags, the counter and the application among them
        damaged = armoured(blob[:place] + bytes([blob[place] ^ 1]) + blob[place + 1 :])
        with pytest.raises(ValueError):
            signing_key(damaged, b"m")
    with pytest.raises(ValueError, match="not a signature of these bytes"):
        signing_key(signature, b"other")


def test_a_key_that_is_listed_for_another_time_is_named_as_such(release, keys, tsa, tmp_path):
    foreseal.sign(release, key=keys / "rsa", **tsa.use)
    (tmp_path / "list").write_text('me valid-before="20200101" ' + (keys / "rsa.pub").read_text())
    [finding] = foreseal.verify(release, signers=tmp_path / "list", trust=[tsa.root]).findings
    assert "outside its valid-after or valid-before" in finding.message


def test_a_cert_authority_is_not_trusted_and_its_certificate_not_called_forged(
    release, keys, tmp_path
):
    for name in ("ecdsa", "ecdsa.pub"):
        shutil.copy(keys / name, tmp_path)
    subprocess.run(["ssh-keygen", "-qs", keys / "rsa", "-I", "me", "-n", "me", tmp_path / "ecdsa.pub"], check=True)  # fmt: skip
    command = ["ssh-keygen", "-Y", "sign", "-n", "foreseal", "-f", tmp_path / "ecdsa-cert.pub"]
    signature = subprocess.check_output(command, input=(release / "SHA256SUMS").read_bytes())
    (tmp_path / "list").write_text("me cert-authority " + (keys / "rsa.pub").read_text())
    foreseal.sign(release, key=keys / "rsa")
    assert foreseal.verify(release, signers=tmp_path / "list").verdict == "failed"
    (release / "attestations/certified.sig").write_bytes(signature)
    assert foreseal.verify(release, signers=tmp_path / "list").verdict == "incomplete"


def test_an_unknown_type_of_key_leaves_a_release_incomplete(release, keys, tmp_path):
    line, signature = future_signature()
    (release / "attestations").mkdir()
    (release / "attestations/future.sig").write_bytes(signature)
    (tmp_path / "list").write_text(f"me {line}")
    for report in (foreseal.verify(release), foreseal.verify(release, signers=tmp_path / "list")):
        assert (report.verdict, report.checks[1].status) == ("incomplete", "incomplete")
        assert any("'ssh-future' cannot be checked" in gap for gap in report.not_checked)
    # A forger gains nothing by it, since the list does not hold that key.
    assert faults(foreseal.verify(release, signers=keys / "signers")) == {
        ("signature", "attestations")
    }
    foreseal.sign(release, key=keys / "rsa")
    assert foreseal.verify(release, signers=keys / "signers").verdict == "ok"


# Each rule of a signature, a list of signers, an attestation and an auditor.

RED, BLUE = Key(1), Key(2)
SIGNERS = Signers((SignerLine(RED.fingerprint, "red"),))
RSA = rsa.generate_private_key(65537, 2048)


def body(signature):
    return b64decode(b"".join(signature.splitlines()[1:-1]))


def rsa_signature(message):
    kind, blob = RSA.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).split()
    data = b"SSHSIG" + pack(*HEADER, sha512(message).digest())
    value = RSA.sign(data, padding.PKCS1v15(), SHA256())
    return line_and_signature(kind, b64decode(blob), pack(b"rsa-sha2-256", value))


@pytest.mark.unit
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


@pytest.mark.unit
def test_a_fingerprint_is_that_of_ssh_keygen():
    line = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAX note"
    assert key_fingerprint(line) == "SHA256:J4juyf/4mXqh8lJT4AxJFq5rhP32SNBODd2uBMwHmMg"


@pytest.mark.unit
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


@pytest.mark.unit
def test_what_cannot_be_checked_is_named_with_the_key_that_it_claims():
    claims = [claim_of(each) for each in (RED.sign(b"m", hash="sha384"), RED.claim(), CERTIFIED)]
    assert list(map(str, claims)) == [
        "its hash 'sha384' cannot be checked",
        "its algorithm 'ssh-future' cannot be checked",
        "its type of key 'ssh-cert-v01' cannot be checked",
    ]
    assert [each.key == RED.fingerprint for each in claims] == [True, True, False]
    assert [each.is_certified for each in claims] == [False, False, True]


@pytest.mark.unit
def test_a_claim_might_count_only_where_its_key_or_an_authority_is_listed():
    signers = Signers(
        (*SIGNERS.lines, SignerLine("ca", "blue", True), SignerLine("old", "red", True, end=NOON))
    )
    for signature, names in ((RED.claim(), [None, "red"]), (CERTIFIED, [None, "blue"]), (BLUE.claim(), [])):  # fmt: skip
        claim = claim_of(signature)
        assert [n for n in (None, "red", "blue") if signers.might_allow(claim, n)] == names


@pytest.mark.unit
@pytest.mark.parametrize(
    ("patterns", "name", "allowed"),
    [("blue,r?d", "red", True), ("*,!red", "red", False), ("*,!red", "blue", True), ("[r]ed", "red", False), ("[r]ed", "[r]ed", True), ("Xred", "red", False), ("red!", "red", False)],
)  # fmt: skip
def test_names_are_openssh_patterns(patterns, name, allowed):
    assert Signers((SignerLine("key", patterns),)).allow("key", name) == allowed


@pytest.fixture
def at_noon(monkeypatch):
    clock = SimpleNamespace(now={UTC: NOON}.get, fromisoformat=datetime.fromisoformat)
    monkeypatch.setattr(signatures, "datetime", clock)


ALLOWED, LAPSED = (["X,red"], False), ([], True)


def standing(signers):
    return signers.names(RED.fingerprint), signers.is_out_of_time(RED.fingerprint)


@pytest.mark.unit
@pytest.mark.parametrize(
    ("options", "signers"),
    [
        ("", ALLOWED),
        ('NAMESPACES="git,foreseal"', ALLOWED),
        ('valid-after="20250101120000Z",valid-before="202501011200Z"', ALLOWED),
        ('valid-after="20241230"', ALLOWED),
        ('valid-after="20250101120001Z"', LAPSED),
        ('valid-before="20250101115959Z"', LAPSED),
        ("cert-authority", ([], False)),
    ],
)
def test_a_line_of_signers(options, signers, at_noon):
    text = f'# a note\n\nblue namespaces="git" {BLUE.line}\r\n "X,red" {options} {RED.line} mine\n'
    assert standing(parse_signers(text, "list")) == signers
    assert parse_signers(text, "list").names_ever(BLUE.fingerprint) == []


@pytest.mark.unit
@pytest.mark.parametrize(("zone", "signers"), [("Z", LAPSED), ("", ALLOWED)])
def test_a_time_is_local_unless_it_ends_in_z(zone, signers, at_noon, monkeypatch):
    with monkeypatch.context() as east:
        east.setenv("TZ", "EAST-2")
        time.tzset()
        found = parse_signers(f'X,red valid-after="202501011300{zone}" {RED.line}', "list")
    time.tzset()
    assert standing(found) == signers


@pytest.mark.unit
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


@pytest.mark.unit
def test_a_list_may_lack_auditors_but_not_signers(tmp_path):
    (path := tmp_path / "list").write_text(f'red namespaces="git" {RED.line}')
    assert load_signers(None) is None
    assert load_signers(path, "foreseal-audit") == Signers(())
    with pytest.raises(InputError, match="list: it lists no key"):
        load_signers(path)


@pytest.mark.unit
def test_a_lapsed_key_is_described_as_such():
    lapsed = Signers((SignerLine(RED.fingerprint, "X,red", end=NOON),))
    assert lapsed.describe("other") == "other"
    assert lapsed.describe(RED.fingerprint).startswith(f"{RED.fingerprint} (outside")
    assert lapsed.at(NOON).describe(RED.fingerprint) == RED.fingerprint
    assert lapsed.names_ever(RED.fingerprint) == ["X", "red"]


@pytest.mark.unit
@pytest.mark.parametrize(
    ("by", "is_signed", "gaps", "findings"), [(NOON, True, 0, 0), (None, False, 1, 0), (NOON + SECOND, False, 0, 1)]
)  # fmt: skip
def test_a_folders_signature_counts_by_its_own_stamp(by, is_signed, gaps, findings):
    files = {"attestations/a.sig": RED.sign(b"m")}
    if by:
        files["attestations/a.sig.b.tsr"] = token(files["attestations/a.sig"], by)
        files["attestations/a.sig.junk.tsr"] = b"junk"
    found = weigh(files, b"m", Signers((SignerLine(RED.fingerprint, "red", end=NOON),)), TRUST)
    assert (found.is_signed, len(found.gaps), len(found.findings)) == (is_signed, gaps, findings)
    assert all(each.startswith("attestations/a.sig: ") for each in found.gaps)
    assert found.stamped_by is None
    assert (
        found.notes
        == [f"Signed by red with the key {RED.fingerprint}, by 2025-01-01T12:00:00Z"] * is_signed
    )


def weighed(signers=None, **files):
    named = {name.replace("_", "."): data for name, data in files.items()}
    return weigh(named, b"sums", signers, TRUST)


@pytest.mark.unit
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


@pytest.mark.unit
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


@pytest.mark.unit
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


@pytest.mark.unit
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


@pytest.mark.unit
@pytest.mark.parametrize(
    ("mark", "doubt"),
    [("lab", "a team signed it"), ("spare", "a team signed it"), ("other", None), ("far", None)],
)
def test_an_auditor_is_an_interested_party_by_any_name_or_key_of_its_own(mark, doubt):
    signers = Signers(
        (SignerLine("key", "Lab"), SignerLine("spare", "x,LAB"), SignerLine("far", "other"))
    )
    auditor, interested = Auditor("key", "Lab", None), {"nobody": [], "a team": [mark]}
    assert with_interests(auditor, signers, interested) == Auditor("key", "Lab", doubt)
    assert with_interests(auditor, None, interested) == auditor
    doubted = Auditor("key", "Lab", "an earlier doubt")
    assert with_interests(doubted, signers, interested) == doubted


@pytest.mark.unit
def test_a_key_has_not_lapsed_at_the_very_moment_of_its_end(at_noon):
    lapsed = [
        Signers((SignerLine("key", "red", end=end),)).allowed_once("key")
        for end in (NOON - SECOND, NOON)
    ]
    assert lapsed == [True, False]


@pytest.mark.unit
def test_a_certificate_might_count_by_its_own_key_too():
    claim = claim_of(CERTIFIED)
    assert Signers((SignerLine(claim.key, "red"),)).might_allow(claim, "red")


@pytest.mark.unit
def test_the_signature_of_a_release_does_not_pass_for_an_audits():
    found = ("signature", "audit.json.sig", "namespace")
    assert_broken(lambda: identify(b"m", RED.sign(b"m"), SIGNERS, []), found)


@pytest.mark.unit
def test_junk_beside_a_pinned_folder_only_warns_unless_a_signer_is_required():
    junk = {"a.sig": b"junk", "a.tsr": b"junk"}
    pinned = weigh(junk, b"sums", None, TRUST, is_pinned=True)
    assert (pinned.findings, pinned.gaps, len(pinned.notes)) == ([], [], 2)
    assert len(weigh(junk, b"sums", None, TRUST).findings) == 2
    assert weigh(junk, b"sums", SIGNERS, TRUST, is_pinned=True).findings
