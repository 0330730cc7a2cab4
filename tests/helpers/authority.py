"""`openssl ts` on loopback, with a clock and settings that a test can bend."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest
from asn1crypto import cms, tsp
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID
from rfc3161_client import HashAlgorithm, TimestampRequestBuilder

from foreseal.workflows.demo.authority import CA, TIME_STAMPING, issue, reply, serve, set_up

ALWAYS = datetime(2020, 1, 1, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC)
EMAIL = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.EMAIL_PROTECTION])


def faketime(moment):
    """The start of a command that runs at a UTC time."""
    if not shutil.which("faketime"):
        assert not os.environ.get("CI"), "CI must install faketime"
        pytest.skip("faketime is not installed")
    return ("env", "TZ=UTC", "faketime", "-f", f"@{moment}")


def pem(*holders):
    return b"".join(certificate.public_bytes(Encoding.PEM) for certificate, _ in holders)


class Authority:
    def __init__(self, folder, valid=ALWAYS, link=None, settings="", name="Test authority"):
        """`link` gives the extensions of a certificate between the root and the signer."""
        if not shutil.which("openssl"):
            pytest.skip("openssl is not installed")
        self.folder, self.clock, self.root = folder, None, folder / "root.pem"
        self.anchor = issuer = issue("Test root", None, *ALWAYS, CA)
        if link is not None:
            issuer = issue("Test link", self.anchor, *ALWAYS, *link)
        self.signer = issue(name, issuer, *valid, TIME_STAMPING)
        set_up(folder, self.anchor, self.signer)
        if link is not None:
            (folder / "links.pem").write_bytes(pem(issuer, self.anchor))
            settings += "\ncerts = links.pem"
        with (folder / "settings.cnf").open("a") as file:
            file.write(settings + "\n")

    def answer(self, query):
        return reply(self.folder, query, self.clock or ())

    def stamp(self, message):
        return self.answer(
            TimestampRequestBuilder(message, HashAlgorithm.SHA256).build().as_bytes()
        )

    @contextmanager
    def at(self, moment):
        self.clock = faketime(moment)
        try:
            yield self
        finally:
            self.clock = None

    @contextmanager
    def running(self):
        with serve(self.answer) as self.url:
            self.use = {"tsa": [self.url], "trust": [self.root]}
            self.flags = ["--tsa", self.url, "--trust", self.root]
            yield self


def issue_to(key, issuer, *extensions, valid=ALWAYS, critical=True):
    """A signer with a key of any type. None stands for a new RSA key."""
    key, name = (
        key or rsa.generate_private_key(65537, 2048),
        x509.Name.from_rfc4514_string("CN=Other"),
    )
    builder = x509.CertificateBuilder(issuer[0].subject, name, key.public_key(), 7, *valid)
    for extension in extensions:
        builder = builder.add_extension(extension, critical)
    return builder.sign(issuer[1], SHA256()), key


def with_unknown_algorithm(reply):
    """The same reply, as if it were signed by an algorithm of the future."""
    token = tsp.TimeStampResp.load(reply)["time_stamp_token"]
    token["content"]["signer_infos"][0]["signature_algorithm"] = {"algorithm": "1.2.3.4.5"}
    return token.dump()


def signed_by(holder, authority, *embedded, message=b"m", options=("-cades",)):
    """A token for the same facts, signed as plain CMS, since `openssl ts` would refuse to."""
    folder = authority.folder
    facts = tsp.TimeStampResp.load(authority.stamp(message))["time_stamp_token"]["content"]
    key = holder[1].private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    (folder / "other.pem").write_bytes(pem(holder) + key)
    command = ["openssl", "cms", "-sign", "-binary", "-nodetach", "-nosmimecap", "-outform", "DER"]
    command += ["-econtent_type", "1.2.840.113549.1.9.16.1.4", "-signer", "other.pem", *options]
    content = bytes(facts["encap_content_info"]["content"])
    token = cms.ContentInfo.load(subprocess.check_output(command, input=content, cwd=folder))
    for certificate in embedded:
        token["content"]["certificates"].append(
            cms.CertificateChoices.load(certificate.public_bytes(Encoding.DER))
        )
    return token.dump()
