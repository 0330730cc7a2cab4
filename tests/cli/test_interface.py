"""The public face: the Python names, the commands, and the manual's account of them."""

import inspect
import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module

import pytest
from helpers.releases import ROOT
from typer.main import get_command

import foreseal
from foreseal.cli import app
from foreseal.cli.contents import GENERIC, by_role
from foreseal.support.commands import Command

SYNOPSES = [each for synopses in by_role().values() for each in synopses]
GROUP = get_command(app)
COMMANDS = {name: GROUP.load(name) for name in GROUP.list_commands(None)}
MDF = COMMANDS.pop("mdf")
COMMANDS |= {f"mdf_{name}": MDF.load(name) for name in MDF.synopses}
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_every_command_is_a_function_even_after_its_subpackage_is_imported():
    from foreseal.verify import steps

    assert foreseal.verify is steps.verify
    assert [
        name for name in COMMANDS if not callable(getattr(foreseal, name.replace("-", "_")))
    ] == []


def test_every_public_name_loads_is_typed_and_is_in_the_manual():
    source = (ROOT / "src/foreseal/__init__.pyi").read_text()
    manual = (ROOT / "docs/api.md").read_text()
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
    listed = cli("--help").out
    declared = [
        name
        for module in {each.module for each in SYNOPSES}
        for name, value in vars(import_module(module)).items()
        if inspect.isfunction(value) and value.__annotations__.get("return") in (Command, "Command")
        if not name.startswith("_") and f"mdf_{name}" not in COMMANDS
    ]
    assert len(declared) > 35
    assert [name for name in declared if f"\n  {name.replace('_', '-')} " not in listed] == []
    order = ["(maintainers):", "  terms ", "  build ", "  sample ", "(forecasters):", "  mdf "]
    assert sorted(order, key=listed.index) == order


@pytest.mark.parametrize("synopsis", SYNOPSES, ids=lambda synopsis: synopsis.name)
def test_each_command_has_an_example_that_it_accepts(synopsis, cli):
    example = f"{synopsis.name} {synopsis.example}".strip()
    name, *words = shlex.split(re.sub("^mdf ", "mdf_", example))
    assert COMMANDS[name].make_context(name, words).params
    assert f"Example:\n    foreseal {example}" in cli(synopsis.name, "--help").out


def test_each_stage_of_training_has_an_example_that_it_accepts():
    for name, synopsis in MDF.synopses.items():
        assert COMMANDS[f"mdf_{name}"].make_context(name, synopsis.example.split()).params


def usage(command):
    """Each argument and flag: `!` if required, `...` if it takes several, and any default."""
    for each in command.params:
        name = "/".join(each.opts) if each.param_type_name == "option" else each.name
        required = "!" if each.required else ""
        several = "..." if each.multiple or each.nargs == -1 else ""
        default = "" if each.default is False or each.default in (None, ()) else f"={each.default}"
        yield name + required + several + default


def test_no_change_to_a_signature_changes_the_command_line_unnoticed():
    lines = [" ".join([name, *usage(command)]) for name, command in sorted(COMMANDS.items())]
    assert lines == (ROOT / "tests/cli/usage.txt").read_text().splitlines()


def test_every_argument_and_flag_has_help_of_its_own():
    bare = [
        (name, each.name)
        for name, command in COMMANDS.items()
        for each in command.params
        if re.fullmatch(r"\s*(Repeatable\.|By default, \d+\.)?", each.help or "")
    ]
    assert bare == []


def help_of(command, keyword):
    return next(each.help for each in COMMANDS[command].params if each.name == keyword)


def test_a_record_of_options_inherits_help_and_overrides_it():
    assert help_of("resolve", "sources") == "The new papers. Repeatable."
    assert help_of("resolve", "allow_recent") == help_of("build", "allow_recent")
    assert help_of("resolve", "encoding").startswith("The text encoding of your tables")


