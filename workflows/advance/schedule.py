"""When the next release is due, and which round it opens.

Every date follows from the published release and the config, so two runs make the same release.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from foreseal.builders.corpus.sources.harvests import SETTLING_TIME
from foreseal.schemas.advance import Config
from foreseal.schemas.paper_recipe import PaperRecipe
from foreseal.schemas.periods import add_months, month_of, period_of
from foreseal.schemas.recipe import Recipe, RoundTable
from foreseal.support.errors import InputError


@dataclass(frozen=True)
class Plan:
    """The next release: `until` for one of papers, and the round that it opens, if any."""

    until: date | None = None
    opens: str | None = None
    table: RoundTable = RoundTable()  # noqa: RUF009  it is frozen


def plan(recipe: Recipe, config: Config, now: datetime) -> Plan | None:
    """Supplied answers can come at any time, so for them there is always a release to try."""
    notice = timedelta(days=config.notice_days)
    name, table, deadline = _next_round(recipe, config, now) or (None, RoundTable(), None)
    opening = Plan(None, name, table) if deadline and deadline - notice <= now else Plan()
    if not isinstance(recipe, PaperRecipe):
        return opening
    settled, old = (now - SETTLING_TIME).date(), recipe.corpus.until
    days = [recipe.window(each).end for each in recipe.periods]
    if opening.opens and deadline:
        days.append(max((deadline - notice - SETTLING_TIME).date(), old + timedelta(days=1)))
    until = max((day for day in days if old < day <= settled), default=None)
    return Plan(until, opening.opens, opening.table) if until else None


def missed(recipe: Recipe, config: Config, now: datetime) -> list[str]:
    """The config's rounds whose deadlines passed before they were opened."""
    return [
        name
        for name, table in config.rounds.items()
        if name not in recipe.rounds and table.deadline and table.deadline <= now
    ]


def _next_round(
    recipe: Recipe, config: Config, now: datetime
) -> tuple[str, RoundTable, datetime] | None:
    """The first round that is not open yet, and can still be entered."""
    tables = dict(_following(recipe, now)) if config.more_rounds else {}
    coming = []
    for name, table in (tables | config.rounds).items():
        if name not in recipe.rounds:
            try:
                coming.append((name, table, recipe.new_round(name, table).deadline))
            except ValueError as error:
                raise InputError(f"the config's rounds.{name}: {error}") from None
    return min((each for each in coming if each[2] > now), key=lambda each: each[2], default=None)


def _following(recipe: Recipe, now: datetime) -> Iterator[tuple[str, RoundTable]]:
    """The periods after the last round of papers, with its times and judge, up to one still ahead."""
    if not isinstance(recipe, PaperRecipe) or not recipe.rounds:
        return
    period = max(recipe.rounds)
    last, start = recipe.rounds[period], recipe.window(period).start
    name_of = month_of if period == month_of(start) else period_of
    day, deadline = start, None
    while deadline is None or deadline <= now:
        day = add_months(day, 1)
        if name_of(day) != period:
            period, shift = name_of(day), day - start
            deadline = last.deadline + shift
            yield period, RoundTable(deadline, last.closes + shift, last.judge, last.embedder)
