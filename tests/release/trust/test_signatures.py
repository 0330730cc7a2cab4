import subprocess
from base64 import b64decode, b64encode

import pytest
from helpers.releases import faults, reseal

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
    [("red", True), ("blue,red", True), ("r*", True), ("*,!red", False), ("blue", False), ("[r]ed", False), ('red namespaces="git,foreseal"', True), ('red namespaces="git"', False)],
)  # fmt: skip
def test_allowed_signers_are_read_as_ssh_keygen_reads_them(start, allowed, keys, tmp_path):
    signature, key = make_signature(b"m", keys / "ed25519")
    text = (
        f"# teams\n\n{start} {(keys / 'ed25519.pub').read_text()}x {(keys / 'rsa.pub').read_text()}"
    )
    (tmp_path / "signers").write_text(text)
    (tmp_path / "sig").write_bytes(signature)
    command = [
        "ssh-keygen",
        "-Y",
        "verify",
        "-n",
        "foreseal",
        "-f",
        "signers",
        "-I",
        "red",
        "-s",
        "sig",
    ]
    theirs = subprocess.run(command, input=b"m", cwd=tmp_path, capture_output=True).returncode == 0
    assert parse_signers(text, "signers").allow(key, "red") == theirs == allowed


@pytest.mark.parametrize("start", ["", 'red valid-before="20200101" ', "red cert-authority "])
def test_a_signer_line_that_we_cannot_honour_is_refused(start, keys):
    with pytest.raises(foreseal.InputError, match="signers:1: "):
        parse_signers(start + (keys / "ed25519.pub").read_text(), "signers")
