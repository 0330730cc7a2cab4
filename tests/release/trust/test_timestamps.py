import socket
import socketserver
import subprocess
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from hashlib import sha1, sha256, sha512
from random import Random

import pytest
from asn1crypto import cms, tsp
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa, x25519
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding
from helpers.authority import (
    ALWAYS,
    EMAIL,
    Authority,
    issue_to,
    pem,
    signed_by,
    with_unknown_algorithm,
)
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
from helpers.releases import DATA, faults, needs_data, reseal, tree

import foreseal
from foreseal.release.trust import request_stamps, timestamps
from foreseal.release.trust.anchors import BUILT_IN_ROOTS, load_trust
from foreseal.release.trust.root import Root
from foreseal.release.trust.timestamps import Stamp, check_stamp, deciding, fingerprint
from foreseal.support.errors import InputError
from foreseal.workflows.demo.authority import CA, TIME_STAMPING, issue, serve

REAL = {
    "sigstore-production": "2025-12-18T17:04:39Z",
    "sigstore-staging-sha256": "2025-05-09T11:58:55Z",
    "sigstore-staging-sha384": "2025-05-09T11:58:55Z",
    "sigstore-staging-sha512": "2025-05-09T11:58:56Z",
    "sigstore-staging-no-embedded-cert": "2025-06-18T08:13:02Z",
    "sigstore-staging-invalid-signature": None,
    "identrust": "2025-03-11T08:52:08Z",
    "identrust-2": "2025-03-11T10:43:58Z",
    "digicert": "2025-03-24T11:17:47Z",
    "freetsa": "2024-04-09T05:29:39Z",
    "globalsign-bare-token": "2021-09-17T14:09:10Z",
}


@needs_data
@pytest.mark.parametrize("case", REAL)
def test_real_tokens(case, cli):
    folder = DATA / "data/timestamps" / case
    [token], message = folder.glob("*.ts?"), folder / "message.bin"
    trust = [word for path in folder.glob("*.pem") for word in ("--trust", path)]
    result = cli("verify-stamp", message, token, *trust, "--json")
    assert (result.code, result.json["time"]) == (0 if REAL[case] else 1, REAL[case])
    assert cli("verify-stamp", folder / "root.pem", token, *trust).code == 1
    result = cli("verify-stamp", message, token, "--json")
    assert result.code == (3 if "staging" in case else 0)
    assert result.code or result.json["root"]["built_in"]


def test_the_shipped_roots_are_the_pinned_ones():
    shipped = {fingerprint(c) for c in load_trust([]).certificates if c.subject == c.issuer}
    assert [BUILT_IN_ROOTS[each] for each in BUILT_IN_ROOTS.keys() - shipped] == ["FreeTSA"]
    assert shipped <= BUILT_IN_ROOTS.keys()


def judged_by(authority, token=None, links=b""):
    return check_stamp(token or authority.stamp(b"m"), b"m", load_trust([authority.root]), links)


@pytest.mark.parametrize(
    ("purposes", "status"), [([TIME_STAMPING], "valid"), ([EMAIL], "invalid"), ([], "invalid")]
)
def test_a_signer_needs_the_time_stamping_purpose(purposes, status, tsa):
    assert (
        judged_by(tsa, signed_by(issue("Other", tsa.anchor, *ALWAYS, *purposes), tsa)).status
        == status
    )


def test_a_look_alike_certificate_lends_no_purpose(tsa):
    real, key = issue("Other", tsa.anchor, *ALWAYS)
    twin = x509.CertificateBuilder(
        real.issuer, real.subject, key.public_key(), real.serial_number, *ALWAYS
    )
    twin = twin.add_extension(TIME_STAMPING, critical=True).sign(key, SHA256())
    assert judged_by(tsa, signed_by((real, key), tsa, twin)).status == "invalid"


@pytest.mark.parametrize(
    ("link", "status"), [([CA], "valid"), ([], "invalid"), ([CA, EMAIL], "invalid")]
)
def test_a_link_must_be_a_ca_that_may_issue_for_time_stamping(link, status, tmp_path):
    assert judged_by(Authority(tmp_path, link=link)).status == status


