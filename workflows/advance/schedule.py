"""When the next release is due, and which round it opens.

Every date follows from the published release and the config, so two runs make the same release.
"""

from collections.abc import Mapping
from datetime import datetime, timedelta

from foreseal.builders.building import Building, Plan
from foreseal.release.reader import Release
from foreseal.schemas.advance import Config
from foreseal.schemas.recipe import Recipe, RoundTable
from foreseal.support.errors import InputError


def plan(release: Release, config: Config, now: datetime) -> Plan | None:
    """The release that should follow this one by now, if any."""
    recipe = release.recipe
    building = Building.of(release.protocol)
    tables = dict(building.coming_rounds(recipe, now)) if config.more_rounds else {}
    if coming := _next_round(recipe, tables | config.rounds, now):
        name, table, deadline = coming
        announced = deadline - timedelta(days=config.notice_days)
        if announced <= now:
            return building.plan(recipe, Plan(name, table), announced, now)
    return building.plan(recipe, Plan(), None, now)


def missed(recipe: Recipe, config: Config, now: datetime) -> list[str]:
    """The config's rounds whose deadlines passed before they were opened."""
    return [
        name
        for name, table in config.rounds.items()
        if name not in recipe.rounds and table.deadline and table.deadline <= now
    ]


def _next_round(
    recipe: Recipe, tables: Mapping[str, RoundTable], now: datetime
) -> tuple[str, RoundTable, datetime] | None:
    """The first round that is not open yet, and can still be entered."""
    coming = []
    for name, table in tables.items():
        if name not in recipe.rounds:
            try:
                coming.append((name, table, recipe.new_round(name, table).deadline))
            except ValueError as error:
                raise InputError(f"the config's rounds.{name}: {error}") from None
    return min((each for each in coming if each[2] > now), key=lambda each: each[2], default=None)
