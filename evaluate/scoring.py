"""The part of a protocol that scores entries."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from foreseal.evaluate.entries import Entry
from foreseal.evaluate.intervals import IntervalMethod
from foreseal.evaluate.leaderboard.wording import Wording
from foreseal.evaluate.sheets import Scorecard
from foreseal.schemas.metrics import Metric
from foreseal.schemas.registry import Part
from foreseal.support.errors import InputError
from foreseal.support.paths import StrPath


class Scoring(Part):
    module = "scoring"

    def task_order(self, task: str) -> tuple[Any, ...]:
        """A key that sorts tasks as a page should show them."""
        return (task,)

    def metrics(self, recipe: Any, task: str) -> Sequence[Metric]:
        """A task's metrics, with the one that ranks first."""
        raise NotImplementedError

    def values(self, recipe: Any, question: Any, answer: Any, forecast: Any) -> Mapping[str, float]:
        """What one forecast scores, by metric. A metric that is not defined for it is left out."""
        raise NotImplementedError

    def privilege_is_answer(self, task: str) -> bool:
        """Whether what a privileged entry saw gives away this task's answers."""
        return False

    def score(self, release: Any, entry: Entry, method: IntervalMethod) -> Scorecard:
        """An entry's table of values for each task, and the results that follow from it."""
        from foreseal.evaluate.by_metrics import score_by_metrics

        return score_by_metrics(release, entry, method)

    def judged_entry(self, folder: Path) -> str | None:
        """The hash of the submission that a folder of judgments is about, if it is one."""
        return None

    def wording(self, release: Any) -> Wording:
        """How a leaderboard puts its tasks, metrics and forecasts into words."""
        return Wording(release)

    def notes(self, release: Any) -> Sequence[str]:
        """What the reader of a leaderboard should know."""
        return ()

    def judge(self, release: StrPath, entry: Path, output: Path, **options: Any) -> None:
        """Have a model judge an entry, for a round that names a judge."""
        raise InputError(f"the entries of the protocol {self.name} need no judge")
