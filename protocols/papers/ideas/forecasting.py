"""The forecasters of idea forecasting, and what they are shown."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from msgspec.structs import asdict

from foreseal.forecast.runner import Runner
from foreseal.protocols.papers.evidence import PaperEvidence
from foreseal.protocols.papers.forecasting import PaperForecasting
from foreseal.protocols.papers.ideas.records import Episode, Idea, RenderedEpisode
from foreseal.protocols.papers.ideas.rules import IdeasRules
from foreseal.protocols.papers.rules.release import PaperRelease


class IdeasForecasting(IdeasRules, PaperForecasting):
    forecasters = ("direct", "retrieval", "summary", "topic-trend", "memory", "mdf")

    def blank_forecast(self, recipe: Any, question: Episode) -> dict[str, Any]:
        return {"ideas": [dict.fromkeys(Idea.__struct_fields__)]}

    def render(self, release: PaperRelease, question: Episode) -> RenderedEpisode:
        shown = asdict(question)
        del shown["setting"]  # every episode is a forecast
        return RenderedEpisode(**shown, field_name=release.codebook(question.field).name)

    def built_in_runner(
        self, evidence: PaperEvidence, name: str, questions: Sequence[Any]
    ) -> Callable[..., Runner]:
        if name == "mdf":
            from foreseal.protocols.papers.ideas.mdf.forecaster import Mdf

            return partial(Mdf, evidence, questions)
        from foreseal.protocols.papers.ideas.strategies import strategy_runner

        return partial(strategy_runner, evidence, partial(self.render, evidence.release), name)


PART = IdeasForecasting()
