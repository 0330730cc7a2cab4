"""Running any forecaster that calls a model, and keeping the record of it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import date
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

from foreseal.forecast.evidence import Evidence
from foreseal.forecast.records import RunRecord, recent_share
from foreseal.forecast.view import View, render
from foreseal.models import dialogue
from foreseal.models.client import Client, connect
from foreseal.models.dialogue import Dialogue, NoAnswer
from foreseal.models.journal import work_folder
from foreseal.schemas.runs import Estimate, Model, Retrieved, Transcript
from foreseal.schemas.submission import Asked, Forecast, SubmissionRow, as_row
from foreseal.support import progress


@dataclass
class Attempt:
    """One question's dialogue, and what the model was shown in it."""

    talk: Dialogue
    view: View
    shown: dict[str, date] = field(default_factory=dict)
    searches: int = 0


# From an attempt, a question and its rendering. Raises NoAnswer if the model gives no valid reply.
Forecasting = Callable[[Attempt, Any, Any], Forecast]


@dataclass(frozen=True)
class ModelForecaster:
    """`first_day` is that of the papers that it may see at a cutoff."""

    name: str
    settings: dict[str, Any]
    prompts: dict[str, str]
    first_day: Callable[[date], date]
    start: Callable[[Client], AbstractContextManager[Forecasting]]
    cost: Callable[[Any], Estimate]


def estimate_run(
    evidence: Evidence, questions: Sequence[Asked], method: ModelForecaster
) -> Estimate:
    return Estimate.total(
        method.cost(render(each, evidence.release.codebook(each.field))) for each in questions
    )


def run_method(
    evidence: Evidence,
    questions: Sequence[Asked],
    model: Model,
    method: ModelForecaster,
    output: Path,
) -> tuple[RunRecord, int]:
    """The record of the run, and how many calls it had to pay for."""
    release, rows, transcripts = evidence.release, [], []
    with (
        connect(model, work_folder(output), release.digest) as client,
        method.start(client) as forecast,
        progress.track("Forecasting", len(questions)) as advance,
    ):

        def ask(job: tuple[Asked, View]) -> tuple[SubmissionRow | None, Transcript]:
            question, attempt = job[0], Attempt(Dialogue(client), job[1])
            try:
                answer = forecast(
                    attempt, question, render(question, release.codebook(question.field))
                )
            except NoAnswer as error:
                return None, _transcript(question, attempt, str(error))
            return as_row(question, answer, forecaster=method.name), _transcript(
                question, attempt, None
            )

        for row, transcript in client.map(ask, _with_views(evidence, questions, method)):
            rows += [row] if row else []
            transcripts.append(transcript)
            advance(1)
    settings = {
        "forecaster": method.name,
        **method.settings,
        "exclude_revised": evidence.exclude_revised,
    }
    settings |= {"temperature": model.temperature, "reply_tokens": model.reply_tokens}
    prompts = method.prompts | dialogue.PROMPTS.hashes
    return RunRecord(
        release.digest, model.name, prompts, settings, rows, transcripts
    ), client.budget.calls


def _with_views(
    evidence: Evidence, questions: Sequence[Asked], method: ModelForecaster
) -> Iterator[tuple[Asked, View]]:
    for (cutoff, name), group in groupby(questions, attrgetter("cutoff", "field")):
        start = method.first_day(cutoff)
        papers = evidence.papers(name, cutoff) if start < cutoff else []
        view = View(name, cutoff, (paper for paper in papers if paper.date >= start))
        yield from ((question, view) for question in group)


def _transcript(question: Asked, attempt: Attempt, failure: str | None) -> Transcript:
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
