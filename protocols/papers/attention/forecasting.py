"""The forecasters of research attention, and what they are shown."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from foreseal.forecast.runner import Runner
from foreseal.protocols.papers.attention.records import AttentionQuestion
from foreseal.protocols.papers.attention.rendering import RenderedQuestion, render
from foreseal.protocols.papers.attention.rules import AttentionRules
from foreseal.protocols.papers.evidence import PaperEvidence
from foreseal.protocols.papers.forecasting import PaperForecasting
from foreseal.protocols.papers.rules.release import PaperRelease


class AttentionForecasting(AttentionRules, PaperForecasting):
    forecasters = (
        "uniform",
        "base-rate",
        "momentum",
        "ewma",
        "trend-model",
        "search-count",
        "agent",
    )

    def blank_forecast(self, recipe: Any, question: AttentionQuestion) -> dict[str, Any]:
        labels = [f"D{place}" for place, _ in enumerate(question.directions, 1)]
        blank = None if question.task == "trend" else dict.fromkeys(labels)
        return {self.prediction_key(question): blank}

    def render(self, release: PaperRelease, question: AttentionQuestion) -> RenderedQuestion:
        return render(release, question)

    def built_in_runner(
        self, evidence: PaperEvidence, name: str, questions: Sequence[Any]
    ) -> Callable[..., Runner]:
        if name == "agent":  # imported apart, since the openai client takes seconds
            from foreseal.protocols.papers.attention.agent import agent_runner

            return partial(agent_runner, evidence)
        from foreseal.protocols.papers.attention.runners import baseline_runner

        return partial(baseline_runner, evidence, name)


PART = AttentionForecasting()
