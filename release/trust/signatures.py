"""Checking OpenSSH signatures (`ssh-keygen -Y`) against an allowed-signers list. No I/O here."""

import hashlib
import re
from base64 import b64decode, b64encode
from dataclasses import dataclass
from fnmatch import fnmatchcase

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature
from cryptography.hazmat.primitives.serialization import load_ssh_public_key

from foreseal.support.errors import InputError

NAMESPACE = "foreseal"

_ARMOUR = re.compile(rb"\s*-----BEGIN SSH SIGNATURE-----([^-]+)-----END SSH SIGNATURE-----\s*")
_SIGNER = re.compile(
    r'(?P<names>"[^"]*"|\S+)\s+(?:(?P<options>(?:"[^"]*"|[^\s"])+)\s+)??'
    r"(?:ssh|ecdsa|sk)-\S+\s+(?P<key>AAAA[A-Za-z0-9+/]+=*)(?:\s.*)?"
)
_DIGESTS: dict[bytes, hashes.HashAlgorithm] = {
    b"rsa-sha2-256": hashes.SHA256(),
    b"rsa-sha2-512": hashes.SHA512(),
    b"ecdsa-sha2-nistp256": hashes.SHA256(),
    b"ecdsa-sha2-nistp384": hashes.SHA384(),
    b"ecdsa-sha2-nistp521": hashes.SHA512(),
}


@dataclass(frozen=True)
class Signers:
    """Each allowed key's fingerprint, with the patterns of the names that it may sign for."""

    entries: tuple[tuple[str, str], ...]

    def names(self, key: str) -> list[str]:
        return [names for known, names in self.entries if known == key]

    def allow(self, key: str, name: str) -> bool:
        return any(_matches(name, patterns) for patterns in self.names(key))


def signing_key(signature: bytes, message: bytes) -> str:
    """The fingerprint of the key that signed `message`. Raises ValueError with the cause."""
    armour = _ARMOUR.fullmatch(signature)
    blob = b64decode(armour[1]) if armour else b""
    if not blob.startswith(b"SSHSIG\0\0\0\1"):
        raise ValueError("it is not an SSH signature")
    key, namespace, _, algorithm, signed = _strings(blob[10:], 5)
    if namespace != NAMESPACE.encode() or algorithm not in (b"sha256", b"sha512"):
        raise ValueError(f"it was not made for the namespace {NAMESPACE!r} with SHA-2")
    parts = (namespace, b"", algorithm, hashlib.new(algorithm.decode(), message).digest())
    try:
        _verify(key, signed, b"SSHSIG" + b"".join(len(part).to_bytes(4) + part for part in parts))
    except (InvalidSignature, UnsupportedAlgorithm, NotImplementedError):
        raise ValueError("it is not a signature of these bytes") from None
    return _fingerprint(key)


def parse_signers(text: str, name: object) -> Signers:
    entries = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        if not (match := _SIGNER.fullmatch(line)) or len(match["key"]) % 4:
            raise InputError(
                f"{name}:{number}: write a name and then a public key: NAME ssh-ed25519 AAAA..."
            )
        # Ignoring an option that narrows a key's use would trust it too far.
        options = re.fullmatch(r'namespaces="([^"]*)"', match["options"] or 'namespaces="*"', re.I)
        if not options:
            raise InputError(f"{name}:{number}: of the key options, only namespaces is supported")
        if _matches(NAMESPACE, options[1]):
            entries.append((_fingerprint(b64decode(match["key"])), match["names"].strip('"')))
    if not entries:
        raise InputError(f"{name}: it lists no key for the namespace {NAMESPACE!r}")
    return Signers(tuple(entries))


def _verify(blob: bytes, signed: bytes, data: bytes) -> None:
    kind = blob[4 : 4 + int.from_bytes(blob[:4])]
    if kind not in (b"ssh-ed25519", b"ssh-rsa") and not kind.startswith(b"ecdsa-sha2-"):
        raise ValueError("its key is not a plain Ed25519, RSA or ECDSA key")
    key = load_ssh_public_key(kind + b" " + b64encode(blob))
    scheme, value = _strings(signed, 2)
    if isinstance(key, ed25519.Ed25519PublicKey) and scheme == kind:
        key.verify(value, data)
    elif isinstance(key, rsa.RSAPublicKey) and scheme.startswith(b"rsa") and scheme in _DIGESTS:
        key.verify(value, data, padding.PKCS1v15(), _DIGESTS[scheme])
    elif isinstance(key, ec.EllipticCurvePublicKey) and scheme == kind and scheme in _DIGESTS:
        r, s = map(int.from_bytes, _strings(value, 2))
        key.verify(encode_dss_signature(r, s), data, ec.ECDSA(_DIGESTS[scheme]))
    else:
        raise InvalidSignature


def _strings(data: bytes, count: int) -> list[bytes]:
    """Exactly `count` strings of the SSH wire format, each after its length."""
    strings, at = [], 0
    for _ in range(count):
        start = at + 4
        at = start + int.from_bytes(data[at:start])
        strings.append(data[start:at])
    if at != len(data):
        raise ValueError("it is a damaged SSH signature")
    return strings


def _fingerprint(key: bytes) -> str:
    return "SHA256:" + b64encode(hashlib.sha256(key).digest()).decode().rstrip("=")


def _matches(name: str, patterns: str) -> bool:
    """OpenSSH's pattern lists: `*` and `?`, and `!` to exclude."""
    hits = [p for p in patterns.split(",") if fnmatchcase(name, p.lstrip("!").replace("[", "[[]"))]
    return bool(hits) and not any(hit.startswith("!") for hit in hits)
