"""Chat and embeddings, through the journal and within the budget."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import openai
from msgspec import Meta, Struct, field

from foreseal.models.budget import Budget, rough_tokens
from foreseal.models.journal import Journal, open_journal
from foreseal.models.server import KEY, Filtered, Garbled, Overflow, Server, must_fit
from foreseal.schemas.runs import Model, Usage
from foreseal.support import canonical
from foreseal.support.errors import IncompleteError, InputError
from foreseal.support.parallel import in_order

Item = TypeVar("Item")
Result = TypeVar("Result")

Message = dict[str, Any]

_TEXTS_PER_CALL = 32  # as many as Text Embeddings Inference takes by default
_CUT = ("length", "model_length")


class Reply(Struct, frozen=True, omit_defaults=True):
    """What a model said to one request.

    `tool_calls` are as the server sent them, and may be malformed. `reasoning` holds the fields that
    a server wants back after a tool call. `filtered` says why, if a content filter stepped in.
    """

    content: str
    tool_calls: list[Any]
    is_cut: bool
    usage: Usage
    reasoning: dict[str, Any] = field(default_factory=dict)
    filtered: str | None = None


class _Tokens(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Message(Struct):
    content: str | list[dict[str, Any]] | None = None
    tool_calls: list[Any] | None = None
    reasoning_content: Any = None  # DeepSeek
    reasoning_details: Any = None  # OpenRouter


class _Choice(Struct):
    message: _Message | None = None  # a filter may leave none
    finish_reason: str | None = None

    @property
    def is_filtered(self) -> bool:
        return (self.finish_reason or "").startswith("content_filter")  # Gemini adds its cause


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    model: str | None = None
    usage: _Tokens | None = None


class _Embedding(Struct):
    embedding: Annotated[list[float], Meta(min_length=1)]
    index: int = 0  # some servers leave out a zero


class _Embeddings(Struct):
    data: list[_Embedding]


class Client:
    """Calls one model, and pays for no request twice.

    `context` joins every key: replies made for one release or codebook never serve another.
    """

    def __init__(self, model: Model, server: Server, journal: Journal, context: str) -> None:
        self.model = model
        self.budget = Budget(model)
        self._holds_model = False
        self.address = server.url
        self._server = server
        self._journal = journal
        self._context = context

    def hold_to_one_model(self, served: str | None = None) -> None:
        """Refuse replies by any model but `served`, or else the first that this job ever heard."""
        self._holds_model = True
        if served is not None:
            self._context += f" served by {served}"
            self._require_served(served)

    def chat(self, messages: Sequence[Message], temperature: float = 0, **options: Any) -> Reply:
        model = self.model
        temperature = float(temperature if model.temperature is None else model.temperature)
        request = {"model": model.name, "messages": list(messages), **options}
        request |= {"temperature": temperature, "max_tokens": model.reply_tokens}
        if model.extra:
            request["extra_body"] = model.extra
        key = self._key(request)
        if (stored := self._journal.get(key)) is None:
            with self._paying(rough_tokens(request) + model.reply_tokens):
                reply = self._complete(request)
                self.budget.spend(reply.usage.prompt_tokens + reply.usage.completion_tokens)
            if self._holds_model and reply.usage.calls:
                self._require_served(", ".join(reply.usage.served))
            stored = self._journal.put(key, msgspec.to_builtins(reply))
        return msgspec.convert(stored, Reply)

    def _complete(self, request: dict[str, Any]) -> Reply:
        create = self._server.api.chat.completions.with_streaming_response.create
        try:
            completion, dropped = self._server.send(create, request, _read_completion)
        except Garbled as error:  # the model's own fault, so it is kept as a malformed call
            usage = Usage(calls=1, prompt_tokens=rough_tokens(request["messages"]))
            return Reply("", [{"function": {"arguments": str(error)}}], False, usage)
        except Filtered as error:  # no model ran, and asking again would end alike
            why = f"a content filter refused the prompt ({error})"
            return Reply("", [], True, Usage(), filtered=why)
        return _as_reply(completion, request, dropped)

    def _require_served(self, served: str) -> None:
        first = self._journal.put(self._key({"served": self.model.name}), served)
        if served != first:
            raise InputError(
                f"the server answered as {served!r}, but this job is held to {first!r}; "
                "one set of labels or judgments cannot mix two models"
            )

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """A vector for each text. Each is journalled alone, so it is made once in whatever batch."""
        keys = {text: self._key({"model": self.model.name, "input": text}) for text in texts}
        new = [text for text, key in keys.items() if self._journal.get(key) is None]
        batches = (new[at : at + _TEXTS_PER_CALL] for at in range(0, len(new), _TEXTS_PER_CALL))

        def fetch(batch: list[str]) -> None:
            try:
                vectors = self._embed(batch)
            except Overflow:
                if len(batch) == 1:
                    raise
                fetch(batch[: len(batch) // 2])
                fetch(batch[len(batch) // 2 :])
            else:
                for text, vector in zip(batch, vectors, strict=True):
                    self._journal.put(keys[text], vector)

        with must_fit("the embedder's context is too short"):
            list(self.map(fetch, batches))
        return [self._journal.get(keys[text]) for text in texts]

    def _embed(self, batch: list[str]) -> list[list[float]]:
        def read(body: bytes) -> list[list[float]]:
            data = msgspec.json.decode(body, type=_Embeddings).data
            if len(data) != len(batch):
                raise ValueError(f"{len(data)} vectors for {len(batch)} texts")
            if sorted(each.index for each in data) != list(range(len(batch))):
                raise ValueError("the vectors are not numbered as the texts are")
            return [each.embedding for each in sorted(data, key=lambda each: each.index)]

        # Floats are every server's default. Voyage refuses the word, and the client would say base64.
        unsaid = {"encoding_format": openai.omit}
        request = {"model": self.model.name, "input": batch, "extra_body": unsaid}
        create = self._server.api.embeddings.with_streaming_response.create
        with self._paying(rough_tokens(batch)):
            vectors, _ = self._server.send(create, request, read)
            self.budget.spend(rough_tokens(batch))
        return vectors

    def map(self, job: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Each item's result, in order. After a failure, calls in flight still reach the journal."""
        pool = ThreadPoolExecutor(self.model.concurrency)
        try:
            yield from in_order(pool, job, items, 4 * self.model.concurrency)
        except BaseException:
            self._server.stopping.set()
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    @contextmanager
    def _paying(self, tokens: int) -> Iterator[None]:
        if self._server.stopping.is_set():
            raise IncompleteError("the job was stopped")
        with self.budget.reserving(tokens):
            yield

    def _key(self, request: dict[str, Any]) -> str:
        # The server counts too: two of them may give one name to different weights.
        return hashlib.sha256(canonical.row((self._context, self._server.url, request))).hexdigest()


