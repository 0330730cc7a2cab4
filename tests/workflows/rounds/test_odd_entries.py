"""Every entry is admitted or refused with a reason, and none stops the others."""

import errno
import io
import json
import os
import shutil
import subprocess
import tracemalloc
import zipfile
from pathlib import Path

import pytest
from helpers.benchmarks import Quiz
from helpers.locked import Relay
from helpers.releases import tree

import foreseal
from foreseal.support import limits


def forbid(monkeypatch, folder):
    """As if only its owner could look into it. Permissions would not hold for root."""
    for name in ("listdir", "scandir"):

        def guarded(path=".", usual=getattr(os, name)):  # noqa: B008
            if not isinstance(path, int) and Path(path) == folder:
                raise PermissionError(errno.EACCES, "Permission denied", str(path))
            return usual(path)

        monkeypatch.setattr(os, name, guarded)


def test_an_unreadable_entry_is_refused_on_the_roster(locked, monkeypatch):
    locked.submit("red"), locked.submit("blue")
    [folder] = locked.inbox.glob("entries/*/blue-*")
    forbid(monkeypatch, folder)
    report = locked.close()
    reason = "the maintainer has no permission to read it"
    assert report.teams == ("red",)
    assert report.refused == {folder.relative_to(locked.inbox).as_posix(): reason}
    assert json.loads((locked.roster / "roster.json").read_text())["refused"][0]["reason"] == reason
    checked = foreseal.verify_roster(
        [locked.roster], release=locked.release, inbox=locked.inbox, **locked.trust
    )
    assert checked.verdict == "incomplete" and "no permission" in checked.not_checked[0]


@pytest.mark.parametrize("shared", ["entries", "entries/*"])
def test_advance_waits_while_it_cannot_read_anyones_entry(shared, setting, tmp_path, monkeypatch):
    with Relay(setting.chain).running() as relay:
        quiz = Quiz(tmp_path, setting, relay)
        quiz.advance("2099-01-10 00:00:00")
        quiz.enter("red")
        with monkeypatch.context() as meanwhile:
            forbid(meanwhile, next((tmp_path / "inbox").glob(shared)))
            assert not quiz.advance("2099-01-13 23:30:00", code=3).closed
        assert quiz.advance("2099-01-13 23:40:00").closed[0].teams == ("red",)


def test_a_whole_receipt_is_entered_though_its_private_part_is_closed(locked, monkeypatch):
    receipt = locked.submit("red")
    shutil.rmtree(locked.inbox / "entries")
    forbid(monkeypatch, shutil.copytree(receipt, locked.inbox / "red") / "private")
    report = locked.close()
    assert (report.teams, report.refused) == (("red",), {})


@pytest.fixture
def nest():
    """Makes folders within one another, beyond what a path can name or Python can delete."""
    made = []

    def make(home, name, depth):
        made.append(home / name)
        here = os.open(home, os.O_RDONLY)
        for _ in range(depth):
            os.mkdir(name, dir_fd=here)
            inner = os.open(name, os.O_RDONLY, dir_fd=here)
            os.close(here)
            here = inner
        os.close(os.open("commitment.json", os.O_CREAT, dir_fd=here))
        os.close(here)
        return home / name

    yield make
    subprocess.run(["rm", "-rf", *made], check=True)


@pytest.mark.parametrize(
    ("name", "depth"), [("d", 1100), ("x" * 250, 20), ("bad\nname", 1), ("caf\udce9", 1)]
)
def test_an_odd_path_is_refused_and_stops_nobody(name, depth, locked, nest):
    receipt = locked.submit("red")
    odd = nest(locked.inbox, name, depth)
    by_inbox = locked.close()
    by_name = locked.close(receipt, odd, output=locked.home / "other")
    assert [(each.teams, len(each.refused)) for each in (by_inbox, by_name)] == [(("red",), 1)] * 2


def test_advance_answers_odd_entries_and_closes(setting, tmp_path, nest, monkeypatch):
    with Relay(setting.chain).running() as relay:
        quiz = Quiz(tmp_path, setting, relay)
        quiz.advance("2099-01-10 00:00:00")
        quiz.enter("red")
        nest(tmp_path / "inbox", "d", 1100)
        forbid(monkeypatch, nest(tmp_path / "inbox", "closed", 1))
        report = quiz.advance("2099-01-13 23:30:00")
    assert (report.closed[0].teams, len(report.closed[0].refused)) == (("red",), 2)
    replies = b"".join(tree(tmp_path / "inbox/replies").values())
    assert b"no permission" in replies and b"limit of 400 bytes" in replies


@pytest.mark.slow
@pytest.mark.parametrize(("count", "size"), [(270, 15 * limits.MIB), (100, limits.MIB - 50_000)])
def test_many_swollen_archives_take_the_memory_of_one(count, size, locked):
    public = tree(locked.submit("red") / "public")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in (public | {"private.tle": bytes(size)}).items():
            archive.writestr(name, data)
    for number in range(count):
        (locked.inbox / f"{number}.zip").write_bytes(packed.getvalue())
    tracemalloc.start()
    try:
        report = locked.close()
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (report.teams, len(report.refused)) == (("red",), count)
    assert peak < 50 * limits.MIB
