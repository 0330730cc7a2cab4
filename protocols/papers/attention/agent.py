"""A chat model as a forecaster. Each question is a dialogue of its own, so none informs another."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from foreseal.forecast.search import tool as search_tool
from foreseal.forecast.search.tool import SearchTool
from foreseal.forecast.view import View
from foreseal.models.answers import answer_in
from foreseal.models.budget import rough_tokens
from foreseal.models.client import Reply
from foreseal.models.dialogue import Dialogue, NoAnswer, record_of, user
from foreseal.models.prompts import Prompts
from foreseal.models.server import Overflow
from foreseal.protocols.papers.attention.records import Question
from foreseal.protocols.papers.attention.rendering import RenderedQuestion
from foreseal.protocols.papers.attention.submissions import KEYS, Forecast, check_forecast
from foreseal.schemas.base import Record
from foreseal.schemas.probabilities import probability
from foreseal.schemas.runs import Estimate

PROMPTS = Prompts(__package__, "investigate", "conclude", "findings", "state", "carry")

_TOKENS_PER_SEARCH = search_tool.RESULTS * rough_tokens("x" * (search_tool.SNIPPET + 100))


class AgentSettings(Record, frozen=True):
    evidence: str
    search_budget: int
    carry_forward: bool


@dataclass(frozen=True)
class _Task:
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
        return record_of(
            **{self.key: record_of(**dict.fromkeys(self.labels, number)) if self.labels else number}
        )

    def read(self, answer: dict[str, Any]) -> Forecast:
        if self.key not in answer:
            raise ValueError(f'the object has no "{self.key}"')
        return self.check(answer[self.key])


def forecast(
    talk: Dialogue,
    question: Question,
    rendered: RenderedQuestion,
    tool: SearchTool,
    carry_forward: bool,
) -> Forecast:
    """Have the model search and answer one question. Raises NoAnswer if it gives no valid reply."""
    if not (carry_forward and question.setting == "forecast"):
        task = _final_task(question, rendered, rendered.text)
        return _investigate(talk, task, tool) or _conclude(talk, task, tool)
    state = _state_task(rendered)
    shares = _investigate(talk, state, tool) or _conclude(talk, state, tool)
    estimate = json.dumps(dict(zip(state.labels, shares, strict=True)))
    text = PROMPTS.fill("carry", question=rendered.text, estimate=estimate)
    return _conclude(talk, _final_task(question, rendered, text), tool)


def estimate(rendered: RenderedQuestion, settings: AgentSettings, reply_tokens: int) -> Estimate:
    searches = settings.search_budget
    stages = 1 + (settings.carry_forward and rendered.setting == "forecast")
    opening = rough_tokens(rendered.text) + 60
    tool = rough_tokens(search_tool.DECLARATION) + 60 if searches else 0
    searching = sum(opening + tool + done * _TOKENS_PER_SEARCH for done in range(searches))
    concluding = stages * (opening + searches * _TOKENS_PER_SEARCH)
    calls = searches + stages
    return Estimate(
        stages, calls, stages * opening + tool, searching + concluding, calls * reply_tokens
    )


def _final_task(question: Question, rendered: RenderedQuestion, text: str) -> _Task:
    labels = [] if question.task == "trend" else [each.label for each in rendered.directions]
    return _Task(text, KEYS[question.task], labels, lambda value: check_forecast(question, value))


def _state_task(rendered: RenderedQuestion) -> _Task:
    labels = [each.label for each in rendered.directions]

    def check(value: Any) -> Forecast:
        if not isinstance(value, dict) or value.keys() != set(labels):
            raise ValueError(f"it needs a share for each of {', '.join(labels)}")
        return tuple(probability(value[label]) for label in labels)

    return _Task(
        PROMPTS.fill("state", setting=rendered.background), "earlier_shares", labels, check
    )


def _investigate(talk: Dialogue, task: _Task, tool: SearchTool) -> Forecast | None:
    """Let the model search. Returns its answer, if it gives a valid one before the budget is spent."""
    view: View = tool.view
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
