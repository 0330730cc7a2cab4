"""Making releases of papers, by hand or on a schedule."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Sequence
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any, TypeVar

from msgspec.structs import asdict

from foreseal.builders.building import Building, Plan
from foreseal.builders.documents import Document
from foreseal.builders.draft import Card, Draft
from foreseal.builders.report import BuildReport, DiffReport
from foreseal.protocols.papers.checking import PaperChecking
from foreseal.protocols.papers.corpus.amended_draft import amended_draft
from foreseal.protocols.papers.corpus.drafts import first_draft, next_draft
from foreseal.protocols.papers.corpus.options import (
    AmendedOptions,
    FirstOptions,
    NextOptions,
    PaperOptions,
)
from foreseal.protocols.papers.corpus.recount import recount
from foreseal.protocols.papers.diff import compare_papers
from foreseal.protocols.papers.reports import PaperBuildReport, PaperDiffReport
from foreseal.protocols.papers.rules.census import Census, DerivedField
from foreseal.protocols.papers.rules.periods import SETTLING_TIME, month_of, period_of
from foreseal.protocols.papers.rules.protocol import PaperRules
from foreseal.protocols.papers.rules.recipe import Codebook, Corpus, PaperRecipe
from foreseal.protocols.papers.rules.release import PaperRelease
from foreseal.release.reader import Release
from foreseal.schemas.audits import Recount
from foreseal.schemas.recipe import About, RoundTable
from foreseal.schemas.times import add_months
from foreseal.support.errors import InputError
from foreseal.support.options import with_options

Options = TypeVar("Options", bound=PaperOptions)


class PaperBuilding(PaperRules, Building):
    @abstractmethod
    def from_table(
        self, document: Document, about: About, corpus: Corpus, table: Any
    ) -> tuple[PaperRecipe, list[Document]]:
        """The recipe of a TOML table, without rounds, and the document that each field is from."""

    @abstractmethod
    def about(self, answers: Sequence[Any]) -> Card:
        """What the card says is asked."""

    def build(self, document: Document, root: Path, **options: Any) -> Draft:
        return first_draft(self, document, root, self._taken(FirstOptions, options))

    def resolve(
        self, parent: PaperRelease, recipe: PaperRecipe, root: Path, **options: Any
    ) -> Draft:
        return next_draft(self, parent, recipe, root, self._taken(NextOptions, options))

    def audit(self, release: PaperRelease, scratch: Path, **options: Any) -> Recount:
        return recount(release, scratch, self._taken(PaperOptions, options))

    def amend(self, parent: PaperRelease, version: str, root: Path, **options: Any) -> Draft:
        return amended_draft(self, parent, version, root, self._taken(AmendedOptions, options))

    def _taken(self, kind: type[Options], options: dict[str, Any]) -> Options:
        """The options as a record. Any that the record lacks is refused."""
        return with_options(kind, f"the protocol {self.name}", **options)()

    def compare(
        self, old: Release, new: PaperRelease, report: DiffReport, absent: Collection[str]
    ) -> DiffReport:
        own = PaperDiffReport(**asdict(report))
        return compare_papers(old, new, own, absent) if isinstance(old, PaperRelease) else own

    def derive_field(self, recipe: Any, codebook: Codebook, census: Census) -> DerivedField:
        """The builder derives with the very code that `verify` does."""
        return PaperChecking.of(self).derive_field(recipe, codebook, census)

    def coming_rounds(self, recipe: PaperRecipe, now: datetime) -> Iterator[tuple[str, RoundTable]]:
        """The periods after the last round, each with that round's times and judge."""
        if not recipe.rounds:
            return
        period = max(recipe.rounds)
        last = recipe.rounds[period]
        start = day = recipe.window(period).start
        name_of = month_of if period == month_of(start) else period_of
        deadline = None
        while deadline is None or deadline <= now:
            day = add_months(day, 1)
            if name_of(day) != period:
                period = name_of(day)
                shift = day - start
                deadline = last.deadline + shift
                yield period, RoundTable(deadline, last.closes + shift, last.judge, last.embedder)

    def plan(
        self, recipe: PaperRecipe, opening: Plan, announced: datetime | None, now: datetime
    ) -> Plan | None:
        old = recipe.corpus.until
        settled = (now - SETTLING_TIME).date()
        days = [recipe.window(each).end for each in recipe.periods]
        if announced:
            days.append(max((announced - SETTLING_TIME).date(), old + timedelta(days=1)))
        until = max((day for day in days if old < day <= settled), default=None)
        if until is None:
            return None
        return Plan(opening.opens, opening.table, until, f"the papers before {until}")

    def require_complete(self, recipe: PaperRecipe, report: BuildReport, until: date) -> None:
        # What the sources lack is lost to the lineage for good, and nobody is here to be warned.
        assert isinstance(report, PaperBuildReport) and report.intake
        if not report.intake.left_out.get("too_late"):
            raise InputError(f"they hold no paper from {until} or later, so they may end too early")
        for month, papers in report.quality.months.items():
            if month_of(recipe.corpus.until) <= month < month_of(until) and not papers:
                raise InputError(
                    f"they hold no paper of {month}; if that is right, `resolve` by hand"
                )
