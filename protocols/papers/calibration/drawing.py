"""Drawing a sample of pairs. It follows from the seed, so no key to a sheet is ever written down."""

import re
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import ClassVar, NamedTuple

from foreseal.protocols.papers.rules.calibrations import STRATA, Stratum, Subject
from foreseal.release.checksums import sha256
from foreseal.support import canonical, limits
from foreseal.support.errors import InputError

FEWEST = 10
_ROW_ID = re.compile(r"([fdj])(\d{1,9})-(\d{1,9})-[0-9a-f]{12}", re.ASCII)


class Pair(NamedTuple):
    """A paper of a field, and what it is set against: a direction, an idea, or the field itself."""

    field: str
    against: str
    paper: str


class Block(NamedTuple):
    """The pairs of one stratum that differ only in their paper."""

    stratum: Stratum
    field: str
    against: str
    papers: Sequence[str]


class Population(ABC):
    """All the pairs on which a machine has a verdict, and how a person is asked for theirs."""

    # The columns to fill in, and what they may hold.
    columns: ClassVar[tuple[str, ...]]
    choices: ClassVar[tuple[str, ...]]

    subject: Subject
    # A hash of the verdicts, so that a sheet fits no others.
    identity: str

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """Every pair once, in a fixed order."""

    @abstractmethod
    def shown(self, pairs: Sequence[Pair]) -> list[dict[str, str]]:
        """The cells that put each pair to a person. They must tell nothing of the verdict."""

    @abstractmethod
    def is_yes(self, answer: Sequence[str]) -> bool:
        """Whether the choices in a row's columns say that the pair belongs together."""

    def same(self, pair: Pair, answer: Sequence[str]) -> Mapping[str, bool]:
        """For each scale on which the machine rated a pair, whether the answer is the same."""
        return {}


class Design(NamedTuple):
    """How a sheet was drawn. Each of its rows' ids spells this."""

    subject: Subject
    seed: int
    size: int

    @classmethod
    def of(cls, id: str) -> "Design | None":
        if not (match := _ROW_ID.fullmatch(id)):
            return None
        subject = next(each for each in STRATA if each[0] == match[1])
        return cls(subject, int(match[2]), int(match[3]))


@dataclass(frozen=True)
class Sample:
    """`rows` are in order of their ids, which are hashes and so mix the strata."""

    sizes: Mapping[Stratum, int]
    rows: Mapping[str, tuple[Stratum, Pair]]


def draw(population: Population, seed: int, size: int) -> Sample:
    """A simple random sample of each stratum, of `size` pairs in all or as many as there are."""
    if not FEWEST <= size <= limits.SHEET_ROWS or not 0 <= seed < 10**9:
        raise InputError(
            f"a sheet has from {FEWEST} to {limits.SHEET_ROWS:,} rows, and a seed of up to nine digits"
        )
    sizes = Counter[Stratum]()
    for block in population.blocks():
        sizes[block.stratum] += len(block.papers)
    if not sizes.total():
        raise InputError(
            "there is no pair to draw: the release has no papers, or no idea was judged"
        )
    salt = population.identity, seed
    chosen = {
        stratum: _places(sizes[stratum], share, (salt, stratum))
        for stratum, share in _shares(STRATA[population.subject], sizes, size).items()
    }
    rows = {}
    passed = Counter[Stratum]()
    for stratum, field, against, papers in population.blocks():
        places = chosen[stratum]
        first = passed[stratum]
        passed[stratum] += len(papers)
        for place in places[bisect_left(places, first) : bisect_left(places, passed[stratum])]:
            pair = Pair(field, against, papers[place - first])
            id = f"{population.subject[0]}{seed}-{size}-{_hash((salt, pair))[:12]}"
            rows[id] = stratum, pair
    return Sample(+sizes, dict(sorted(rows.items())))


def _shares(parts: Mapping[Stratum, int], sizes: Counter[Stratum], size: int) -> dict[Stratum, int]:
    """Each stratum's rows, in proportion to its part. What a small one cannot take goes to the rest."""
    shares = dict.fromkeys(parts, 0)
    for _ in range(min(size, sizes.total())):
        unspent = (stratum for stratum in parts if shares[stratum] < sizes[stratum])
        shares[min(unspent, key=lambda stratum: shares[stratum] / parts[stratum])] += 1
    return shares


def _places(size: int, wanted: int, salt: object) -> list[int]:
    """Distinct places below `size`. Hashes, unlike `random`, give the same in every Python."""
    places: set[int] = set()
    tries = count()
    while len(places) < wanted:
        places.add(int(_hash((salt, next(tries))), 16) % size)
    return sorted(places)


def _hash(value: object) -> str:
    return sha256(canonical.row(value))
