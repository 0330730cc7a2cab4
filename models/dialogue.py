"""The calls made for one task, and getting a checked JSON answer out of a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from foreseal.models.answers import answer_in
from foreseal.models.client import Client, Message, Reply
from foreseal.models.prompts import CORRECTION
from foreseal.schemas.runs import TRIES, Usage

T = TypeVar("T")


class NoAnswer(Exception):
    """The model gave no valid reply, or a content filter withheld it. The message says why."""


@dataclass
class Dialogue:
    """Keeps each call for the transcript, and what they cost together."""

    client: Client
    calls: list[dict[str, Any]] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    _said: list[Message] = field(default_factory=list)

    def say(self, messages: Sequence[Message], **options: Any) -> Reply:
        reply = self.client.chat(messages, **options)
        # A call that goes on from the last is recorded by its new messages alone.
        kept = len(self._said) if list(messages[: len(self._said)]) == self._said else 0
        record = {"content": reply.content, "tool_calls": reply.tool_calls, "cut": reply.is_cut}
        if reply.filtered:
            record["filtered"] = reply.filtered
        self.calls.append(
            {"continues": bool(kept), "messages": list(messages[kept:]), "reply": record}
        )
        self._said = list(messages)
        self.usage = Usage.total((self.usage, reply.usage))
        return reply

    def ask(
        self,
        messages: Sequence[Message],
        schema: dict[str, Any],
        check: Callable[[dict[str, Any]], T],
        temperature: float = 0,
        *,
        every_try: bool = False,
    ) -> T:
        """Ask until `check` takes the reply's JSON object without a ValueError, or raise NoAnswer.

        `check` has the last word, since servers ignore parts of a schema. A content filter ends the
        tries at once, unless `every_try` is wanted.
        """
        form = {
            "type": "json_schema",
            "json_schema": {"name": "answer", "strict": True, "schema": schema},
        }
        for _ in range(TRIES):
            reply = self.say(messages, temperature=temperature, response_format=form)
            if reply.filtered and not every_try:
                raise NoAnswer(reply.filtered)
            try:
                return check(answer_in(reply.content, reply.is_cut))
            except ValueError as error:
                fault = reply.filtered or str(error)
            said = {"role": "assistant", "content": reply.content[-2000:] or "(nothing)"}
            messages = [*messages, said, user(CORRECTION.fill("correction", fault=fault))]
        raise NoAnswer(fault)


def user(text: str) -> Message:
    return {"role": "user", "content": text}


def record_of(**properties: Any) -> dict[str, Any]:
    """The schema of an object, in the form that strict servers require."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
