"""The token rule. It is ASCII so that results never depend on Python's Unicode tables."""

from string import ascii_letters, digits

FOLD = bytes(
    ord(chr(byte).lower() if chr(byte) in ascii_letters + digits else " ") for byte in range(256)
)


def tokens(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(FOLD).split()


def term_pattern(term: str) -> bytes:
    """The tokens with one space around each, so that a term is found as a plain substring."""
    return b" " + b" ".join(tokens(term)) + (b"" if term.rstrip().endswith("*") else b" ")
