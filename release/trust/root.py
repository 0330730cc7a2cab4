"""Decides nothing: the root behind a stamp, which a report can name without cryptography."""

from foreseal.schemas.base import Record


class Root(Record, frozen=True):
    """The certificate that a valid stamp leads to, by its SHA-256.

    Whoever makes a root names its authorities as they please, so only this tells them apart.
    """

    fingerprint: str
    built_in: bool

    def __str__(self) -> str:
        origin = "built-in root" if self.built_in else "NOT a built-in root, trusted by --trust"
        return f"{origin}: {self.fingerprint}"
