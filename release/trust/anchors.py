"""Decides which roots and signers are trusted: the built-in roots, and the verifier's own files."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from cryptography import x509

from foreseal.release.trust.signatures import NAMESPACE, Signers, parse_signers
from foreseal.release.trust.timestamps import Trust, fingerprint
from foreseal.support.errors import InputError
from foreseal.support.paths import StrPath, several
from foreseal.support.text import read_text

# The certificates in roots/ come from certifi, and Sigstore's from its own Python package.
# FreeTSA's root travels in its tokens. Being shipped gives a certificate no trust; this does.
BUILT_IN_ROOTS = {
    "552f7bdcf1a7af9e6ce672017f4f12abf77240c78e761ac203d1d9d20ac89988": "DigiCert Trusted Root G4",
    "a6379e7cecc05faa3cbf076013d745e327bbbaa38c0b9af22469d4701d18aabc": "FreeTSA",
    "cbb522d7b7f127ad6a0113865bdf1cd4102e7d0759af635a7cf4720dc963c53b": "GlobalSign Root CA - R3",
    "2cabeafe37d06ca22aba7391c0033d25982952c453647349763a3ab5ad6ccf69": "GlobalSign Root CA - R6",
    "5d56499be4d2e08bcfcad08a3e38723d50503bde706948e42f55603019e528ae": "IdenTrust Commercial Root CA 1",
    "2aca8fea5d3ce48b01cc77076293c280e6c23ffe44034757ee7833ca9f45d633": "Sigstore",
}


def load_trust(paths: Sequence[StrPath]) -> Trust:
    pems = [each.read_bytes() for each in (files(__package__) / "roots").iterdir()]
    shipped = x509.load_pem_x509_certificates(b"".join(sorted(pems)))
    named = [each for path in several(paths) for each in _certificates(Path(path))]
    roots = {fingerprint(each) for each in named if each.subject == each.issuer}
    built_in = frozenset(BUILT_IN_ROOTS)
    return Trust(built_in | roots, (*shipped, *named), built_in)


def load_signers(path: StrPath | None, purpose: str = NAMESPACE) -> Signers | None:
    return None if path is None else parse_signers(read_text(Path(path)), path, purpose)


def _certificates(path: Path) -> list[x509.Certificate]:
    try:
        return x509.load_pem_x509_certificates(read_text(path).encode())
    except (ValueError, InputError):
        raise InputError(
            f"{path}: it holds no readable PEM certificate; `openssl x509 -inform der` converts DER"
        ) from None
