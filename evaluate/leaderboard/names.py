"""What each entry is called. A team has one name in all rounds, and nobody else can take it."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import count


class Right(IntEnum):
    """The grounds on which an entry claims a name, strongest first."""

    ROSTERED = 0
    AUTHENTICATED = 1
    RECEIPT = 2
    FILE = 3
    REFUSED = 4


@dataclass(frozen=True)
class Claim:
    """`scope` and `key` are a receipt's."""

    name: str
    right: Right
    scope: str | None = None
    key: str | None = None


def unconfirmed(name: str) -> str:
    return f"{name} (unconfirmed)"


def allot(claims: Sequence[Claim], reserved: Collection[str]) -> list[str]:
    """A name for each claim. Receipts of one owner share it, unless they are for the same round."""
    names = [""] * len(claims)
    taken = set()
    repeats = Counter[Hashable]()
    by_owner: dict[Hashable, str] = {}
    for place, claim in sorted(enumerate(claims), key=lambda pair: pair[1].right):
        is_proven = claim.right <= Right.AUTHENTICATED
        owner = (claim.name, is_proven or claim.key) if claim.right <= Right.RECEIPT else place
        repeats[owner, claim.scope] += 1
        if (row := (owner, repeats[owner, claim.scope])) not in by_owner:
            plain = "".join(char if char.isprintable() else "?" for char in claim.name)
            if not is_proven and plain.strip().casefold() in reserved:
                plain = unconfirmed(plain)
            choices = (plain if number == 1 else f"{plain} ({number})" for number in count(1))
            by_owner[row] = next(each for each in choices if each not in taken)
            taken.add(by_owner[row])
        names[place] = by_owner[row]
    return names
