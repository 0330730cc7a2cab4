"""A scripted stand-in for an OpenAI-compatible server, on loopback."""

import json
import re
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from msgspec.structs import replace

import foreseal


@dataclass
class Raw:
    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)
    pause: float = 0


def error(status, message, **headers):
    return Raw(status, {"error": {"message": message}}, headers)


def routed_error(status, provider_says):
    """OpenRouter's error, which nests its provider's."""
    raw = json.dumps({"error": {"message": provider_says}})
    body = {"message": "Provider returned error", "code": status, "metadata": {"raw": raw}}
    return Raw(status, {"error": body})


FILTERED_PROMPT = Raw(
    400,
    {
        "error": {
            "message": "The response was filtered.",
            "param": "prompt",
            "code": "content_filter",
        }
    },
)


def completion(content=None, calls=None, finish="stop", served="served-1", **fields):
    choice = {
        "message": {"role": "assistant", "content": content, "tool_calls": calls, **fields},
        "finish_reason": finish,
    }
    return Raw(
        200,
        {
            "model": served,
            "choices": [choice],
            "usage": {"prompt_tokens": 100, "completion_tokens": 10},
        },
    )


def search(**arguments):
    return completion(
        calls=[
            {
                "id": "c1",
                "type": "function",
                "function": {"name": "search", "arguments": json.dumps(arguments)},
            }
        ]
    )


def embedder(most=32):
    """Refuses the word "float" as Voyage does, and large batches as Text Embeddings Inference does."""

    def answer(request):
        texts = request["input"]
        if "encoding_format" in request:
            return Raw(
                400, {"detail": "Value supplied for argument 'encoding_format' is not valid"}
            )
        if len(texts) > most:
            return Raw(413, {"message": f"batch size {len(texts)} > maximum allowed {most}"})
        vectors = [{"index": n, "embedding": [len(text), 1]} for n, text in enumerate(texts)]
        return Raw(200, {"data": vectors})

    return answer


def valid_answer(request):
    """Fill in the form that the prompt ends with, in a way that depends on the prompt."""
    prompt = request["messages"][0]["content"]
    key, labels = re.search(r'form: \{"(\w+)"', prompt)[1], re.findall(r'"(D\d)": a number', prompt)
    weights = {label: 1 + (len(prompt) + n) % 3 for n, label in enumerate(labels)}
    return json.dumps(
        {key: {label: weight / sum(weights.values()) for label, weight in weights.items()} or 0.25}
    )


def diligent(request):
    """Search once, then answer."""
    return (
        search(query="fruit tools")
        if "tools" in request and len(request["messages"]) == 1
        else valid_answer(request)
    )


class Server:
    """Gives the `script`'s replies first, then asks `usual`. A reply may be a function of the request."""

    def __init__(self):
        self.script, self.usual, self.requests, self.headers = [], diligent, [], []

    def model(self, **settings):
        return replace(foreseal.Model("asked-1", self.url, concurrency=1), **settings)

    @property
    def flags(self):
        return ["--model", "asked-1", "--base-url", self.url]

    @contextmanager
    def running(self):
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                server.requests.append(request)
                server.headers.append(self.headers)
                reply = server.script.pop(0) if server.script else server.usual
                reply = reply(request) if callable(reply) else reply
                reply = reply if isinstance(reply, Raw) else completion(reply)
                body = (
                    reply.body if isinstance(reply.body, str) else json.dumps(reply.body)
                ).encode()
                with suppress(ConnectionError):
                    self.send_response(reply.status)
                    for header in (
                        {"Content-Length": len(body), "Content-Type": "application/json"}
                        | reply.headers
                    ).items():
                        self.send_header(*header)
                    self.end_headers()
                    for at in range(0, len(body), step := 1 if reply.pause else len(body) + 1):
                        self.wfile.write(body[at : at + step])
                        time.sleep(reply.pause)

            def log_message(self, *arguments):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
            self.url = f"http://127.0.0.1:{http.server_port}/v1"
            threading.Thread(target=http.serve_forever, args=(0.02,), daemon=True).start()
            yield self
            http.shutdown()
