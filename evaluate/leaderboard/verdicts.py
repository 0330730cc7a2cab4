"""Who is ahead, whether that is more than luck, and whether anyone beats a guess, in sentences.

"Leads", "beats", "better" and "worse" are kept for differences that are clear. One that may be luck
is only "ahead" or "behind".
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from foreseal.evaluate.sheets import FEWEST_GROUPS
from foreseal.evaluate.sign_flips import ROUNDING
from foreseal.support.wording import counted

NO_GUESS = "These questions have no ready guess to compare with."
SELF_JUDGED = "These entries are not ranked: no trusted key signed judgments by the right judge."


@dataclass(frozen=True)
class Margin:
    """How far an entry is ahead of a rival; behind, if negative.

    It is `clear` if it is more than luck by itself, and `firm` if it still is once the number of
    entries is allowed for.
    """

    entry: str
    rival: str
    size: float
    clear: bool
    firm: bool

    @property
    def is_clear_win(self) -> bool:
        return self.clear and self.size > 0

    @property
    def is_firm_win(self) -> bool:
        return self.firm and self.size > 0


def of_those_who_saw(names: Sequence[str]) -> Iterator[str]:
    if names:
        was, its = ("was", "its score shows") if len(names) == 1 else ("were", "their scores show")
        yield f"{listed(names)} {was} shown what the answers are counted from, so {its} no skill."


def of_the_leader(
    leader: str, tied: Sequence[str], margins: Sequence[Margin], has_company: bool
) -> str:
    """`margins` are over each rival. With `has_company`, the table has entries that are no rivals."""
    other = "other entry that counts" if has_company else "other entry"
    if not margins:
        return f"{leader} is the only entry{' that counts' if has_company else ''}."
    if tied:
        return f"{listed([leader, *tied])} tie, so none of them leads."
    if all(each.is_firm_win for each in margins):
        return f"{leader} leads, beyond luck: it is clearly better than every {other}."
    if level := [each.rival for each in margins if not each.is_clear_win]:
        rivals = f"any {other}" if len(level) == len(margins) > 1 else listed(level, "or")
        return f"{leader} is ahead, but that may be luck: it is not clearly better than {rivals}."
    return (
        f"{leader} is ahead, but that may be luck: it is clearly better than each rival taken "
        f"alone, though not once we allow for there being {len(margins) + 1:,} entries."
    )


def of_the_guess(margins: Sequence[Margin]) -> str:
    """`margins` are those of the entries over the guess, with the leader's first."""
    first = margins[0]
    guess = margins[0].rival
    if winners := [each.entry for each in margins if each.is_firm_win]:
        return f"{listed(winners)} {'beats' if len(winners) == 1 else 'beat'} {guess}, beyond luck."
    nobody = f"Nobody is shown to beat {guess}"
    if lucky := [each.entry for each in margins if each.is_clear_win]:
        return (
            f"{nobody}: {listed(lucky)} would, taken alone, but among {len(margins):,} entries "
            "that may be luck."
        )
    if abs(first.size) <= ROUNDING:
        return f"{nobody}: {first.entry} scores exactly the same."
    if first.size > 0:
        return f"{nobody}: {first.entry} is ahead of it, but that may be luck."
    if first.clear:
        return f"{nobody}: {first.entry} is clearly worse."
    return f"{nobody}: {first.entry} is behind it, though that may be luck."


def of_the_evidence(groups: int, noun: str) -> Iterator[str]:
    if groups < FEWEST_GROUPS:
        yield (
            f"With only {counted(groups, noun)}, no difference can be told from luck; "
            f"that takes at least {FEWEST_GROUPS}."
        )


def listed(names: Sequence[str], word: str = "and", most: int = 4) -> str:
    """A few names in full, and the rest by their number."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return f"{', '.join(names[:-1])} {word} {names[-1]}" if len(names) > 1 else names[0]