PSS_FLAGS = ("-cades", "-keyopt", "rsa_padding_mode:pss")


@pytest.fixture(scope="module")
def rsa_key(tsa):
    return issue_to(None, tsa.anchor)[1]


@pytest.mark.parametrize(
    "more",
    [(), ("-md", "sha384"), ("-keyopt", "rsa_pss_saltlen:20", "-keyopt", "rsa_mgf1_md:sha512")],
)
def test_an_rsa_pss_stamp_is_valid(more, tsa, rsa_key):
    token = signed_by(issue_to(rsa_key, tsa.anchor, TIME_STAMPING), tsa, options=PSS_FLAGS + more)
    assert judged_by(tsa, token).status == "valid"


@pytest.mark.slow
def test_no_damage_to_an_rsa_pss_token_changes_what_it_proves(tsa, rsa_key):
    token = signed_by(issue_to(rsa_key, tsa.anchor, TIME_STAMPING), tsa, options=PSS_FLAGS)
    trust, random = load_trust([tsa.root]), Random(0)
    genuine = check_stamp(token, b"m", trust)
    assert genuine.status == "valid"
    for place in range(len(token)):
        flipped = bytearray(token)
        flipped[place] ^= 1 << random.randrange(8)
        stamp = check_stamp(bytes(flipped), b"m", trust)
        assert stamp.status != "valid" or stamp == genuine
    assert check_stamp(token[:-1] + bytes([token[-1] ^ 1]), b"m", trust).status == "invalid"


NO_CA = x509.BasicConstraints(ca=False, path_length=None)
LAST_CA = x509.BasicConstraints(ca=True, path_length=0)
SIGNS_NO_CERTIFICATES = x509.KeyUsage(True, *[False] * 8)
UNKNOWN = x509.UnrecognizedExtension(x509.ObjectIdentifier("1.2.3.4"), b"\x05\x00")


@pytest.mark.parametrize("options", [("-cades",), PSS_FLAGS])
@pytest.mark.parametrize(
    ("links", "purposes", "settings", "status"),
    [
        ([[CA]], [TIME_STAMPING], {}, "valid"),
        ([[CA, TIME_STAMPING]], [TIME_STAMPING], {}, "valid"),
        ([], [], {}, "invalid"),
        ([], [EMAIL], {}, "invalid"),
        ([], [TIME_STAMPING], {"critical": False}, "invalid"),
        ([], [TIME_STAMPING, UNKNOWN], {}, "invalid"),
        ([], [TIME_STAMPING], {"valid": (ALWAYS[0], datetime(2021, 1, 1, tzinfo=UTC))}, "invalid"),
        ([[]], [TIME_STAMPING], {}, "invalid"),
        ([[NO_CA]], [TIME_STAMPING], {}, "invalid"),
        ([[CA, EMAIL]], [TIME_STAMPING], {}, "invalid"),
        ([[CA, SIGNS_NO_CERTIFICATES]], [TIME_STAMPING], {}, "invalid"),
        ([[LAST_CA], [CA]], [TIME_STAMPING], {}, "invalid"),
    ],
)
def test_a_chain_meets_the_same_rules_with_rsa_pss(
    options, links, purposes, settings, status, tsa, rsa_key
):
    chain = [tsa.anchor]
    for number, extensions in enumerate(links):
        chain.append(issue(f"Link {number}", chain[-1], *ALWAYS, *extensions))
    token = signed_by(issue_to(rsa_key, chain[-1], *purposes, **settings), tsa, options=options)
    assert judged_by(tsa, token, pem(*chain)).status == status


@pytest.mark.parametrize("hash", ["sha1", "sha256", "sha512"])
def test_either_version_of_ess_cert_id_is_read(hash, tmp_path):
    assert judged_by(Authority(tmp_path, settings=f"ess_cert_id_alg = {hash}")).status == "valid"


def test_a_token_without_an_ess_cert_id_is_invalid(tsa):
    stamp = judged_by(tsa, signed_by(tsa.signer, tsa, options=()))
    assert (stamp.status, "no ESSCertID" in stamp.reason) == ("invalid", True)


