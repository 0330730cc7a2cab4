"""drand's records: a chain that signs each of its rounds when it is due, and one such signature."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from msgspec import Meta

from foreseal.schemas.base import Record, Sha256, whole

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Chain(Record, frozen=True):
    """A chain as drand describes it. `period` is in seconds, and `genesis_time` in Unix seconds."""

    public_key: Annotated[str, Meta(pattern=whole("[0-9a-f]{192}"), description="96 bytes in hex")]
    period: Annotated[int, Meta(ge=1, le=86_400)]
    genesis_time: Annotated[int, Meta(ge=0, le=2**32)]
    chain_hash: Sha256
    scheme: Literal["bls-unchained-g1-rfc9380"]
    genesis_seed: str = ""
    beacon_id: str = ""

    def round_at(self, moment: datetime) -> int:
        """The first round that is due at or after a moment."""
        periods_until_genesis = (self._genesis - moment) // timedelta(seconds=self.period)
        return max(1, 1 - periods_until_genesis)

    @property
    def _genesis(self) -> datetime:
        return _EPOCH + timedelta(seconds=self.genesis_time)


class Beacon(Record, frozen=True, forbid_unknown_fields=False):
    """A chain's signature of one round, which opens whatever was locked to that round."""

    round: Annotated[int, Meta(ge=1, le=2**53)]
    signature: Annotated[str, Meta(pattern=whole("[0-9a-f]{96}"))]


QUICKNET = Chain(
    public_key="83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c"
    "8c4b450b6a0a6c3ac6a5776a2d1064510d1fec758c921cc22b0e17e63aaf4bcb"
    "5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a",
    period=3,
    genesis_time=1692803367,
    chain_hash="52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971",
    scheme="bls-unchained-g1-rfc9380",
    genesis_seed="f477d5c89f21a17c863a7f937c6a6d15859414d2be09cd448d4279af331c5d3e",
    beacon_id="quicknet",
)
