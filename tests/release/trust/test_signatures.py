import shutil
import subprocess
from base64 import b64decode, b64encode

import pytest
from helpers.releases import faults, reseal
from helpers.signatures import armoured, future_signature, security_key_signature

import foreseal
from foreseal.release.trust.signatures import parse_signers, signing_key
from foreseal.release.trust.ssh_keygen import make_signature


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


def test_a_key_that_is_listed_for_another_time_is_named_as_such(release, keys, tmp_path):
    foreseal.sign(release, key=keys / "rsa")
    (tmp_path / "list").write_text('me valid-before="20200101" ' + (keys / "rsa.pub").read_text())
    [finding] = foreseal.verify(release, signers=tmp_path / "list").findings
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
