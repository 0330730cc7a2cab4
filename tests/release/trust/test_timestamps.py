import socket
import socketserver
import subprocess
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from random import Random

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.hashes import SHA256
from helpers.authority import ALWAYS, EMAIL, Authority, pem, signed_by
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
    assert cli("verify-stamp", message, token).code == (3 if "staging" in case else 0)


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
    (release / "README.md").write_text("edited")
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