def test_help_names_a_keyword_as_its_flag():
    assert "from --until or later" in help_of("mdf_labels", "allow_later_text")
    assert "before --cutoff" in COMMANDS["search"].help


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("build recipe.toml -o out --column date", "--column: write it as KEY=NAME"),
        ("score release f.csv --where task", "--where: write it as KEY=VALUE"),
        ("convert hubverse hub -o out --only horizon", "--only: write it as COLUMN=A,B"),
        ("verify page --release release --quick", "always checks in full"),
        ("verify release --workers 0", "0 is not in the range"),
        ("harvst", "No such command 'harvst'"),
        ("mdf prio", "No such command 'prio'"),
    ],
)
def test_wrong_usage_is_named(words, complaint, cli):
    result = cli(*words.split())
    assert result.code == 2
    assert complaint in result.err


def test_a_command_loads_no_other_and_quietens_the_libraries(tmp_path):
    code = (
        "import atexit, os, sys, foreseal.cli as cli\n"
        "atexit.register(lambda: print(os.environ['HF_HUB_DISABLE_TELEMETRY'], *sys.modules))\n"
        "cli.main()"
    )
    (tmp_path / "data.txt").write_text("data")
    foreseal.seal(tmp_path)
    env = {key: value for key, value in os.environ.items() if key != "HF_HUB_DISABLE_TELEMETRY"}
    printed = subprocess.check_output(
        [sys.executable, "-c", code, "verify", tmp_path], text=True, env=env
    )
    no_telemetry, *loaded = printed.splitlines()[-1].split()
    assert no_telemetry == "1"
    assert {each.module for each in SYNOPSES} & set(loaded) == {"foreseal.cli.verifying"}
    assert not {"rich", "foreseal.protocols.papers.commands"} & set(loaded)


def test_without_papers_the_generic_commands_are_all_there(tmp_path):
    left_out = shutil.ignore_patterns("papers", "__pycache__")
    shutil.copytree(ROOT / "src/foreseal", tmp_path / "foreseal", ignore=left_out)
    code = (
        "import sys, foreseal.cli as cli, typer.main\n"
        "sys.modules['foreseal.protocols.papers'] = None  # an editable install has it elsewhere\n"
        "group = typer.main.get_command(cli.app)\n"
        "print(*[group.load(name).name for name in group.list_commands(None) if name != 'demo'])\n"
        "for words in '--help', 'init quiz --protocol questions', 'build quiz/recipe.toml -o out':\n"
        "    cli.app(words.split(), standalone_mode=False)"
    )
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    printed = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, env=env, text=True
    )
    generic = {each.name for synopses in GENERIC.values() for each in synopses}
    assert set(printed.splitlines()[0].split()) == generic - {"demo"}
    assert "\n  verify " in printed
    assert "harvest" not in printed
    assert foreseal.verify(tmp_path / "out")


def test_the_shell_completes_commands_and_flags():
    def completed(line):
        asked = {"_FORESEAL_COMPLETE": "complete_bash", "COMP_WORDS": line}
        env = os.environ | asked | {"COMP_CWORD": str(line.count(" "))}
        return subprocess.check_output(
            [sys.executable, "-m", "foreseal"], env=env, text=True
        ).split()

    assert completed("foreseal verify-f") == ["verify-forecast"]
    assert completed("foreseal verify --qu") == ["--quick"]
    assert completed("foreseal harv") == ["harvest"]
    assert completed("foreseal mdf pr") == ["prior"]
    assert completed("foreseal mdf prior --ep") == ["--epochs"]


def test_no_message_leaves_a_plural_to_its_reader():
    sources = [
        path for folder in ROOT.glob("*/__init__.py") for path in folder.parent.rglob("*.py")
    ]
    lazy = re.compile(r"\} [a-z -]+(?<!http)\(e?s\)")
    assert [path.name for path in sources if lazy.search(path.read_text(encoding="utf-8"))] == []


@pytest.mark.parametrize("name", ["init", "build", "resolve", "amend", "audit", "run", "score"])
def test_a_mistyped_keyword_is_an_error_whatever_its_value(name):
    function = getattr(foreseal, name)
    with pytest.raises(TypeError, match=f"{name}\\(\\) has no keyword 'verfy'"):
        function("absent", verfy=False)
    assert "its further keywords: " in function.__doc__
