"""Keys, errors, filters and extra fields, as real servers are known to treat them."""

import json

import pytest
from helpers.model_server import (
    FILTERED_PROMPT,
    Raw,
    Server,
    completion,
    embedder,
    error,
    routed_error,
)

import foreseal
from foreseal.models.client import connect
from foreseal.models.dialogue import Dialogue, NoAnswer, user
from foreseal.models.embedding import open_embedder
from foreseal.models.server import Overflow
from foreseal.schemas.runs import as_model, model_settings

CHAT_KEY, EMBED_KEY = "sk-forTheChatServer", "pa-forTheEmbedder"


@pytest.fixture
def client(server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", CHAT_KEY)
    monkeypatch.setenv("FORESEAL_CACHE", str(tmp_path))
    with connect(server.model(extra={"seed": 1}), tmp_path, "") as client:
        yield client


@pytest.mark.parametrize("own", ["", EMBED_KEY])
@pytest.mark.parametrize("header", ["api-key", "authorization"])
def test_another_servers_embedder_gets_its_own_key_or_none(own, header, client, monkeypatch):
    monkeypatch.setenv("FORESEAL_EMBED_API_KEY", own)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"{header}: {CHAT_KEY}")
    monkeypatch.setenv("OPENAI_ORG_ID", CHAT_KEY)
    with Server().running() as other, open_embedder("e", other.url, client) as vectors:
        other.script = [embedder(), error(401, f"Bad key {own}")]
        vectors.embed(["a"])
        with pytest.raises(foreseal.IncompleteError, match="check FORESEAL_EMBED_API_KEY") as no:
            vectors.embed(["b"])
    assert other.headers[0]["Authorization"] == f"Bearer {own or 'none'}"
    assert CHAT_KEY not in str(other.headers[0])
    assert EMBED_KEY not in str(no.value)


@pytest.mark.parametrize("path", [None, "/embedder"])
def test_an_embedder_on_the_chat_server_shares_its_key_but_not_its_fields(
    path, client, server, monkeypatch
):
    monkeypatch.setenv("FORESEAL_EMBED_API_KEY", EMBED_KEY)
    server.usual = embedder()
    with open_embedder("e", path and server.url + path, client) as vectors:
        vectors.embed(["a"])
    assert server.headers[0]["Authorization"] == f"Bearer {CHAT_KEY}"
    assert server.requests == [{"model": "e", "input": ["a"]}]


@pytest.mark.parametrize(("most", "sizes"), [(32, [32, 8]), (10, [32, 16, 8, 8, 16, 8, 8, 8])])
def test_batches_shrink_to_what_the_embedder_takes(most, sizes, client, server):
    server.usual = embedder(most)
    assert client.embed(["x" * n for n in range(40)]) == [[n, 1] for n in range(40)]
    assert [len(request["input"]) for request in server.requests] == sizes


def test_one_text_that_is_too_long_stops_the_job(client, server):
    server.usual = Raw(413, {"message": "must have less than 512 tokens"})
    with pytest.raises(foreseal.IncompleteError, match=r"context is too short.*512 tokens"):
        client.embed(["a", "b"])


REASON = "The region is not served"
ERRORS = {
    "a list": Raw(400, [{"error": {"code": 400, "message": REASON, "details": ["x" * 900]}}]),
    "nested": routed_error(400, REASON),
    "nested in an outage": routed_error(503, REASON),
    "under 200": Raw(200, routed_error(402, REASON).body),
    "under 200 without a code": error(200, REASON),
    "in a choice": Raw(
        200, {"choices": [{"finish_reason": "error", "error": {"message": REASON}}]}
    ),
    "after long details": Raw(404, {"error": {"trace": "x" * 900, "message": REASON}}),
    "detail": Raw(422, {"detail": [{"loc": ["body", "seed"], "msg": REASON}]}),
    "plain text": Raw(404, REASON),
    "an unknown form": Raw(404, {"why": REASON}),
}


