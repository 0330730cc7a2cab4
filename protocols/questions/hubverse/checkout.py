"""A hub's checkout while it runs: its coming rounds and their questions, from `tasks.json`."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from dateutil.relativedelta import relativedelta

from foreseal.protocols.questions.hubverse import task_values
from foreseal.protocols.questions.hubverse.config import (
    TASKS,
    Allowed,
    HubConfig,
    HubRound,
    TaskGroup,
)
from foreseal.protocols.questions.hubverse.model_output import TABLES, TYPE_OF
from foreseal.protocols.questions.hubverse.questions import TaskColumns, baseline_among, place_names
from foreseal.protocols.questions.hubverse.task_values import HORIZON, NA, PLACE, ROUND_ID, Task
from foreseal.protocols.questions.records import Question
from foreseal.protocols.questions.types.base import Levels
from foreseal.protocols.questions.types.number import level_of
from foreseal.release.team_names import team_name
from foreseal.schemas.times import zone_named
from foreseal.support import limits
from foreseal.support.dates import parse_day
from foreseal.support.errors import InputError

# The most days that one step of a horizon has.
_STEPS = {"day": 1, "week": 7, "month": 31}


@dataclass(frozen=True)
class RoundWindow:
    """A round that takes forecasts from the start of one day to the end of another."""

    name: str
    opens: datetime
    deadline: datetime
    last_day: date
    rules: HubRound


@dataclass(frozen=True)
class Checkout:
    """Each method raises InputError if `tasks.json` does not tell what it needs."""

    folder: Path

    @cached_property
    def config(self) -> HubConfig:
        if not (self.folder / TASKS).is_file():
            raise InputError(f"{self.folder}: this is no hub's checkout, for it has no {TASKS}")
        return HubConfig.read(self.folder / TASKS, self.folder)

    @cached_property
    def columns(self) -> TaskColumns:
        return TaskColumns(self.config, self.config.kinds)

    @cached_property
    def windows(self) -> dict[str, RoundWindow]:
        """Those that have something to ask, by name, in the order of their deadlines."""
        try:
            windows = (window for each in self.config.rounds for window in self._windows_of(each))
            found = [each for each in windows if any(self._tasks_of(each))]
        except (ValueError, OverflowError) as error:
            raise self._fault(error) from None
        return {each.name: each for each in sorted(found, key=lambda each: each.deadline)}

    def questions(self, round: str, levels: Levels) -> list[Question]:
        """All that a round allows, but for the past. `levels` are the recipe's."""
        found: dict[str, Question] = {}
        try:
            for group, task in self._tasks_of(self.windows[round]):
                found |= {each.id: each for each in self._asked(group, task, levels)}
        except (ValueError, OverflowError) as error:
            raise self._fault(error) from None
        return list(found.values())

    def files_of(self, round: str) -> Iterator[tuple[str, Path]]:
        """Each model's tables for a round. A link may lead anywhere, and so is no team's file."""
        for folder in self._model_folders():
            for path in sorted(folder.iterdir()):
                is_its_own = path.stem == f"{round}-{folder.name}" and not path.is_symlink()
                if is_its_own and path.suffix.lower() in TABLES:
                    yield folder.name, path

    def recipe_keys(self) -> dict[str, Any]:
        """Those of `[questions]`."""
        quantiles = (each.output_type.get("quantile") for each in self.config.tasks)
        try:
            usual = Counter(_levels(each.output_type_id) for each in quantiles if each)
        except ValueError as error:
            raise self._fault(error) from None
        listed = self.config.values.get(PLACE, ())
        places = {code: name for code, name in place_names(self.folder).items() if code in listed}
        baseline = baseline_among([each.name for each in self._model_folders()])
        return {
            "quantiles": max(usual, key=usual.__getitem__, default=None),
            "optional": True,
            "details": sorted(self.config.kinds),
            "baseline": baseline and team_name(baseline),
            "hubverse": self.columns.described(self.config.targets, places),
        }

    def _model_folders(self) -> list[Path]:
        inner = (self.folder / self.config.admin.model_output_dir).glob("[!.]*")
        return sorted(each for each in inner if each.is_dir() and not each.is_symlink())

    def _fault(self, cause: object) -> InputError:
        return InputError(f"{self.folder / TASKS}: {cause}")

    def _windows_of(self, rules: HubRound) -> Iterator[RoundWindow]:
        if (due := rules.submissions_due) is None:
            raise ValueError("a round has no `submissions_due`, which gives its deadline")
        zone = zone_named(self.config.admin.timezone)
        names = [rules.round_id]
        if rules.round_id_from_variable:
            names = sorted(self._values(rules, rules.round_id))
        for name in names:
            if due.relative_to is None:
                first, last = parse_day(due.start), parse_day(due.end)
            else:
                is_own = rules.round_id_from_variable and due.relative_to == rules.round_id
                origins = {name} if is_own else self._values(rules, due.relative_to)
                if len(origins) != 1:
                    raise ValueError(f"the round {name} has no one {due.relative_to} to count from")
                origin = parse_day(origins.pop())
                first, last = (origin + timedelta(int(days)) for days in (due.start, due.end))
            opens = datetime.combine(first, time.min, zone)
            deadline = datetime.combine(last, time(23, 59, 59), zone)
            yield RoundWindow(name, opens.astimezone(UTC), deadline.astimezone(UTC), last, rules)

    def _values(self, rules: HubRound, column: str) -> set[str]:
        allowed = (each.task_ids.get(column, Allowed()) for each in rules.model_tasks)
        return {value for each in allowed for value in self._read(column, each)} - {NA}

    def _read(self, column: str, allowed: Allowed) -> list[str]:
        kind = self.config.kinds.get(column, "text")
        return [task_values.by_value(column, kind, each) for each in allowed.values] or [NA]

    def _tasks_of(self, window: RoundWindow) -> Iterator[tuple[TaskGroup, Task]]:
        for group in window.rules.model_tasks:
            choices = {name: self._read(name, each) for name, each in group.task_ids.items()}
            column = window.rules.round_id if window.rules.round_id_from_variable else ROUND_ID
            if window.name in choices.get(column, [window.name]):
                for about in self._combinations(window, group, choices | {column: [window.name]}):
                    yield group, tuple(sorted(about.items()))

    def _combinations(
        self, window: RoundWindow, group: TaskGroup, choices: dict[str, list[str]]
    ) -> Iterator[dict[str, str]]:
        """But for those of the past, since no stamp can prove that they were forecast."""
        unit = next((each.time_unit for each in group.target_metadata if each.time_unit), None)
        step = timedelta(_STEPS.get(unit or "", _STEPS["week"]))
        column = self.columns.date or ""
        has_steps = self.config.kinds.get(HORIZON) == "number" and choices.get(HORIZON, [NA]) != [
            NA
        ]
        dates = sorted(set(choices.pop(column, ())) - {NA}) if has_steps else []
        if math.prod(map(len, choices.values())) > limits.HUB_TASKS:
            raise ValueError(f"{window.name} has more than the limit of {limits.HUB_TASKS:,} tasks")
        for values in product(*choices.values()):
            about = {name: each for name, each in zip(choices, values, strict=True) if each != NA}
            day = self._reached(about, unit) if has_steps and HORIZON in about else None
            if dates and HORIZON in about:
                if day is None:
                    raise ValueError(
                        f"{column} can follow from the horizon only if a task has one other date, "
                        "and its target a `time_unit` of day, week or month"
                    )
                # The last date that the hub lists within that step: its weeks may end on another day.
                earlier = dates[: bisect_right(dates, day.isoformat())]
                if not earlier or day - date.fromisoformat(earlier[-1]) >= step:
                    continue
                about[column] = earlier[-1]
            day = date.fromisoformat(about[column]) if column in about else day
            is_long_past = day is not None and window.last_day - day >= step
            if not is_long_past and not about.get(HORIZON, "").startswith("-"):
                yield about

    def _reached(self, about: Mapping[str, str], unit: str | None) -> date | None:
        """The day that a task's horizon reaches, if the hub tells from where and in what steps."""
        origins = [each for name, each in about.items() if self.config.kinds.get(name) == "date"]
        if unit not in _STEPS or len(origins) != 1:
            return None
        steps: Any = {f"{unit}s": int(about[HORIZON])}
        return date.fromisoformat(origins[0]) + relativedelta(**steps)

    def _asked(self, group: TaskGroup, task: Task, usual: Levels) -> Iterator[Question]:
        for output_type, rules in group.output_type.items():
            if output_type in TYPE_OF:
                own = _levels(rules.output_type_id) if output_type == "quantile" else usual
                yield self.columns.question(
                    output_type,
                    task,
                    rules.output_type_id.values,
                    has_places=len(self.config.values.get(PLACE, ())) > 1,
                    has_unit=True,  # since the hub may add a target at any time
                    levels=() if own == usual else own,
                )


def _levels(allowed: Allowed) -> Levels:
    """Those that a forecast must have. Where none must, all that it may."""
    return tuple(
        sorted({level_of(str(each)) for each in allowed.required or allowed.optional or ()})
    )