@contextmanager
def connect(model: Model, folder: Path, context: str, key: str = KEY) -> Iterator[Client]:
    """A client whose journal is in `folder`. `key` names the variable that holds the server's key."""
    server = Server(model, key)
    with server.api, open_journal(folder) as journal:
        yield Client(model, server, journal, context)


def _read_completion(body: bytes) -> _Completion:
    completion = msgspec.json.decode(body, type=_Completion)
    choice = completion.choices[0]
    if choice.message is None:
        is_void = not choice.is_filtered
    else:
        is_void = not (choice.finish_reason or choice.message.content or choice.message.tool_calls)
    if is_void or choice.finish_reason in ("error", "abort", "insufficient_system_resource"):
        raise ValueError("the server broke off")  # an outage that was sent as a reply
    return completion


def _as_reply(completion: _Completion, request: dict[str, Any], dropped: list[str]) -> Reply:
    choice = completion.choices[0]
    tokens = completion.usage or _Tokens()
    message = choice.message or _Message()
    content = message.content or ""
    calls = message.tool_calls or []
    if not isinstance(content, str):
        content = "".join(
            str(part.get("text", "")) for part in content if part.get("type") == "text"
        )
    usage = Usage(
        calls=1,
        prompt_tokens=abs(tokens.prompt_tokens or rough_tokens(request["messages"])),
        completion_tokens=abs(
            tokens.completion_tokens or rough_tokens(content + json.dumps(calls))
        ),
        served=(completion.model,) if completion.model else (),
        dropped=tuple(dropped),
    )
    if choice.is_filtered:
        return Reply(content, calls, True, usage, filtered="a content filter cut the reply")
    reasoning = {
        name: value
        for name in ("reasoning_content", "reasoning_details")
        if calls and (value := getattr(message, name)) is not None
    }
    return Reply(content, calls, choice.finish_reason in _CUT, usage, reasoning)
