"""The practice authority."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import foreseal
from foreseal.release.trust.anchors import load_trust
from foreseal.release.trust.request_stamps import obtain_stamps

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")


def test_its_stamps_outlive_a_restart_and_convince_nobody_else(release, tmp_path):
    root = tmp_path / "practice.pem"
    with foreseal.practice_authority(root) as address:
        foreseal.stamp(release, tsa=[address], trust=[root])
    with foreseal.practice_authority(root):
        assert root.read_text().count("BEGIN CERTIFICATE") == 2
    assert foreseal.verify(release, quick=True, trust=[root]).verdict == "ok"
    assert foreseal.verify(release, quick=True).verdict == "incomplete"


def test_queries_that_come_at_once_each_get_their_own_stamp(tmp_path):
    with foreseal.practice_authority(tmp_path / "root.pem") as address:
        trust = load_trust([tmp_path / "root.pem"])
        with ThreadPoolExecutor(6) as pool:
            stamped = pool.map(lambda n: obtain_stamps(b"%d" % n, [address], trust), range(6))
            assert [len(each.authorities) for each in stamped] == [1] * 6


def test_a_taken_port_is_named_and_adds_no_root(cli, tmp_path):
    with foreseal.practice_authority(tmp_path / "first.pem") as address:
        port = address.rpartition(":")[2]
        result = cli("practice-authority", tmp_path / "second.pem", "--port", port)
    assert result.code == 2
    assert f"port {port} is in use" in result.err
    assert not (tmp_path / "second.pem").exists()


def test_a_file_of_something_else_is_left_alone(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert cli("practice-authority", tmp_path / "notes.txt", "--port", 0).code == 2
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_without_openssl_it_says_so(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    result = cli("practice-authority", tmp_path / "root.pem", "--port", 0)
    assert (result.code, "needs openssl" in result.err) == (3, True)
