"""A chat model as a forecaster. Each question is a dialogue of its own, so none informs another."""

import json
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from typing import Any

from foreseal.forecast.run_record import recent_start
from foreseal.forecast.runner import Runner
from foreseal.forecast.search import tool as search_tool
from foreseal.forecast.search.tool import SearchTool
from foreseal.models.answers import answer_in
from foreseal.models.budget import rough_tokens
from foreseal.models.client import Reply
from foreseal.models.dialogue import Dialogue, NoAnswer, record_of, user
from foreseal.models.prompts import Prompts
from foreseal.models.server import Overflow
from foreseal.protocols.papers.ask_model import Attempt, ModelRunner
from foreseal.protocols.papers.attention.records import AttentionQuestion
from foreseal.protocols.papers.attention.rendering import RenderedQuestion, render
from foreseal.protocols.papers.attention.submissions import KEYS, Forecast, read_forecast
from foreseal.protocols.papers.evidence import PaperEvidence
from foreseal.schemas.probabilities import probability
from foreseal.schemas.runs import Estimate, Model, as_model
from foreseal.support.errors import InputError, suggest

PROMPTS = Prompts(__package__, "investigate", "conclude", "findings", "state", "carry")

_TOKENS_PER_SEARCH = search_tool.RESULTS * rough_tokens("x" * (search_tool.SNIPPET + 100))
_FIRST_DAYS: dict[str, Callable[[date], date]] = {
    "closed": lambda cutoff: cutoff,
    "window": recent_start,
    "history": lambda cutoff: date.min,
}


@dataclass(frozen=True)
class _Task:
    """What a model is asked for: under `key`, a number for each label, or one if there are none."""

    text: str
    key: str
    labels: list[str]
    check: Callable[[Any], Forecast]

    @property
    def form(self) -> str:
        number = "a number from 0 to 1"
        value = "{" + ", ".join(f'"{label}": {number}' for label in self.labels) + "}"
        return f'{{"{self.key}": {value if self.labels else number}}}'

    @property
    def schema(self) -> dict[str, Any]:
        number = {"type": "number", "minimum": 0, "maximum": 1}
        value = record_of(**dict.fromkeys(self.labels, number)) if self.labels else number
        return record_of(**{self.key: value})

    def read(self, answer: dict[str, Any]) -> Forecast:
        if self.key not in answer:
            raise ValueError(f'the object has no "{self.key}"')
        return self.check(answer[self.key])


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

    def forecast(
        attempt: Attempt, question: AttentionQuestion, rendered: RenderedQuestion
    ) -> Forecast:
        tool = SearchTool(attempt.view, searches)
        try:
            if carries(rendered):
                text = _with_earlier_shares(attempt.talk, rendered, tool)
                return _conclude(attempt.talk, _final_task(question, rendered, text), tool)
            return _solve(attempt.talk, _final_task(question, rendered, rendered.text), tool)
        finally:
            attempt.searches = tool.used
            attempt.shown = {id: hit.date for id, hit in tool.found.items()}

    return ModelRunner(
        name="agent",
        model=chosen,
        evidence=seen,
        render=partial(render, seen.release),
        settings={"evidence": evidence, "search_budget": searches, "carry_forward": carry_forward},
        prompts=PROMPTS.hashes,
        start=lambda _: nullcontext(forecast),
        cost=lambda each: _estimate(each, searches, 2 if carries(each) else 1, chosen),
        first_day=_FIRST_DAYS[evidence],
    )


def _estimate(rendered: RenderedQuestion, searches: int, stages: int, model: Model) -> Estimate:
    opening = rough_tokens(rendered.text) + 60
    tool = rough_tokens(search_tool.DECLARATION) + 60 if searches else 0
    searching = sum(opening + tool + done * _TOKENS_PER_SEARCH for done in range(searches))
    concluding = stages * (opening + searches * _TOKENS_PER_SEARCH)
    calls = searches + stages
    return Estimate(
        stages, calls, stages * opening + tool, searching + concluding, calls * model.reply_tokens
    )


def _final_task(question: AttentionQuestion, rendered: RenderedQuestion, text: str) -> _Task:
    labels = [] if question.task == "trend" else [each.label for each in rendered.directions]
    key = KEYS[question.task]
    return _Task(text, key, labels, lambda value: read_forecast(question, {key: value}))


def _with_earlier_shares(talk: Dialogue, rendered: RenderedQuestion, tool: SearchTool) -> str:
    """The question in words, with the model's own estimate of the earlier window's shares."""
    labels = [each.label for each in rendered.directions]

    def check(value: Any) -> Forecast:
        if not isinstance(value, dict) or value.keys() != set(labels):
            raise ValueError(f"it needs a share for each of {', '.join(labels)}")
        return tuple(probability(value[label]) for label in labels)

    text = PROMPTS.fill("state", setting=rendered.background)
    shares = _solve(talk, _Task(text, "earlier_shares", labels, check), tool)
    estimate = json.dumps(dict(zip(labels, shares, strict=True)))
    return PROMPTS.fill("carry", question=rendered.text, estimate=estimate)


def _solve(talk: Dialogue, task: _Task, tool: SearchTool) -> Forecast:
    """Have the model search and answer. Raises NoAnswer if it gives no valid reply."""
    return _investigate(talk, task, tool) or _conclude(talk, task, tool)


def _investigate(talk: Dialogue, task: _Task, tool: SearchTool) -> Forecast | None:
    """Let the model search. Returns its answer, if it gives a valid one before the budget is spent."""
    view = tool.view
    if not tool.budget or not view.papers:
        return None
    opening = PROMPTS.fill(
        "investigate",
        task=task.text,
        first=view.papers[0].date,
        last=view.cutoff - timedelta(days=1),
        budget=tool.budget,
        results=search_tool.RESULTS,
        form=task.form,
    )
    messages = [user(opening)]
    try:
        while tool.used < tool.budget:
            reply = talk.say(messages, tools=[search_tool.DECLARATION])
            if reply.filtered:
                raise NoAnswer(reply.filtered)
            if not reply.tool_calls:
                return task.read(answer_in(reply.content, reply.is_cut))
            messages += _exchange(reply, tool)
    except (ValueError, Overflow):
        pass
    return None


def _exchange(reply: Reply, tool: SearchTool) -> list[dict[str, Any]]:
    """The reply as its server wants it back, and the result of each search in it."""
    echoed = []
    results = []
    for call in reply.tool_calls[: tool.budget]:
        given = call if isinstance(call, dict) else {}
        id = str(given.get("id") or f"call{tool.used:05}")
        arguments, result = tool.answer(call)
        # The call's other keys go back as they came: some servers keep a signature in them.
        function = {"name": "search", "arguments": json.dumps(arguments)}
        echoed.append(given | {"id": id, "type": "function", "function": function})
        results.append({"role": "tool", "tool_call_id": id, "content": result})
    said = {"role": "assistant", "content": reply.content or None, "tool_calls": echoed}
    return [said | reply.reasoning, *results]


def _conclude(talk: Dialogue, task: _Task, tool: SearchTool) -> Forecast:
    """Ask afresh and without tools, which no server can ignore; with fewer papers if they do not fit."""
    papers = list(map(search_tool.describe, tool.found.values()))
    while True:
        findings = PROMPTS.fill("findings", papers="\n".join(papers)) if papers else ""
        text = PROMPTS.fill("conclude", task=task.text, findings=findings, form=task.form)
        try:
            return talk.ask([user(text.replace("\n\n\n\n", "\n\n"))], task.schema, task.read)
        except Overflow as error:
            if not papers:
                raise NoAnswer(str(error)) from None
            papers = papers[1::2]
