"""The rounds that are over: who entered them, and what their locks open to."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from foreseal.evaluate.leaderboard.manifest import PageManifest
from foreseal.evaluate.leaderboard.round_times import closed_rounds
from foreseal.evaluate.leaderboard.teams import Teams
from foreseal.release.corrections import standing_rounds, voided_rounds
from foreseal.release.reader import Release
from foreseal.release.trust.receipts import Pledge
from foreseal.release.trust.reveals import OWN_CHAIN, has_own_chain
from foreseal.release.trust.root import Root
from foreseal.release.trust.timestamps import Trust
from foreseal.schemas.rounds import round_scope
from foreseal.verify.forecasts import Examiner, Receipt, about_a_late_roster
from foreseal.verify.report import ForecastReport

_PRIVATE_LOCK = (
    "not by drand, the public service for that, and whoever holds the lock's key could read the "
    "entries early"
)


@dataclass(frozen=True)
class Owed:
    """A prospective entry that a roster promises. Its timing rests on `roots`."""

    team: str
    round: str
    roots: tuple[str, ...]
    commitment: str


class Rosters:
    """Checks the lineage and each roster once, however many receipts there are.

    Rounds are `open` for entries, or `closed`, or between the two. The closed ones that have answers
    are `resolved`. A page holds the receipts of the `shown`: those, and the `voided`.
    """

    def __init__(self, release: Release, trust: Trust, manifest: PageManifest) -> None:
        self.release = release
        self.trust = trust
        self._examiner = Examiner(release, trust)
        _ = self._examiner.open  # a broken lineage must stop the page, and not be blamed on entries
        self._is_strict = manifest.format >= 3
        self._own_chain = OWN_CHAIN if manifest.is_earlier else _PRIVATE_LOCK
        rounds = standing_rounds(release)
        self.resolved = [name for name in rounds if not release.is_open(name)]
        self.closed = closed_rounds(release, manifest.as_of) if self._is_strict else self.resolved
        self.voided = sorted(voided_rounds(release)) if self._is_strict else []
        self.shown = [*self.resolved, *self.voided]
        self.open = {
            name: each
            for name, each in rounds.items()
            if name not in self.closed and not (manifest.as_of and each.deadline <= manifest.as_of)
        }

        found = {round: self._examiner.roster(round) for round in (*self.closed, *self.voided)}
        self.registers = {round: each for round, each in found.items() if each}
        self._shown = {name: each for name, each in self.registers.items() if name in self.shown}
        self.pledges: dict[str | None, Pledge] = {
            pledge.hash: pledge for each in self.registers.values() for pledge in each.pledges
        }
        self._beacons = {name: each.beacon for name, each in self._shown.items() if each.beacon}
        credible = (each for each in self.registers.values() if not each.is_disqualified)
        self.by_key = Teams(credible if self._is_strict else ())

    @cached_property
    def teams(self) -> set[str]:
        """The names that no other entry may have, in lower case."""
        claimed = {each.commitment.team for each in self.pledges.values()}
        return claimed | {each.casefold() for each in self.by_key.names.values()}

    def name_of(self, pledge: Pledge) -> str:
        return self.by_key.names.get(pledge.hash, pledge.commitment.team)

    def team_of(self, receipt: ForecastReport) -> str | None:
        """The team whose receipt this is shown to be, whether or not the roster lists it."""
        if not self._is_strict:
            is_proven = receipt.commitment in self.pledges or receipt.authenticated
            return receipt.team if is_proven else None
        listed = self.by_key.names.get(str(receipt.commitment))
        return listed or self.by_key.name_of(receipt.key, str(receipt.team))

    def is_over(self, question: Any) -> bool:
        """Whether a forecast for it is no secret any more, even if it has no answer that counts."""
        period = self.release.protocol.period_of(question)
        return question.id in self.release.answers or period in self.shown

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
        here = {each.commitment for each in present}
        for round, register in self._shown.items():
            absent = {
                name: each for name, each in register.labelled.items() if each.hash not in here
            }
            for label, receipt in self._examiner.open_all(absent, self._beacons.get(round)).items():
                yield f"{round}/{label} (unlocked)", receipt

    def unseen(self, present: Iterable[ForecastReport]) -> dict[str, tuple[str, ...]]:
        """For each round, the teams on its roster whose receipts are not among these."""
        here = {each.commitment for each in present}
        absent = {
            round: tuple(self.name_of(each) for each in register.pledges if each.hash not in here)
            for round, register in self.registers.items()
        }
        return {round: teams for round, teams in absent.items() if teams}

    def unrevealed(self, present: Iterable[ForecastReport]) -> dict[str, tuple[str, ...]]:
        return {name: each for name, each in self.unseen(present).items() if name in self.resolved}

    def owed(self) -> Iterator[Owed]:
        for round, register in self._shown.items():
            for each in register.pledges:
                if each.is_timely and not register.void:
                    roots = own_roots(each.stamp.root, register.stamp.root)
                    yield Owed(self.name_of(each), round, roots, each.hash)

    @property
    def provisional(self) -> list[str]:
        """The time-locked rounds whose beacon is not at hand."""
        locked = (name for name, each in self._shown.items() if each.round.reveals)
        return [name for name in locked if name in self.resolved and name not in self._beacons]

    @cached_property
    def without_roster(self) -> list[str]:
        """The rounds that teams could enter, that are over, and of which no roster counts."""
        were_open = {period for _, period in self._examiner.open}
        counting = {name for name, each in self.registers.items() if not each.void}
        return sorted(were_open.intersection((*self.closed, *self.voided)) - counting)

    def doubts(self) -> Iterator[str]:
        """Each way in which the release may have kept an entry, or a whole round, off the page."""
        for name in self.closed:
            register = self.registers.get(name)
            if register and not register.void:
                yield from register.doubts
            elif not self._is_strict:
                if register is None and self.release.recipe.rounds[name].reveals:
                    yield f"the round {name} was time-locked, but the release has no roster of it"
            elif register:
                yield f"the roster of the round {name} does not count, as {register.void}"
            elif name in self.without_roster:
                yield (
                    f"the round {name} has closed, but the release has no roster of it; its "
                    "organiser adds one with `resolve --roster`"
                )

    def warnings(self, doubts: Sequence[str]) -> Mapping[str, list[str]]:
        """What a reader should know of each round, by its scope."""
        recipe = self.release.recipe
        found = {}
        for name in self.resolved:
            warnings = [*doubts, *self.release.protocol.head_start(recipe, name)]
            if has_own_chain(recipe.rounds[name]):
                warnings.append(f"the round {name} is time-locked, but {self._own_chain}")
            if (register := self.registers.get(name)) and register.is_late:
                warnings.append(about_a_late_roster(register))
            if name in self.provisional:
                warnings.append(
                    f"these standings are provisional: the round {name} is time-locked, but its "
                    "entries were revealed by hand, and only what their locks open to will count"
                )
            found[round_scope(name)] = warnings
        return found


def own_roots(*roots: Root | None) -> tuple[str, ...]:
    """The fingerprints of those roots that are not built in."""
    return tuple(sorted({each.fingerprint for each in roots if each and not each.built_in}))
