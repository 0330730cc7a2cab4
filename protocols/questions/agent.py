"""`run --model` on a release with documents: the model searches and reads, and then forecasts."""

import json
from collections.abc import Sequence
from contextlib import nullcontext
from datetime import date
from functools import partial
from typing import Any

from foreseal.forecast.ask_code import with_details
from foreseal.forecast.ask_model import Attempt, ModelRunner
from foreseal.forecast.evidence import Evidence
from foreseal.forecast.forecasting import Forecasting
from foreseal.forecast.handout import read_form
from foreseal.forecast.investigation import ModelTask, estimate, solve
from foreseal.forecast.runner import Runner
from foreseal.forecast.search.tool import most_calls, require_budget
from foreseal.models.dialogue import record_of
from foreseal.models.prompts import Prompts
from foreseal.protocols.questions.prompting import posed
from foreseal.protocols.questions.records import Question
from foreseal.schemas.plain_answers import ANSWER
from foreseal.schemas.runs import Model
from foreseal.support.errors import InputError

PROMPTS = Prompts(__package__, "investigate", "findings", "conclude", "numbers")


def searching_model(
    seen: Evidence,
    model: Model,
    questions: Sequence[Question],
    show: Sequence[str],
    *,
    evidence: str = "history",
    search_budget: int = 5,
) -> Runner:
    if evidence not in ("history", "closed"):
        raise InputError(f"for documents, --evidence takes history or closed, not {evidence!r}")
    if pictured := [each.id for each in questions if each.image]:
        raise InputError(f"{pictured[0]} has an image; put it to a model with `serve` or Inspect")
    require_budget(search_budget)
    searches = 0 if evidence == "closed" else search_budget
    opened = most_calls(searches, opens=True) - searches
    release = seen.release

    def forecast(attempt: Attempt, question: Question, text: str) -> Any:
        form = Forecasting.of(release.protocol).blank_forecast(release.recipe, question)
        if ANSWER in form:
            schema = record_of(**{ANSWER: {"type": "string"}})
        else:
            schema = _schema(form)
            text += "\n\n" + PROMPTS.fill("numbers")
        read = partial(read_form, release, question)
        task = ModelTask(PROMPTS, text, json.dumps(form, ensure_ascii=False), schema, read)
        with attempt.searching(searches, opens=True) as tool:
            return solve(attempt.talk, task, tool)

    return ModelRunner(
        name=model.name,
        model=model,
        evidence=seen,
        render=lambda question: posed(with_details(show, question)),
        settings={"evidence": evidence, "search_budget": searches, "show": list(show)},
        prompts=PROMPTS.hashes,
        start=lambda _: nullcontext(forecast),
        cost=lambda text: estimate(text, searches, 1, model, opened),
        first_day=lambda cutoff: date.min if searches else cutoff,
    )


def _schema(form: Any) -> dict[str, Any]:
    """That of a blank form of numbers, once it is filled in."""
    if form is None:
        return {"type": "number"}
    if isinstance(form, list):
        return {"type": "array", "items": {"type": "number"}}
    return record_of(**{key: _schema(inner) for key, inner in form.items()})
