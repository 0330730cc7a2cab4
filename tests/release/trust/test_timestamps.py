import socket
import socketserver
import subprocess
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from random import Random

import pytest
from asn1crypto import cms
from cryptography import x509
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
from helpers.releases import DATA, faults, needs_data, reseal, tree

import foreseal
from foreseal.release.trust import request_stamps
from foreseal.release.trust.anchors import BUILT_IN_ROOTS, load_trust
from foreseal.release.trust.timestamps import check_stamp, fingerprint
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


def judged(authority, token=None, links=b""):
    return check_stamp(token or authority.stamp(b"m"), b"m", load_trust([authority.root]), links)


@pytest.mark.parametrize(
    ("purposes", "status"), [([TIME_STAMPING], "valid"), ([EMAIL], "invalid"), ([], "invalid")]
)
def test_a_signer_needs_the_time_stamping_purpose(purposes, status, tsa):
    assert (
        judged(tsa, signed_by(issue("Other", tsa.anchor, *ALWAYS, *purposes), tsa)).status == status
    )


def test_a_look_alike_certificate_lends_no_purpose(tsa):
    real, key = issue("Other", tsa.anchor, *ALWAYS)
    twin = x509.CertificateBuilder(
        real.issuer, real.subject, key.public_key(), real.serial_number, *ALWAYS
    )
    twin = twin.add_extension(TIME_STAMPING, critical=True).sign(key, SHA256())
    assert judged(tsa, signed_by((real, key), tsa, twin)).status == "invalid"


@pytest.mark.parametrize(
    ("link", "status"), [([CA], "valid"), ([], "invalid"), ([CA, EMAIL], "invalid")]
)
def test_a_link_must_be_a_ca_that_may_issue_for_time_stamping(link, status, tmp_path):
    assert judged(Authority(tmp_path, link=link)).status == status


PSS = ("-cades", "-keyopt", "rsa_padding_mode:pss")


@pytest.fixture(scope="module")
def rsa_key(tsa):
    return issue_to(None, tsa.anchor)[1]


@pytest.mark.parametrize(
    "more",
    [(), ("-md", "sha384"), ("-keyopt", "rsa_pss_saltlen:20", "-keyopt", "rsa_mgf1_md:sha512")],
)
def test_an_rsa_pss_stamp_is_valid(more, tsa, rsa_key):
    token = signed_by(issue_to(rsa_key, tsa.anchor, TIME_STAMPING), tsa, options=PSS + more)
    assert judged(tsa, token).status == "valid"


@pytest.mark.slow
def test_no_damage_to_an_rsa_pss_token_changes_what_it_proves(tsa, rsa_key):
    token = signed_by(issue_to(rsa_key, tsa.anchor, TIME_STAMPING), tsa, options=PSS)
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


@pytest.mark.parametrize("options", [("-cades",), PSS])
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
    assert judged(tsa, token, pem(*chain)).status == status


@pytest.mark.parametrize("hash", ["sha1", "sha256", "sha512"])
def test_either_version_of_ess_cert_id_is_read(hash, tmp_path):
    assert judged(Authority(tmp_path, settings=f"ess_cert_id_alg = {hash}")).status == "valid"


def test_a_token_without_an_ess_cert_id_is_invalid(tsa):
    stamp = judged(tsa, signed_by(tsa.signer, tsa, options=()))
    assert (stamp.status, "no ESSCertID" in stamp.reason) == ("invalid", True)


def test_a_signers_certificate_cannot_be_swapped_for_another_of_its_key(tsa, rsa_key):
    expired = issue_to(rsa_key, tsa.anchor, TIME_STAMPING, valid=(ALWAYS[0], ALWAYS[0]))
    renewed = issue_to(rsa_key, tsa.anchor, TIME_STAMPING)[0].public_bytes(Encoding.DER)
    token = cms.ContentInfo.load(signed_by(expired, tsa))
    token["content"]["certificates"] = [cms.CertificateChoices.load(renewed)]
    stamp = judged(tsa, token.dump())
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
    assert judged(Authority(tmp_path, name="DigiCert\n\x1b[8m")).authority == "DigiCert??[8m"


def test_a_root_that_arrives_with_the_token_earns_no_trust(tsa, tmp_path):
    forger = Authority(tmp_path, link=[CA])  # its root has the same name as the trusted one
    assert judged(tsa, forger.stamp(b"m"), pem(forger.anchor, forger.signer)).status == "untrusted"


def test_a_stamp_made_after_its_certificate_expired_is_invalid(tmp_path):
    assert (
        judged(Authority(tmp_path, valid=(ALWAYS[0], datetime(2021, 1, 1, tzinfo=UTC)))).status
        == "invalid"
    )


@pytest.mark.parametrize(
    ("settings", "margin"),
    [("", 1), ("accuracy = secs:30", 30), ("accuracy = millisecs:1", 1), ("accuracy = secs:2, microsecs:1", 3), ("clock_precision_digits = 6", 2)],
)  # fmt: skip
def test_a_stamps_time_adds_its_accuracy_and_rounds_up(settings, margin, tmp_path):
    stamp = judged(Authority(tmp_path, settings=settings))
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
