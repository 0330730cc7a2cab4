"""The model layer, against the scripted server."""

import json
import threading
import time
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from helpers.damage import damaged
from helpers.model_server import Raw, Server, completion, error
from helpers.releases import tree

import foreseal
from foreseal.models.answers import answer_in
from foreseal.models.client import connect
from foreseal.models.dialogue import user
from foreseal.support.dates import retry_seconds

HELLO, FORM = [user("Hello")], {"response_format": {"type": "json_object"}}


def chat(model, folder, messages=HELLO, context="release", **options):
    with connect(model, folder, context) as client:
        return client.chat(messages, **options)


OUTAGES = {
    "429": error(429, "Slow down", **{"Retry-After": "0"}),
    "500": error(500, "Oops"),
    "time-out": lambda request: time.sleep(1.2) or "Too late",
    "cut body": Raw(200, '{"choices": [', {"Content-Length": 999}),
    "web page": Raw(200, "<html>Gateway</html>"),
    "error as 200": error(200, "Upstream failed"),
    "error beside choices": Raw(200, completion("").body | {"error": {"code": 502}}),
    "void": completion(None, finish=None),
    "shared context": error(500, "Context size has been exceeded"),
    "drip": Raw(200, " " * 30 + json.dumps(completion("Too late").body), pause=0.05),
    "no choices": Raw(200, {"choices": []}),
    "broken off": completion("Half a", finish="error"),
}


@pytest.mark.parametrize("outage", OUTAGES)
@pytest.mark.slow
def test_an_outage_is_retried_and_never_stored_as_an_answer(outage, server, tmp_path):
    server.script, server.usual = [OUTAGES[outage]] * 4, "Hi"
    with pytest.raises(foreseal.IncompleteError, match="again to resume"):
        chat(server.model(timeout=1.0), tmp_path)
    assert (tmp_path / "journal.jsonl").read_text().strip() == ""
    assert (chat(server.model(timeout=1.0), tmp_path).content, len(server.requests)) == ("Hi", 5)


def test_retry_after_is_honoured(server, tmp_path, monkeypatch):
    server.script, waits = [error(429, "Slow down", **{"Retry-After": "7"}), "Hi"], []
    with connect(server.model(), tmp_path, "") as client:
        monkeypatch.setattr(client._server.stopping, "wait", waits.append)
        assert (client.chat(HELLO).content, waits) == ("Hi", [7])


def test_retry_after_may_be_a_time():
    soon = format_datetime(datetime.now(UTC) + timedelta(seconds=100), usegmt=True)
    assert 50 < retry_seconds(soon) <= 100
    assert list(map(retry_seconds, ("1.5", "", "soon", "Wed, 21 Oct 2015 07:28:00 GMT"))) == [
        1.5,
        0,
        0,
        0,
    ]


def test_half_an_emoji_is_no_outage(server, tmp_path):
    server.usual = "Hi \ud83d"
    assert (chat(server.model(), tmp_path).content, len(server.requests)) == ("Hi ?", 1)


@pytest.mark.parametrize("timeout", ["inf", "nan"])
def test_a_time_out_must_be_finite(timeout, server, pristine, cli, tmp_path):
    run = ["run", pristine, "--forecaster", "agent", *server.flags, "-o", tmp_path / "s"]
    assert cli(*run, "--timeout", timeout).code == 2


def test_a_job_that_is_held_to_one_model_stores_no_reply_of_another(server, tmp_path):
    server.script, server.usual = ["One", completion("Two", served="served-2")], "Three"
    for text, reply in (("a", "One"), ("b", None), ("b", "Three")):
        with connect(server.model(), tmp_path, "") as client:
            client.hold_to_one_model()
            with nullcontext() if reply else pytest.raises(foreseal.InputError, match="served-2"):
                assert client.chat([user(text)]).content == reply


def test_a_reply_is_reused_for_the_very_same_request_only(server, tmp_path):
    server.usual = lambda request: str(len(server.requests))
    assert (
        chat(server.model(), tmp_path).content
        == chat(server.model(concurrency=9), tmp_path).content
        == "1"
    )
    changed = [
        chat(server.model(), tmp_path, [user("Hello!")]),
        chat(server.model(), tmp_path, context="another release"),
        chat(server.model(), tmp_path, **FORM),
        chat(server.model(name="other"), tmp_path),
        chat(server.model(temperature=0.5), tmp_path),
        chat(server.model(reply_tokens=9), tmp_path),
    ]
    assert [reply.content for reply in changed] == list("234567")
    with Server().running() as other:
        other.usual = "elsewhere"
        assert chat(other.model(), tmp_path).content == "elsewhere"


def test_a_journal_line_that_a_kill_cut_costs_only_that_reply(server, tmp_path):
    server.usual = "Hi"
    chat(server.model(), tmp_path)
    chat(server.model(), tmp_path, [user("Again")])
    (tmp_path / "journal.jsonl").write_bytes((tmp_path / "journal.jsonl").read_bytes()[:-20])
    for _ in range(2):
        assert [
            chat(server.model(), tmp_path, each).content for each in (HELLO, [user("Again")])
        ] == ["Hi", "Hi"]
    assert len(server.requests) == 3


