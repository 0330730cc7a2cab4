"""What the protocols share whose answers the maintainer supplies, and `verify` cannot derive."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from foreseal.release.reader import Release
from foreseal.schemas.protocol import Protocol

if TYPE_CHECKING:
    from foreseal.evaluate.entries import Entry
    from foreseal.evaluate.intervals import IntervalMethod
    from foreseal.evaluate.sheets import Scoring
    from foreseal.forecast.runner import Runner
    from foreseal.verify.contents import Contents


class AssertedProtocol(Protocol[Release]):
    """A kind of benchmark in which each forecast is scored by itself, against a given answer."""

    def check(self, contents: Contents) -> None:
        from foreseal.verify.asserted import check_asserted

        check_asserted(contents)

    def not_before(self, release: Release) -> datetime | None:
        rounds = release.recipe.rounds.items()
        return max(
            (each.closes for name, each in rounds if not release.is_open(name)), default=None
        )

    def score(self, release: Release, entry: Entry, method: IntervalMethod) -> Scoring:
        from foreseal.evaluate.by_metrics import score_by_metrics

        return score_by_metrics(release, entry, method)

    def runner(self, release: Release, forecaster: Any, questions: Sequence[Any]) -> Runner:
        from foreseal.forecast.ask_code import plain_runner

        return plain_runner(release, forecaster)
