"""The public face: the Python names, the commands, and the manual's account of them."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module

import pytest
from helpers.releases import ROOT
from typer import Typer
from typer.main import get_command

import foreseal
from foreseal.cli import app
from foreseal.cli.contents import ROLES

COMMANDS = dict(get_command(app).commands)
COMMANDS |= {f"mdf_{name}": each for name, each in COMMANDS.pop("mdf").commands.items()}
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_every_command_is_a_function_even_after_its_subpackage_is_imported():
    from foreseal.verify import steps

    assert foreseal.verify is steps.verify
    assert [
        name for name in COMMANDS if not callable(getattr(foreseal, name.replace("-", "_")))
    ] == []


def test_every_public_name_loads_is_typed_and_is_in_the_manual():
    source, manual = (
        (ROOT / "src/foreseal/__init__.py").read_text(),
        (ROOT / "docs/api.md").read_text(),
    )
    for name in foreseal.__all__:
        assert getattr(foreseal, name).__name__ == name
        assert f"import {name} as {name}" in source
        assert f"`{name}" in manual


def test_help_imports_nothing_heavy():
    code = "import sys, foreseal.cli as cli; cli.app(['--help'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "msgspec", "jsonschema", "rich", "huggingface_hub", "cryptography"} & set(
        loaded
    )


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_the_manuals_commands_and_links_exist(page):
    text = page.read_text()
    for line in re.findall(
        r"^(?:\.venv/bin/)?foreseal (.+)", text.replace("\\\n", " "), re.MULTILINE
    ):
        name, *words = shlex.split(re.sub("^mdf ", "mdf_", line), comments=True)
        flags = {flag for parameter in COMMANDS[name].params for flag in parameter.opts}
        assert {word for word in words if word.startswith("-")} <= flags, line
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists(), link


@pytest.mark.slow
def test_the_demo_says_it_is_synthetic_and_catches_the_forgery(cli, tmp_path):
    result = cli("demo", tmp_path / "demo", "--verbose")
    assert result.code == 0
    for words in (
        "SYNTHETIC",
        "OK: release",
        "forecast/trend",
        "FAILED: release",
        "derivation gives",
    ):
        assert words in result.out
    if shutil.which("openssl"):
        assert all(
            words in result.out for words in ("proves nothing to others", "PROSPECTIVE", "UNPROVEN")
        )
    assert foreseal.verify(tmp_path / "demo/release")
    assert not foreseal.verify(tmp_path / "demo/forged")
    assert "Synthetic data" in next((tmp_path / "demo").glob("*/index.html")).read_text()


def test_without_openssl_the_demo_skips_its_round_and_says_why(cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    result = cli("demo")
    assert result.code == 0
    assert "5. The round is skipped: its timestamp authority needs openssl" in result.out
    assert "4. Forged one answer and renewed every hash. The check caught it: FAILED." in result.out
    assert len(result.out.splitlines()) < 20


def test_a_wrong_path_is_one_of_our_errors(pristine, tmp_path):
    with pytest.raises(foreseal.InputError, match="absent: No such file"):
        foreseal.score(pristine, tmp_path / "absent")


def test_help_lists_every_command_under_a_role(cli):
    modules = [
        import_module(f"foreseal.cli.{path.stem}") for path in (ROOT / "cli").glob("[a-z]*.py")
    ]
    whole = Typer()
    for module in modules:
        whole.add_typer(getattr(module, "app", Typer()))
    listed = cli("--help").out
    assert [name for name in get_command(whole).commands if f"\n  {name} " not in listed] == []
    assert (
        listed.index("(maintainers):") < listed.index("\n  build ") < listed.index("(forecasters):")
    )


@pytest.mark.parametrize("example", [example for each in ROLES.values() for _, example in each])
def test_each_command_has_an_example_that_it_accepts(example, cli):
    name, *words = shlex.split(re.sub("^mdf ", "mdf_", example))
    assert COMMANDS[name].make_context(name, words).params
    assert f"Example:\n    foreseal {example}" in cli(example.split()[0], "--help").out


def test_the_shell_completes_commands_and_flags():
    def completed(line):
        asked = {"_FORESEAL_COMPLETE": "complete_bash", "COMP_WORDS": line}
        env = os.environ | asked | {"COMP_CWORD": str(line.count(" "))}
        return subprocess.check_output(
            [sys.executable, "-m", "foreseal"], env=env, text=True
        ).split()

    assert completed("foreseal verify-f") == ["verify-forecast"]
    assert completed("foreseal verify --qu") == ["--quick"]


def test_no_message_leaves_a_plural_to_its_reader():
    sources = [
        path for folder in ROOT.glob("*/__init__.py") for path in folder.parent.rglob("*.py")
    ]
    lazy = re.compile(r"\} [a-z -]+(?<!http)\(e?s\)")
    assert [path.name for path in sources if lazy.search(path.read_text(encoding="utf-8"))] == []
