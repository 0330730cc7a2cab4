"""The rounds that have answers: who entered them, and what their locks open to."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from foreseal.release.corrections import standing_rounds
from foreseal.release.reader import Release
from foreseal.release.trust.receipts import Pledge
from foreseal.release.trust.reveals import OWN_CHAIN, has_own_chain
from foreseal.release.trust.root import Root
from foreseal.release.trust.timestamps import Trust
from foreseal.schemas.rounds import round_scope
from foreseal.verify.forecasts import Examiner, Receipt
from foreseal.verify.report import ForecastReport


@dataclass(frozen=True)
class Owed:
    """A prospective entry that a roster promises. Its timing rests on `roots`."""

    team: str
    round: str
    roots: tuple[str, ...]


class Rosters:
    """Checks the lineage and each roster once, however many receipts there are."""

    def __init__(self, release: Release, trust: Trust) -> None:
        self.release = release
        self._examiner = Examiner(release, trust)
        _ = self._examiner.open  # a broken lineage must stop the page, and not be blamed on entries
        rounds = standing_rounds(release)
        self.open = {name: each for name, each in rounds.items() if release.is_open(name)}
        self.resolved = [name for name in rounds if name not in self.open]
        found = {round: self._examiner.roster(round) for round in self.resolved}
        self._registers = {round: each for round, each in found.items() if each}
        self.pledges: dict[str | None, Pledge] = {
            pledge.hash: pledge for each in self._registers.values() for pledge in each.pledges
        }
        self._beacons = {name: each.beacon for name, each in self._registers.items() if each.beacon}

    @property
    def teams(self) -> set[str]:
        return {each.commitment.team for each in self.pledges.values()}

    def examine(self, path: Path) -> Receipt:
        receipt = self._examiner.examine(path)
        if receipt.beacon:
            self._beacons[str(receipt.report.period)] = receipt.beacon
        return receipt

    def settle(self, receipt: Receipt) -> Receipt:
        """Examine a receipt again where others have brought more, so that nothing gains by a gap.

        That is its round's beacon, and the roster's own copy of its stamps.
        """
        report = receipt.report
        if not receipt.public:
            return receipt
        pledge = self.pledges.get(report.commitment)
        beacon = self._beacons.get(str(report.period))
        public = pledge.files if pledge and pledge.is_timely else receipt.public
        if public == receipt.public and beacon == receipt.beacon:
            return receipt
        return self._examiner.examine_parts(public, receipt.private, beacon)

    def unlock(self, present: Iterable[ForecastReport]) -> Iterator[tuple[str, Receipt]]:
        """Each rostered entry that was not handed in and whose lock can be opened, with a label."""
        for round, pledges in self._absent(present).items():
            if beacon := self._beacons.get(round):
                for team, receipt in self._examiner.open_all(pledges, beacon).items():
                    yield f"{round}/{team} (unlocked)", receipt

    def unrevealed(self, present: Iterable[ForecastReport]) -> dict[str, tuple[str, ...]]:
        return {
            round: tuple(each.commitment.team for each in pledges)
            for round, pledges in self._absent(present).items()
        }

    def owed(self) -> Iterator[Owed]:
        for round, register in self._registers.items():
            for each in register.pledges:
                if each.is_timely and not register.void:
                    roots = own_roots(each.stamp.root, register.stamp.root)
                    yield Owed(each.commitment.team, round, roots)

    @property
    def provisional(self) -> list[str]:
        """The time-locked rounds whose beacon is not at hand."""
        locked = (name for name, each in self._registers.items() if each.round.reveals)
        return [name for name in locked if name not in self._beacons]

    def doubts(self) -> Iterator[str]:
        """Each way in which the release may have kept an entry, or a whole round, off the page."""
        for name in self.resolved:
            if (register := self._registers.get(name)) is None:
                if self.release.recipe.rounds[name].reveals:
                    yield f"the round {name} was time-locked, but the release has no roster of it"
            elif not register.void:
                yield from register.doubts

    def warnings(self) -> Mapping[str, list[str]]:
        """What a reader should know of each round, by its scope."""
        recipe = self.release.recipe
        found = {}
        for name in self.resolved:
            warnings = [*self.doubts(), *self.release.protocol.head_start(recipe, name)]
            if has_own_chain(recipe.rounds[name]):
                warnings.append(f"the round {name} is time-locked, but {OWN_CHAIN}")
            if name in self.provisional:
                warnings.append(
                    f"these standings are provisional: the round {name} is time-locked, but its "
                    "entries were revealed by hand, and only what their locks open to will count"
                )
            found[round_scope(name)] = warnings
        return found

    def _absent(self, present: Iterable[ForecastReport]) -> dict[str, list[Pledge]]:
        here = {each.commitment for each in present}
        absent = {
            round: [each for each in register.pledges if each.hash not in here]
            for round, register in self._registers.items()
        }
        return {round: pledges for round, pledges in absent.items() if pledges}


def own_roots(*roots: Root | None) -> tuple[str, ...]:
    """The fingerprints of those roots that are not built in."""
    return tuple(sorted({each.fingerprint for each in roots if each and not each.built_in}))
