"""Killed, or out of disk space, a command leaves the old state or the new one."""

import os
import shutil
import signal
import subprocess
import sys
from random import Random

import pytest
from helpers.formats import PAPERS
from helpers.oai_server import one_a_page, serve_oai
from helpers.releases import all_papers, paper, some_papers, tree, write_recipe

import foreseal
from foreseal.protocols.papers.harvest import oai

# Dies at the n-th operation on files under a folder, which a clock could never aim at.
MORTAL = """
import os, resource, signal, sys
folder, step, room = sys.argv.pop(1), int(sys.argv.pop(1)), int(sys.argv.pop(1))
import foreseal.protocols.papers.harvest.oai as oai
oai.INTERVAL = 0
def hook(event, arguments):
    global step
    if event in ("open", "os.rename", "os.mkdir", "os.remove", "os.rmdir", "os.utime") and folder in str(arguments[0]):
        if (step := step - 1) == 0:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(hook)
if room:
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
from foreseal.cli import main
main()
"""


def mortal(folder, *arguments, step=-1, room=0):
    command = [sys.executable, "-B", "-c", MORTAL, folder, str(step), str(room), *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.slow
def test_a_killed_build_leaves_no_release_or_a_whole_one(tmp_path):
    recipe, out = write_recipe(tmp_path / "in"), tmp_path / "out"
    inputs, expected = tree(tmp_path / "in"), foreseal.build(recipe, tmp_path / "expected").digest
    codes = set()
    for step in [*Random(0).sample(range(1, 110), 9), 10**6]:
        codes.add(mortal(tmp_path, "build", recipe, "-o", out, step=step).returncode)
        for folder in (*tmp_path.glob(".out*"), *tmp_path.glob("out")):
            report = foreseal.verify(folder)
            assert report.digest == expected if report else folder != out
        shutil.rmtree(out, ignore_errors=True)
    assert (codes, tree(tmp_path / "in")) == ({-signal.SIGKILL, 0}, inputs)


@pytest.mark.slow
def test_a_killed_seal_leaves_the_old_seal_or_the_new_one(tmp_path):
    (tmp_path / "data").write_text("old")
    foreseal.seal(tmp_path)
    old = (tmp_path / "SHA256SUMS").read_bytes()
    (tmp_path / "data").write_text("new")
    states = []
    for step in range(1, 12):
        code = mortal(tmp_path, "seal", tmp_path, step=step).returncode
        states.append((tmp_path / "SHA256SUMS").read_bytes())
        if code == 0:
            break
    assert foreseal.verify(tmp_path).verdict == "ok"
    assert sorted(tree(tmp_path)) == ["SHA256SUMS", "data"]
    assert set(states) == {old, states[-1]} != {old}


@pytest.mark.parametrize(
    "harm",
    [*({"step": step} for step in Random(1).sample(range(3, 48), 6)), {"room": 300}],
    ids=str,
)
@pytest.mark.slow
def test_an_interrupted_harvest_is_never_taken_for_whole_and_resumes(harm, tmp_path, monkeypatch):
    monkeypatch.setattr(oai, "INTERVAL", 0)
    folder = tmp_path / "h"
    with serve_oai(one_a_page(PAPERS)) as (url, _):
        assert mortal(
            folder, "harvest", "--set", "cs", "--url", url, "-o", folder, **harm
        ).returncode in (-signal.SIGKILL, 3)
        with pytest.raises(foreseal.InputError):
            all_papers(tmp_path / "early", folder)
        foreseal.harvest(folder, set="cs", url=url)
    assert all_papers(tmp_path / "b", folder) == PAPERS


@pytest.mark.parametrize("room", [100, 5_000, 20_000])
def test_a_full_disk_ends_a_build_with_exit_3_and_nothing_left(room, tmp_path):
    result = mortal(
        tmp_path, "build", write_recipe(tmp_path / "in"), "-o", tmp_path / "out", room=room
    )
    assert (result.returncode, os.listdir(tmp_path)) == (3, ["in"])
    assert "Traceback" not in result.stderr
    assert str(tmp_path) in result.stderr and ".partial" not in result.stderr


def test_a_full_disk_keeps_the_old_seal(release):
    (release / "README.md").write_text("edited")
    before = tree(release)
    result = mortal(release, "seal", release, room=100)
    assert (result.returncode, tree(release)) == (3, before)
    assert result.stderr.startswith(f"error: {release / 'SHA256SUMS'}: ")


def test_of_two_builds_aimed_at_one_folder_exactly_one_wins(tmp_path, monkeypatch):
    from foreseal.support import atomic

    ours = write_recipe(tmp_path / "ours")
    theirs = write_recipe(tmp_path / "theirs", [*some_papers(), paper("x", "2024-01-01", "fruit")])
    put_in_place, winners = atomic.put_in_place, []

    def overtaken(staging, target):
        monkeypatch.undo()
        winners.append(foreseal.build(theirs, target).digest)
        put_in_place(staging, target)

    monkeypatch.setattr(atomic, "put_in_place", overtaken)
    with pytest.raises(foreseal.InputError, match="never overwritten"):
        foreseal.build(ours, tmp_path / "out")
    assert foreseal.verify(tmp_path / "out", digest=winners[0]).verdict == "ok"
    assert sorted(os.listdir(tmp_path)) == ["ours", "out", "theirs"]
