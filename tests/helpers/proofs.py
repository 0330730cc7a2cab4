"""Real stamps, signatures and beacons, made in this process: quick, and exact to the second."""

import hashlib
from base64 import b64decode, b64encode
from datetime import UTC, datetime, timedelta

import pytest
from asn1crypto import cms, core, tsp
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from msgspec.structs import replace
from py_arkworks_bls12381 import G2Point, Scalar

from foreseal.release.sealed import Broken
from foreseal.release.trust.timestamps import Trust, fingerprint
from foreseal.release.trust.tlock import round_point
from foreseal.schemas.chains import QUICKNET, Beacon
from foreseal.workflows.demo.authority import CA, TIME_STAMPING, issue
from helpers.authority import ALWAYS
from helpers.signatures import armoured, pack

NOON, SECOND = datetime(2025, 1, 1, 12, tzinfo=UTC), timedelta(seconds=1)

ROOT, OWN_ROOT, STRANGE_ROOT = (issue(name, None, *ALWAYS, CA) for name in ("Root", "Own", "Other"))
SIGNER, OWN_SIGNER, STRANGER = (
    issue("Authority", root, *ALWAYS, TIME_STAMPING) for root in (ROOT, OWN_ROOT, STRANGE_ROOT)
)
# ROOT stands for a built-in root, and OWN_ROOT for one that --trust names.
TRUST = Trust(
    frozenset({fingerprint(ROOT[0]), fingerprint(OWN_ROOT[0])}),
    (ROOT[0], OWN_ROOT[0]),
    frozenset({fingerprint(ROOT[0])}),
)


def der(certificate):
    return certificate.public_bytes(Encoding.DER)


def token(message, by=NOON, signer=SIGNER, embedded=None, pss=None, **changes):
    """A bare RFC 3161 token that proves `by`, and so states the second before.

    `pss` names the hashes of an RSA-PSS signature and of its mask. `facts`, `attributes` and `info`
    replace parts of the TSTInfo, the signed attributes and the SignerInfo. None drops an attribute.
    """
    imprint = {
        "hash_algorithm": {"algorithm": "sha256"},
        "hashed_message": hashlib.sha256(message).digest(),
    }
    facts = {"version": 1, "policy": "1.2.3", "message_imprint": imprint, "serial_number": 1}
    content = tsp.TSTInfo(facts | {"gen_time": by - SECOND} | changes.get("facts", {})).dump()
    content += changes.get("tail", b"")
    hash, mask = pss or ("sha256", None)
    values = {
        "content_type": "tst_info",
        "message_digest": hashlib.new(hash, content).digest(),
        "signing_certificate_v2": {
            "certs": [{"cert_hash": hashlib.sha256(der(signer[0])).digest()}]
        },
    } | changes.get("attributes", {})
    attributes = cms.CMSAttributes([{"type": k, "values": [v]} for k, v in values.items() if v])
    if pss:
        hash_of, mask_of = (getattr(hashes, each.upper())() for each in pss)
        scheme = padding.PSS(padding.MGF1(mask_of), 32), hash_of
        settings = {
            "hash_algorithm": {"algorithm": hash},
            "mask_gen_algorithm": {"algorithm": "mgf1", "parameters": {"algorithm": mask}},
            "salt_length": 32,
        }
        algorithm = {"algorithm": "rsassa_pss", "parameters": settings}
    else:
        scheme, algorithm = [ec.ECDSA(hashes.SHA256())], {"algorithm": "sha256_ecdsa"}
    named = cms.Certificate.load(der(signer[0]))
    identity = {"issuer": named.issuer, "serial_number": named.serial_number}
    info = {
        "version": 1,
        "sid": {"issuer_and_serial_number": identity},
        "digest_algorithm": {"algorithm": hash},
        "signed_attrs": attributes,
        "signature_algorithm": algorithm,
        "signature": signer[1].sign(attributes.dump(), *scheme),
    }
    signed = {
        "version": 3,
        "digest_algorithms": [{"algorithm": hash}],
        "encap_content_info": {
            "content_type": changes.get("type", "tst_info"),
            "content": core.ParsableOctetString(content),
        },
        "signer_infos": [info | changes.get("info", {})] * changes.get("signers", 1),
    }
    if certificates := [signer[0]] if embedded is None else embedded:
        signed["certificates"] = [cms.CertificateChoices.load(der(each)) for each in certificates]
    return cms.ContentInfo({"content_type": "signed_data", "content": signed}).dump()


class Key:
    """An SSH key. `line` is what its .pub file would hold."""

    def __init__(self, seed):
        self._secret = ed25519.Ed25519PrivateKey.from_private_bytes(bytes([seed]) * 32)
        public = self._secret.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
        self.line, self.blob = public.decode(), b64decode(public.split()[1])
        self.fingerprint = "SHA256:" + b64encode(hashlib.sha256(self.blob).digest())[:43].decode()

    def sign(self, message, purpose=b"foreseal", hash="sha512", scheme=b"ssh-ed25519", tail=b""):
        header = pack(purpose, b"", hash.encode())
        value = self._secret.sign(b"SSHSIG" + header + pack(hashlib.new(hash, message).digest()))
        signed = pack(scheme, value) + tail
        return armoured(b"SSHSIG\0\0\0\1" + pack(self.blob) + header + pack(signed))

    def claim(self):
        """A signature in this key's name that cannot be checked."""
        return self.sign(b"", scheme=b"ssh-future")


_SECRET = Scalar(7)
CHAIN = replace(
    QUICKNET, public_key=(G2Point() * _SECRET).to_compressed_bytes().hex(), chain_hash="c" * 64
)


def beacon(round):
    return Beacon(round, (round_point(round) * _SECRET).to_compressed_bytes().hex())


def assert_findings(findings, *expected):
    """Each is expected as its code, its path and some words of its message."""
    assert [(each.code, each.path) for each in findings] == [each[:2] for each in expected]
    for finding, (_, _, words) in zip(findings, expected, strict=True):
        assert words in finding.message


def assert_broken(check, *expected):
    with pytest.raises(Broken) as caught:
        check()
    assert_findings(caught.value.findings, *expected)
