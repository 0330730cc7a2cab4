"""Making releases of research attention."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from foreseal.builders.documents import Document
from foreseal.builders.draft import Card
from foreseal.builders.evaluator import framed_evaluator
from foreseal.builders.report import DiffReport
from foreseal.builders.starters import copy_starters
from foreseal.protocols.papers.attention.recipe import Attention, AttentionRecipe, AttentionTable
from foreseal.protocols.papers.attention.records import AttentionAnswer, Task
from foreseal.protocols.papers.attention.rules import AttentionRules
from foreseal.protocols.papers.building import PaperBuilding
from foreseal.protocols.papers.corpus.example import write_example
from foreseal.protocols.papers.corpus.recipes import read_codebook, read_fields
from foreseal.protocols.papers.rules.recipe import Corpus, PaperRecipe
from foreseal.protocols.papers.rules.release import PaperRelease
from foreseal.release.reader import Release
from foreseal.schemas.recipe import About
from foreseal.schemas.runs import Model, as_model
from foreseal.support.errors import InputError
from foreseal.support.paths import StrPath, several
from foreseal.support.templates import template


class AttentionBuilding(AttentionRules, PaperBuilding):
    def init(
        self,
        folder: Path,
        *,
        example: str | None = None,
        draft: str | None = None,
        terms: Sequence[str] = (),
        sources: Sequence[StrPath] = (),
        model: str | Model | None = None,
    ) -> list[Path]:
        if example and draft:
            raise InputError("--example and --draft are separate steps; run them in turn")
        if draft is not None:
            from foreseal.protocols.papers.attention.labeller.draft_codebook import write_draft

            return [write_draft(folder, draft, tuple(several(terms)), sources, as_model(model))]
        if terms or sources or model:
            raise InputError("--term, --source and --model belong to --draft FIELD")
        if example:
            return write_example(example, self.name, folder)
        paths = copy_starters(__package__, folder, "recipe.toml", "codebooks/retrieval.toml")
        (folder / "papers").mkdir(exist_ok=True)
        return paths

    def from_table(
        self, document: Document, about: About, corpus: Corpus, table: AttentionTable
    ) -> tuple[PaperRecipe, list[Document]]:
        books, origins = read_fields(
            document, ("attention", "codebooks"), table.codebooks, read_codebook
        )
        tasks = tuple(task for task in get_args(Task) if task in table.tasks)
        rules = Attention(table.periods, tasks, "derived", None, books)
        return AttentionRecipe(about, corpus, rules, rounds={}), origins

    def about(self, answers: Sequence[AttentionAnswer]) -> Card:
        decisive = sum(each.decisive for each in answers)
        about = template("about.md", __package__, decisive=f"{decisive:,}")
        return Card(about, guide=template("guide.md", __package__))

    def compare(
        self, old: Release, new: PaperRelease, report: DiffReport, absent: Collection[str]
    ) -> DiffReport:
        report = super().compare(old, new, report, absent)
        shared = old.answers.keys() & new.answers.keys() if report.comparable else ()
        if any(old.answers[id].decisive != new.answers[id].decisive for id in shared):
            note = " Decisive accuracy is not: other questions are decisive."
            return replace(report, summary=report.summary + note)
        return report

    def evaluator(self) -> bytes:
        return framed_evaluator("foreseal.protocols.papers", __package__)


PART = AttentionBuilding()
