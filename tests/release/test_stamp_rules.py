"""Each rule of a token, on tokens that differ from a sound one in a single part."""

from datetime import timedelta
from hashlib import sha1, sha256, sha512

import pytest
from asn1crypto import cms, tsp
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa, x25519
from cryptography.hazmat.primitives.hashes import SHA256
from helpers.authority import ALWAYS, EMAIL, issue_to, pem
from helpers.proofs import (
    NOON,
    OWN_ROOT,
    OWN_SIGNER,
    ROOT,
    SECOND,
    SIGNER,
    STRANGE_ROOT,
    STRANGER,
    TRUST,
    der,
    token,
)

from foreseal.release.trust import timestamps
from foreseal.release.trust.anchors import BUILT_IN_ROOTS, load_trust
from foreseal.release.trust.root import Root
from foreseal.release.trust.timestamps import Stamp, check_stamp, deciding, fingerprint
from foreseal.support.errors import InputError
from foreseal.workflows.demo.authority import CA, TIME_STAMPING, issue

STATED = NOON - SECOND
BUILT_IN, OWN = Root(fingerprint(ROOT[0]), True), Root(fingerprint(OWN_ROOT[0]), False)
RSA = issue_to(rsa.generate_private_key(65537, 2048), ROOT, TIME_STAMPING)
PSS = {"signer": RSA, "pss": ("sha256", "sha384")}


def judged(links=b"", nonce=None, **changes):
    return check_stamp(token(b"m", **changes), b"m", TRUST, links, nonce)


def certificate(subject, key, issuer, *extensions, serial=1):
    name = x509.Name.from_rfc4514_string(subject) if isinstance(subject, str) else subject
    builder = x509.CertificateBuilder(issuer[0].subject, name, key.public_key(), serial, *ALWAYS)
    for extension in extensions:
        builder = builder.add_extension(extension, critical=True)
    return builder.sign(issuer[1], SHA256()), key


def with_bad_key(holder, old, new):
    """The same certificate from ROOT, with some bytes of its public key changed."""
    changed = cms.Certificate.load(der(holder[0]).replace(bytes.fromhex(old), bytes.fromhex(new)))
    changed["signature_value"] = ROOT[1].sign(changed["tbs_certificate"].dump(), ec.ECDSA(SHA256()))
    return x509.load_der_x509_certificate(changed.dump()), holder[1]


UNKNOWN_CURVE, NO_POINT = ("2a8648ce3d030107", "2a8648ce3d030109"), ("03420004", "03420005")


def test_a_valid_stamp_has_its_times_its_authority_and_its_root():
    chain = SIGNER[0], ROOT[0]
    assert judged() == Stamp("valid", "", STATED, NOON, "Authority", chain, BUILT_IN)
    assert judged(signer=OWN_SIGNER).root == OWN
    assert str(BUILT_IN) == f"built-in root: {sha256(der(ROOT[0])).hexdigest()}"
    assert str(OWN).startswith("NOT a built-in root")


def test_an_untrusted_stamp_still_tells_what_it_claims():
    for stamp, authority, words in (
        (judged(signer=STRANGER, links=pem(STRANGE_ROOT)), "Authority", "no trusted root"),
        (judged(embedded=[]), "", "certificate is unknown"),
    ):
        assert stamp == Stamp("untrusted", stamp.reason, STATED, NOON, authority)
        assert words in stamp.reason


def imprint(hash, digest):
    return {"message_imprint": {"hash_algorithm": {"algorithm": hash}, "hashed_message": digest}}


def ess(hash, digest):
    return {"certs": [{"hash_algorithm": {"algorithm": hash}, "cert_hash": digest}]}


