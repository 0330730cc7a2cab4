"""SmolLM2-135M, served by llama.cpp on loopback, and the files that the Makefile fetched ahead."""

import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from helpers.releases import ROOT

import foreseal
from foreseal.support import web


@pytest.fixture(scope="module")
def model():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        ROOT / ".models/llama/bin/llama-server",
        "-m",
        ROOT / ".models/smollm2-q8.gguf",
        "--alias",
        "smollm2",
    ]
    command += ["--host", "127.0.0.1", "--port", str(port), "-c", "8192", "-np", "1", "--no-webui"]
    command += ["--seed", "1", "--repeat-penalty", "1.1"]  # so small a model tends to loop
    command += ["--jinja", "--chat-template-file", Path(__file__).with_name("chat.jinja")]
    with (
        (ROOT / ".models/server.log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as server,
    ):
        try:
            for _ in range(240):
                assert server.poll() is None, "llama-server ended; see .models/server.log"
                with suppress(web.NoResponse):
                    if (
                        web.fetch(
                            f"http://127.0.0.1:{port}/health", None, {}, timeout=5, limit=9999
                        ).status
                        == 200
                    ):
                        break
                time.sleep(0.5)
            yield foreseal.Model(
                "smollm2", f"http://127.0.0.1:{port}/v1", reply_tokens=120, concurrency=1
            )
        finally:
            server.kill()


@pytest.fixture
def embedder_files(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(ROOT / ".models/hub"))