def test_a_signers_certificate_cannot_be_swapped_for_another_of_its_key(tsa, rsa_key):
    expired = issue_to(rsa_key, tsa.anchor, TIME_STAMPING, valid=(ALWAYS[0], ALWAYS[0]))
    renewed = issue_to(rsa_key, tsa.anchor, TIME_STAMPING)[0].public_bytes(Encoding.DER)
    token = cms.ContentInfo.load(signed_by(expired, tsa))
    token["content"]["certificates"] = [cms.CertificateChoices.load(renewed)]
    stamp = judged_by(tsa, token.dump())
    assert (stamp.status, "ESSCertID names another" in stamp.reason) == ("invalid", True)


def test_a_stamp_that_we_cannot_check_is_incomplete(release, tsa, tmp_path):
    sums, token = release / "SHA256SUMS", release / "attestations/new.tsr"
    token.parent.mkdir()
    query = subprocess.check_output(
        ["openssl", "ts", "-query", "-sha3-256", "-cert", "-data", sums]
    )
    by_key = issue_to(tsa.signer[1], tsa.anchor, x509.SubjectKeyIdentifier(b"id"), critical=False)
    modern = Authority(tmp_path / "modern", settings="digests = sha3-256")
    for data in (
        with_unknown_algorithm(tsa.stamp(sums.read_bytes())),
        modern.answer(query),
        signed_by(by_key, tsa, message=sums.read_bytes(), options=("-cades", "-keyid")),
    ):
        token.write_bytes(data)
        report = foreseal.verify_stamp(sums, token, trust=[tsa.root, modern.root])
        assert (report.verdict, report.reason.endswith("cannot be checked")) == ("incomplete", True)
        assert foreseal.verify(release, quick=True, trust=[tsa.root]).verdict == "incomplete"


def test_an_authoritys_name_cannot_hide_its_root(tmp_path):
    assert judged_by(Authority(tmp_path, name="DigiCert\n\x1b[8m")).authority == "DigiCert??[8m"


def test_a_root_that_arrives_with_the_token_earns_no_trust(tsa, tmp_path):
    forger = Authority(tmp_path, link=[CA])  # its root has the same name as the trusted one
    assert (
        judged_by(tsa, forger.stamp(b"m"), pem(forger.anchor, forger.signer)).status == "untrusted"
    )


def test_a_stamp_made_after_its_certificate_expired_is_invalid(tmp_path):
    assert (
        judged_by(Authority(tmp_path, valid=(ALWAYS[0], datetime(2021, 1, 1, tzinfo=UTC)))).status
        == "invalid"
    )


@pytest.mark.parametrize(
    ("settings", "margin"),
    [("", 1), ("accuracy = secs:30", 30), ("accuracy = millisecs:1", 1), ("accuracy = secs:2, microsecs:1", 3), ("clock_precision_digits = 6", 2)],
)  # fmt: skip
def test_a_stamps_time_adds_its_accuracy_and_rounds_up(settings, margin, tmp_path):
    stamp = judged_by(Authority(tmp_path, settings=settings))
    assert stamp.by == stamp.time.replace(microsecond=0) + timedelta(seconds=margin)


def test_no_damage_to_a_token_changes_what_it_proves(tsa):
    token, trust, random = tsa.stamp(b"m"), load_trust([tsa.root]), Random(0)
    genuine, statuses = check_stamp(token, b"m", trust), set()
    for place in range(len(token)):
        flipped = (
            token[:place] + bytes([token[place] ^ 1 << random.randrange(8)]) + token[place + 1 :]
        )
        stamp = check_stamp(flipped, b"m", trust)
        assert stamp.status != "valid" or stamp == genuine
        assert check_stamp(token[:place], b"m", trust).status == "invalid"
        statuses.add(stamp.status)
    assert statuses >= {"invalid", "untrusted"}


