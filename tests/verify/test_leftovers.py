"""What lies beside an honest release raises no false alarm, unless something would load it."""

import py_compile
from pathlib import Path

import pytest

import foreseal


@pytest.mark.parametrize("name", ["junk.sig", "junk.tsr"])
def test_a_junk_attestation_only_warns_under_the_right_digest(name, release, keys):
    digest = foreseal.verify(release).digest
    (release / "attestations").mkdir()
    (release / "attestations" / name).write_text("junk")
    report = foreseal.verify(release, digest=digest)
    assert report.verdict == "ok" and any(name in each for each in report.notes)
    assert foreseal.verify(release).verdict == "failed"
    assert foreseal.verify(release, digest=digest, signers=keys / "signers").verdict == "failed"


def leave(release, name, data=b"{}\n"):
    (release / name).parent.mkdir(parents=True, exist_ok=True)
    (release / name).write_bytes(data)


def test_what_a_notebook_leaves_is_overlooked_and_never_sealed(release):
    digest = foreseal.verify(release).digest
    py_compile.compile(release / "score.py")
    for name in (
        ".ipynb_checkpoints/README-checkpoint.md",
        "references/.ipynb_checkpoints/answers-checkpoint.jsonl",
        "__pycache__/gone.cpython-311.pyc",
        "__pycache__/score.cpython-39.pyc",
    ):
        leave(release, name)
    assert foreseal.verify(release).verdict == "ok"
    assert foreseal.seal(release).digest == digest


@pytest.mark.parametrize(
    "name",
    ["corpora/.ipynb_checkpoints/fruit-checkpoint.jsonl", "__pycache__/json.py", "score.pyc"],
)
def test_what_would_be_loaded_still_fails(name, release):
    leave(release, name)
    assert foreseal.verify(release, quick=True).verdict == "failed"


@pytest.mark.parametrize(("magic", "verdict"), [(b"", "failed"), (b"\x01\x0e", "incomplete")])
def test_bytecode_that_is_not_the_scripts_is_never_ok(magic, verdict, release, tmp_path):
    (tmp_path / "other.py").write_text("print('anything')")
    other = Path(py_compile.compile(tmp_path / "other.py")).read_bytes()
    honest = Path(py_compile.compile(release / "score.py"))
    honest.write_bytes(magic + honest.read_bytes()[len(magic) : 16] + other[16:])
    assert foreseal.verify(release).verdict == verdict