def test_settings_that_a_server_rejects_are_left_out_and_recorded(server, tmp_path):
    refusals = {
        "temperature": "'temperature' does not support 0",
        "max_tokens": "Use 'max_completion_tokens'",
        "response_format": "Bad request",
    }
    server.usual = lambda request: next(
        (error(400, text) for key, text in refusals.items() if key in request), "Hi"
    )
    with connect(server.model(), tmp_path, "") as client:
        assert client.chat(HELLO, **FORM).usage.dropped == ("response_format", "temperature")
        client.chat([user("Again")], **FORM)
    assert (len(server.requests), server.requests[-1]["max_completion_tokens"]) == (5, 2048)


def test_a_key_is_sent_but_never_shown_or_written(server, tmp_path, monkeypatch):
    key = "sk-verySecretKey123"
    monkeypatch.setenv("OPENAI_API_KEY", key + "\r\n")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    server.script = [error(401, f"Incorrect key {key}"), f"Your key is {key}"]
    with pytest.raises(foreseal.IncompleteError, match=r"Incorrect key \*\*\*.*OPENAI_API_KEY"):
        chat(foreseal.Model("m"), tmp_path)
    chat(foreseal.Model("m"), tmp_path)
    assert server.headers[0]["Authorization"] == f"Bearer {key}"
    assert key.encode() not in b"".join(tree(tmp_path).values())


@pytest.mark.parametrize("key", ["sk-secret\nmore", "sk-secret\u200b"])
def test_a_key_that_cannot_be_sent_is_refused_unseen(key, server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    with pytest.raises(foreseal.InputError, match="OPENAI_API_KEY") as refusal:
        chat(server.model(), tmp_path)
    assert "secret" not in str(refusal.value)


def test_without_a_server_or_a_key_nothing_is_called(tmp_path):
    with pytest.raises(foreseal.InputError, match="--base-url"):
        chat(foreseal.Model("m"), tmp_path)


@pytest.mark.parametrize("cap", [{"max_calls": 3}, {"max_tokens": 400, "reply_tokens": 110}])
def test_a_cap_stops_the_job_and_a_rerun_goes_on(cap, server, tmp_path):
    server.usual = "Hi"
    for total in (3, 6):
        with (
            connect(server.model(**cap), tmp_path, "") as client,
            pytest.raises(foreseal.IncompleteError, match="could pass --max"),
        ):
            list(client.map(lambda n: client.chat([user(str(n))]), range(9)))
        assert len(server.requests) == total


def test_concurrency_is_reached_and_not_passed(server, tmp_path):
    gate, running, most = threading.Barrier(3, timeout=20), set(), []

    def answer(request):
        running.add(text := request["messages"][0]["content"])
        gate.wait()
        most.append(len(running))
        running.remove(text)
        return text

    server.usual = answer
    with connect(server.model(concurrency=3), tmp_path, "") as client:
        replies = list(client.map(lambda n: client.chat([user(str(n))]).content, range(30)))
    assert (replies, max(most)) == (list(map(str, range(30))), 3)


def test_each_text_is_embedded_once(server, tmp_path):
    server.usual = lambda request: Raw(
        200,
        {
            "data": [
                {"index": n, "embedding": [len(text), 0.5]}
                for n, text in enumerate(request["input"])
            ][::-1]
        },
    )
    server.script = [Raw(200, {"data": []})]
    for texts in (["a", "bb", "a"], ["ccc", "bb"]):
        with connect(server.model(), tmp_path, "") as client:
            assert client.embed(texts) == [[len(text), 0.5] for text in texts]
    assert [request["input"] for request in server.requests] == [["a", "bb"], ["a", "bb"], ["ccc"]]


def read(content, cut=False):
    return answer_in(content, cut)


@pytest.mark.parametrize(
    "content",
    ['{"p": 0.7}', 'Sure!\n```json\n{"p": 0.7}\n```\nDone {really}.', '<think>Maybe {"p": 0.1}</think>{"p": 0.7}', 'Maybe {"p": 0.1}</think>\n{"p": 0.7}', 'First {"p": 0.1}, but finally {"p": 0.7}'],
)  # fmt: skip
def test_an_answer_is_found_past_fences_and_thoughts(content):
    assert read(content) == {"p": 0.7}


@pytest.mark.parametrize(
    "content",
    [
        "0.7",
        '<think>Maybe {"p": 0.1}',
        '{"p": 0.1, "p": 0.7}',
        'First {"p": 0.1}, then {"p": 0.',
        'First {"p": 0.1}, then {p: 0.9}',
        """First {"p": 0.1}, then {'p': 0.9}""",
        '{"draft": {"p": 0.1}, "p": 0.9,}',
        "",
    ],
)
def test_a_draft_is_never_taken_for_the_answer(content):
    with pytest.raises(ValueError, match="no valid JSON"):
        read(content)


def test_a_think_tag_inside_an_answer_is_text():
    assert read('{"title": "On <think> and </think>"}') == {"title": "On <think> and </think>"}


def test_damaged_replies_give_an_object_or_a_value_error():
    refused = 0
    for data in damaged(
        b"<think>x</think>```" + json.dumps({"a": {"b": [1, "c"]}}).encode() + b"```", 500
    ):
        try:
            assert isinstance(read(data.decode(errors="replace")), dict)
        except ValueError:
            refused += 1
    assert refused > 50


def test_a_journal_serves_one_command_at_a_time(server, tmp_path):
    with (
        connect(server.model(), tmp_path, "release"),
        pytest.raises(foreseal.IncompleteError, match="another command is using this journal"),
    ):
        chat(server.model(), tmp_path)
    assert server.requests == []