def test_a_stamped_release_verifies_here_and_with_openssl(release, tsa, cli):
    digest = foreseal.verify(release).digest
    assert cli("stamp", release, *tsa.flags).code == 0
    [token] = release.glob("attestations/*.tsr")
    subprocess.run(
        [
            "openssl",
            "ts",
            "-verify",
            "-data",
            release / "SHA256SUMS",
            "-in",
            token,
            "-CAfile",
            tsa.root,
        ],
        check=True,
    )
    assert "Existed by" in foreseal.verify(release, trust=[tsa.root], digest=digest).notes[0]
    assert foreseal.verify(release).verdict == "incomplete"

    (release / "attestations/junk.tsr").write_bytes(b"junk")
    assert foreseal.verify(release, trust=[tsa.root]).verdict == "ok"
    (release / "attestations/junk.tsr").unlink()
    (release / "LICENSE").write_text("edited")
    assert cli("stamp", release, *tsa.flags).code == 1
    assert cli("seal", release).code == 2
    reseal(release)
    assert faults(foreseal.verify(release, trust=[tsa.root])) == {
        ("stamp", f"attestations/{token.name}")
    }


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(request_stamps, "TIMEOUT", 1.0)
    monkeypatch.setattr(request_stamps, "PAUSES", (0,))


def test_a_replayed_reply_fails_the_nonce(release, tsa):
    old = tsa.stamp((release / "SHA256SUMS").read_bytes())
    with serve(lambda query: old) as url, pytest.raises(foreseal.IncompleteError, match="nonce"):
        foreseal.stamp(release, tsa=[url], trust=[tsa.root])


def test_a_failed_request_is_tried_again_a_bounded_number_of_times(release, tsa, impatient):
    calls = []

    def slow_at_first(query):
        calls.append(query)
        return time.sleep(1.3) or b"" if len(calls) <= 3 else tsa.answer(query)

    before = tree(release)
    with serve(slow_at_first) as url:
        with pytest.raises(foreseal.IncompleteError, match="timed out"):
            foreseal.stamp(release, tsa=[url], trust=[tsa.root])
        assert (len(calls), tree(release)) == (2, before)
        assert foreseal.stamp(release, tsa=[url], trust=[tsa.root]).authorities == (
            "Test authority",
        )


@pytest.mark.parametrize("fault", ["down", "slow", "html", "rejection", "untrusted"])
@pytest.mark.slow
def test_freeze_needs_one_working_authority(fault, open_release, tsa, cli, tmp_path, impatient):
    other = Authority(
        tmp_path / "other", settings="digests = sha512" if fault == "rejection" else ""
    )
    answers = {
        "slow": lambda query: time.sleep(1.3) or b"",
        "html": lambda query: b"<html>Sign in</html>",
    }
    messages = {
        "down": "cannot connect",
        "slow": "timed out",
        "html": "not a readable",
        "rejection": "rejected",
        "untrusted": "no trusted root",
    }
    with serve(answers.get(fault, other.answer)) as url, socket.socket() as closed:
        if fault == "down":
            closed.bind(("127.0.0.1", 0))
            url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        freeze = [
            "freeze",
            open_release,
            open_release.parent / "forecast.jsonl",
            "--team",
            "a",
            "-o",
            tmp_path / "receipt",
            "--tsa",
            url,
        ]
        result = cli(*freeze, "--trust", tsa.root)
        assert (result.code, [path.name for path in tmp_path.iterdir()]) == (3, ["other"])
        assert messages[fault] in result.err
        result = cli(*freeze, *tsa.flags)
        assert result.code == 0
        assert "only 1 of 2 authorities" in result.out


def test_only_web_addresses_are_asked(release):
    with pytest.raises(foreseal.InputError, match="http"):
        foreseal.stamp(release, tsa=[(release / "SHA256SUMS").as_uri()])