V1, V2 = "signing_certificate", "signing_certificate_v2"
OLD_ESS = {"certs": [{"cert_hash": sha1(der(SIGNER[0])).digest()}]}
ED25519 = issue_to(ed25519.Ed25519PrivateKey.generate(), ROOT, TIME_STAMPING)[0], SIGNER[1]
EC_AS_PSS = issue_to(SIGNER[1], ROOT, TIME_STAMPING)[0], RSA[1]
OTHER_MASK = {"algorithm": "rsassa_pss", "parameters": {"mask_gen_algorithm": {"algorithm": "1.2.3"}}}  # fmt: skip
CASES = {
    "another imprint hash": ({"facts": imprint("sha512", sha512(b"m").digest())}, "valid", ""),
    "a weak imprint": ({"facts": imprint("sha1", sha1(b"m").digest())}, "untrusted", "hash sha1 cannot"),
    "other bytes": ({"facts": imprint("sha256", bytes(32))}, "invalid", "other bytes"),
    "the nonce": ({"facts": {"nonce": 5}, "nonce": 5}, "valid", ""),
    "another nonce": ({"facts": {"nonce": 6}, "nonce": 5}, "invalid", "nonce"),
    "two signers": ({"signers": 2}, "invalid", "exactly one signer"),
    "other content": ({"type": "data"}, "invalid", "exactly one signer"),
    "bytes after the facts": (PSS | {"tail": b"\0"}, "invalid", "not a readable"),
    "a wrong signature": ({"signer": (SIGNER[0], ROOT[1])}, "invalid", "valid (signature failure)"),
    "a signer named by its key": ({"info": {"sid": {"subject_key_identifier": b"k"}}}, "untrusted", "key alone"),
    "an unknown algorithm": ({"info": {"signature_algorithm": {"algorithm": "1.2.3"}}}, "untrusted", "1.2.3 with sha256"),
    "an unknown digest": ({"info": {"digest_algorithm": {"algorithm": "md5"}}}, "untrusted", "with md5"),
    "an unknown key": ({"signer": ED25519}, "untrusted", "type of key"),
    "an unknown curve": ({"signer": with_bad_key(SIGNER, *UNKNOWN_CURVE)}, "untrusted", "type of key"),
    "an unreadable key": ({"signer": with_bad_key(SIGNER, *NO_POINT)}, "untrusted", "type of key"),
    "other facts than were signed": ({"attributes": {"message_digest": bytes(32)}}, "invalid", "is not valid ("),
    "no ESSCertID": ({"attributes": {V2: None}}, "invalid", "no ESSCertID"),
    "the old ESSCertID": ({"attributes": {V2: None, V1: OLD_ESS}}, "valid", ""),
    "an ESSCertID by SHA-512": ({"attributes": {V2: ess("sha512", sha512(der(SIGNER[0])).digest())}}, "valid", ""),
    "an ESSCertID by MD5": ({"attributes": {V2: ess("md5", b"")}}, "untrusted", "md5 of its ESSCertID"),
    "one wrong ESSCertID of two": ({"attributes": {V2: ess("sha256", b""), V1: OLD_ESS}}, "invalid", "names another"),
    "a signer among the links": ({"embedded": [], "links": pem(SIGNER)}, "valid", ""),
    "links that are not PEM": ({"links": b"junk"}, "valid", ""),
    "only a sibling of the signer": ({"embedded": [RSA[0]]}, "untrusted", "is unknown"),
    "only the serial of the signer": ({"signer": RSA, "pss": PSS["pss"], "embedded": [issue_to(RSA[1], OWN_ROOT)[0]]}, "untrusted", "is unknown"),
    "PSS": (PSS, "valid", ""),
    "PSS with a weak mask": (PSS | {"pss": ("sha256", "sha1")}, "untrusted", "with sha256 and sha1"),
    "PSS with a weak hash": (PSS | {"pss": ("sha224", "sha256")}, "untrusted", "with sha224 and sha256"),
    "PSS with an unknown mask": (PSS | {"info": {"signature_algorithm": OTHER_MASK}}, "untrusted", "and 1.2.3"),
    "PSS by an EC key": (PSS | {"signer": EC_AS_PSS}, "invalid", "signature failure"),
    "PSS of other facts": (PSS | {"attributes": {"message_digest": b"x"}}, "invalid", "signature failure"),
    "PSS of another type": (PSS | {"attributes": {"content_type": "data"}}, "invalid", "signature failure"),
    "a wrong PSS signature": (PSS | {"info": {"signature": bytes(256)}}, "invalid", "signature failure"),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_a_token_with(case):
    changes, status, words = CASES[case]
    stamp = judged(**changes)
    assert (stamp.status, words in stamp.reason) == (status, True)


def test_all_three_hashes_of_pss_are_known():
    assert judged(**PSS | {"pss": ("sha512", "sha512")}).status == "valid"


@pytest.mark.parametrize(
    ("status", "reason"),
    [
        ({"status": "granted"}, ""),
        ({"status": "granted_with_mods"}, ""),
        ({"status": "waiting"}, "the authority rejected the request: waiting"),
        ({"status": "rejection", "status_string": ["No", "way"]}, "the authority rejected the request: No way"),
    ],
)  # fmt: skip
def test_a_reply_counts_only_if_it_was_granted(status, reason):
    inner = cms.ContentInfo.load(token(b"m"))
    reply = tsp.TimeStampResp({"status": status, "time_stamp_token": inner}).dump()
    assert check_stamp(reply, b"m", TRUST).reason == reason


def test_nothing_may_follow_a_token():
    assert check_stamp(token(b"m") + b"\0", b"m", TRUST).status == "invalid"


@pytest.mark.parametrize(
    ("accuracy", "microsecond", "seconds"),
    [
        ({"seconds": 30}, 0, 30),
        ({"seconds": 0}, 0, 0),
        ({"millis": 1}, 999_000, 1),
        ({"millis": 2}, 999_000, 2),
        ({"seconds": 2, "micros": 1}, 0, 3),
    ],
)
def test_a_stamp_proves_its_time_plus_its_accuracy_rounded_up(accuracy, microsecond, seconds):
    time = NOON.replace(microsecond=microsecond)
    stamp = judged(facts={"gen_time": time, "accuracy": accuracy})
    assert (stamp.status, stamp.time, stamp.by) == ("valid", time, NOON + seconds * SECOND)


def test_a_time_that_the_library_reads_otherwise_is_invalid(monkeypatch):
    decode, later = timestamps.decode_timestamp_response, token(b"m", NOON + SECOND)
    reply = tsp.TimeStampResp({"status": {"status": 0}, "time_stamp_token": cms.ContentInfo.load(later)})  # fmt: skip
    monkeypatch.setattr(timestamps, "decode_timestamp_response", lambda _: decode(reply.dump()))
    assert "two ways" in judged().reason


ANY = x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.ANY_EXTENDED_KEY_USAGE])
SIGNS, SIGNS_NOT = (x509.KeyUsage(True, *[False] * 4, each, *[False] * 3) for each in (True, False))


