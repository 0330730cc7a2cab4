"""Putting questions about papers to forecasters, with the papers before each cutoff."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar

from msgspec import to_builtins

from foreseal.forecast.ask_code import CodeRunner, own_code
from foreseal.forecast.forecasting import Forecasting
from foreseal.forecast.runner import Runner
from foreseal.protocols.papers.evidence import PaperEvidence
from foreseal.protocols.papers.rules.protocol import PaperRules
from foreseal.protocols.papers.rules.release import PaperRelease
from foreseal.support.options import with_options


class PaperForecasting(PaperRules, Forecasting):
    forecasters: ClassVar[tuple[str, ...]]

    @abstractmethod
    def render(self, release: PaperRelease, question: Any) -> Any:
        """A question as a forecaster sees it."""

    @abstractmethod
    def built_in_runner(
        self, evidence: PaperEvidence, name: str, questions: Sequence[Any]
    ) -> Callable[..., Runner]:
        """What makes a runner for one of `forecasters`. Its keywords are the options that it takes."""

    def shown(self, release: PaperRelease, question: Any) -> dict[str, Any]:
        rendered = self.render(release, question)
        return {**to_builtins(rendered), "text": rendered.text}

    def runner(
        self, release: PaperRelease, forecaster: Any, questions: Sequence[Any], **options: Any
    ) -> Runner:
        evidence = self.evidence(release, options.pop("allow_later_text", False))
        if forecaster in self.forecasters:
            make = self.built_in_runner(evidence, forecaster, questions)
            return with_options(make, f"the forecaster {forecaster}", **options)()
        name, start = own_code(forecaster, self.name, self.forecasters)
        own = CodeRunner(release, name, start, partial(self.render, release), evidence.view)
        return with_options(lambda: own, "your own forecaster", **options)()

    def evidence(self, release: PaperRelease, allow_later_text: bool) -> PaperEvidence:
        return PaperEvidence(release, allow_later_text)
