"""Running any forecaster that calls a model, and keeping the record of it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import date
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

from foreseal.forecast.run_record import RunRecord, recent_share
from foreseal.forecast.runner import Answered, Runner
from foreseal.forecast.view import View
from foreseal.models import dialogue
from foreseal.models.client import Client, connect
from foreseal.models.dialogue import Dialogue, NoAnswer
from foreseal.models.journal import work_folder
from foreseal.protocols.papers.evidence import PaperEvidence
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


# From an attempt, a question and its rendering. Raises NoAnswer if the model gives no valid reply.
Forecasting = Callable[[Attempt, Any, Any], Any]


@dataclass
class ModelRunner(Runner):
    """`first_day` is that of the papers that the model may see at a cutoff."""

    name: str
    model: Model
    evidence: PaperEvidence
    render: Callable[[Any], Any]
    settings: dict[str, Any]
    prompts: dict[str, str]
    start: Callable[[Client], AbstractContextManager[Forecasting]]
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
                question = job[0]
                attempt = Attempt(Dialogue(client), job[1])
                try:
                    answer = forecast(attempt, question, self.render(question))
                except NoAnswer as error:
                    return None, _transcript(question, attempt, str(error))
                return canonical_row(release, question, answer, self.name), _transcript(
                    question, attempt, None
                )

            for row, transcript in client.map(ask, self._with_views(questions)):
                rows += [row] if row else []
                transcripts.append(transcript)
                advance(1)
        settings = {
            "forecaster": self.name,
            **self.settings,
            "allow_later_text": self.evidence.allow_later_text,
        }
        settings |= {
            key: value for key, value in model_settings(self.model).items() if key != "model"
        }
        prompts = self.prompts | dialogue.PROMPTS.hashes
        record = RunRecord(release.digest, self.model.name, prompts, settings, transcripts)
        return Answered(rows, record, client.budget.calls)

    def _with_views(self, questions: Sequence[Any]) -> Iterator[tuple[Any, View]]:
        for (cutoff, name), group in groupby(questions, attrgetter("cutoff", "field")):
            start = self.first_day(cutoff)
            papers = self.evidence.documents(name, cutoff, start) if start < cutoff else []
            view = View(name, cutoff, papers)
            yield from ((question, view) for question in group)


def _transcript(question: Any, attempt: Attempt, failure: str | None) -> Transcript:
    return Transcript(
        id=question.id,
        cutoff=question.cutoff,
        failure=failure,
        searches=attempt.searches,
        retrieved=tuple(Retrieved(*each) for each in attempt.shown.items()),
        recent_share=recent_share(attempt.view.papers, question.cutoff),
        usage=attempt.talk.usage,
        calls=tuple(attempt.talk.calls),
    )