@pytest.mark.parametrize("pss", [None, PSS["pss"]])
@pytest.mark.parametrize(
    ("link", "purposes", "settings", "words"),
    [
        ([CA], [TIME_STAMPING], {}, None),
        ([CA, SIGNS, TIME_STAMPING], [TIME_STAMPING], {}, None),
        ([CA, SIGNS_NOT], [TIME_STAMPING], {}, "certificate is not valid"),
        ([], [TIME_STAMPING], {}, "certificate is not valid"),
        ([CA, EMAIL], [TIME_STAMPING], {}, "not meant for time-stamping"),
        ([CA], [], {}, "certificate is not valid"),
        ([CA], [ANY], {}, "certificate is not valid"),
        ([CA], [TIME_STAMPING], {"critical": False}, "certificate is not valid"),
        ([CA], [TIME_STAMPING], {"valid": (ALWAYS[0], NOON + SECOND)}, None),
        ([CA], [TIME_STAMPING], {"valid": (NOON, ALWAYS[1])}, "certificate is not valid"),
    ],
)
def test_a_chain_is_judged_as_of_the_stamp(link, purposes, settings, words, pss):
    issuer = issue("Link", ROOT, *ALWAYS, *link)
    signer = issue_to(RSA[1] if pss else SIGNER[1], issuer, *purposes, **settings)
    stamp = judged(pem(issuer), signer=signer, pss=pss)
    assert stamp.status == ("invalid" if words else "valid")
    assert (words or "") in stamp.reason


@pytest.mark.parametrize(
    ("root", "link", "purpose", "words"),
    [
        ([], [CA], TIME_STAMPING, "not valid"),
        ([CA], [CA, SIGNS_NOT], TIME_STAMPING, "may not sign certificates"),
        ([CA], [CA], ANY, "not meant for time-stamping"),
    ],
)
def test_with_pss_the_whole_chain_is_checked_and_the_cause_given(root, link, purpose, words):
    anchor = issue("Root", None, *ALWAYS, *root)
    issuer = issue("Link", anchor, *ALWAYS, *link)
    data = token(b"m", **PSS | {"signer": issue_to(RSA[1], issuer, purpose)})
    trust = timestamps.Trust(frozenset({fingerprint(anchor[0])}), (anchor[0], issuer[0]))
    stamp = check_stamp(data, b"m", trust)
    assert (stamp.status, words in stamp.reason) == ("invalid", True)


def test_the_librarys_cause_is_passed_on():
    signer = issue("Late", ROOT, NOON, ALWAYS[1], TIME_STAMPING)
    assert "valid (certificate is not yet valid" in judged(signer=signer).reason


def test_a_cause_in_words_that_we_do_not_know_is_passed_on_whole(monkeypatch):
    def refuse(roots):
        raise timestamps.VerificationError("new words")

    monkeypatch.setattr(timestamps, "VerifierBuilder", refuse)
    assert judged().reason.endswith("not valid (new words)")


def test_a_chain_that_the_library_will_not_take_for_pss_is_not_called_forged():
    issuer = certificate("CN=Link", ec.generate_private_key(ec.SECP256K1()), ROOT, CA)
    stamp = judged(pem(issuer), signer=issue_to(RSA[1], issuer, TIME_STAMPING), pss=PSS["pss"])
    assert (stamp.status, "algorithm in its chain" in stamp.reason) == ("untrusted", True)


