"""What the protocols over a corpus of papers share: fields, periods, and answers that are derived.

Each step's code is imported when it is due, so that a command pays only for what it runs.
"""

from __future__ import annotations

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import date
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, cast

from msgspec import defstruct, to_builtins
from msgspec.structs import replace

from foreseal.release import layout
from foreseal.release.reader import PaperRelease, Release
from foreseal.schemas.base import Name, Record
from foreseal.schemas.data_tables import FileSet, Table
from foreseal.schemas.findings import Finding
from foreseal.schemas.manifests import CorpusManifest
from foreseal.schemas.own_scopes import OwnScope
from foreseal.schemas.paper_recipe import Codebook, Corpus, CorpusTable, Labeller, PaperRecipe
from foreseal.schemas.papers import FieldEntry, Label, Membership, Paper
from foreseal.schemas.protocol import Protocol
from foreseal.schemas.recipe import About, RoundName, RoundTable, Scopes
from foreseal.schemas.registry import built_in_names, find_protocol
from foreseal.schemas.rounds import LatePaper, round_scope
from foreseal.support.errors import InputError
from foreseal.support.options import with_options

if TYPE_CHECKING:
    from foreseal.builders.assembly import Draft
    from foreseal.builders.card.readme import Card
    from foreseal.builders.corpus.census import Census, DerivedField
    from foreseal.builders.documents import Document
    from foreseal.forecast.evidence import Evidence
    from foreseal.forecast.runner import Runner
    from foreseal.release.diff import DiffReport
    from foreseal.schemas.audits import Recount
    from foreseal.verify.contents import Contents


