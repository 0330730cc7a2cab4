"""The walls of the package. `make lint` holds the order of its folders."""

import ast
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from graphlib import TopologicalSorter

import grimp
import pytest
from helpers.releases import ROOT

from foreseal.schemas.registry import built_in_names, find_protocol

SOURCE = ROOT / "src/foreseal"


@pytest.fixture(scope="module")
def imports():
    """What each module imports, even inside a function or for type checking."""
    graph = grimp.build_graph("foreseal", cache_dir=None)
    return {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}


def file_of(module):
    path = module.removeprefix("foreseal.").replace(".", "/")
    return f"{path}/__init__.py" if (ROOT / path).is_dir() else f"{path}.py"


def has_code(file):
    """More than a docstring."""
    return len(ast.parse((ROOT / file).read_bytes()).body) > 1


def test_there_is_no_import_circle(imports):
    assert len(imports) > 300
    TopologicalSorter(imports).prepare()  # raises CycleError, which names the circle


def test_no_two_classes_share_a_name(imports):
    homes = defaultdict(list)
    for file in map(file_of, imports):
        if (ROOT / file).is_file():
            for name in re.findall(r"^class (\w+)", (ROOT / file).read_text("utf-8"), re.M):
                homes[name].append(file)
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}


def test_the_auditors_page_lists_exactly_the_files_that_verifying_can_load(imports):
    # The registry loads a protocol's checks by name, so no import leads to them.
    packages = (
        type(find_protocol(name)).__module__.rpartition(".")[0] for name in built_in_names()
    )
    waiting = {f"{package}.checking" for package in packages}
    waiting |= {name for name in imports if name.startswith("foreseal.verify.")}
    reached = set()
    while waiting:
        reached.add(module := waiting.pop())
        package = module.rpartition(".")[0]
        waiting |= {*imports[module], package} - reached - {"foreseal"}
    needed = set(filter(has_code, map(file_of, reached)))

    page = (ROOT / "docs/deciding-code.md").read_text("utf-8").partition("## Beyond this list")[0]
    listed = re.findall(r"\]\(\.\./([\w/]+\.py)\)", page)
    assert sorted(listed) == sorted(needed)


def test_question_sets_work_without_papers(tmp_path, tsa):
    without = shutil.copytree(SOURCE, tmp_path / "site/foreseal")
    shutil.rmtree(without / "protocols/papers")
    # An editable install would still find the package in the checkout.
    blocker = "import sys; sys.modules['foreseal.protocols.papers'] = None"
    (without.parent / "sitecustomize.py").write_text(blocker)
    folder = shutil.copytree(ROOT / "examples/fair", tmp_path / "fair")
    environment = os.environ | {"PYTHONPATH": str(without.parent)}

    def run(line):
        command = [sys.executable, "-m", "foreseal", *line.split()]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    listed = run("--help")
    assert "\n  build " in listed
    assert "\n  harvest " not in listed  # so this is the copy that lacks papers

    trust = f"--trust {tsa.root}"
    stamp = f"--tsa {tsa.url} {trust}"
    run("build recipe.toml -o open")
    run("run open --forecaster no-skill -o blue.jsonl")
    run(f"freeze open red.csv --team red -o red {stamp}")
    run(f"freeze open blue.jsonl --team blue -o blue {stamp}")
    run(f"close open red blue -o roster {stamp}")
    run(f"resolve open --answers answers.csv --roster roster --version 2 -o resolved {trust}")
    assert run(f"verify resolved {trust}").startswith("OK")
    assert "PROSPECTIVE" in run(f"verify-forecast red --release resolved {trust}")
    assert "Scored 2 of 2 entries" in run(f"leaderboard resolved red blue -o page {trust}")
    assert run(f"verify page --release resolved {trust}").startswith("OK")
