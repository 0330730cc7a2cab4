"""The options that name a model, and the words for what it cost."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterator
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import foreseal
from foreseal.support.errors import InputError, excerpt
from foreseal.support.wording import counted

if TYPE_CHECKING:
    from foreseal.schemas.runs import Estimate, Usage


def _option(kind: Any, flag: str, metavar: str, help: str, **bounds: Any) -> Any:
    return Annotated[kind | None, Option(flag, metavar=metavar, help=help, **bounds)]


# By the fields of `Model`, which holds the defaults.
_OPTIONS = {
    "name": _option(str, "--model", "M", "The model's name on its server."),
    "base_url": _option(str, "--base-url", "URL", "The server. [default: OPENAI_BASE_URL]"),
    "temperature": _option(
        float, "--temperature", "T", "[default: 0, or the strategy's own]", min=0
    ),
    "reply_tokens": _option(
        int, "--reply-tokens", "N", "The longest reply. [default: 2048]", min=1
    ),
    "concurrency": _option(int, "--concurrency", "N", "Calls at once. [default: 4]", min=1),
    "max_calls": _option(int, "--max-calls", "N", "Stop before paying for more calls.", min=0),
    "max_tokens": _option(int, "--max-tokens", "N", "Stop before paying for more tokens.", min=0),
    "timeout": _option(
        float, "--timeout", "S", "Seconds to wait for a reply. [default: 300]", min=0.01
    ),
    "extra": _option(
        list[str], "--extra", "KEY=JSON", "A further field for each chat request. Repeatable."
    ),
}


def takes_model(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's parameter `model` with the options that make one."""

    @wraps(command)
    def with_options(**arguments: Any) -> None:
        given: dict[str, Any] = {
            key: value for key in _OPTIONS if (value := arguments.pop(key)) is not None
        }
        if pairs := given.pop("extra", None):
            given["extra"] = _fields(pairs)
        command(
            **arguments, model=foreseal.Model(given.pop("name", ""), **given) if given else None
        )

    own = [each for each in inspect.signature(command).parameters.values() if each.name != "model"]
    added = [
        inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
        for key, option in _OPTIONS.items()
    ]
    with_options.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
    with_options.__annotations__ = {each.name: each.annotation for each in own + added}
    return with_options


def _fields(pairs: list[str]) -> dict[str, Any]:
    """A plain word needs no quotes, which a shell would take away."""
    from foreseal.support import canonical

    fields = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not (key and equals) or key in fields:
            raise InputError(f"--extra {excerpt(pair)}: write KEY=JSON, and each key once")
        try:
            fields[key] = canonical.loads(value)
        except ValueError as error:
            if not re.fullmatch(r"[A-Za-z][\w./:-]*", value):
                raise InputError(f"--extra {key}: {canonical.explain(error)}") from None
            fields[key] = value
    return fields


def estimate(cost: Estimate) -> Iterator[str]:
    yield f"Calls: {cost.fewest_calls:,} to {cost.most_calls:,}, before any retry"
    yield f"Prompt tokens: about {cost.fewest_prompt_tokens:,} to {cost.most_prompt_tokens:,}"
    yield f"Completion tokens: at most {cost.most_completion_tokens:,}"


def usage(cost: Usage, paid_calls: int) -> Iterator[str]:
    yield f"Served by {', '.join(cost.served) or 'a model that gave no name'}"
    tokens = f"; tokens: {cost.prompt_tokens:,} in, {cost.completion_tokens:,} out"
    yield f"{counted(cost.calls, 'call')}{tokens if cost.prompt_tokens else ''}"
    yield f"Made {counted(paid_calls, 'call')} now; the journal gave the rest"
    if cost.dropped:
        yield f"The server refused, so these were left out: {', '.join(cost.dropped)}"
