"""The rules of idea forecasting."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar

from msgspec import Meta

from foreseal.protocols.papers.ideas import fixed_judge
from foreseal.protocols.papers.ideas.judge.judgments import JudgedEpisode, JudgmentsManifest
from foreseal.protocols.papers.ideas.records import (
    MOST_IDEAS,
    Episode,
    Idea,
    IdeasRecipe,
    IdeasTable,
    Targets,
    Topic,
)
from foreseal.protocols.papers.ideas.submissions import check_ideas, saved_predictions
from foreseal.protocols.papers.rules.protocol import PaperRules
from foreseal.protocols.papers.rules.recipe import PaperRecipe


class IdeasRules(PaperRules):
    name = "ideas"
    subject = "idea forecasting"
    recipe_kind = IdeasRecipe
    question_kind = Episode
    answer_kind = Targets
    table_kind = IdeasTable
    row_keys: ClassVar = {"ideas": Annotated[tuple[Idea, ...], Meta(max_length=MOST_IDEAS)]}
    forecast_keys = tuple(row_keys)

    fixed_folders = (*PaperRules.fixed_folders, fixed_judge.FOLDER)

    def schemas(self) -> Mapping[str, Any]:
        from foreseal.protocols.papers.ideas.mdf.artifacts import CheckpointManifest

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

    def outcome(self, answer: Targets) -> object:
        return answer.targets, answer.unscored

    def read_forecast(self, recipe: Any, question: Episode, row: Mapping[str, Any]) -> Any:
        return check_ideas(row.get("ideas"))

    def write_forecast(self, recipe: Any, question: Episode, forecast: Any) -> dict[str, Any]:
        return {"ideas": forecast}

    def foreign_rows(self, data: bytes) -> Iterable[dict[str, Any]] | None:
        return saved_predictions(data)


PART = IdeasRules()
