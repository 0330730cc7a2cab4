"""SSH signatures that ssh-keygen cannot make here: a security key's, and one of an unknown kind."""

from base64 import b64decode, b64encode, encodebytes
from hashlib import sha256, sha512

from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

HEADER = (b"foreseal", b"", b"sha512")


def pack(*strings):
    return b"".join(len(each).to_bytes(4) + each for each in strings)


def armoured(blob):
    return b"-----BEGIN SSH SIGNATURE-----\n" + encodebytes(blob) + b"-----END SSH SIGNATURE-----\n"


def line_and_signature(kind, key, signed):
    line = f"{kind.decode()} {b64encode(key).decode()}\n"
    return line, armoured(b"SSHSIG\0\0\0\1" + pack(key, *HEADER, signed))


def future_signature():
    kind = b"ssh-future"
    return line_and_signature(kind, pack(kind, b"key"), pack(kind, b"signature"))


def security_key_signature(kind, message, flags):
    """A public key's line and its signature, made in software as a FIDO key makes them."""
    state = bytes([flags]) + (9).to_bytes(4)
    data = b"SSHSIG" + pack(*HEADER, sha512(message).digest())
    data = sha256(b"ssh:").digest() + state + sha256(data).digest()
    if kind == "ed25519":
        key = ed25519.Ed25519PrivateKey.generate()
        value = key.sign(data)
    else:
        key = ec.generate_private_key(ec.SECP256R1())
        numbers = decode_dss_signature(key.sign(data, ec.ECDSA(SHA256())))
        value = pack(*(each.to_bytes(each.bit_length() // 8 + 1) for each in numbers))
    plain, blob = key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).split()
    name = b"sk-" + plain + b"@openssh.com"
    public = pack(name) + b64decode(blob).removeprefix(pack(plain)) + pack(b"ssh:")
    return line_and_signature(name, public, pack(name, value) + state)
