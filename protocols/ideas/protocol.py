"""The idea-forecasting protocol, as the generic steps see it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from msgspec import Meta

from foreseal.protocols.ideas import fixed_judge
from foreseal.protocols.ideas.judge.records import MANIFEST, JudgedEpisode, JudgmentsManifest
from foreseal.protocols.ideas.records import (
    MOST_IDEAS,
    Episode,
    Idea,
    Ideas,
    IdeasRecipe,
    IdeasTable,
    RenderedEpisode,
    Targets,
    Topic,
)
from foreseal.protocols.ideas.submissions import check_ideas, saved_predictions
from foreseal.protocols.papers import PaperProtocol
from foreseal.release.reader import PaperRelease
from foreseal.release.sealed import Broken, Sealed
from foreseal.schemas.paper_recipe import Codebook, Corpus, PaperRecipe
from foreseal.schemas.recipe import About
from foreseal.support.dates import day_given
from foreseal.support.errors import InputError
from foreseal.support.paths import StrPath, several
from foreseal.support.rows import whole_json

if TYPE_CHECKING:
    from foreseal.builders.assembly import Draft
    from foreseal.builders.card.readme import Card
    from foreseal.builders.corpus.census import Census, DerivedField
    from foreseal.builders.documents import Document
    from foreseal.evaluate.entries import Entry
    from foreseal.evaluate.intervals import IntervalMethod
    from foreseal.evaluate.leaderboard.wording import Wording
    from foreseal.evaluate.sheets import Scoring
    from foreseal.forecast.evidence import Evidence
    from foreseal.forecast.runner import Runner
    from foreseal.verify.contents import Contents


class IdeasProtocol(PaperProtocol):
    name = "ideas"
    subject = "idea forecasting"
    evaluator_packages = ("foreseal.protocols", __package__)
    scoring_flags = " --judgments judgments"
    recipe_kind, question_kind, answer_kind, table_kind = IdeasRecipe, Episode, Targets, IdeasTable
    row_keys: ClassVar = {"ideas": Annotated[tuple[Idea, ...], Meta(max_length=MOST_IDEAS)]}
    forecast_keys = tuple(row_keys)
    forecasters = ("direct", "retrieval", "summary", "topic-trend", "memory", "mdf")

    fixed_folders = (*PaperProtocol.fixed_folders, fixed_judge.FOLDER)

    def schemas(self) -> Mapping[str, Any]:
        from foreseal.protocols.ideas.mdf.records import CheckpointManifest

        return {
            **super().schemas(),
            "ideas-recipe": IdeasRecipe,
            "episode": Episode,
            "targets": Targets,
            "topic": Topic,
            "judgments": JudgmentsManifest,
            "judged-episode": JudgedEpisode,
            "checkpoint": CheckpointManifest,
        }

    def data_files(self, recipe: PaperRecipe) -> list[str]:
        return [*super().data_files(recipe), *fixed_judge.prompt_files(recipe)]

    def init(self, folder: Path, *, example: str | None = None) -> list[Path]:
        from foreseal.builders.corpus.example import write_example

        if not example:
            raise InputError("the protocol ideas has no starter recipe; pass --example cs-cl")
        return write_example(example, self.name, folder)

    def build(self, document: Document, root: Path, **options: Any) -> Draft:
        return fixed_judge.with_prompts(super().build(document, root, **options))

    def resolve(
        self, parent: PaperRelease, recipe: PaperRecipe, root: Path, **options: Any
    ) -> Draft:
        return fixed_judge.with_prompts(super().resolve(parent, recipe, root, **options), parent)

    def check(self, contents: Contents) -> None:
        super().check(contents)
        if contents.recipe:
            contents.derivation.findings += fixed_judge.check_prompts(
                contents.release, contents.recipe
            )

    def from_table(
        self, document: Document, about: About, corpus: Corpus, table: IdeasTable
    ) -> tuple[PaperRecipe, list[Document]]:
        from foreseal.builders.corpus.recipes import read_fields
        from foreseal.protocols.ideas.topics import read_topics

        topics, origins = read_fields(document, ("ideas", "topics"), table.topics, read_topics)
        rules = Ideas(
            table.first_cutoff, table.last_cutoff, table.target_months, table.min_history, topics
        )
        return IdeasRecipe(about, corpus, rules, rounds={}), origins

    def derive(self, recipe: IdeasRecipe, codebook: Codebook, census: Census) -> DerivedField:
        from foreseal.protocols.ideas.episodes import derive_topic

        return derive_topic(recipe, codebook, census)

    def about(self, answers: Sequence[Targets]) -> Card:
        from foreseal.builders.card.readme import Card, template

        about = template("about.md", __package__)
        return Card(about, guide=template("guide.md", __package__))

    def outcome(self, answer: Targets) -> object:
        return answer.targets, answer.unscored

    def read_forecast(self, recipe: Any, question: Episode, row: Mapping[str, Any]) -> Any:
        return check_ideas(row.get("ideas"))

    def write_forecast(self, recipe: Any, question: Episode, forecast: Any) -> dict[str, Any]:
        return {"ideas": forecast}

    def blank_forecast(self, recipe: Any, question: Episode) -> dict[str, Any]:
        return {"ideas": [dict.fromkeys(Idea.__struct_fields__)]}

    def foreign_rows(self, data: bytes) -> Iterable[dict[str, Any]] | None:
        rows = (
            saved_predictions(whole_json(data, "the submission"))
            if b'"topic_results"' in data
            else None
        )
        return None if rows is None else list(rows)

    def score(
        self,
        release: PaperRelease,
        entry: Entry,
        method: IntervalMethod,
        *,
        judgments: Sequence[StrPath] = (),
        signers: StrPath | None = None,
        knowledge_date: date | str | None = None,
    ) -> Scoring:
        from foreseal.protocols.ideas.scoring import score_ideas

        knowledge = day_given("--knowledge-date", knowledge_date) if knowledge_date else None
        return score_ideas(release, entry, several(judgments), signers, method, knowledge)

    def judged_entry(self, folder: Path) -> str | None:
        try:
            return str(Sealed.at(folder).document(MANIFEST, dict).get("submission"))
        except (Broken, InputError):
            return None

    def render(self, release: PaperRelease, question: Episode) -> RenderedEpisode:
        topic = release.codebook(question.field).name
        return RenderedEpisode(
            question.id,
            question.field,
            topic,
            "ideas",
            question.period,
            question.cutoff,
            question.target,
        )

    def built_in_runner(
        self, evidence: Evidence, name: str, questions: Sequence[Any]
    ) -> Callable[..., Runner]:
        if name == "mdf":
            from foreseal.protocols.ideas.mdf.forecaster import Mdf

            return partial(Mdf, evidence, questions)
        from foreseal.protocols.ideas.strategies import strategy_runner

        return partial(strategy_runner, evidence, partial(self.render, evidence.release), name)

    def wording(self, release: PaperRelease) -> Wording:
        from foreseal.protocols.ideas.page import IdeasWording

        return IdeasWording(release)

    def notes(self, release: PaperRelease) -> Sequence[str]:
        from foreseal.protocols.ideas.scoring import ON_TRUST

        return (*ON_TRUST, *super().notes(release))


PROTOCOL = IdeasProtocol()