@pytest.mark.parametrize(
    "start",
    [b"HTTP/1.1 200 OK\r\nX: ", b"HTTP/1.1 302 Found\r\nLocation: http://[127.0.0.1\r\n\r\n"],
)
@pytest.mark.slow
def test_an_authority_that_drips_or_misleads_cannot_hold_up_the_other(
    start, release, tsa, impatient
):
    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                self.request.sendall(start)
                for _ in range(300):
                    time.sleep(0.1)
                    self.request.sendall(b"x")
                finished.append(True)

    finished = []
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        report = foreseal.stamp(
            release, tsa=[f"http://127.0.0.1:{server.server_address[1]}", tsa.url], trust=[tsa.root]
        )
        server.shutdown()
    assert (report.authorities, finished) == (("Test authority",), [])


# Each rule of a token, on tokens that differ from a sound one in a single part.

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


@pytest.mark.unit
def test_a_valid_stamp_has_its_times_its_authority_and_its_root():
    chain = SIGNER[0], ROOT[0]
    assert judged() == Stamp("valid", "", STATED, NOON, "Authority", chain, BUILT_IN)
    assert judged(signer=OWN_SIGNER).root == OWN
    assert str(BUILT_IN) == f"built-in root: {sha256(der(ROOT[0])).hexdigest()}"
    assert str(OWN).startswith("NOT a built-in root")


@pytest.mark.unit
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


@pytest.mark.unit
@pytest.mark.parametrize("case", CASES)
def test_a_token_with(case):
    changes, status, words = CASES[case]
    stamp = judged(**changes)
    assert (stamp.status, words in stamp.reason) == (status, True)


@pytest.mark.unit
def test_all_three_hashes_of_pss_are_known():
    assert judged(**PSS | {"pss": ("sha512", "sha512")}).status == "valid"


@pytest.mark.unit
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


@pytest.mark.unit
def test_nothing_may_follow_a_token():
    assert check_stamp(token(b"m") + b"\0", b"m", TRUST).status == "invalid"


@pytest.mark.unit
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


@pytest.mark.unit
def test_a_time_that_the_library_reads_otherwise_is_invalid(monkeypatch):
    decode, later = timestamps.decode_timestamp_response, token(b"m", NOON + SECOND)
    reply = tsp.TimeStampResp({"status": {"status": 0}, "time_stamp_token": cms.ContentInfo.load(later)})  # fmt: skip
    monkeypatch.setattr(timestamps, "decode_timestamp_response", lambda _: decode(reply.dump()))
    assert "two ways" in judged().reason


ANY = x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.ANY_EXTENDED_KEY_USAGE])
SIGNS, SIGNS_NOT = (x509.KeyUsage(True, *[False] * 4, each, *[False] * 3) for each in (True, False))


@pytest.mark.unit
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


@pytest.mark.unit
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


@pytest.mark.unit
def test_the_librarys_cause_is_passed_on():
    signer = issue("Late", ROOT, NOON, ALWAYS[1], TIME_STAMPING)
    assert "valid (certificate is not yet valid" in judged(signer=signer).reason


@pytest.mark.unit
def test_a_cause_in_words_that_we_do_not_know_is_passed_on_whole(monkeypatch):
    def refuse(roots):
        raise timestamps.VerificationError("new words")

    monkeypatch.setattr(timestamps, "VerifierBuilder", refuse)
    assert judged().reason.endswith("not valid (new words)")


@pytest.mark.unit
def test_a_chain_that_the_library_will_not_take_for_pss_is_not_called_forged():
    issuer = certificate("CN=Link", ec.generate_private_key(ec.SECP256K1()), ROOT, CA)
    stamp = judged(pem(issuer), signer=issue_to(RSA[1], issuer, TIME_STAMPING), pss=PSS["pss"])
    assert (stamp.status, "algorithm in its chain" in stamp.reason) == ("untrusted", True)


@pytest.mark.unit
@pytest.mark.parametrize(
    ("start", "end", "links"),
    [(STATED, ALWAYS[1], True), (NOON, ALWAYS[1], False), (ALWAYS[0], STATED, True), (ALWAYS[0], STATED - SECOND, False)],
)  # fmt: skip
def test_a_link_serves_from_its_first_second_to_its_last(start, end, links):
    issuer = issue("Link", ROOT, start, end, CA)
    signer = issue_to(RSA[1], issuer, TIME_STAMPING)
    assert (judged(pem(issuer), signer=signer, pss=PSS["pss"]).status == "valid") == links