@pytest.mark.parametrize(
    ("start", "end", "links"),
    [(STATED, ALWAYS[1], True), (NOON, ALWAYS[1], False), (ALWAYS[0], STATED, True), (ALWAYS[0], STATED - SECOND, False)],
)  # fmt: skip
def test_a_link_serves_from_its_first_second_to_its_last(start, end, links):
    issuer = issue("Link", ROOT, start, end, CA)
    signer = issue_to(RSA[1], issuer, TIME_STAMPING)
    assert (judged(pem(issuer), signer=signer, pss=PSS["pss"]).status == "valid") == links


def test_a_built_in_root_is_sought_first_and_past_links_that_lead_nowhere():
    signer = issue("Authority", OWN_ROOT, *ALWAYS, TIME_STAMPING)
    crossed = certificate(OWN_ROOT[0].subject, OWN_ROOT[1], ROOT, CA)
    impostor = issue("Own", ROOT, *ALWAYS, CA)
    unlike = certificate("CN=Own", RSA[1], ROOT, CA, serial=2)
    unable = certificate("CN=Own", x25519.X25519PrivateKey.generate(), ROOT, CA, serial=3)
    unknown = with_bad_key(impostor, *UNKNOWN_CURVE)
    stamp = judged(pem(impostor, unlike, unable, unknown, crossed), signer=signer)
    assert (stamp.root, stamp.chain) == (BUILT_IN, (signer[0], crossed[0], ROOT[0]))


def test_only_so_many_certificates_are_read(monkeypatch):
    monkeypatch.setattr(timestamps, "_MOST_CERTIFICATES", 0)
    assert judged(pem(SIGNER)).status == "untrusted"


@pytest.mark.parametrize(
    ("subject", "shown"),
    [("CN=A\x1bb", "A?b"), ("O=Lab", "O=Lab"), (",".join(["O=" + "x" * 48] * 5), ",".join(["O=" + "x" * 48] * 4)[:200])],
)  # fmt: skip
def test_an_authority_is_named_in_one_short_printable_line(subject, shown):
    assert judged(signer=certificate(subject, SIGNER[1], ROOT, TIME_STAMPING)).authority == shown


def test_stored_stamps_are_found_again_with_their_chains():
    bare = token(b"m", embedded=[])
    stored = timestamps.stamp_files(bare, check_stamp(bare, b"m", TRUST, pem(SIGNER)))
    name = sha256(bare).hexdigest()[:16]
    assert stored == {f"{name}.tsr": bare, f"{name}.pem": pem(SIGNER, ROOT)}
    files = stored | {"x/own.tsr": token(b"m", signer=OWN_SIGNER), "junk.tsr": b""}
    stamps = timestamps.check_stamps(files, b"m", TRUST)
    assert [each.root for each in stamps.values()] == [BUILT_IN, OWN, None]
    assert list(timestamps.check_stamps(files, b"m", TRUST, "x/")) == ["x/own.tsr"]


def test_the_stamp_that_decides():
    own, late = Stamp("valid", by=STATED, root=OWN), Stamp("valid", by=NOON, root=BUILT_IN)
    invalid, untrusted = Stamp("invalid"), Stamp("untrusted", by=NOON - timedelta(days=1))
    assert deciding([untrusted, invalid, late, own]) is own
    assert deciding([own, late], due=NOON) is late
    assert deciding([late, own], due=STATED) is own
    assert deciding([untrusted, invalid]) is invalid
    assert (deciding([]).status, deciding([]).reason) == ("untrusted", "there is no timestamp")


def test_only_a_named_certificate_that_issued_itself_becomes_a_root(tmp_path):
    (tmp_path / "own.pem").write_bytes(pem(OWN_SIGNER, OWN_ROOT))
    trust = load_trust([tmp_path / "own.pem"])
    assert trust.built_in == set(BUILT_IN_ROOTS)
    assert trust.roots == trust.built_in | {OWN.fingerprint}
    assert trust.certificates[-2:] == (OWN_SIGNER[0], OWN_ROOT[0])
    assert len(trust.built_in & set(map(fingerprint, trust.certificates))) >= 5


@pytest.mark.parametrize("data", [b"text", der(ROOT[0])], ids=["text", "DER"])
def test_a_named_root_must_be_pem(data, tmp_path):
    (tmp_path / "root").write_bytes(data)
    with pytest.raises(InputError, match="no readable PEM"):
        load_trust([tmp_path / "root"])