class PaperProtocol(Protocol[PaperRelease]):
    default_scope = "extended"
    notices = (layout.NOTICE, layout.OWN_NOTICE)
    fixed_folders: ClassVar[tuple[str, ...]] = ("codebooks/",)
    history_files = (layout.LATE,)
    file_sets = (
        FileSet("papers", "corpus-files", layout.corpus("*"), Paper),
        FileSet("memberships", "membership-files", layout.memberships("*"), Membership),
    )

    # Its table as a TOML recipe has it, and its keys of a submission's row.
    table_kind: ClassVar[type]
    row_keys: ClassVar[Mapping[str, Any]]

    @abstractmethod
    def from_table(
        self, document: Document, about: About, corpus: Corpus, table: Any
    ) -> tuple[PaperRecipe, list[Document]]:
        """The recipe of a TOML table, without rounds, and the document that each field is from."""

    @abstractmethod
    def derive(self, recipe: Any, codebook: Codebook, census: Census) -> DerivedField:
        """One field's questions and answers."""

    @abstractmethod
    def about(self, answers: Sequence[Any]) -> Card:
        """What the card says is asked."""

    @abstractmethod
    def render(self, release: PaperRelease, question: Any) -> Any:
        """A question as a forecaster sees it."""

    @abstractmethod
    def built_in_runner(
        self, evidence: Evidence, name: str, questions: Sequence[Any]
    ) -> Callable[..., Runner]:
        """What makes a runner for one of `forecasters`. Its keywords are the options that it takes."""

    forecasters: ClassVar[tuple[str, ...]]

    def schemas(self) -> Mapping[str, Any]:
        return _shared_schemas()

    def data_files(self, recipe: PaperRecipe) -> list[str]:
        return layout.paper_files(recipe.fields)

    def tables(self, recipe: PaperRecipe) -> list[Table]:
        tables = super().tables(recipe)
        for field in recipe.fields:
            tables.append(Table(f"corpus-{field}", layout.corpus(field), Paper))
            tables.append(Table(f"memberships-{field}", layout.memberships(field), Membership))
        return tables

    def tag(self, files: Collection[str]) -> str:
        return "arxiv" if layout.NOTICE in files else self.name

    def build(self, document: Document, root: Path, **options: Any) -> Draft:
        from foreseal.builders.corpus.drafts import first_draft

        return with_options(first_draft, f"the protocol {self.name}", **options)(
            self, document, root
        )

    def resolve(
        self, parent: PaperRelease, recipe: PaperRecipe, root: Path, **options: Any
    ) -> Draft:
        from foreseal.builders.corpus.drafts import next_draft

        return with_options(next_draft, f"the protocol {self.name}", **options)(
            self, parent, recipe, root
        )

    def audit(self, release: PaperRelease, scratch: Path, **options: Any) -> Recount:
        from foreseal.builders.corpus.recount import recount

        return with_options(recount, f"the protocol {self.name}", **options)(release, scratch)

    def amend(self, parent: PaperRelease, version: str, root: Path, **options: Any) -> Draft:
        from foreseal.builders.corpus.amending import amended_draft

        return with_options(amended_draft, f"the protocol {self.name}", **options)(
            self, parent, version, root
        )

    def scopes(self, recipe: PaperRecipe, questions: Sequence[Any]) -> Scopes:
        core = {codebook.id for codebook in recipe.codebooks if codebook.core}
        scopes, periods = defaultdict(list), set(recipe.periods)
        for question in questions:
            if question.period not in periods:
                scopes["auxiliary"].append(question.id)
            elif recipe.has_ended(question.period):
                scopes["extended"].append(question.id)
                if question.field in core:
                    scopes["core"].append(question.id)
                for name, scope in recipe.scopes.items():
                    if scope.admits(question.field, question.period):
                        scopes[name].append(question.id)
            if question.period in recipe.rounds and question.setting == "forecast":
                scopes[round_scope(question.period)].append(question.id)
        return {name: tuple(sorted(ids)) for name, ids in sorted(scopes.items())}

    def check(self, contents: Contents) -> None:
        from foreseal.verify.corpus.derivation import check_papers

        check_papers(contents, cast(PaperRecipe, contents.recipe), self.derive)

    def is_open(self, release: PaperRelease, round: str) -> bool:
        return not release.recipe.has_ended(round)

    def check_descent(self, contents: Contents, ancestor: PaperRelease) -> Iterator[Finding]:
        from foreseal.verify.corpus.derivation import check_earlier_papers

        return check_earlier_papers(contents, ancestor)

    def meaning(self, recipe: PaperRecipe) -> object:
        books = [replace(book, core=False, selected=None) for book in recipe.codebooks]
        return books, recipe.labels, recipe.labeller, recipe.corpus.categories

    def compare(
        self, old: Release, new: PaperRelease, report: DiffReport, absent: Collection[str]
    ) -> DiffReport:
        from foreseal.release.diff_papers import compare_papers

        return compare_papers(old, new, report, absent) if isinstance(old, PaperRelease) else report

    def task_of(self, question: Any) -> str:
        return f"{question.setting}/{question.task}"

    def group_of(self, question: Any) -> str:
        return str(question.field)

    def period_of(self, question: Any) -> str:
        return str(question.period)

    def is_scored(self, answer: Any) -> bool:
        return not answer.unscored

    def require_outcome(self, release: PaperRelease, questions: Sequence[Any]) -> None:
        periods = {each.period for each in questions}
        if unresolved := [each for each in periods if not release.recipe.has_ended(each)]:
            raise InputError(
                f"{min(unresolved)} has no answers in this release; use the one that resolves it. "
                "Until then, `foreseal check` says whether a submission is valid"
            )

    def occasion(self, question: Any) -> tuple[date, str]:
        return question.cutoff, question.field

    def notes(self, release: PaperRelease) -> Sequence[str]:
        from foreseal.builders.corpus.calibration import summary

        return [summary(each) for each in release.recipe.calibrations]

    def shown(self, release: PaperRelease, question: Any) -> dict[str, Any]:
        rendered = self.render(release, question)
        return {**to_builtins(rendered), "text": rendered.text}

    def runner(
        self, release: PaperRelease, forecaster: Any, questions: Sequence[Any], **options: Any
    ) -> Runner:
        from foreseal.forecast.ask_code import CodeRunner, own_code
        from foreseal.forecast.evidence import Evidence

        evidence = Evidence(release, options.pop("allow_later_text", False))
        if forecaster in self.forecasters:
            make = self.built_in_runner(evidence, forecaster, questions)
            return with_options(make, f"the forecaster {forecaster}", **options)()
        name, start = own_code(forecaster, self.name, self.forecasters)
        own = CodeRunner(release, name, start, partial(self.render, release), evidence.view)
        return with_options(lambda: own, "your own forecaster", **options)()


@cache
def _shared_schemas() -> dict[str, Any]:
    """The records of papers, and two that join the keys of all such protocols in one schema."""
    family = [
        each for each in map(find_protocol, built_in_names()) if isinstance(each, PaperProtocol)
    ]
    recipe: list[Any] = [("dataset", About), ("corpus", CorpusTable)]
    recipe += [(each.name, each.table_kind | None, None) for each in family]
    recipe.append(("rounds", dict[RoundName, RoundTable], {}))
    recipe.append(("scopes", dict[Name, OwnScope], {}))
    row: list[Any] = [("id", str)]
    row += [(key, kind | None, None) for each in family for key, kind in each.row_keys.items()]
    row += [("forecaster", str | None, None), ("privileged", bool, False)]
    row.append(("later_text", bool, False))
    about_recipe = {"__doc__": "A recipe of papers in TOML. It has exactly one protocol's table."}
    about_row = {"__doc__": "One forecast, under the key of its question's task."}
    return {
        "recipe-toml": defstruct(
            "RecipeFile", recipe, bases=(Record,), namespace=about_recipe, frozen=True
        ),
        "submission": defstruct("SubmissionRow", row, namespace=about_row),
        "codebook": FieldEntry,
        "codebook-toml": Codebook,
        "corpus-manifest": CorpusManifest,
        "label": Label,
        "labeller": Labeller,
        "late-paper": LatePaper,
        "membership": Membership,
        "paper": Paper,
    }
