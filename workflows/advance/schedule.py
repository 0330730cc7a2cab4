"""When the next release is due, and which round it opens.

Every date follows from the published release and the config, so two runs make the same release.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from foreseal.builders.building import Building, Plan, WaitingRound
from foreseal.release.reader import Release
from foreseal.schemas.advance import Config
from foreseal.schemas.recipe import RoundTable
from foreseal.schemas.times import spell_time
from foreseal.support.errors import InputError
from foreseal.workflows.advance.recurring import Calendar


@dataclass(frozen=True)
class ComingRound:
    """A round that is not open yet. It is `announced` when it should be."""

    name: str
    table: RoundTable
    deadline: datetime
    announced: datetime


@dataclass(frozen=True)
class Timetable:
    """The rounds that a release lacks. The `waiting` ones have their questions."""

    release: Release
    config: Config
    waiting: Mapping[str, WaitingRound]
    now: datetime
    # Those of a forecast hub, whose deadlines may have passed long before the first release.
    of_a_hub: Sequence[ComingRound] = ()

    @cached_property
    def rounds(self) -> list[ComingRound]:
        """By their deadlines, which may have passed."""
        recipe = self.release.recipe
        building = Building.of(self.release.protocol)
        tables = dict(building.coming_rounds(recipe, self.now)) if self.config.more_rounds else {}
        tables |= self.config.rounds | dict(self._scheduled())
        rounds = [e for e in self.of_a_hub if e.deadline > self.now and e.name not in recipe.rounds]
        for name in tables.keys() - recipe.rounds.keys() - {each.name for each in self.of_a_hub}:
            try:
                deadline = recipe.new_round(name, tables[name]).deadline
            except ValueError as error:
                raise InputError(f"the config's rounds.{name}: {error}") from None
            notice = timedelta(days=self.config.notice_days)
            rounds.append(ComingRound(name, tables[name], deadline, deadline - notice))
        return sorted(rounds, key=lambda each: (each.deadline, each.name))

    @property
    def ahead(self) -> list[ComingRound]:
        return [each for each in self.rounds if each.deadline > self.now]

    def plan(self, stuck: Collection[str] = ()) -> Plan | None:
        """The release that should follow by now, if any. It opens none of the `stuck` rounds."""
        building = Building.of(self.release.protocol)
        coming = next((each for each in self.ahead if each.name not in stuck), None)
        if coming and coming.announced <= self.now:
            opening = Plan(coming.name, coming.table)
            return building.plan(self.release.recipe, opening, coming.announced, self.now)
        return building.plan(self.release.recipe, Plan(), None, self.now)

    def missed(self) -> Iterator[str]:
        """A sentence for each round whose deadline passed before it was opened."""
        for each in self.rounds:
            never = f"{each.name} was never opened, and its deadline has passed"
            waiting = self.waiting.get(each.name)
            if each.deadline > self.now:
                continue
            if each.name in self.config.rounds:
                yield f"{never}; remove it from the config"
            elif waiting and not waiting.is_answered:
                yield f"{never}, at {spell_time(each.deadline)}; take its questions out"

    def undated(self) -> Iterator[str]:
        """A sentence for each round of the questions that the schedule can give no deadline."""
        dated = {each.name for each in self.rounds}
        for name, each in self.waiting.items() if self.config.schedule else ():
            if name not in dated and not each.is_answered:
                yield (
                    f"the schedule has no deadline for the round {name}; call it by a date, such as "
                    "2027-01-16, or number the rounds and give [schedule] the day of the `first`"
                )

    def _scheduled(self) -> Iterator[tuple[str, RoundTable]]:
        if self.config.schedule is None:
            return
        calendar = Calendar(self.config.schedule)
        for name in {*self.waiting, *self.config.rounds}:
            known_from = self.waiting[name].known_from if name in self.waiting else None
            own = self.config.rounds.get(name, RoundTable())
            if deadline := own.deadline or calendar.deadline_of(name, known_from):
                yield name, calendar.round(deadline, known_from, own)
