import gc
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from types import SimpleNamespace

import pytest
from helpers.authority import Authority
from helpers.hub import TOKEN, Hub
from helpers.ideas import scripted_model, write_ideas_recipe
from helpers.model_server import Server
from helpers.releases import DATA, make_open_release, make_release
from hypothesis import HealthCheck, settings

import foreseal
from foreseal.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


STAND_IN = Hub()


def pytest_configure(config):
    """The Hub client reads its settings on import, so no test can ever reach the real Hub."""
    stack = ExitStack()
    config.add_cleanup(stack.close)
    home = stack.enter_context(tempfile.TemporaryDirectory())
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        del os.environ[name]  # nor a model API
    os.environ.pop("FORESEAL_EMBED_API_KEY", None)
    os.environ.update(
        HF_ENDPOINT=stack.enter_context(STAND_IN.running()).url,
        FORESEAL_DEBUG="1",
        FORESEAL_CACHE=home,
        XDG_CONFIG_HOME=f"{home}/config",
        HF_HOME=home,
        HF_HUB_CACHE=f"{home}/hub",
        HF_DATASETS_CACHE=f"{home}/datasets",
        HF_TOKEN=TOKEN,
        HF_HUB_OFFLINE="0",
        HF_HUB_DISABLE_XET="1",
        HF_HUB_DISABLE_TELEMETRY="1",
        HF_HUB_DISABLE_UPDATE_CHECK="1",
        HF_UPDATE_DOWNLOAD_COUNTS="0",
        NO_PROXY="127.0.0.1",
    )
    import huggingface_hub.constants  # noqa: F401  before a command in this process can quieten it


def pytest_collection_finish():
    """Searching all the imported libraries for cycles, again and again, would take minutes."""
    gc.freeze()
    gc.set_threshold(100_000)


@pytest.fixture(scope="session", autouse=True)
def no_public_authority():
    """Whatever would ask a public timestamp authority asks the stand-in Hub, which is none.

    Nor is drand asked, and no test waits for its own files to come to rest.
    """
    with pytest.MonkeyPatch.context() as patch:
        nowhere = (f"{os.environ['HF_ENDPOINT']}/no-authority",)
        patch.setattr("foreseal.release.trust.request_stamps.DEFAULT_AUTHORITIES", nowhere)
        patch.setattr("foreseal.release.trust.request_beacon.RELAYS", ())
        patch.setattr("foreseal.workflows.advance.whole_files.QUIET_SECONDS", 0)
        yield


@pytest.fixture
def hub(monkeypatch):
    """The stand-in, emptied, with a client that does not pause between its tries."""
    from huggingface_hub.utils import _http

    monkeypatch.setattr("foreseal.release.hub.repository.PAUSES", (0, 0))
    monkeypatch.setattr(
        _http, "time", SimpleNamespace(**vars(time) | {"sleep": lambda seconds: None})
    )
    STAND_IN.reset()
    shutil.rmtree(os.environ["HF_HUB_CACHE"], ignore_errors=True)
    return STAND_IN


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command in this process. A traceback fails the test."""

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["foreseal", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit:
            main()
        return Outcome(exit.value.code or 0, *capsys.readouterr())

    handler = signal.getsignal(signal.SIGTERM)
    yield call
    signal.signal(signal.SIGTERM, handler)


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    return make_release(tmp_path_factory.mktemp("pristine"), books={"fruit": {"core": True}})


@pytest.fixture
def release(pristine, tmp_path):
    """A small release that the test may spoil."""
    return shutil.copytree(pristine, tmp_path / "copy")


@pytest.fixture(scope="session")
def cs_cl(tmp_path_factory):
    root = tmp_path_factory.mktemp("cs-cl") / "release"
    foreseal.build(DATA / "recipes/cs-cl/recipe.toml", root)
    return root


@pytest.fixture(scope="session")
def tsa(tmp_path_factory):
    with Authority(tmp_path_factory.mktemp("tsa")).running() as authority:
        yield authority


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    """SSH keys named after their type, and a list that gives each to the team of that name."""
    if not shutil.which("ssh-keygen"):
        pytest.skip("ssh-keygen is not installed")
    folder, lines = tmp_path_factory.mktemp("keys"), []
    for kind in ("ed25519", "ecdsa", "rsa"):
        subprocess.run(["ssh-keygen", "-q", "-t", kind, "-N", "", "-f", folder / kind], check=True)
        lines.append(f"{kind} {(folder / f'{kind}.pub').read_text()}")
    (folder / "signers").write_text("".join(lines))
    return folder


@pytest.fixture(scope="session")
def open_release(tmp_path_factory):
    """A release with the round 2099H1 open. Beside it lie `forecast.jsonl` and `inputs/`."""
    folder = tmp_path_factory.mktemp("open")
    release = make_open_release(folder)
    foreseal.run(release, "momentum", folder / "forecast.jsonl", scope="round-2099H1")
    return release


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("foreseal.models.server.PAUSES", (0, 0))
    with Server().running() as running:
        yield running


@pytest.fixture(scope="session")
def ideas_release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ideas")
    foreseal.build(write_ideas_recipe(folder), folder / "release")
    return folder / "release"


@pytest.fixture
def ideas_server(server, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("FORESEAL_CACHE", str(tmp_path_factory.mktemp("cache")))
    server.usual, server.judging = scripted_model, {"model": server.model(), "embedder": "words"}
    return server


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright  # slow to load, and few tests need it

    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
