"""A hub's tasks as questions, and what a recipe says of the hub."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import to_builtins

from foreseal.protocols.questions.hubverse.config import HubConfig
from foreseal.protocols.questions.hubverse.model_output import TYPE_OF
from foreseal.protocols.questions.hubverse.task_values import (
    HORIZON,
    NA,
    PLACE,
    ROUND_ID,
    TARGET,
    Kind,
    Task,
    spelt,
)
from foreseal.protocols.questions.recipe import HubTarget, Hubverse
from foreseal.protocols.questions.records import ALL, Question
from foreseal.protocols.questions.types.base import Levels
from foreseal.protocols.questions.types.cdf import as_numbers
from foreseal.support.rows import NoHeader, read_rows
from foreseal.support.tables import column_key

_ROUND_COLUMNS = ("reference_date", "origin_date", "forecast_date", ROUND_ID)
_DATE_COLUMNS = ("target_end_date", "target_date")


@dataclass(frozen=True)
class TaskColumns:
    """A hub's task columns with their `kinds`, and which of them has which use."""

    config: HubConfig
    kinds: Mapping[str, Kind]

    @cached_property
    def round(self) -> str | None:
        """The column that names the round."""
        own = [ROUND_ID] if self.config.named_rounds else self.config.round_columns
        return next((name for name in (*own, *_ROUND_COLUMNS) if name in self.kinds), None)

    @cached_property
    def date(self) -> str | None:
        """The column with the date that a forecast is for."""
        rounds = (*self.config.round_columns, *_ROUND_COLUMNS)
        dates = [name for name, kind in self.kinds.items() if kind == "date" and name not in rounds]
        usual = [
            name for name in (self.config.target_data.date_col, *_DATE_COLUMNS) if name in dates
        ]
        return next(iter(usual or sorted(dates)), None)

    @cached_property
    def in_order(self) -> list[str]:
        """As an id has them."""
        first = [name for name in (self.round, TARGET) if name and name in self.kinds]
        return [*first, *sorted(self.kinds.keys() - {*first})]

    def round_of(self, about: Mapping[str, str]) -> str | None:
        names = (self.round or "", *self.config.round_columns)
        return next((about[name] for name in names if name in about), None)

    def question(
        self,
        output_type: str,
        task: Task,
        parts: Sequence[str],
        *,
        has_places: bool,
        has_unit: bool,
        levels: Levels = (),
        order: Sequence[str] = (),
    ) -> Question:
        """One task and output type.

        Args:
            output_type: The hub's.
            task: What it is about.
            parts: Its categories or thresholds, if it has any.
            has_places: Whether the hub has several. A place's forecasts err together, and with a
                single place, so do those of one round.
            has_unit: Whether its target is to be scored apart from others.
            levels: Its own, if they are not the recipe's.
            order: Categories from the lowest, as the user gave them.
        """
        about = dict(task)
        values = [about.get(name, NA) for name in self.in_order]
        id = "/".join(values if output_type == "quantile" else [*values, output_type])
        target = self.config.target_of(about)
        known = self.config.targets.get(target)
        named = (name for name in self.in_order if name in about and name != TARGET)
        facts = ", ".join(f"{name.replace('_', ' ')} {about[name]}" for name in named)
        scope = re.sub("[^a-z0-9]+", "-", target.lower()).strip("-")[:100]
        options, is_ordered = self._options(output_type, target, parts, order)
        round = self.round_of(about)
        return Question(
            id=id,
            type=TYPE_OF[output_type],
            text=f"Forecast {known.target_name if known else target or 'the value'}: {facts}.",
            options=options,
            ordered=is_ordered and output_type == "pmf",
            group=(about.get(PLACE) if has_places else round) or id,
            round=round,
            scopes=(scope,) if scope not in ("", ALL) else (),
            known_from=None,
            details=about,
            unit=target if has_unit else "",
            quantiles=levels,
        )

    def _options(
        self, output_type: str, target: str, parts: Sequence[str], order: Sequence[str]
    ) -> tuple[tuple[str, ...], bool]:
        """A question's options, and whether they have an order."""
        if output_type not in ("pmf", "cdf"):
            return (), False
        if output_type == "cdf" and as_numbers(parts):
            return tuple(sorted(parts, key=float)), True
        orders = [order, *self.config.categories(target, output_type)]
        if scale := next((each for each in orders if set(parts) <= set(each)), None):
            return tuple(sorted(parts, key=scale.index)), True
        return tuple(sorted(parts) if output_type == "cdf" else parts), False

    def described(self, targets: Collection[str], places: Mapping[str, str]) -> dict[str, Any]:
        """The recipe's `[questions.hubverse]`."""
        known = (each for id, each in sorted(self.config.targets.items()) if id in targets)
        described = Hubverse(
            date=self.date,
            horizon=HORIZON if HORIZON in self.kinds else None,
            place=PLACE if PLACE in self.kinds else None,
            places={code: name for code, name in sorted(places.items()) if name not in (code, NA)},
            targets={
                each.target_id: HubTarget(each.target_name, each.description, each.target_units)
                for each in known
            },
        )
        return dict(to_builtins(described))


def most_usual(votes: Counter[tuple[Any, ...]]) -> tuple[Any, ...]:
    """The levels or categories that most forecasts have, in the order of the first such."""
    by_set = Counter[frozenset[Any]]()
    for parts, count in votes.items():
        by_set[frozenset(parts)] += count
    return max(votes, key=lambda parts: (by_set[frozenset(parts)], len(parts)), default=())


def baseline_among(models: Collection[str]) -> str | None:
    """Hubs have no key for it, but call it so. With several such, none is taken."""
    for pattern in ("-baseline$", "baseline$", "baseline", "[-_]base$"):
        if found := [each for each in models if re.search(pattern, each, re.IGNORECASE)]:
            return found[0] if len(found) == 1 else None
    return None


def place_names(hub: Path) -> dict[str, str]:
    """From the table of places that most hubs keep."""
    path = hub / "auxiliary-data/locations.csv"
    try:
        rows = read_rows(path, {PLACE, "locationname"}.issubset) if path.is_file() else iter(())
        keyed = [
            {column_key(k): v for k, v in r.items()} for _, r in rows if not isinstance(r, str)
        ]
    except NoHeader:
        return {}
    return {spelt(row.get(PLACE)): spelt(row.get("locationname")) for row in keyed}
