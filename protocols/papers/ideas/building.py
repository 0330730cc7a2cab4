"""Making releases of idea forecasting."""

from collections.abc import Sequence
from dataclasses import replace as with_changes
from pathlib import Path
from typing import Any

from foreseal.builders.documents import Document
from foreseal.builders.draft import Card, Draft
from foreseal.builders.evaluator import framed_evaluator
from foreseal.protocols.papers.building import PaperBuilding
from foreseal.protocols.papers.corpus.example import write_example
from foreseal.protocols.papers.corpus.recipes import read_fields
from foreseal.protocols.papers.ideas.fixed_judge import our_prompts, prompt_files
from foreseal.protocols.papers.ideas.records import Ideas, IdeasRecipe, IdeasTable, Targets
from foreseal.protocols.papers.ideas.rules import IdeasRules
from foreseal.protocols.papers.ideas.topics import read_topics
from foreseal.protocols.papers.rules.recipe import Corpus, PaperRecipe
from foreseal.protocols.papers.rules.release import PaperRelease
from foreseal.release.checksums import sha256
from foreseal.release.reader import Release
from foreseal.schemas.recipe import About
from foreseal.support.errors import InputError
from foreseal.support.templates import template


class IdeasBuilding(IdeasRules, PaperBuilding):
    def init(self, folder: Path, *, example: str | None = None) -> list[Path]:
        if not example:
            raise InputError("the protocol ideas has no starter recipe; pass --example cs-cl")
        return write_example(example, self.name, folder)

    def build(self, document: Document, root: Path, **options: Any) -> Draft:
        return _with_prompts(super().build(document, root, **options))

    def resolve(
        self, parent: PaperRelease, recipe: PaperRecipe, root: Path, **options: Any
    ) -> Draft:
        return _with_prompts(super().resolve(parent, recipe, root, **options), parent)

    def from_table(
        self, document: Document, about: About, corpus: Corpus, table: IdeasTable
    ) -> tuple[PaperRecipe, list[Document]]:
        topics, origins = read_fields(document, ("ideas", "topics"), table.topics, read_topics)
        rules = Ideas(
            table.first_cutoff, table.last_cutoff, table.target_months, table.min_history, topics
        )
        return IdeasRecipe(about, corpus, rules, rounds={}), origins

    def about(self, answers: Sequence[Targets]) -> Card:
        about = template("about.md", __package__)
        guide = template("guide.md", __package__)
        return Card(about, guide=guide, scoring_flags=" --judgments judgments")

    def evaluator(self) -> bytes:
        return framed_evaluator("foreseal.protocols.papers", __package__)


def _with_prompts(draft: Draft, parent: Release | None = None) -> Draft:
    """Add the prompts that rounds fix. Earlier rounds keep the parent's, as ours may differ."""
    files = {}
    for name, hash in prompt_files(draft.recipe).items():
        if parent and name in parent.sealed.hashes:
            files[name] = parent.sealed.read(name)
        elif text := {sha256(each): each for each in our_prompts().values()}.get(hash):
            files[name] = text
        else:
            raise InputError(f"a round fixes {name}, which this version of foreseal does not have")
    return with_changes(draft, files={**draft.files, **files})


PART = IdeasBuilding()
