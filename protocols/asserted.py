"""What the protocols share whose answers the maintainer supplies, and `verify` cannot derive."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from foreseal.release.reader import Release
from foreseal.schemas import protocol
from foreseal.schemas.rounds import round_scope

if TYPE_CHECKING:
    from foreseal.builders.assembly import Draft
    from foreseal.builders.documents import Document
    from foreseal.evaluate.entries import Entry
    from foreseal.evaluate.intervals import IntervalMethod
    from foreseal.evaluate.sheets import Scoring
    from foreseal.forecast.runner import Runner
    from foreseal.release.diff import DiffReport
    from foreseal.verify.contents import Contents


class AssertedProtocol(protocol.Protocol[Release]):
    """A kind of benchmark in which each forecast is scored by itself, against a given answer.

    Other packages subclass it as `foreseal.Protocol`. docs/protocols.md says what they must add.
    """

    def draft(self, recipe: Any, folder: Path) -> Draft:
        """Make the questions and answers of a recipe, whose file is in `folder`."""
        raise NotImplementedError

    def build(self, document: Document, root: Path) -> Draft:
        from foreseal.builders.recipes import plain_recipe

        return self.draft(plain_recipe(document, self), document.path.parent)

    def check(self, contents: Contents) -> None:
        from foreseal.verify.asserted import check_asserted

        check_asserted(contents)

    def is_open(self, release: Release, round: str) -> bool:
        # A faulty question may be made void while the round goes on with the others.
        ids, answers = release.scopes.get(round_scope(round), ()), release.answers
        known = [answers[id] for id in ids if id in answers]
        return len(known) < len(ids) and not any(map(self.is_scored, known))

    def not_before(self, release: Release) -> datetime | None:
        known = {id for id, answer in release.answers.items() if self.is_scored(answer)}
        closings = (
            round.closes
            for name, round in release.recipe.rounds.items()
            if not known.isdisjoint(release.scopes.get(round_scope(name), ()))
        )
        return max(closings, default=None)

    def compare(
        self, old: Release, new: Release, report: DiffReport, absent: Collection[str]
    ) -> DiffReport:
        from foreseal.schemas.amendments import Changes

        # A null would say that there are papers which could not be compared.
        return replace(report, papers=Changes((), (), ()))

    def score(self, release: Release, entry: Entry, method: IntervalMethod) -> Scoring:
        from foreseal.evaluate.by_metrics import score_by_metrics

        return score_by_metrics(release, entry, method)

    def runner(
        self,
        release: Release,
        forecaster: Any,
        questions: Sequence[Any],
        *,
        show: Sequence[str] = (),
    ) -> Runner:
        from foreseal.forecast.ask_code import plain_runner

        return plain_runner(release, forecaster, show)


# Its public name.
Protocol = AssertedProtocol