@pytest.mark.parametrize("form", ERRORS)
def test_a_servers_reason_is_shown(form, client, server):
    server.usual = ERRORS[form]
    with pytest.raises(foreseal.IncompleteError, match=REASON):
        client.chat([user("Hello")])


TOO_LONG = routed_error(400, "Sorry. " * 100 + "The maximum context length is 8192 tokens")


@pytest.mark.parametrize("reply", [TOO_LONG, Raw(200, TOO_LONG.body)], ids=["400", "200"])
def test_an_overflow_is_found_inside_a_routers_error(reply, client, server):
    server.usual = reply
    with pytest.raises(Overflow):
        client.chat([user("Hello")])
    assert len(server.requests) == 1


FILTERS = {
    "reply": completion('{"p": 0.7}', finish="content_filter"),
    "no message": Raw(200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}),
    "prompt": FILTERED_PROMPT,
    "policy": error(400, "Invalid prompt: your prompt was flagged as violating our usage policy"),
    "moderation": error(403, 'This model requires moderation. Your input was flagged for "harm"'),
    "risk": error(400, "Content Exists Risk"),
}


@pytest.mark.parametrize("kind", FILTERS)
def test_a_filter_is_no_answer_and_is_not_asked_again(kind, client, server):
    server.usual = FILTERS[kind]
    for _ in range(2):
        with pytest.raises(NoAnswer, match="content filter"):
            Dialogue(client).ask([user("Hello")], {}, dict)
    assert len(server.requests) == 1


def test_a_filtered_prompt_is_no_change_of_model(client, server):
    server.script = ["One", FILTERED_PROMPT, "Three"]
    client.hold_to_one_model()
    assert [client.chat([user(text)]).content for text in "abc"] == ["One", "", "Three"]


def test_a_reply_cut_at_the_models_own_length_is_no_answer(client, server):
    server.usual = completion('{"p": 0.7}', finish="model_length")
    with pytest.raises(NoAnswer, match="cut off"):
        Dialogue(client).ask([user("Hello")], {}, dict)


def test_extra_fields_are_sent_and_keep_replies_apart(server, tmp_path):
    server.usual = "Hi"
    for extra in (None, {}, {"seed": 1, "top_k": 2}, {"top_k": 2, "seed": 1}, {"seed": 2}):
        with connect(as_model(server.model(extra=extra)), tmp_path, "") as client:
            client.chat([user("Hello")])
    sent = [(request.get("seed"), request.get("top_k")) for request in server.requests]
    assert sent == [(None, None), (1, 2), (2, None)]


def test_extra_fields_are_recorded_only_when_set():
    plain = {"model": "m", "temperature": None, "reply_tokens": 2048}
    assert model_settings(as_model(foreseal.Model("m", extra={}))) == plain
    assert model_settings(foreseal.Model("m", extra={"seed": 1})) == plain | {"extra": {"seed": 1}}


@pytest.mark.parametrize(
    ("pairs", "complaint"),
    [
        (["seed"], "KEY=JSON"),
        (["seed=1", "seed=2"], "each key once"),
        (["thinking={type:enabled}"], "not valid JSON"),
        (["seed=NaN"], "as JSON"),
        (["temperature=1"], "use --temperature"),
        (["max_completion_tokens=9"], "use --reply-tokens"),
        (["model=other"], "cannot set model"),
        (["stop=" + "[" * 99 + "]" * 99], "nested deeper"),
        (["stop=" + json.dumps("x" * 70_000)], "limit of 65,536"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_extra_fields_are_refused_before_any_call(
    pairs, complaint, server, pristine, cli, tmp_path
):
    flags = [*server.flags, *(f"--extra={pair}" for pair in pairs)]
    result = cli("run", pristine, "--forecaster", "agent", *flags, "-o", tmp_path / "s")
    assert (result.code, complaint in result.err, server.requests) == (2, True, [])
