"""The dialogue in which a chat model searches, and then answers."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from itertools import accumulate
from typing import Any

from foreseal.forecast.search.tool import DECLARATION, RESULTS, SNIPPET, TEXT_AT_ONCE, SearchTool
from foreseal.models.answers import answer_in
from foreseal.models.budget import rough_tokens
from foreseal.models.client import Reply
from foreseal.models.dialogue import Dialogue, NoAnswer, user
from foreseal.models.prompts import Prompts
from foreseal.models.server import Overflow
from foreseal.schemas.runs import Estimate, Model

_TOKENS_PER_SEARCH = RESULTS * rough_tokens("x" * (SNIPPET + 100))


@dataclass(frozen=True)
class ModelTask:
    """What a model is asked. `form` shows the JSON object that is wanted, and `read` checks one.

    `prompts` has the texts `investigate`, `findings` and `conclude`.
    """

    prompts: Prompts
    text: str
    form: str
    schema: dict[str, Any]
    read: Callable[[dict[str, Any]], Any]


def solve(talk: Dialogue, task: ModelTask, tool: SearchTool) -> Any:
    """Have the model search and answer. Raises NoAnswer if it gives no valid reply."""
    forecast = _investigate(talk, task, tool)
    return conclude(talk, task, tool) if forecast is None else forecast


def conclude(talk: Dialogue, task: ModelTask, tool: SearchTool) -> Any:
    """Ask afresh and without tools, which no server can ignore; with less if it does not all fit."""
    found = [*map(tool.describe, tool.found.values()), *dict.fromkeys(tool.opened)]
    while True:
        findings = task.prompts.fill("findings", papers="\n".join(found)) if found else ""
        text = task.prompts.fill("conclude", task=task.text, findings=findings, form=task.form)
        try:
            return talk.ask([user(text.replace("\n\n\n\n", "\n\n"))], task.schema, task.read)
        except Overflow as error:
            if not found:
                raise NoAnswer(str(error)) from None
            found = found[1::2]


def estimate(text: str, searches: int, stages: int, model: Model, opened: int = 0) -> Estimate:
    """For a question that is concluded `stages` times, and may have so many documents `opened`."""
    opening = rough_tokens(text) + 60
    tool = rough_tokens(DECLARATION) + 60 if searches else 0
    results = [rough_tokens("x" * TEXT_AT_ONCE)] * opened + [_TOKENS_PER_SEARCH] * searches
    read_before = [0, *accumulate(results)][:-1]
    searching = sum(opening + tool + tokens for tokens in read_before)
    concluding = stages * (opening + sum(results))
    calls = len(results) + stages
    return Estimate(
        stages, calls, stages * opening + tool, searching + concluding, calls * model.reply_tokens
    )


def _investigate(talk: Dialogue, task: ModelTask, tool: SearchTool) -> Any | None:
    """Let the model search. Returns its answer, if it gives a valid one before the budget is spent."""
    view = tool.view
    if not tool.budget or not view.documents:
        return None
    opening = task.prompts.fill(
        "investigate",
        task=task.text,
        first=view.first_day(),
        last=view.cutoff - timedelta(days=1),
        budget=tool.budget,
        results=RESULTS,
        form=task.form,
    )
    messages = [user(opening)]
    try:
        while tool.calls < tool.most_calls:
            reply = talk.say(messages, tools=tool.declarations)
            if reply.filtered:
                raise NoAnswer(reply.filtered)
            if not reply.tool_calls:
                return task.read(answer_in(reply.content, reply.is_cut))
            messages += _exchange(reply, tool)
    except (ValueError, Overflow):
        pass
    return None


def _exchange(reply: Reply, tool: SearchTool) -> list[dict[str, Any]]:
    """The reply as its server wants it back, and the result of each call in it."""
    echoed = []
    results = []
    for call in reply.tool_calls[: tool.most_calls]:
        given = call if isinstance(call, dict) else {}
        id = str(given.get("id") or f"call{tool.calls:05}")
        function, result = tool.answer(call)
        # The call's other keys go back as they came: some servers keep a signature in them.
        echoed.append(given | {"id": id, "type": "function", "function": function})
        results.append({"role": "tool", "tool_call_id": id, "content": result})
    said = {"role": "assistant", "content": reply.content or None, "tool_calls": echoed}
    return [said | reply.reasoning, *results]