@pytest.mark.unit
def test_a_built_in_root_is_sought_first_and_past_links_that_lead_nowhere():
    signer = issue("Authority", OWN_ROOT, *ALWAYS, TIME_STAMPING)
    crossed = certificate(OWN_ROOT[0].subject, OWN_ROOT[1], ROOT, CA)
    impostor = issue("Own", ROOT, *ALWAYS, CA)
    unlike = certificate("CN=Own", RSA[1], ROOT, CA, serial=2)
    unable = certificate("CN=Own", x25519.X25519PrivateKey.generate(), ROOT, CA, serial=3)
    unknown = with_bad_key(impostor, *UNKNOWN_CURVE)
    stamp = judged(pem(impostor, unlike, unable, unknown, crossed), signer=signer)
    assert (stamp.root, stamp.chain) == (BUILT_IN, (signer[0], crossed[0], ROOT[0]))


@pytest.mark.unit
def test_only_so_many_certificates_are_read(monkeypatch):
    monkeypatch.setattr(timestamps, "_MOST_CERTIFICATES", 0)
    assert judged(pem(SIGNER)).status == "untrusted"


@pytest.mark.unit
@pytest.mark.parametrize(
    ("subject", "shown"),
    [("CN=A\x1bb", "A?b"), ("O=Lab", "O=Lab"), (",".join(["O=" + "x" * 48] * 5), ",".join(["O=" + "x" * 48] * 4)[:200])],
)  # fmt: skip
def test_an_authority_is_named_in_one_short_printable_line(subject, shown):
    assert judged(signer=certificate(subject, SIGNER[1], ROOT, TIME_STAMPING)).authority == shown


@pytest.mark.unit
def test_stored_stamps_are_found_again_with_their_chains():
    bare = token(b"m", embedded=[])
    stored = timestamps.stamp_files(bare, check_stamp(bare, b"m", TRUST, pem(SIGNER)))
    name = sha256(bare).hexdigest()[:16]
    assert stored == {f"{name}.tsr": bare, f"{name}.pem": pem(SIGNER, ROOT)}
    files = stored | {"x/own.tsr": token(b"m", signer=OWN_SIGNER), "junk.tsr": b""}
    stamps = timestamps.check_stamps(files, b"m", TRUST)
    assert [each.root for each in stamps.values()] == [BUILT_IN, OWN, None]
    assert list(timestamps.check_stamps(files, b"m", TRUST, "x/")) == ["x/own.tsr"]


@pytest.mark.unit
def test_the_stamp_that_decides():
    own, late = Stamp("valid", by=STATED, root=OWN), Stamp("valid", by=NOON, root=BUILT_IN)
    invalid, untrusted = Stamp("invalid"), Stamp("untrusted", by=NOON - timedelta(days=1))
    assert deciding([untrusted, invalid, late, own]) is own
    assert deciding([own, late], due=NOON) is late
    assert deciding([late, own], due=STATED) is own
    assert deciding([untrusted, invalid]) is invalid
    assert (deciding([]).status, deciding([]).reason) == ("untrusted", "there is no timestamp")


@pytest.mark.unit
def test_only_a_named_certificate_that_issued_itself_becomes_a_root(tmp_path):
    (tmp_path / "own.pem").write_bytes(pem(OWN_SIGNER, OWN_ROOT))
    trust = load_trust([tmp_path / "own.pem"])
    assert trust.built_in == set(BUILT_IN_ROOTS)
    assert trust.roots == trust.built_in | {OWN.fingerprint}
    assert trust.certificates[-2:] == (OWN_SIGNER[0], OWN_ROOT[0])
    assert len(trust.built_in & set(map(fingerprint, trust.certificates))) >= 5


@pytest.mark.unit
@pytest.mark.parametrize("data", [b"text", der(ROOT[0])], ids=["text", "DER"])
def test_a_named_root_must_be_pem(data, tmp_path):
    (tmp_path / "root").write_bytes(data)
    with pytest.raises(InputError, match="no readable PEM"):
        load_trust([tmp_path / "root"])
