"""Which model to call, and the record of a run that called it."""

import datetime as dt
import json
from collections.abc import Iterable
from operator import add
from typing import Any, Literal

from msgspec.structs import astuple, replace

from foreseal.schemas.base import Count, Digest, Line, Record, Sha256
from foreseal.support import canonical
from foreseal.support.errors import InputError

MANIFEST = "manifest.json"
TRANSCRIPTS = "transcripts.jsonl"
TRIES = 3  # how often a model is asked before its answer counts as missing
LOCAL_EMBEDDER = "Xenova/all-MiniLM-L6-v2@751bff37182d3f1213fa05d7196b954e230abad9"

_EXTRA_CHARACTERS = 65_536
# A job sets these itself, or could not read the reply that they ask for.
_OWN_FIELDS = {"model", "messages", "tools", "response_format", "stream", "n"}
_FIELDS_WITH_A_FLAG = {
    "temperature": "--temperature",
    "max_tokens": "--reply-tokens",
    "max_completion_tokens": "--reply-tokens",
}


class Model(Record, frozen=True):
    """A model on an OpenAI-compatible server. The key comes from OPENAI_API_KEY.

    Attributes:
        name: The model's name on its server.
        base_url: The server. By default, that of OPENAI_BASE_URL.
        temperature: The temperature, in place of the job's own, which is 0 for most. A judge
            takes only 0.
        reply_tokens: The longest reply, in tokens.
        concurrency: How many calls to make at once.
        max_calls: Stop before one command pays for more calls than this.
        max_tokens: Stop before one command pays for more tokens than this.
        timeout: Seconds to wait for a reply.
        extra: Further fields for every chat request, such as `reasoning_effort`. They are recorded,
            so they are no place for a key.
    """

    name: str
    base_url: str | None = None
    temperature: float | None = None
    reply_tokens: int = 2048
    concurrency: int = 4
    max_calls: int | None = None
    max_tokens: int | None = None
    timeout: float = 300.0
    extra: dict[str, Any] | None = None


def as_model(model: str | Model | None) -> Model:
    """The model that a caller named, with its settings checked."""
    chosen = Model(model) if isinstance(model, str) else model
    if chosen is None or not chosen.name.strip() or not chosen.name.isprintable():
        raise InputError("name a model with --model")
    temperature = chosen.temperature or 0
    if chosen.concurrency < 1 or chosen.reply_tokens < 1 or not 0 <= temperature <= 100:
        raise InputError(
            "concurrency and reply tokens must be at least 1, and the temperature from 0"
        )
    if not 0 < chosen.timeout <= 86_400:
        raise InputError("the time-out must be a number of seconds, up to a day")
    return replace(chosen, extra=_checked_extra(chosen.extra) if chosen.extra else None)


def _checked_extra(extra: dict[str, Any]) -> dict[str, Any]:
    """A copy in sorted order, so that equal fields make equal records."""
    try:
        text = json.dumps(dict(extra), sort_keys=True, allow_nan=False, ensure_ascii=False)
        if len(text) > _EXTRA_CHARACTERS:
            raise ValueError(f"they are longer than the limit of {_EXTRA_CHARACTERS:,} characters")
        fields: dict[str, Any] = canonical.loads(text.encode().decode())
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"--extra: these fields cannot be sent as JSON: {error}") from None
    for name in fields:
        if name in _FIELDS_WITH_A_FLAG:
            raise InputError(f"--extra cannot set {name}; use {_FIELDS_WITH_A_FLAG[name]}")
        if name in _OWN_FIELDS:
            raise InputError(f"--extra cannot set {name}, which each job decides for itself")
    return fields


def model_settings(model: Model) -> dict[str, Any]:
    """The settings that can change a reply, for a record. `extra` is left out unless it is set."""
    return {
        "model": model.name,
        "temperature": model.temperature,
        "reply_tokens": model.reply_tokens,
    } | ({"extra": model.extra} if model.extra else {})


class Usage(Record, frozen=True):
    """What the replies cost when they were first made. `dropped` are settings that the server refused."""

    calls: Count = 0
    prompt_tokens: Count = 0
    completion_tokens: Count = 0
    served: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()

    @classmethod
    def total(cls, parts: Iterable["Usage"]) -> "Usage":
        parts = list(parts)
        return cls(
            calls=sum(part.calls for part in parts),
            prompt_tokens=sum(part.prompt_tokens for part in parts),
            completion_tokens=sum(part.completion_tokens for part in parts),
            served=tuple(sorted({name for part in parts for name in part.served})),
            dropped=tuple(sorted({name for part in parts for name in part.dropped})),
        )


class Estimate(Record, frozen=True):
    """What a job may cost, at about four characters a token, before retries and the journal."""

    fewest_calls: Count = 0
    most_calls: Count = 0
    fewest_prompt_tokens: Count = 0
    most_prompt_tokens: Count = 0
    most_completion_tokens: Count = 0

    @classmethod
    def total(cls, parts: Iterable["Estimate"]) -> "Estimate":
        sums = astuple(cls())
        for part in parts:
            sums = tuple(map(add, sums, astuple(part)))
        return cls(*sums)


class Retrieved(Record, frozen=True):
    id: str
    date: dt.date


class Transcript(Record, frozen=True):
    """One question's calls. `recent_share` is the part of the searchable papers from the last six months."""

    id: str
    cutoff: dt.date
    failure: str | None
    searches: Count
    retrieved: tuple[Retrieved, ...]
    recent_share: float | None
    usage: Usage
    calls: tuple[dict[str, Any], ...]


class Recency(Record, frozen=True):
    """How recent the retrieved papers were, beside what a search blind to dates would give."""

    papers: Count
    median_age_days: float
    recent_share: float
    recent_share_by_chance: float


class RunManifest(Record, frozen=True):
    format: Literal[1]
    release: Digest
    submission: Sha256
    tool_version: Line
    model: str
    prompts: dict[str, Sha256]
    settings: dict[str, Any]
    shard: tuple[int, int] | None
    questions: Count
    missing: tuple[str, ...]
    searches: Count
    recency: Recency | None
    usage: Usage
