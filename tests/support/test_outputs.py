"""Output folders that cannot be replaced, streams that take nothing, and an impatient Ctrl-C."""

import errno
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
from helpers.releases import some_papers, tree, write_recipe

import foreseal
from foreseal.support import atomic


def test_the_working_folder_is_filled_and_stays_the_same_folder(tmp_path, monkeypatch):
    recipe = write_recipe(tmp_path / "in")
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path / "out")
    built = foreseal.build(recipe, ".")
    assert Path().samefile(tmp_path / "out")
    assert foreseal.verify(".", digest=built.digest).verdict == "ok"
    assert atomic.INSIDE not in os.listdir()


@pytest.mark.parametrize("code", [errno.EXDEV, errno.EACCES], ids=["mount", "read-only parent"])
def test_a_folder_that_nothing_can_leave_is_filled_in_place(code, tmp_path, monkeypatch):
    """Mounting needs privileges, and root ignores permissions, so this plays the kernel's part."""
    out, rename = tmp_path / "out", os.rename
    out.mkdir()

    def confined(source, target):
        if out not in Path(target).parents:
            raise OSError(code, os.strerror(code))
        rename(source, target)

    monkeypatch.setattr(os, "rename", confined)
    with atomic.new_folder(out) as root:
        atomic.write_files(root, {"a": b"1", "d/b": b"2"})
    assert (sorted(os.listdir(out)), tree(tmp_path)) == (["a", "d"], {"out/a": b"1", "out/d/b": b"2"})  # fmt: skip


def test_a_folder_that_is_filled_in_place_takes_one_writer(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with (
        atomic.new_folder(Path()),
        pytest.raises(foreseal.InputError, match="another command is writing here"),
        atomic.new_folder(tmp_path),
    ):
        pass


def test_a_file_that_appears_meanwhile_is_not_overwritten(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with (
        pytest.raises(foreseal.InputError, match="never overwritten"),
        atomic.new_folder(Path()) as root,
    ):
        (root / "a").write_text("ours")
        (tmp_path / "a").write_text("theirs")
    assert tree(tmp_path) == {"a": b"theirs"}


def test_a_stop_amid_the_last_moves_leaves_the_folder_empty(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rename = os.rename

    def stopped(source, target):
        if Path(target) == tmp_path / "b":
            raise KeyboardInterrupt
        rename(source, target)

    monkeypatch.setattr(os, "rename", stopped)
    with pytest.raises(KeyboardInterrupt), atomic.new_folder(Path()) as root:
        atomic.write_files(root, {"a": b"", "b": b""})
    assert os.listdir(tmp_path) == []


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
@pytest.mark.parametrize(
    ("command", "code", "said"),
    [
        ("verify . >/dev/full", 3, "error: standard output: No space left on device\n"),
        ("--help >/dev/full", 3, "error: standard output: No space left on device\n"),
        ("verify . >&-", 1, ""),
        ("verify nowhere 2>&-", 2, ""),
        ("verify nowhere 2>/dev/full", 2, ""),
    ],
)
def test_a_closed_or_full_stream(command, code, said, tmp_path):
    shell = ["sh", "-c", f'"$0" -m foreseal {command}', sys.executable]
    result = subprocess.run(shell, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stdout + result.stderr) == (code, said)


# A worker sends the first Ctrl-C, and the second once the build is waiting for it to end.
IMPATIENT = """
import os, signal, sys, time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import Event
from foreseal.protocols.papers.sources.columns import Columns
from foreseal.cli import main
from foreseal.support import packing

signal.signal(signal.SIGINT, signal.default_int_handler)
packing._CHUNK, waiting = 1000, Event()
read, shutdown = Columns.read, ProcessPoolExecutor.shutdown

def pressing(self, row):
    if row["id"] == "2301.00000":
        os.kill(os.getppid(), signal.SIGINT)
        waiting.wait()
        time.sleep(0.05)
        os.kill(os.getppid(), signal.SIGINT)
        time.sleep(0.05)
    return read(self, row)

Columns.read = pressing
ProcessPoolExecutor.shutdown = lambda *a, **k: (waiting.set(), shutdown(*a, **k))
main()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it needs forked workers")
def test_a_second_ctrl_c_does_not_hang_a_build(tmp_path):
    recipe = write_recipe(tmp_path / "in", some_papers())
    command = [sys.executable, "-c", IMPATIENT, "build", recipe, "-o", tmp_path / "out"]
    result = subprocess.run([*command, "--workers", "2"], capture_output=True, timeout=60)
    assert (result.returncode, result.stderr, os.listdir(tmp_path)) == (130, b"", ["in"])


def test_a_download_fills_the_working_folder_and_resumes_there(
    hub, pristine, tmp_path, monkeypatch
):
    foreseal.publish(pristine, "lab/bench", tag="v1")
    monkeypatch.chdir(tmp_path)
    with monkeypatch.context() as stopped, pytest.raises(KeyboardInterrupt):
        stopped.setattr("foreseal.workflows.download.verify", Mock(side_effect=KeyboardInterrupt))
        foreseal.download("lab/bench", ".", revision="v1")
    assert os.listdir() == [atomic.INSIDE]
    for _ in range(2):
        assert foreseal.download("lab/bench", ".", revision="v1").verify.verdict == "ok"
    assert (Path().samefile(tmp_path), atomic.INSIDE in os.listdir()) == (True, False)
