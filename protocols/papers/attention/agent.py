"""A chat model as a forecaster. Each question is a dialogue of its own, so none informs another."""

import json
from collections.abc import Callable
from contextlib import nullcontext
from datetime import date
from functools import partial
from typing import Any

from foreseal.forecast.ask_model import Attempt, ModelRunner
from foreseal.forecast.investigation import ModelTask, conclude, estimate, solve
from foreseal.forecast.run_record import recent_start
from foreseal.forecast.runner import Runner
from foreseal.forecast.search.tool import SearchTool
from foreseal.models.dialogue import Dialogue, record_of
from foreseal.models.prompts import Prompts
from foreseal.protocols.papers.attention.records import AttentionQuestion
from foreseal.protocols.papers.attention.rendering import RenderedQuestion, render
from foreseal.protocols.papers.attention.submissions import KEYS, Forecast, read_forecast
from foreseal.protocols.papers.evidence import PaperEvidence
from foreseal.schemas.probabilities import probability
from foreseal.schemas.runs import Model, as_model
from foreseal.support.errors import InputError, suggest

PROMPTS = Prompts(__package__, "investigate", "conclude", "findings", "state", "carry")

_FIRST_DAYS: dict[str, Callable[[date], date]] = {
    "closed": lambda cutoff: cutoff,
    "window": recent_start,
    "history": lambda cutoff: date.min,
}


def agent_runner(
    seen: PaperEvidence,
    /,
    *,
    model: str | Model | None = None,
    evidence: str = "history",
    search_budget: int = 5,
    carry_forward: bool = False,
) -> Runner:
    chosen = as_model(model)
    if evidence not in _FIRST_DAYS:
        raise InputError(
            f"there is no evidence condition {evidence!r}{suggest(evidence, _FIRST_DAYS)}"
        )
    if search_budget < 1:
        raise InputError("the search budget must be at least 1; for none, use --evidence closed")
    searches = 0 if evidence == "closed" else search_budget

    def carries(question: RenderedQuestion) -> bool:
        return carry_forward and question.setting == "forecast"

    def forecast(attempt: Attempt, question: AttentionQuestion, rendered: RenderedQuestion) -> Any:
        with attempt.searching(searches) as tool:
            if carries(rendered):
                text = _with_earlier_shares(attempt.talk, rendered, tool)
                return conclude(attempt.talk, _final_task(question, rendered, text), tool)
            return solve(attempt.talk, _final_task(question, rendered, rendered.text), tool)

    return ModelRunner(
        name="agent",
        model=chosen,
        evidence=seen,
        render=partial(render, seen.release),
        settings={"evidence": evidence, "search_budget": searches, "carry_forward": carry_forward},
        prompts=PROMPTS.hashes,
        start=lambda _: nullcontext(forecast),
        cost=lambda each: estimate(each.text, searches, 2 if carries(each) else 1, chosen),
        first_day=_FIRST_DAYS[evidence],
    )


def _task(text: str, key: str, labels: list[str], check: Callable[[Any], Forecast]) -> ModelTask:
    """Under `key`, a number for each label, or one if there are none."""
    words = "a number from 0 to 1"
    each_label = "{" + ", ".join(f'"{label}": {words}' for label in labels) + "}"
    number = {"type": "number", "minimum": 0, "maximum": 1}
    value = record_of(**dict.fromkeys(labels, number)) if labels else number

    def read(answer: dict[str, Any]) -> Forecast:
        if key not in answer:
            raise ValueError(f'the object has no "{key}"')
        return check(answer[key])

    form = f'{{"{key}": {each_label if labels else words}}}'
    return ModelTask(PROMPTS, text, form, record_of(**{key: value}), read)


def _final_task(question: AttentionQuestion, rendered: RenderedQuestion, text: str) -> ModelTask:
    labels = [] if question.task == "trend" else [each.label for each in rendered.directions]
    key = KEYS[question.task]
    return _task(text, key, labels, lambda value: read_forecast(question, {key: value}))


def _with_earlier_shares(talk: Dialogue, rendered: RenderedQuestion, tool: SearchTool) -> str:
    """The question in words, with the model's own estimate of the earlier window's shares."""
    labels = [each.label for each in rendered.directions]

    def check(value: Any) -> Forecast:
        if not isinstance(value, dict) or value.keys() != set(labels):
            raise ValueError(f"it needs a share for each of {', '.join(labels)}")
        return tuple(probability(value[label]) for label in labels)

    text = PROMPTS.fill("state", setting=rendered.background)
    shares = solve(talk, _task(text, "earlier_shares", labels, check), tool)
    earlier = json.dumps(dict(zip(labels, shares, strict=True)))
    return PROMPTS.fill("carry", question=rendered.text, estimate=earlier)
