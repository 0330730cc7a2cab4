"""Running any forecaster that calls a model, and keeping the record of it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from datetime import date
from itertools import groupby
from pathlib import Path
from typing import Any

from foreseal.forecast.evidence import Evidence
from foreseal.forecast.run_record import RunRecord, recent_start
from foreseal.forecast.runner import Answered, Runner
from foreseal.forecast.search.tool import SearchTool
from foreseal.forecast.view import View
from foreseal.models.client import Client, connect
from foreseal.models.dialogue import Dialogue, NoAnswer
from foreseal.models.journal import work_folder
from foreseal.models.prompts import CORRECTION
from foreseal.release.submissions import canonical_row
from foreseal.schemas.runs import Estimate, Model, Retrieved, Transcript, model_settings
from foreseal.support import progress


@dataclass
class Attempt:
    """One question's dialogue, and what the model was shown in it."""

    talk: Dialogue
    view: View
    shown: dict[str, date] = field(default_factory=dict)
    searches: int = 0

    @contextmanager
    def searching(self, budget: int, opens: bool = False) -> Iterator[SearchTool]:
        """The model's search tool. What it finds is recorded, however the dialogue ends."""
        tool = SearchTool(self.view, budget, opens=opens)
        try:
            yield tool
        finally:
            self.searches = tool.used
            self.shown = {id: hit.date for id, hit in tool.found.items()}

    def transcript(self, id: str, failure: str | None = None) -> Transcript:
        return Transcript(
            id=id,
            cutoff=self.view.cutoff,
            failure=failure,
            searches=self.searches,
            retrieved=tuple(Retrieved(*each) for each in self.shown.items()),
            recent_share=self.view.share_since(recent_start(self.view.cutoff)),
            usage=self.talk.usage,
            calls=tuple(self.talk.calls),
        )


# From an attempt, a question and its rendering. Raises NoAnswer if the model gives no valid reply.
AskModel = Callable[[Attempt, Any, Any], Any]


@dataclass
class ModelRunner(Runner):
    """A forecaster that holds one dialogue with a model for each question.

    `first_day` maps a cutoff to the date of the earliest documents that the model may see.
    """

    name: str
    model: Model
    evidence: Evidence
    render: Callable[[Any], Any]
    settings: dict[str, Any]
    prompts: dict[str, str]
    start: Callable[[Client], AbstractContextManager[AskModel]]
    cost: Callable[[Any], Estimate]
    first_day: Callable[[date], date] = lambda cutoff: date.min

    def estimate(self, questions: Sequence[Any]) -> Estimate:
        self.evidence.require_dated(questions, self.first_day)
        return Estimate.total(self.cost(self.render(each)) for each in questions)

    def run(self, questions: Sequence[Any], output: Path) -> Answered:
        self.evidence.require_dated(questions, self.first_day)  # before any call is paid for
        release = self.evidence.release
        rows = []
        transcripts = []
        with (
            connect(self.model, work_folder(output), release.digest) as client,
            self.start(client) as forecast,
            progress.track("Forecasting", len(questions)) as advance,
        ):

            def ask(job: tuple[Any, View]) -> tuple[dict[str, Any] | None, Transcript]:
                question, view = job
                attempt = Attempt(Dialogue(client), view)
                try:
                    answer = forecast(attempt, question, self.render(question))
                except NoAnswer as error:
                    return None, attempt.transcript(question.id, str(error))
                row = canonical_row(release, question, answer, self.name)
                return row, attempt.transcript(question.id)

            for row, transcript in client.map(ask, self._with_views(questions)):
                if row:
                    rows.append(row)
                transcripts.append(transcript)
                advance(1)
        settings = {
            "forecaster": self.name,
            **self.settings,
            "allow_later_text": self.evidence.allow_later_text,
            **model_settings(self.model),
        }
        del settings["model"]  # the record has a key of its own for the name
        prompts = self.prompts | CORRECTION.hashes
        record = RunRecord(release.digest, self.model.name, prompts, settings, transcripts)
        return Answered(rows, record, client.budget.calls)

    def _with_views(self, questions: Sequence[Any]) -> Iterator[tuple[Any, View]]:
        for (cutoff, name), group in groupby(questions, self.evidence.release.protocol.occasion):
            start = self.first_day(cutoff)
            papers = self.evidence.documents(name, cutoff, start) if start < cutoff else []
            view = View(name, cutoff, papers)
            yield from ((question, view) for question in group)
