"""Who is ahead, whether that is more than luck, and whether anyone beats a guess, in sentences.

"Leads", "beats", "better" and "worse" are kept for differences that are clear. One that may be luck
is only "ahead" or "behind". Where a function takes no `wording`, names come already set apart by it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from foreseal.evaluate.leaderboard.results import EarlierRanking, QuestionCounts
from foreseal.evaluate.leaderboard.wording import Wording
from foreseal.evaluate.sheets import FEWEST_GROUPS
from foreseal.evaluate.sign_flips import ROUNDING
from foreseal.support.wording import counted

_UNSETTLED = "The lead is not settled"
NO_GUESS = "These questions have no ready guess to compare with."
NO_BASELINE = (
    "No baseline is named, so this does not show whether a simple forecast would do as well."
)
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


@dataclass(frozen=True)
class Settlement:
    """What a table's first place rests on. The `sealed` teams have an entry that is unseen."""

    counts: QuestionCounts
    could_lead: Sequence[str]
    sealed: Sequence[str]
    without_roster: Sequence[str]
    is_workable: bool
    lacks_baseline: bool
    is_tie: bool
    has_open_round: bool


def of_the_settlement(settlement: Settlement, wording: Wording) -> str:
    counts = settlement.counts
    kinds = {
        "outstanding": counts.outstanding,
        "void": counts.void,
        "provisional": counts.provisional,
    }
    parts = [f"{count:,} {kind}" for kind, count in kinds.items() if count]
    noun = "question" if sum(kinds.values()) == 1 else "questions"
    undecided = f"the {listed(parts)} {noun}" if parts else ""

    if rounds := settlement.without_roster:
        return f"{_UNSETTLED}: no roster shows who entered {listed(rounds)}."
    if not settlement.is_workable:
        return f"{_UNSETTLED}: under the hub's rule, we cannot tell what {undecided} would change."
    if names := wording.all_called(settlement.could_lead):
        causes = [undecided] if undecided else []
        if sealed := wording.all_called(settlement.sealed):
            causes.append(f"what {listed(sealed)} entered, which this table lacks")
        if settlement.lacks_baseline:
            causes.append("the baseline's forecasts, which this table lacks")
        given = " and ".join(causes)
        return f"{_UNSETTLED}: {listed(names, 'or')} could come first, given {given}."
    settled = "That tie is settled" if settlement.is_tie else "The lead is settled"
    if settlement.has_open_round:
        settled += " for the rounds that have closed"
    if undecided:
        return f"{settled}: no outcome of {undecided} would put another entry first."
    return f"{settled}: each of these questions has its final answer."


def firsts(ranking: EarlierRanking) -> list[str]:
    return sorted(name for name, rank in ranking.ranks.items() if rank == 1)


def of_earlier_rankings(rankings: Sequence[EarlierRanking], wording: Wording) -> Iterator[str]:
    """One sentence for each other leader."""
    versions = defaultdict(list)
    for each in filter(firsts, rankings):
        names = listed(wording.all_called(firsts(each)))
        if each.version is None:
            rule = f"By the release's own rule ({wording.metric(each.metric).name})"
            yield f"{rule}, {names} would be first."
        else:
            versions[names].append(each.version)
    for names, each_version in versions.items():
        yield (
            f"Under the answers of version {listed(each_version, 'or')}, which were revised since, "
            f"{names} would be first."
        )


def of_plain_answers(names: Sequence[str]) -> str:
    return f"Accuracy decides the rank, since {listed(names)} gave answers and no probabilities."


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
