"""An entry's values on one task, and the figures from which a protocol fills its result record."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from msgspec import Struct

from foreseal.evaluate.intervals import IntervalMethod
from foreseal.evaluate.sheets import Column, Score, Sheet
from foreseal.schemas.metrics import Interval, Lead, Metric

NO_SKILL = "no-skill"


class Case(Struct, gc=False):
    """A question with its answer and an entry's forecast.

    It is scored if the forecast was `given`, or `filled` in for a missing one. It is not if the
    entry `skipped` it, if it is still `open`, or if its answer is `void`.
    """

    question: Any
    answer: Any
    forecast: Any
    state: Literal["given", "filled", "skipped", "open", "void"] = "given"


@dataclass(frozen=True)
class TaskTable:
    """What `Scoring.task_table` finds.

    `columns` has each of the `metrics` that any of the `scored` cases defines. `baselines` has the
    columns of each forecast that needs no skill, with the strongest last. `at_once` is what
    `Scoring.all_values` gave, if anything.
    """

    task: str
    metrics: Sequence[Metric]
    unranked_metrics: Sequence[str]
    cases: Sequence[Case]
    scored: Sequence[Case]
    columns: dict[str, Column]
    baselines: dict[str, dict[str, Column]]
    method: IntervalMethod
    at_once: Mapping[str, Sequence[float]] | None = None

    @cached_property
    def scores(self) -> dict[str, Score]:
        return {name: column.score(self.method) for name, column in self.columns.items()}

    @property
    def means(self) -> dict[str, float | None]:
        """Each metric's mean, or None if it is infinite or has no question."""
        means: dict[str, float | None] = dict.fromkeys(each.name for each in self.metrics)
        for name, score in self.scores.items():
            if math.isfinite(score.value):
                means[name] = score.value
        return means

    @property
    def intervals(self) -> dict[str, Interval | None]:
        return {name: score.interval for name, score in self.scores.items()}

    @property
    def thin(self) -> tuple[str, ...]:
        return tuple(name for name, score in self.scores.items() if score.thin)

    @property
    def counts(self) -> dict[str, int]:
        return {name: len(column.ids) for name, column in self.columns.items()}

    @property
    def guess(self) -> dict[str, Column]:
        """The columns of the strongest baseline."""
        return next(reversed(self.baselines.values()), {})

    @property
    def leads(self) -> dict[str, Lead]:
        """The entry's paired differences from the strongest baseline, where both are finite."""
        return {
            name: self.columns[name].lead_over(guessed, self.method)
            for name, guessed in self.guess.items()
            if math.isfinite(self.scores[name].value) and math.isfinite(guessed.mean)
        }

    def baseline_means(self, baseline: str) -> dict[str, float]:
        return {name: column.mean for name, column in self.baselines.get(baseline, {}).items()}

    def figures(self) -> dict[str, Any]:
        """The keys of a MetricsResult, with each metric's mean."""
        states = Counter([case.state for case in self.cases])
        return self.means | {
            "questions": len(self.cases),
            "scored": len(self.scored),
            "skipped": states["skipped"],
            "filled": states["filled"],
            "open": states["open"],
            "counts": self.counts,
            "lower_is_better": {each.name: each.lower_is_better for each in self.metrics},
            "intervals": self.intervals,
            "thin": self.thin,
            "no_skill": self.baseline_means(NO_SKILL),
            "lead": self.leads,
        }

    def sheet(self, result: Any, **own: Any) -> Sheet:
        """The sheet that carries a result record. `own` are keys of it that the protocol sets."""
        asides = {n: column for n, column in self.columns.items() if n in self.unranked_metrics}
        usual: dict[str, Any] = {
            "columns": {n: column for n, column in self.columns.items() if n not in asides},
            "asides": asides,
            "scores": self.scores,
            "baselines": {name: self.baseline_means(name) for name in self.baselines},
            "guess": self.guess,
        }
        return Sheet(self.task, result, **(usual | own))
